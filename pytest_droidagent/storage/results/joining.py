"""Joins the parts of a run, such as its shards, into one ``ResultSet``."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ...core.errors import DroidError, UsageError
from ...core.result import Spent, TaskKey
from ...core.words import listed
from ..since import Since
from .conditions import agent_differences, differences
from .result_set import ResultSet, TaskResults


class ShardError(DroidError):
    """The parts do not add up to one run, so nothing can be told from them."""


def join(source: str, parts: Sequence[ResultSet]) -> ResultSet:
    """Join the parts of a run: its shards, and those of each further round."""
    first_round = [part for part in parts if not part.round]
    numbers = sorted({part.round for part in parts if part.round})
    if numbers and not first_round:
        raise ShardError(f"round {numbers[0]} is given without the run that it follows")
    joined = _join_shards(source, first_round)
    for number in numbers:
        try:
            further = _join_shards(source, [part for part in parts if part.round == number])
            _require_same_run(joined, further)
        except ShardError as error:
            raise ShardError(f"in round {number}, {error}") from None
        joined = _with_round(replace(joined, source=source), further, number)
    return joined


def _require_same_run(earlier: ResultSet, further: ResultSet) -> None:
    """Refuse a round that is of another run, such as one left over from an earlier commit."""
    found = differences(earlier, further) + agent_differences(earlier, further)
    if found:
        raise ShardError(f"the settings are not those of the first: {'; '.join(found)}")
    if earlier.code != further.code:
        raise ShardError(f"the code is not that of the first. Remove {listed(further.runs)}.")


def _with_round(earlier: ResultSet, further: ResultSet, number: int) -> ResultSet:
    """Add a run's one trial of each task as that task's episode in a further round."""
    tasks = dict(earlier.tasks)
    for key, played in further.tasks.items():
        if key not in tasks or not played.episodes:
            continue
        task = tasks[key]
        if number in task.rounds or played.episodes > 1:
            raise ShardError(f"{key.task} is doubled: round {number} is given twice")
        stored = [
            replace(each, result=replace(each.result, round=number)) for each in played.stored
        ]
        tasks[key] = replace(
            task,
            rounds=task.rounds | {number: played.trials[0] if played.trials else None},
            models=sorted({*task.models, *played.models}),
            raised=task.raised + played.raised,
            exceptions=sorted({*task.exceptions, *played.exceptions}),
            stored=task.stored + stored,
        )
    return replace(
        earlier,
        tasks=tasks,
        runs=earlier.runs + further.runs,
        stopped=earlier.stopped or further.stopped,
        spent=Spent.total([part.spent for part in (earlier, further) if part.spent]),
    )


def _join_shards(source: str, parts: Sequence[ResultSet]) -> ResultSet:
    """Join all the shards of one round, or runs of different tasks under the same conditions."""
    _require_each_shard_once(parts)
    if len(parts) == 1:
        return parts[0]
    # A shard with no task used no agent and no model, so it has nothing to differ in.
    playing = [part for part in parts if part.tasks or not part.shard] or list(parts)
    first, *others = playing
    for part in others:
        if not (first.conditions and part.conditions):
            raise UsageError(f"{source}: only run folders and baselines can be joined")
        found = differences(first, part) + agent_differences(first, part)
        if found:
            raise UsageError(
                f"{first.source} and {part.source} are not parts of one run: {'; '.join(found)}"
            )
    conditions = [part.conditions for part in playing if part.conditions]
    stops = [part.stopped for part in parts if part.stopped]
    gated_alike = all(part.gating == first.gating for part in others)
    if first.shard and not gated_alike:  # no one set of rules would judge all their reruns
        raise ShardError("the shards were not all gated with the same baseline and options")
    return ResultSet(
        source,
        _join_tasks(parts),
        # A part that played nothing has seen no device.
        conditions=max(conditions, key=lambda each: len(each.devices)),
        runs=[run for part in parts for run in part.runs],
        stopped=stops[0] if stops else None,
        gating=first.gating if gated_alike else None,
        excluded=sorted({name for part in parts for name in part.excluded}),
        spent=Spent.total([part.spent for part in parts if part.spent]),
        since=Since.of_parts([part.since for part in parts if part.since]),
        # Runs that were split in another way have no one command that would play them all.
        arguments=first.arguments if first.shard else None,
        code=first.code,
    )


def _require_each_shard_once(parts: Sequence[ResultSet]) -> None:
    times_given = Counter(part.shard for part in parts if part.shard)
    if not times_given:
        return
    counts = {count for _, count in times_given}
    if len(counts) > 1 or times_given.total() < len(parts):
        described = ", ".join(_describe_shard(part) for part in parts)
        raise ShardError(f"these are not the shards of one run: {described}")
    (count,) = counts
    faults = []
    for index in range(1, count + 1):
        times = times_given[index, count]
        if times == 0:
            faults.append(f"shard {index}/{count} is missing")
        elif times > 1:
            faults.append(f"shard {index}/{count} is given {times} times")
    if faults:
        raise ShardError(", ".join(faults))


def _describe_shard(part: ResultSet) -> str:
    if part.shard is None:
        return f"{part.source} is whole"
    index, count = part.shard
    return f"{part.source} is {index}/{count}"


def _join_tasks(parts: Sequence[ResultSet]) -> dict[TaskKey, TaskResults]:
    tasks: dict[TaskKey, TaskResults] = {}
    for part in parts:
        for key, task in part.tasks.items():
            earlier = tasks.get(key)
            if earlier is None:
                tasks[key] = task
                continue
            if {each.trial for each in earlier.trials} & {each.trial for each in task.trials}:
                raise ShardError(f"{key.task} is doubled: {part.source} holds its trials again")
            tasks[key] = replace(
                task if task.trials else earlier,  # only one with trials knows its agent
                trials=sorted(earlier.trials + task.trials, key=lambda each: each.trial),
                errors=earlier.errors + task.errors,
                reruns=earlier.reruns + task.reruns,
                missing=earlier.missing + task.missing,
                models=sorted({*earlier.models, *task.models}),
                raised=earlier.raised + task.raised,
                exceptions=sorted({*earlier.exceptions, *task.exceptions}),
                endings=earlier.endings + task.endings,
                acted=earlier.acted or task.acted,
                routes=earlier.routes or task.routes,
                stored=earlier.stored + task.stored,
            )
    return dict(sorted(tasks.items()))
