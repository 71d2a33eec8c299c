"""Turns the names of suites into tasks. A new suite is a row in ``SUITES``."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..androidworld import loading
from ..core.errors import UsageError, did_you_mean
from ..tasks import own
from ..tasks.instance import TaskSpec
from . import importing
from .option import OptionValues
from .options import SUITE


def _builtin(_: str) -> list[TaskSpec]:
    from ..tasks import builtin

    return own.specs_in(builtin, "builtin")


def _android_world(family: str, _: str) -> list[TaskSpec]:
    from ..androidworld.suite import specs

    return specs(family)


def _llamatouch(folder: str) -> list[TaskSpec]:
    from . import llamatouch

    return llamatouch.specs(folder)


#: How each suite is written, and what loads it from the text after its colon.
#: Any other name is a module of tasks.
SUITES: dict[str, Callable[[str], list[TaskSpec]]] = {
    "builtin": _builtin,
    **{family: partial(_android_world, family) for family in loading.FAMILIES},
    "llamatouch:DIR": _llamatouch,
}


def selected(values: OptionValues) -> tuple[str, ...]:
    """Give the names of the suites that the options ask for, or else the default one.

    Commas and spaces separate names, but not inside a path that exists.
    """
    folders = values.working_folder, values.root
    unquoted = " ".join(values[SUITE])  # the ini file's value comes split at its spaces
    if _is_path(unquoted, folders):
        return (unquoted,)
    names: list[str] = []
    for value in values[SUITE]:
        pieces = [value] if _is_path(value, folders) else value.split(",")
        for piece in map(str.strip, pieces):
            names += [piece] if _is_path(piece, folders) else piece.split()
    if names:
        return tuple(names)
    return ("android_world",) if loading.installed() else ("builtin",)


def _is_path(suite: str, folders: Iterable[Path]) -> bool:
    """Say whether a suite's name, or what follows its colon, is a file or a folder."""
    name = suite.partition(":")[2] or suite
    if not name:
        return False
    for folder in folders:
        with suppress(OSError):  # many names together may be too long for a path
            path = folder / Path(name).expanduser()
            if path.exists() or Path(f"{path}.py").exists():
                return True
    return False


def load(suites: Iterable[str]) -> list[TaskSpec]:
    """Give the tasks of all the suites, sorted by name as android_world runs them."""
    tasks: dict[str, TaskSpec] = {}
    for suite in dict.fromkeys(suites):
        for spec in _load_one(suite):
            if spec.name in tasks:
                raise UsageError(
                    f"the task {spec.name} is in both {tasks[spec.name].suite} and {suite}. "
                    "Run them one at a time, or rename one."
                )
            tasks[spec.name] = spec
    return [tasks[name] for name in sorted(tasks)]


def _load_one(suite: str) -> list[TaskSpec]:
    kind, _, argument = suite.partition(":")
    for spelling, load_tasks in SUITES.items():
        if suite == spelling or spelling.startswith(f"{kind}:"):
            return load_tasks(argument)
    advice = f"{did_you_mean(suite, SUITES)} A suite is {', '.join(SUITES)}, or a module of tasks."
    module = importing.module(suite, advice)
    return own.specs_in(module, module.__name__)


def check_names(names: Iterable[str], tasks: Sequence[TaskSpec], source: str) -> None:
    """Raise ``UsageError`` for a name that is no task's. ``source`` says where it was given."""
    known = [task.name for task in tasks]
    for name in names:
        if name not in known:
            suites = ", ".join(dict.fromkeys(task.suite for task in tasks))
            raise UsageError(f"{source}: no task {name!r} in {suites}.{did_you_mean(name, known)}")
