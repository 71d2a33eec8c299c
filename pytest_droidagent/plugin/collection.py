"""Makes one item for each task and trial, and selects among them. Nothing here touches a device."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Generator, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import pytest

from ..core.episode import Key
from ..core.errors import UsageError
from ..core.result import TaskKey
from ..runner import checks, importing, lone_round, options, sharding, sources, suites
from ..runner.attempt import Case
from ..runner.plan import PlannedItem, recorded_trials, trial_numbers
from ..runner.recorded import tasks as recorded_tasks
from ..tasks.instance import TaskSpec
from .names import AGENT_FIXTURE, CASE_FIXTURE, asks_for, is_ours
from .options import EMPTY_SHARD, REFUSAL, asks_for_judgement, values_of

#: On an item: its task and trial.
CASE = pytest.StashKey[Case]()
_TASKS = pytest.StashKey[list[TaskSpec]]()


def make_project_importable(config: pytest.Config) -> None:
    importing.make_importable(config.rootpath, config.invocation_params.dir)


def _all_tasks(config: pytest.Config) -> list[TaskSpec]:
    if _TASKS not in config.stash:
        make_project_importable(config)
        values = values_of(config)
        recording = sources.recording_of(values)
        if recording:
            checks.check_nothing_is_judged(values)
            config.stash[_TASKS] = recorded_tasks.specs(recording)
        else:
            config.stash[_TASKS] = suites.load(suites.selected(values))
    return config.stash[_TASKS]


class _Marker(NamedTuple):
    only: list[str]
    excluded: list[str]
    max_steps: int | None


def _read_marker(
    *names: str,
    tasks: Iterable[str] = (),
    exclude: Iterable[str] = (),
    max_steps: int | None = None,
) -> _Marker:
    """Take the arguments of ``pytest.mark.droid``, whose signature this is."""
    if max_steps is not None and (not isinstance(max_steps, int) or max_steps < 1):
        raise TypeError(f"max_steps must be a whole number from 1, not {max_steps!r}")
    only = []
    for value in (*names, tasks):
        only += _as_list(value)
    return _Marker(only, _as_list(exclude), max_steps)


def _as_list(value: Iterable[str]) -> list[str]:
    return [value] if isinstance(value, str) else list(value)


def _cases_of(metafunc: pytest.Metafunc) -> list[Case]:
    values = values_of(metafunc.config)
    recording = sources.recording_of(values)
    every_task = _all_tasks(metafunc.config)
    specs = every_task
    max_steps = None
    source = f"the droid marker of {metafunc.definition.nodeid}"
    for mark in metafunc.definition.iter_markers("droid"):  # the closest comes first
        try:
            marker = _read_marker(*mark.args, **mark.kwargs)
        except TypeError as error:
            raise UsageError(f"{source}: {str(error).removeprefix('_read_marker() ')}") from None
        if not recording:  # which may hold only some of the suite
            suites.check_names([*marker.only, *marker.excluded], every_task, source)
        if marker.only:
            specs = [spec for spec in specs if spec.name in marker.only]
        specs = [spec for spec in specs if spec.name not in marker.excluded]
        max_steps = max_steps or marker.max_steps
    max_steps = max_steps or values[options.MAX_STEPS]
    if recording:
        trials = recorded_trials(values, recording)
        cases = [Case(spec, trial, max_steps) for spec in specs for trial in trials[spec.name]]
        return [replace(case, recording=recording) for case in cases]
    return [Case(spec, trial, max_steps) for spec in specs for trial in trial_numbers(values)]


def parametrize(metafunc: pytest.Metafunc) -> None:
    try:
        cases = _cases_of(metafunc)
    except UsageError as error:
        # It is held back until the item proves to be selected, so that other tests can still run.
        metafunc.parametrize(CASE_FIXTURE, [error], ids=["unavailable"], indirect=True)
    else:
        metafunc.parametrize(CASE_FIXTURE, cases, ids=[case.id for case in cases], indirect=True)


def _parameters(item: pytest.Item) -> dict[str, object]:
    return dict(item.callspec.params) if hasattr(item, "callspec") else {}


def _variant(item: pytest.Item, case: Case) -> str:
    """Name the test and its other parameters, with no folder: pytest's rootdir moves too easily."""
    test, _, ids = item.nodeid.partition("::")[2].removesuffix("]").partition("[")
    other_ids = re.sub(rf"(^|-){re.escape(case.id)}(?=-|$)", "", ids, count=1).removeprefix("-")
    if other_ids:
        return f"{item.path.name}::{test}[{other_ids}]"
    return f"{item.path.name}::{test}"


def select(config: pytest.Config, items: list[pytest.Item]) -> Generator[None]:
    """Apply our options around pytest's own selection, which reads the keywords set here."""
    for item in items:
        case = _parameters(item).get(CASE_FIXTURE)
        if isinstance(case, Case):
            item.stash[CASE] = replace(case, variant=_variant(item, case))
            item.extra_keyword_matches.update(case.spec.keywords)
    refusal = _refusal_among(items)
    try:
        _select_by_name(config, items)
        _select_round(config, items)
    except UsageError as error:
        config.stash[REFUSAL] = str(error)
    yield
    if items:  # otherwise -k may have named a task of the suite that could not be loaded
        refusal = _refusal_among(items)
    if refusal:
        config.stash[REFUSAL] = refusal
    _select_shard(config, items)


def _refusal_among(items: Sequence[pytest.Item]) -> str | None:
    for item in items:
        case = _parameters(item).get(CASE_FIXTURE)
        if isinstance(case, UsageError):
            return str(case)
    return None


def _select_by_name(config: pytest.Config, items: list[pytest.Item]) -> None:
    if not any(CASE in item.stash for item in items):
        return
    values = values_of(config)
    tasks = _all_tasks(config)
    suites.check_names(values[options.TASKS], tasks, options.TASKS.flag)
    if not sources.is_recorded(values[options.DEVICE]):  # which lacks the tasks that were excluded
        suites.check_names(values[options.EXCLUDE], tasks, options.EXCLUDE.flag)
    wanted = set(values[options.TASKS] or (task.name for task in tasks))
    wanted -= set(values[options.EXCLUDE])
    first = values[options.START_FROM]
    if first:
        suites.check_names([first], tasks, options.START_FROM.flag)
        wanted = {name for name in wanted if name >= first}
    _keep_tasks(config, items, wanted)


def _select_round(config: pytest.Config, items: list[pytest.Item]) -> None:
    """With ``--droid-round``, keep one item of each task that plays in that round."""
    values = values_of(config)
    if values[options.ROUND] is None:
        return
    playing = lone_round.tests_that_play(values)
    first_trial = trial_numbers(values)[0]

    def plays(case: Case) -> bool:
        key = TaskKey(case.spec.suite, case.variant, case.spec.name)
        return key in playing and case.trial == first_trial

    _keep(config, items, plays)


def _select_shard(config: pytest.Config, items: list[pytest.Item]) -> None:
    shard = values_of(config)[options.SHARD]
    if shard is None:
        return
    number, count = shard
    specs = [item.stash[CASE].spec for item in items if CASE in item.stash]
    shards = sharding.split({spec.name: spec.max_steps for spec in specs}, count)
    own_tasks = {name for name in shards if shards[name] == number}
    if shards and not own_tasks:
        config.stash[EMPTY_SHARD] = True
    _keep_tasks(config, items, own_tasks)


def _keep_tasks(config: pytest.Config, items: list[pytest.Item], names: Collection[str]) -> None:
    """Deselect the items of every other task."""
    _keep(config, items, lambda case: case.spec.name in names)


def _keep(config: pytest.Config, items: list[pytest.Item], wanted: Callable[[Case], bool]) -> None:
    """Deselect the items whose case is not wanted."""
    kept = []
    deselected = []
    for item in items:
        if CASE in item.stash and not wanted(item.stash[CASE]):
            deselected.append(item)
        else:
            kept.append(item)
    if deselected:
        items[:] = kept
        config.hook.pytest_deselected(items=deselected)


def agent_name_of(item: pytest.Item) -> str | None:
    """Give ``--droid-agent``, or the name with which the test parametrizes ``agent`` indirectly.

    It is empty for a test that takes no agent from us.
    """
    if not asks_for(item, AGENT_FIXTURE):
        return ""
    default = values_of(item.config)[options.AGENT]
    return cast("str | None", _parameters(item).get("agent", default))


def plan_of(items: Sequence[pytest.Item]) -> list[PlannedItem]:
    """Give those of the selected items that are ours, as plain data."""
    plan = []
    nodeids: dict[Key, str] = {}
    for item in filter(is_ours, items):
        case = item.stash.get(CASE, None)
        if case is None:
            plan.append(PlannedItem(item.nodeid))
            continue
        if nodeids.get(case.key) == item.nodeid and asks_for_judgement(item.config):
            raise UsageError(f"{item.nodeid} is selected twice; one result would hide the other")
        other = nodeids.setdefault(case.key, item.nodeid)
        if other != item.nodeid:
            raise UsageError(f"{other} and {item.nodeid} would share results; rename one")
        planned = PlannedItem(
            item.nodeid,
            task=case.spec.name,
            suite=case.spec.suite,
            variant=case.variant,
            trial=case.trial,
            max_steps=case.max_steps or case.spec.max_steps,
            optimal_steps=case.spec.optimal_steps,
            agent=agent_name_of(item),
        )
        plan.append(planned)
    return plan
