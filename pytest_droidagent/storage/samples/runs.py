"""A run's results as a sample, and several shards as one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from ...core.errors import DroidError, UsageError
from ...core.result import Result, final
from ..run import RunFolder
from ..summary import RunSummary
from .conditions import differences, other_agent
from .sample import Conditions, Record, Sample, TaskKey, Trial


class ShardError(DroidError):
    """The parts do not add up to one run, so nothing can be told from them."""


def records(results: Iterable[Result]) -> dict[TaskKey, Record]:
    """A test that broke on anything but an assertion has no verdict, and counts as an error."""
    tasks: dict[TaskKey, Record] = {}
    for result in sorted(final(results, reruns=True), key=lambda result: result.rerun):
        record = tasks.setdefault(TaskKey(result.suite, result.variant, result.task), Record())
        trial = None
        if result.outcome != "error" and result.verdict != "broken":
            passed, success = result.verdict == "passed", result.outcome == "success"
            measures = result.score, result.steps, result.tokens
            trial = Trial(result.trial, passed, success, *measures, result.goal)
            record.agent, record.digests = result.agent, result.digests
        if result.rerun:
            record.reruns.append(trial)
        elif trial:
            record.trials.append(trial)
        else:
            record.errors += 1
    return tasks


def of_run(
    path: Path, summary: RunSummary | Mapping[str, Any], results: Sequence[Result]
) -> Sample:
    if isinstance(summary, RunSummary):
        summary = summary.to_dict()
    tasks = records(results)
    for entry in summary.get("selected", ()):
        key = TaskKey(entry["suite"], entry["variant"], entry["task"])
        tasks.setdefault(key, Record()).max_steps = entry["max_steps"]
    devices = [result.device for result in results if result.device.kind != "unknown"]
    seen = {
        "devices": sorted({device.kind for device in devices}),
        "images": sorted({device.image for device in devices} - {""}),
        "observation": sorted({device.observation for device in devices}),
    }
    conditions = TypeAdapter(Conditions).validate_python({**summary["settings"], **seen})
    index, count = summary.get("shard") or (1, 1)
    return Sample(
        str(path),
        dict(sorted(tasks.items())),
        conditions=conditions,
        runs=[str(path)],
        shard=(index, count) if count > 1 else None,
        stopped=summary.get("stopped") or (None if summary.get("finished") else "it was killed"),
        gating=summary.get("gating"),
    )


def read_run(path: Path) -> Sample:
    folder = RunFolder(path)
    try:
        return of_run(path, folder.summary(), list(folder.results()))
    except (KeyError, TypeError, ValueError) as error:
        raise UsageError(f"{path / 'run.json'} is damaged: {error}") from None


def _check_shards(parts: Sequence[Sample]) -> None:
    shards = Counter(part.shard for part in parts if part.shard)
    if not shards:
        return
    counts = {count for _, count in shards}
    if len(counts) > 1 or shards.total() < len(parts):
        shown = (f"{p.source} is {'{}/{}'.format(*p.shard) if p.shard else 'whole'}" for p in parts)
        raise ShardError(f"these are not the shards of one run: {', '.join(shown)}")
    (count,) = counts
    faults = [
        f"shard {index}/{count} is {f'given {times} times' if times else 'missing'}"
        for index in range(1, count + 1)
        if (times := shards[index, count]) != 1
    ]
    if faults:
        raise ShardError(", ".join(faults))


def join(source: str, parts: Sequence[Sample]) -> Sample:
    """All the shards of a run, or runs of different tasks under the same conditions."""
    _check_shards(parts)
    first, *others = parts
    if not others:
        return first
    for part in others:
        if not (first.conditions and part.conditions):
            raise UsageError(f"{source}: only run folders and baselines can be joined")
        if found := differences(first, part) + other_agent(first, part):
            raise UsageError(
                f"{first.source} and {part.source} are not parts of one run: {'; '.join(found)}"
            )
    tasks: dict[TaskKey, Record] = {}
    for part in parts:
        for key, record in part.tasks.items():
            if known := tasks.get(key):
                if {t.trial for t in known.trials} & {t.trial for t in record.trials}:
                    raise ShardError(f"{key.task} is doubled: {part.source} holds its trials again")
                record = replace(
                    record if record.trials else known,
                    trials=sorted(known.trials + record.trials, key=lambda trial: trial.trial),
                    errors=known.errors + record.errors,
                    reruns=known.reruns + record.reruns,
                )
            tasks[key] = record
    known_conditions = [part.conditions for part in parts if part.conditions]
    return Sample(
        source,
        dict(sorted(tasks.items())),
        conditions=max(known_conditions, key=lambda conditions: len(conditions.devices)),
        runs=[run for part in parts for run in part.runs],
        stopped=next((part.stopped for part in parts if part.stopped), None),
        gating=first.gating if all(part.gating == first.gating for part in parts) else None,
    )
