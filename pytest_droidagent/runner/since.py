"""``--droid-since``: tries each task on the baseline's recording, to find those that are untouched.

A task is untouched only if every check here finds it the same. Whatever is in doubt is touched.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..core.episode import Key
from ..core.errors import UsageError
from ..core.result import Result, TaskKey
from ..core.words import plural
from ..models import call_log
from ..storage.results.baseline import read_baseline
from ..storage.results.result_set import ResultSet, TaskResults
from ..storage.run import RunFolder
from ..storage.since import Since, Touched, Untouched
from ..storage.summary import RunSummary
from . import baseline_runs, options, resume
from .messages import ItemReport, JobOutcome
from .option import OptionValues
from .options import SINCE
from .plan import PlannedItem, settings_of

#: Plays these recorded trials again on their own screens, and gives the results. It raises
#: ``UsageError`` if it cannot. The traces of both are whole paths.
Replay = Callable[[Sequence[Result]], list[Result]]

#: The settings and options whose change does not touch a task by itself. They select tasks, say
#: where files are, or show in the agent's requests and actions.
_HARMLESS = (
    *("suites", "trials", "shard", "agent", "agent_options", "apk", "states-dir"),
    *("record", "cassettes", "replay-ignore", "s2-advice", "s2-memory"),
)


class _Difference(NamedTuple):
    reason: str
    detail: str = ""


def applies(values: OptionValues) -> bool:
    """Say whether the run is to use a recording, or raise ``UsageError`` if it cannot mean to.

    The ini file's value is for the runs that are gated, and gives way in all others. A further
    round plays all that it selects: it must not lack a task that the first round found touched.
    """
    if values[SINCE] is None or values[options.ROUND]:
        return False
    writing = [each for each in (options.SAVE_BASELINE, options.EXTEND_BASELINE) if values[each]]
    if values[options.BASELINE] and not writing:
        return True
    if not values.is_typed(SINCE):
        return False
    if writing:
        raise UsageError(f"{writing[0].flag} needs live trials of each task; drop {SINCE.flag}")
    raise UsageError(f"{SINCE.flag} has no effect without {options.BASELINE.flag}")


def sift(values: OptionValues, plan: Sequence[PlannedItem], replay: Replay) -> Since | None:
    """Sort the planned tasks into untouched and touched, if the options ask for that."""
    recording = values[SINCE]
    path = values[options.BASELINE]
    if not (applies(values) and recording and path and path.exists()):
        return None
    baseline = read_baseline(path)
    resumed = values[options.RESUME]
    earlier = RunFolder(resumed).read_summary().selected if resumed else []
    begun = {TaskKey(task.suite, task.variant, task.task) for task in earlier}
    items: dict[TaskKey, list[PlannedItem]] = {}
    for item in plan:
        if item.task:
            items.setdefault(TaskKey(item.suite, item.variant, item.task), []).append(item)
    name = _shown(recording, values)
    try:
        untouched, touched = _try(values, recording, baseline, items, begun, replay)
    except UsageError as cause:
        touched = [Touched(*key, "the recording is of no use") for key in items]
        return Since(name, baseline.digest, touched=touched, unusable=str(cause))
    return Since(name, baseline.digest, untouched, touched)


def reports(since: Since | None, plan: Sequence[PlannedItem]) -> dict[str, ItemReport]:
    """Give, by node id, the report of each item that is not to be played."""
    found = {}
    untouched = {task.key: task for task in since.untouched} if since else {}
    for item in plan:
        task = untouched.get(TaskKey(item.suite, item.variant, item.task))
        if since and task:
            reason = f"untouched: {plural(task.tried, 'trial')} went as recorded in {since.run}"
            found[item.nodeid] = ItemReport(item.nodeid, JobOutcome("passed"), skip=reason)
    return found


def _shown(path: Path, values: OptionValues) -> str:
    with suppress(ValueError):  # it is on another drive
        return os.path.relpath(path, values.working_folder)
    return str(path)


def _try(
    values: OptionValues,
    path: Path,
    baseline: ResultSet,
    items: dict[TaskKey, list[PlannedItem]],
    begun: Collection[TaskKey],
    replay: Replay,
) -> tuple[list[Untouched], list[Touched]]:
    """Judge each task by its recorded trials, or raise ``UsageError`` if none can be.

    ``begun`` are the tasks that a resumed run had set out to play.
    """
    if not items:
        return [], []
    recorded = _recorded_trials(values, path, baseline, items)
    touched = []
    to_try = {}
    for key, own_items in items.items():
        gap = _gap(baseline, key, own_items, recorded.get(key, []))
        if gap:
            touched.append(Touched(*key, *gap))
        else:
            to_try[key] = recorded[key]

    wanted = [result for results in to_try.values() for result in results]
    replayed = _by_task(replay(wanted)) if wanted else {}
    untouched = []
    for key, results in to_try.items():
        own = {result.key: result for result in replayed.get(key, [])}
        found = _differences(baseline, results, own, values[options.TOLERANCE])
        if found:
            first, *_ = found.values()
            touched.append(Touched(*key, *first, trials=tuple(found)))
        elif key in begun:
            touched.append(Touched(*key, "it was to be played before the run was resumed"))
        else:
            tried = len({result.trial for result in results})
            untouched.append(Untouched(*key, planned=len(items[key]), tried=tried))
    return untouched, sorted(touched, key=lambda task: task.key)


def _recorded_trials(
    values: OptionValues, path: Path, baseline: ResultSet, items: dict[TaskKey, list[PlannedItem]]
) -> dict[TaskKey, list[Result]]:
    """Give the recorded results of each test's task, those of its further episodes too."""
    if values[options.UNMETERED]:
        raise UsageError(f"{options.UNMETERED.flag} hides the agent's requests")
    if values[options.RECORD] in ("record", "update"):
        raise UsageError(f"{options.RECORD.flag} {values[options.RECORD]} needs live episodes")
    agents = {item.agent for own_items in items.values() for item in own_items}
    now = RunSummary(settings_of(values, agents), options=resume.options_to_keep(values))
    by_episode: dict[Key, Result] = {}
    for run in baseline_runs.find(path, baseline):
        changes = resume.changes(run.summary, now, ignored=_HARMLESS)
        if changes:
            raise UsageError(f"the settings have changed: {'; '.join(changes)}")
        for result in run.results:
            by_episode.setdefault(result.key, result)
    return _by_task(by_episode.values())


def _by_task(results: Iterable[Result]) -> dict[TaskKey, list[Result]]:
    """Group results by their test's task, in the order of their trials."""
    groups: dict[TaskKey, list[Result]] = {}
    for result in sorted(results, key=lambda result: (result.trial, result.key)):
        groups.setdefault(result.task_key.of_test, []).append(result)
    return groups


def _gap(
    baseline: ResultSet, key: TaskKey, items: Sequence[PlannedItem], recorded: Sequence[Result]
) -> _Difference | None:
    """Say why a task cannot be tried on the recording, if it cannot."""
    if key not in baseline.tasks:
        return _Difference("the baseline lacks it")
    if not recorded:
        return _Difference("the recording lacks it")
    if not all(result.definitions for result in recorded):
        return _Difference("the recording does not say how the task and the test were defined")
    if any(result.tokens and not result.usage for result in recorded):
        return _Difference("the agent's model calls did not pass the proxy")
    if items[0].agent == "scripted" and any(result.agent != "scripted" for result in recorded):
        return _Difference("the scripted agent would only repeat the recording")
    # What this run would play must be there. So must all of a trial, if a part of it is.
    needed = {item.trial for item in items} | {result.trial for result in recorded}
    there = {result.key for result in recorded}
    if there.isdisjoint(item.key for item in items):  # also where the baseline lacks them too
        return _Difference("the recording lacks a trial", f"{key.task}-{items[0].trial}")
    for own_key, task in baseline.tasks.items():
        for trial in task.trials if own_key.of_test == key else ():
            if trial.trial in needed and Key(*own_key, trial.trial) not in there:
                return _Difference("the recording lacks a trial", f"{key.task}-{trial.trial}")
    return None


def _differences(
    baseline: ResultSet, recorded: Sequence[Result], replayed: dict[Key, Result], tolerance: float
) -> dict[int, _Difference]:
    """Give the first difference of each of a task's trials that has one."""
    found: dict[int, _Difference] = {}
    for old in recorded:
        new = replayed.get(old.key)
        if new is None:
            difference: _Difference | None = _Difference("the test did not play a recorded episode")
        else:
            difference = _in_definition(baseline.tasks[old.task_key], old, new)
            difference = difference or _in_play(old, new, tolerance)
        if difference:
            detail = difference.detail and f"{old.task}-{old.trial}: {difference.detail}"
            found.setdefault(old.trial, _Difference(difference.reason, detail))
    for key in replayed.keys() - {result.key for result in recorded}:
        found.setdefault(key.trial, _Difference("the test played an episode that is not recorded"))
    return found


def _in_definition(in_baseline: TaskResults, old: Result, new: Result) -> _Difference | None:
    """Say what has changed of a task, its test and what judges them."""
    for name, digest in new.digests.items():
        if in_baseline.digests.get(name) != digest:
            return _Difference(f"the {name} has changed")
    for name, digest in old.definitions.items():
        if new.definitions.get(name) != digest:
            return _Difference(f"the {name} has changed")
    return None


def _in_play(old: Result, new: Result, tolerance: float) -> _Difference | None:
    """Say how an episode on the recording differs from the recorded one."""
    if new.outcome == "error":
        return _Difference("it could not be played on the recording", new.error or "")
    if new.parting:
        return _Difference("the agent left the recording", f"step {new.parted_at}: {new.parting}")
    if not new.same or new.error != old.error:
        return _Difference("the agent acted or ended differently", new.error or "")
    try:
        calls_before = len(call_log.answered_calls(Path(str(old.trace))))
        calls_now = len(call_log.answered_calls(Path(str(new.trace))))
    except UsageError as error:
        return _Difference("its log of calls is damaged", str(error))
    if calls_now != calls_before or _metered_calls(new) != _metered_calls(old):
        detail = f"{_metered_calls(new)} now, and {_metered_calls(old)} in the recording"
        return _Difference("the agent made other model calls", detail)
    if new.verdict != old.verdict:
        detail = f"{new.verdict} now, and {old.verdict} in the recording"
        return _Difference("the test ended differently", detail)
    if (new.score or 0) < (old.score or 0) - tolerance or new.tokens != old.tokens:
        detail = f"{new.score} with {new.tokens} tokens, and {old.score} with {old.tokens} before"
        return _Difference("the score or the tokens differ", detail)
    return None


def _metered_calls(result: Result) -> int:
    return sum(usage.calls for usage in result.usage.values())
