"""A run's results as a ``ResultSet``."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from ...core.errors import UsageError
from ...core.result import Result, Spent, TaskKey, Trial, final
from ..run import RunFolder
from ..summary import RunSummary
from .result_set import Conditions, ResultSet, TaskResults, by_task
from .stored import StoredTrial


def of_run(path: Path, summary: RunSummary, results: Sequence[Result]) -> ResultSet:
    """Return a run's results by task, with the tasks that were selected and not played."""
    tasks = by_task(results)
    for result in final(results, reruns=True):
        if Trial.of(result):
            tasks[result.task_key].stored.append(StoredTrial(path, result))
    for selected in summary.selected:
        key = TaskKey(selected.suite, selected.variant, selected.task)
        tasks.setdefault(key, TaskResults([])).max_steps = selected.max_steps
    for episode in summary.unplayed(results):
        key = TaskKey(episode.suite, episode.variant, episode.task)
        tasks.setdefault(key, TaskResults([])).missing += 1
    return ResultSet(
        str(path),
        dict(sorted(tasks.items())),
        conditions=_conditions(summary, results),
        runs=[str(path)],
        shard=None if summary.shard == (1, 1) else summary.shard,
        stopped=_why_stopped(summary, tasks),
        gating=summary.gating,
        excluded=summary.excluded,
        spent=Spent.of(results),
        since=summary.since,
        round=summary.round,
        arguments=summary.arguments,
        code=summary.code,
    )


def _why_stopped(summary: RunSummary, tasks: dict[TaskKey, TaskResults]) -> str | None:
    """Return why a run is unfinished, or ``None`` if it went through all that it planned."""
    if summary.stopped:
        return summary.stopped
    if not summary.finished:
        return "it was killed"
    # A run that was begun with no ``planned_trials`` has only the number of its episodes.
    known = sum(task.episodes + task.missing for key, task in tasks.items() if key == key.of_test)
    if summary.resumed and known < summary.planned:
        return f"it was resumed, and has {known} of its {summary.planned} planned episodes"
    return None


def of_folder(path: Path) -> ResultSet:
    """Read a run folder. It needs only ``run.json`` and ``metrics.jsonl``."""
    folder = RunFolder(path)
    results = list(folder.results())
    if any(result.device.kind == "recorded" for result in results):
        raise UsageError(
            f"{path} was played on a recording. Its results are no success rate, so they can be "
            "neither compared nor saved as a baseline."
        )
    return of_run(path, folder.read_summary(), results)


def _conditions(summary: RunSummary, results: Sequence[Result]) -> Conditions:
    settings = summary.settings
    devices = [result.device for result in results if result.device.kind != "unknown"]
    return Conditions(
        suites=tuple(settings.suites),
        seed=settings.seed,
        agent=settings.agent,
        model=settings.model,
        max_steps=settings.max_steps,
        # Always floats, so that a baseline has the same bytes however a number was written.
        scoring={name: float(value) for name, value in asdict(settings.scoring).items()},
        devices=tuple(sorted({device.kind for device in devices})),
        images=tuple(sorted({device.image for device in devices if device.image})),
        observation=tuple(sorted({device.observation for device in devices})),
        simulator_edition=summary.simulator_edition,
    )
