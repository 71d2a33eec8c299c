"""Turns the names of suites and tasks into tasks."""

from collections.abc import Iterable, Sequence

from ..androidworld import loading
from ..core.errors import UsageError, did_you_mean
from ..tasks import own
from ..tasks.instance import TaskSpec
from . import importing


def default_suite() -> str:
    return "android_world" if loading.installed() else "builtin"


def load(suites: Iterable[str]) -> list[TaskSpec]:
    """The tasks of all the suites, sorted by name as android_world runs them."""
    tasks: dict[str, TaskSpec] = {}
    for suite in dict.fromkeys(suites):
        for spec in _load(suite):
            if (first := tasks.setdefault(spec.name, spec)) is not spec:
                raise UsageError(
                    f"the task {spec.name} is in both {first.suite} and {suite}. "
                    "Run them one at a time, or rename one."
                )
    return [tasks[name] for name in sorted(tasks)]


def _load(suite: str) -> list[TaskSpec]:
    if suite in loading.FAMILIES:
        from ..androidworld.suite import specs

        return specs(suite)
    if suite == "builtin":
        from ..tasks import builtin

        return own.specs_in(builtin, suite)
    if suite.partition(":")[0] == "llamatouch":
        from . import llamatouch

        return llamatouch.specs(suite.partition(":")[2])
    names = ("builtin", *loading.FAMILIES, "llamatouch:DIR")
    advice = f"{did_you_mean(suite, names)} A suite is {', '.join(names)}, or a module of tasks."
    module = importing.module(suite, advice)
    return own.specs_in(module, module.__name__)


def check_names(names: Iterable[str], tasks: Sequence[TaskSpec], source: str) -> None:
    known = [task.name for task in tasks]
    for name in names:
        if name not in known:
            suites = ", ".join(dict.fromkeys(task.suite for task in tasks))
            raise UsageError(f"{source}: no task {name!r} in {suites}.{did_you_mean(name, known)}")
