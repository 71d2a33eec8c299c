"""One item for each task and trial. Nothing here touches a device."""

from __future__ import annotations

import re
from collections.abc import Generator, Iterable
from dataclasses import dataclass, replace

import pytest

from ..core.episode import Key
from ..core.errors import UsageError
from ..runner.suites import check_names
from ..tasks.instance import TaskSpec
from . import activate, options
from .keys import CASE, CASE_FIXTURE, REFUSAL


@dataclass(frozen=True)
class Case:
    """What an item runs."""

    spec: TaskSpec
    trial: int
    #: The budget that replaces the task's own.
    max_steps: int | None
    variant: str = ""
    #: From 1 when the gate runs the item again.
    rerun: int = 0

    @property
    def id(self) -> str:
        return f"{self.spec.name}-{self.trial}"

    @property
    def key(self) -> Key:
        return Key(self.spec.suite, self.variant, self.spec.name, self.trial)


def _marker(
    *names: str,
    tasks: Iterable[str] = (),
    exclude: Iterable[str] = (),
    max_steps: int | None = None,
) -> tuple[list[str], list[str], int | None]:
    """The signature of ``pytest.mark.droid``."""

    def listed(value: Iterable[str]) -> list[str]:
        return [value] if isinstance(value, str) else list(value)

    if max_steps is not None and (not isinstance(max_steps, int) or max_steps < 1):
        raise TypeError(f"max_steps must be a whole number from 1, not {max_steps!r}")
    return [name for value in (*names, tasks) for name in listed(value)], listed(exclude), max_steps


def _cases(metafunc: pytest.Metafunc) -> list[Case]:
    run = activate(metafunc.config)
    specs, budget = run.tasks, None
    source = f"the droid marker of {metafunc.definition.nodeid}"
    for mark in metafunc.definition.iter_markers("droid"):  # the closest comes first
        try:
            only, excluded, max_steps = _marker(*mark.args, **mark.kwargs)
        except TypeError as error:
            raise UsageError(f"{source}: {str(error).removeprefix('_marker() ')}") from None
        check_names([*only, *excluded], run.tasks, source)
        specs = [s for s in specs if (not only or s.name in only) and s.name not in excluded]
        budget = budget or max_steps
    budget = budget or run.settings.max_steps
    return [Case(spec, trial, budget) for spec in specs for trial in range(run.settings.trials)]


def parametrize(metafunc: pytest.Metafunc) -> None:
    try:
        cases = _cases(metafunc)
    except UsageError as error:
        # Held back until the item proves to be selected, so that other tests can still be run.
        metafunc.parametrize(CASE_FIXTURE, [error], ids=["unavailable"], indirect=True)
    else:
        metafunc.parametrize(CASE_FIXTURE, cases, ids=[case.id for case in cases], indirect=True)


def _param(item: pytest.Item) -> object:
    return item.callspec.params.get(CASE_FIXTURE) if hasattr(item, "callspec") else None


def _variant(item: pytest.Item, case: Case) -> str:
    """The test and its other parameters. With no folder: pytest's rootdir moves too easily."""
    test, _, ids = item.nodeid.partition("::")[2].removesuffix("]").partition("[")
    others = re.sub(rf"(^|-){re.escape(case.id)}(?=-|$)", "", ids, count=1).removeprefix("-")
    return f"{item.path.name}::{test}" + (f"[{others}]" if others else "")


def select(config: pytest.Config, items: list[pytest.Item]) -> Generator[None]:
    """Wraps pytest's own selection, which reads the keywords that are set here."""
    refusals = [param for item in items if isinstance(param := _param(item), UsageError)]
    for item in items:
        if isinstance(case := _param(item), Case):
            item.stash[CASE] = replace(case, variant=_variant(item, case))
            item.extra_keyword_matches.update(case.spec.keywords)
    try:
        _apply_options(config, items)
    except UsageError as error:
        config.stash[REFUSAL] = str(error)
    yield
    if items:
        refusals = [param for item in items if isinstance(param := _param(item), UsageError)]
    if refusals:
        config.stash[REFUSAL] = str(refusals[0])


def _apply_options(config: pytest.Config, items: list[pytest.Item]) -> None:
    cases = {item: item.stash[CASE] for item in items if CASE in item.stash}
    if not cases:
        return
    only, excluded = options.TASKS.get(config), options.EXCLUDE.get(config)
    first, tasks = options.START_FROM.get(config), activate(config).tasks
    check_names(only, tasks, options.TASKS.flag)
    check_names(excluded, tasks, options.EXCLUDE.flag)
    check_names([first] if first else [], tasks, options.START_FROM.flag)
    wanted = {name for name in only or (t.name for t in tasks) if name >= (first or "")}
    wanted -= set(excluded)
    unwanted = {item: case for item, case in cases.items() if case.spec.name not in wanted}
    if unwanted:
        items[:] = [item for item in items if item not in unwanted]
        config.hook.pytest_deselected(items=list(unwanted))
