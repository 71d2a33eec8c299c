"""android_world's tasks, run by its own contract."""

from __future__ import annotations

import json
import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..tasks.instance import TaskInstance, TaskSpec, instance_seed
from . import hints, known, solutions
from .loading import load

if TYPE_CHECKING:
    from ..tasks.task import Move

_NO_ANSWER = (
    "The goal is a question, and the agent gave no answer. A step agent gives one with the action "
    "`answer`, a callable returns it, and a program writes it to {answer_file}."
)
_WRONG_EXPECTATION = (
    "This instance of android_world's question expects an event that is already over, "
    "so a failure says nothing about the agent."
)


def specs(family: str) -> list[TaskSpec]:
    """The tasks of one of android_world's families."""
    registry = load("registry")
    listing = Path(str(registry.__file__)).with_name("task_metadata.json")
    metadata = {entry["task_name"]: entry for entry in json.loads(listing.read_bytes())}
    tasks = registry.TaskRegistry().get_registry(family)
    return [_spec(name, family, task, metadata.get(name, {})) for name, task in tasks.items()]


def _spec(name: str, family: str, task: Any, metadata: dict[str, Any]) -> TaskSpec:
    with _random_state(random.Random(0)):  # some tasks name their apps only as instances
        described = task(task.generate_random_params())
    return TaskSpec(
        name=name,
        suite=family,
        source=task,
        runner=UpstreamInstance,
        max_steps=int(10 * described.complexity),
        apps=tuple(described.app_names),
        tags=tuple(filter(None, metadata.get("tags", ()))),
        difficulty=metadata.get("difficulty"),
        optimal_steps=int(metadata.get("optimal_steps", 0)) or None,
    )


@contextmanager
def _random_state(own: random.Random) -> Iterator[None]:
    """Make ``own`` the global generator inside the block, as tasks seed and draw from that."""
    saved = random.getstate()
    random.setstate(own.getstate())
    try:
        yield
    finally:
        own.setstate(random.getstate())
        random.setstate(saved)


def environment(device: Any) -> Any:
    """The device as android_world's ``AsyncEnv``."""
    load("env.interface")
    from .env import Env

    return Env.of(device)


class UpstreamInstance(TaskInstance):
    """One trial of one of android_world's tasks."""

    task: Any = None

    @contextmanager
    def _upstream(self, what: str) -> Iterator[None]:
        """Run android_world's code, with its own random state and with its errors sorted."""
        with self.own_code(what), _random_state(self._random), self.env.watched():
            yield

    def setup(self) -> None:
        hints.require(self.name, self.device)
        self.env = environment(self.device)
        seed = instance_seed(self.seed, self.name, self.trial)
        self._random = random.Random(seed)
        with self._upstream("the set-up"):
            self.spec.source.set_device_time(self.env)
            params = self.spec.source.generate_random_params()
            params["seed"] = seed
            if self.name == known.NAMES_AN_APP:
                self.spec = replace(self.spec, apps=(*self.spec.apps, params["app_name"]))
                self.require_apps()
            self.task = self.spec.source(params)
            self.task.initialize_task(self.env)
            # Only now: the set-up rewords some goals, and instances change their budgets.
            self.goal = self.task.goal
            self.params = self.task.params
            self.max_steps = int(10 * self.task.complexity)
        self.starts_at_home = self.task.start_on_home_screen
        if self.starts_at_home:
            self.device.go_home()

    @property
    def _is_miniwob(self) -> bool:
        return self.spec.suite.startswith("miniwob")

    def finished(self) -> bool:
        if not self._is_miniwob:
            return False
        with self._upstream("the check"):
            return bool(load("task_evals.miniwob.miniwob_base").is_episode_terminated(self.env))

    def check(self, answer: str | None) -> float:
        if answer is not None:
            self.env.interaction_cache = answer
        # A MiniWoB page gives its reward at once, and its time runs on.
        with self.checking(wait=not self._is_miniwob), self._upstream("the check"):
            hints.require(self.name, self.device)  # the way to observe may have changed
            return self.reward(self.task.is_successful(self.env))

    def notes(self, answer: str | None) -> list[str]:
        questions = load("task_evals.information_retrieval.information_retrieval")
        if not isinstance(self.task, questions.InformationRetrieval):
            return []
        notes = []
        if not answer:
            notes.append(_NO_ANSWER)
        if known.expects_a_wrong_answer(self.name, self.params):
            notes.append(_WRONG_EXPECTATION)
        return notes

    def teardown(self) -> None:
        if self.task is not None:
            with self._upstream("the tear-down"):
                self.task.tear_down(self.env)

    def solution(self) -> Iterable[Move] | None:
        solve = solutions.SOLUTIONS.get(self.name)
        return solve(self.params) if solve else None
