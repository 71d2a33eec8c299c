"""The baseline file. It holds no time and no path, so equal results give equal bytes."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ...core.errors import UsageError
from ...core.files import complaints, read_as, to_json, write_bytes
from ...core.result import TaskKey, Trial
from ...core.words import listed
from .conditions import agent_differences, differences
from .result_set import Conditions, ResultSet, TaskResults

VERSION = 1
#: The fields of ``TaskResults`` that are stored, after those of its key. Errors and reruns are not.
_STORED_FIELDS = ("agent", "max_steps", "digests", "models", "exceptions", "routes", "trials")
#: These are left out where they are empty.
_OPTIONAL_FIELDS = ("models", "exceptions", "routes", "terms")
#: These stand on a task's first line.
_HEADING_FIELDS = (*TaskKey._fields, "agent", "max_steps")

#: For each term of the score, its points in each of a task's trials, or ``None`` where they are
#: not known. They take one line so.
_Terms = dict[str, list[float | None]]


@dataclass
class _BaselineFile:
    settings: Conditions
    tasks: list[dict[str, Any]]


def is_baseline(path: Path) -> bool:
    """Tell whether a path is meant as a baseline: a file of ours, or any that is named as JSON."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return path.suffix.lower() == ".json" or b'"droidagent-' in file.read(100)


def read_baseline(path: Path) -> ResultSet:
    """Read a baseline file."""
    stored = read_as(_BaselineFile, path, "baseline", VERSION)
    key_adapter, task_adapter, terms_adapter = _adapters()
    tasks: dict[TaskKey, TaskResults] = {}
    for index, entry in enumerate(stored.tasks):
        try:
            key = key_adapter.validate_python(_only(TaskKey._fields, entry))
            task = task_adapter.validate_python(_only(_STORED_FIELDS, entry))
            terms = terms_adapter.validate_python(_only(("terms",), entry)).get("terms", {})
        except ValidationError as error:
            raise UsageError(f"{path} is damaged at tasks.{index}.{complaints(error)}") from None
        if key in tasks or len({each.trial for each in task.trials}) < len(task.trials):
            raise UsageError(f"{path} lists {key.task}, or one of its trials, twice")
        task.trials = _with_terms(task.trials, terms)
        task.trials.sort(key=lambda each: each.trial)
        tasks[key] = task
    return ResultSet(str(path), dict(sorted(tasks.items())), conditions=stored.settings)


@cache
def _adapters() -> tuple[
    TypeAdapter[TaskKey], TypeAdapter[TaskResults], TypeAdapter[dict[str, _Terms]]
]:
    return TypeAdapter(TaskKey), TypeAdapter(TaskResults), TypeAdapter(dict[str, _Terms])


def _with_terms(trials: list[Trial], terms: _Terms) -> list[Trial]:
    """Give each trial its terms. They only explain, so are dropped if a trial was edited out."""
    if any(len(points) != len(trials) for points in terms.values()):
        return trials
    with_terms = []
    for place, trial in enumerate(trials):
        own = {name: points[place] for name, points in terms.items()}
        not_zero = {name: points for name, points in own.items() if points}
        with_terms.append(replace(trial, terms=not_zero))
    return with_terms


def kept_from(path: Path, new: ResultSet, replaced: set[TaskKey]) -> dict[TaskKey, TaskResults]:
    """Return the file's tasks that stay when those in ``replaced`` are saved from ``new``.

    Raises ``UsageError`` if they were made in another way than ``new``, or by another agent.
    """
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return {}
    old = read_baseline(path)
    kept = {key: task for key, task in old.tasks.items() if key.of_test not in replaced}
    rest = replace(old, tasks=kept)
    found = differences(rest, new) + agent_differences(rest, new)
    if kept and found:
        raise UsageError(
            f"{path} was saved with {'; '.join(found)}, and holds tasks that this run does not "
            f"replace: {listed(key.task for key in kept)}. Run those too, save to another file, "
            "or delete this one."
        )
    return kept


def save_baseline(path: Path, run: ResultSet) -> ResultSet:
    """Write the tasks that have a finished trial, keep the file's others, and return the whole."""
    if run.conditions is None:
        raise UsageError(f"{run.source} does not say how it was run, so it cannot be a baseline")
    fresh = {key: task for key, task in run.tasks.items() if task.trials}
    if not fresh:
        raise UsageError("no episode finished without an error")
    try:
        kept = kept_from(path, run, set(fresh))
    except UsageError:  # another agent's trials cannot stand in for those that errored
        kept = kept_from(path, run, set(run.tasks))
    tasks = dict(sorted((kept | fresh).items()))
    suites = {key.suite for key in tasks} | set(run.conditions.suites)
    conditions = replace(run.conditions, suites=tuple(sorted(suites)))
    before = read_baseline(path).conditions if kept else None
    if before:  # what the file lacks, it still lacks for the old reason
        conditions = replace(conditions, simulator_edition=before.simulator_edition)
    baseline = ResultSet(str(path), tasks, conditions=conditions)
    write_baseline(path, baseline)
    return baseline


def write_baseline(path: Path, baseline: ResultSet) -> None:
    """Write a baseline as JSON with one line a trial, so that its diff is short to review."""
    settings = asdict(baseline.conditions) if baseline.conditions else None
    tasks = [_lay_out(_as_stored(key, task)) for key, task in baseline.tasks.items()]
    lines = [
        "{",
        '  "format": "droidagent-baseline",',
        f'  "version": {VERSION},',
        f'  "settings": {_on_one_line(settings)},',
        '  "tasks": [',
        "    " + ",\n".join(tasks).replace("\n", "\n    "),
        "  ]",
        "}\n",
    ]
    try:
        write_bytes(path, "\n".join(lines).encode())
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def _lay_out(entry: dict[str, Any]) -> str:
    """Give a task's JSON: a line that names it, one for each further key, and one a trial."""
    heading = _only(_HEADING_FIELDS, entry)
    lines = [_on_one_line(heading).removesuffix("}") + ","]
    for name, value in entry.items():
        if name not in heading and name != "trials":
            lines.append(f' "{name}": {_on_one_line(value)},')
    trials = ",\n".join(f"  {_on_one_line(trial)}" for trial in entry["trials"])
    return "\n".join([*lines, ' "trials": [', trials, " ]}"])


def _on_one_line(value: Any) -> str:
    return to_json(value).decode().removesuffix("\n")


def _as_stored(key: TaskKey, task: TaskResults) -> dict[str, Any]:
    entry = key._asdict() | _only(_STORED_FIELDS, asdict(replace(task, stored=[])))
    names = sorted({name for trial in task.trials for name in trial.terms})
    entry["terms"] = {name: [_points(trial, name) for trial in task.trials] for name in names}
    for trial in entry["trials"]:
        del trial["terms"]
        if not trial["cause"]:
            del trial["cause"]
    entry["digests"] = dict(sorted(task.digests.items()))
    for name in _OPTIONAL_FIELDS:
        if not entry[name]:
            del entry[name]
    return entry


def _points(trial: Trial, term: str) -> float | None:
    return trial.terms.get(term, 0.0) if trial.has_terms else None


def _only(names: tuple[str, ...], data: dict[str, Any]) -> dict[str, Any]:
    """Return the part of ``data`` that has these names, in their order."""
    return {name: data[name] for name in names if name in data}
