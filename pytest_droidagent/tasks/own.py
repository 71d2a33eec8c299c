"""Collects and runs subclasses of ``Task``."""

from __future__ import annotations

import inspect
from collections.abc import Iterable
from random import Random
from types import ModuleType
from typing import TYPE_CHECKING

from ..core.errors import UsageError
from ..devices import ordinary
from .instance import TaskInstance, TaskSpec, instance_seed
from .task import Task

if TYPE_CHECKING:
    from .task import Move


def specs_in(module: ModuleType, suite: str) -> list[TaskSpec]:
    """The public tasks of a module: those in its ``__all__``, or else those that it defines."""
    tasks = set()
    for name, value in vars(module).items():
        if _is_task(value) and _is_public(module, name, value):
            tasks.add(value)
    if not tasks:
        raise UsageError(
            f"the module {module.__name__} holds no task: a task is a subclass of "
            "pytest_droidagent.Task that has a goal. List imported ones in __all__."
        )
    return [_spec(task, suite) for task in tasks]


def _is_task(value: object) -> bool:
    return inspect.isclass(value) and issubclass(value, Task) and bool(value.goal)


def _is_public(module: ModuleType, name: str, task: type[Task]) -> bool:
    if name.startswith("_"):
        return False
    listed = getattr(module, "__all__", None)
    if listed:
        return name in listed
    return f"{task.__module__}.".startswith(f"{module.__name__}.")


def _words(value: Iterable[str]) -> tuple[str, ...]:
    """A task's apps or tags, also where a single one is given without a tuple."""
    if isinstance(value, str):
        return (value,)
    return tuple(map(str, value))


def _spec(task: type[Task], suite: str) -> TaskSpec:
    for name, value in (("max_steps", task.max_steps), ("optimal_steps", task.optimal_steps or 1)):
        if not isinstance(value, int) or value < 1:
            raise UsageError(f"{task.__name__}.{name} must be a whole number from 1, not {value!r}")
    return TaskSpec(
        name=task.__name__,
        suite=suite,
        source=task,
        runner=OwnInstance,
        max_steps=task.max_steps,
        apps=_words(task.apps),
        tags=_words(task.tags),
        difficulty=task.difficulty,
        optimal_steps=task.optimal_steps,
    )


class OwnInstance(TaskInstance):
    """One trial of a subclass of ``Task``."""

    task: Task | None = None

    def setup(self) -> None:
        ordinary.restore(self.device)
        self.device.go_home()
        with self.own_code("the set-up"):
            task: Task = self.spec.source()
            rng = Random(instance_seed(self.seed, self.name, self.trial))
            self.params = task.params = dict(task.make_params(rng))
            self.task = task
            task.setup(self.device)
        with self.own_code("the goal"):
            # A property has had its chance to use the parameters.
            computed = isinstance(inspect.getattr_static(task, "goal"), property)
            self.goal = task.goal if computed else task.goal.format(**task.params)

    def check(self, answer: str | None) -> float | None:
        if self.task is None or type(self.task).check is Task.check:
            return None
        self.task.answer = answer
        with self.checking():
            return self.reward(self.task.check(self.device))

    def teardown(self) -> None:
        if self.task:
            with self.own_code("the tear-down"):
                self.task.teardown(self.device)

    def solution(self) -> Iterable[Move] | None:
        if self.task is None:
            return None
        with self.own_code("the solution"):
            moves = self.task.solution()
            return None if moves is None else list(moves)
