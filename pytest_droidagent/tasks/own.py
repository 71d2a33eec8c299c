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
    names = getattr(module, "__all__", None)
    tasks = {
        value
        for name, value in vars(module).items()
        if inspect.isclass(value) and issubclass(value, Task) and value.goal and name[0] != "_"
        if (name in names if names else f"{value.__module__}.".startswith(f"{module.__name__}."))
    }
    if not tasks:
        raise UsageError(
            f"the module {module.__name__} holds no task: a task is a subclass of "
            "pytest_droidagent.Task that has a goal. List imported ones in __all__."
        )
    return [_spec(task, suite) for task in tasks]


def _spec(task: type[Task], suite: str) -> TaskSpec:
    def words(value: Iterable[str]) -> tuple[str, ...]:
        return (value,) if isinstance(value, str) else tuple(map(str, value))

    for name, value in (("max_steps", task.max_steps), ("optimal_steps", task.optimal_steps or 1)):
        if not isinstance(value, int) or value < 1:
            raise UsageError(f"{task.__name__}.{name} must be a whole number from 1, not {value!r}")
    return TaskSpec(
        task.__name__,
        suite,
        task,
        OwnInstance,
        task.max_steps,
        words(task.apps),
        words(task.tags),
        task.difficulty,
        task.optimal_steps,
    )


class OwnInstance(TaskInstance):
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
        with self.own_code("the check"):
            return self.reward(self.task.check(self.device))

    def teardown(self) -> None:
        if self.task:
            with self.own_code("the tear-down"):
                self.task.teardown(self.device)

    def solution(self) -> Iterable[Move] | None:
        with self.own_code("the solution"):
            moves = self.task.solution() if self.task else None
            return None if moves is None else list(moves)
