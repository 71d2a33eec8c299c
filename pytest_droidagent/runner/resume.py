"""What a resumed run takes over from the run that was cut short."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..core.episode import ENDINGS, Key
from ..core.errors import UsageError
from ..core.files import to_json
from ..core.result import Result, final
from ..storage.episodes import plain
from ..storage.summary import RunSummary, SelectedTask
from . import options
from .messages import JobOutcome
from .option import OptionValues
from .plan import PlannedItem

#: These say where things are, which may change.
_MAY_CHANGE = (
    options.DEVICE,
    options.ADB_SERVER,
    options.ADB_PATH,
    options.ALLOW_PHYSICAL,
    options.SECRET,
)
#: These are stored among the settings.
_IN_SETTINGS = (
    options.SUITE,
    options.AGENT,
    options.MODEL,
    options.SEED,
    options.MAX_STEPS,
    options.SCORE,
)


def options_to_keep(values: OptionValues) -> dict[str, object]:
    """Give the options that a resumed run must share with this one, beside the settings."""
    kept = {}
    for option in options.declared():
        if option.shapes_episode and option not in (*_MAY_CHANGE, *_IN_SETTINGS):
            kept[option.name] = plain(values[option])
    return kept


def changes(before: RunSummary, now: RunSummary, ignored: Collection[str] = ()) -> list[str]:
    """Word each setting or option that differs between two runs."""
    old = _what_must_stay(before)
    new = _what_must_stay(now)
    return [
        f"{name} was {json.dumps(old[name])} and is now {json.dumps(new[name])}"
        for name in new
        if name in old and old[name] != new[name] and name not in ignored
    ]


def refuse_changes(path: Path, before: RunSummary, now: RunSummary) -> None:
    """Raise ``UsageError`` if the run in ``path`` was asked for something else than this one."""
    found = changes(before, now)
    if found:
        raise UsageError(f"cannot resume {path}: {'; '.join(found)}")


def _what_must_stay(summary: RunSummary) -> dict[str, Any]:
    """Give a run's settings by name, as they are stored."""
    settings = asdict(summary.settings)
    scoring = settings.pop("scoring")
    if not settings["device"].startswith("sim:") and settings["device"] != "sim":
        settings["device"] = "not sim"  # one emulator may stand in for another
    part = {"shard": summary.shard, "round": summary.round}
    stored: dict[str, Any] = json.loads(to_json(settings | summary.options | scoring | part))
    return stored


def merge_selections(
    before: Sequence[SelectedTask], now: Sequence[SelectedTask]
) -> list[SelectedTask]:
    """Give every task that a run has ever been asked to play."""
    tasks = {(task.suite, task.variant, task.task): task for task in [*before, *now]}
    return [tasks[key] for key in sorted(tasks)]


class EarlierRun:
    """The jobs that a run finished before it was resumed. For a new run it is empty."""

    def __init__(self, folder: Path | None = None, results: Sequence[Result] = ()) -> None:
        self._folder = folder
        self.results = list(results)
        self._by_job: dict[tuple[Key, int], list[Result]] = {}
        for result in final(results, reruns=True):
            if result.round:  # the gate asks only for what a round still lacks
                continue
            # A test's further episodes have variants of their own, which end in "#2" and so on.
            key = result.key._replace(variant=re.sub(r" #\d+$", "", result.variant))
            self._by_job.setdefault(_job_key(key, result.rerun), []).append(result)

    def outcome_of(self, item: PlannedItem, rerun: int) -> JobOutcome | None:
        """Give the recorded outcome of a job, or ``None`` if it is missing or errored."""
        results = self._by_job.get(_job_key(item.key, rerun))
        if not results or any(result.outcome == "error" for result in results):
            return None
        last = results[-1]
        message = (
            f"This failed before the run was resumed: {last.outcome}, as {ENDINGS[last.ending]}.\n"
            f"trace: {self._folder}/{last.trace}\nrerun: {last.command}"
        )
        return JobOutcome(last.verdict, results, message=message)

    def without_errored_rounds(self) -> list[Result]:
        """Give the results, but for the errors of further rounds, which are to be played again."""
        return [each for each in self.results if not (each.round and each.outcome == "error")]

    def unplayed(self, plan: Sequence[PlannedItem]) -> list[PlannedItem]:
        """Give the items whose own trial is still to be played."""
        return [item for item in plan if not self.outcome_of(item, rerun=0)]


def _job_key(key: Key, rerun: int) -> tuple[Key, int]:
    """A rerun belongs to its task, and not to one trial of it."""
    if rerun:
        return key._replace(trial=0), rerun
    return key, 0
