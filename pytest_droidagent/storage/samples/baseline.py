"""The baseline file. It holds no time and no path, so equal results give equal bytes."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from ...core.errors import UsageError
from ...core.files import read_as, write_json
from ...core.words import listed
from .conditions import differences, other_agent
from .sample import Conditions, Record, Sample, TaskKey, Trial

VERSION = 1


@dataclass
class _Entry:
    suite: str
    variant: str
    task: str
    trials: list[Trial]
    agent: str = ""
    max_steps: int | None = None
    digests: dict[str, str] = field(default_factory=dict)


@dataclass
class _File:
    settings: Conditions
    tasks: list[_Entry]


def read_baseline(path: Path) -> Sample:
    stored = read_as(_File, path, "baseline", VERSION)
    tasks: dict[TaskKey, Record] = {}
    for entry in stored.tasks:
        key = TaskKey(entry.suite, entry.variant, entry.task)
        trials = sorted(entry.trials, key=lambda trial: trial.trial)
        if key in tasks or len({trial.trial for trial in trials}) < len(trials):
            raise UsageError(f"{path} lists {entry.task}, or one of its trials, twice")
        tasks[key] = Record(trials, 0, [], entry.agent, entry.max_steps, entry.digests)
    return Sample(str(path), dict(sorted(tasks.items())), conditions=stored.settings)


def _entry(key: TaskKey, record: Record) -> dict[str, Any]:
    return key._asdict() | {
        "agent": record.agent,
        "max_steps": record.max_steps,
        "digests": dict(sorted(record.digests.items())),
        "trials": [asdict(trial) for trial in record.trials],
    }


def kept_from(path: Path, new: Sample, replaced: set[TaskKey]) -> dict[TaskKey, Record]:
    """The file's tasks that stay when others are replaced. Refuses to mix unlike trials."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return {}
    old = read_baseline(path)
    kept = {key: record for key, record in old.tasks.items() if key.of_test not in replaced}
    rest = replace(old, tasks=kept)
    if kept and (found := differences(rest, new) + other_agent(rest, new)):
        raise UsageError(
            f"{path} was saved with {'; '.join(found)}, and holds tasks that this run does not "
            f"replace: {listed(key.task for key in kept)}. Run those too, save to another file, "
            "or delete this one."
        )
    return kept


def save_baseline(path: Path, sample: Sample) -> Sample:
    """Replace the tasks that have a finished trial, and keep the file's others."""
    assert sample.conditions
    fresh = {key: record for key, record in sample.tasks.items() if record.trials}
    if not fresh:
        raise UsageError("no episode finished without an error")
    try:
        kept = kept_from(path, sample, set(fresh))
    except UsageError:  # another agent's trials cannot stand in for those that errored
        kept = kept_from(path, sample, set(sample.tasks))
    tasks = dict(sorted((kept | fresh).items()))
    suites = tuple(sorted({key.suite for key in tasks} | set(sample.conditions.suites)))
    conditions = replace(sample.conditions, suites=suites)
    entries = [_entry(key, record) for key, record in tasks.items()]
    try:
        write_json(path, "baseline", VERSION, {"settings": asdict(conditions), "tasks": entries})
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    return Sample(str(path), tasks, conditions=conditions)
