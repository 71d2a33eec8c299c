"""Chooses which instances of a task a run plays first, given those that its baseline holds."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from itertools import count, islice

from ..core.result import TaskKey
from ..storage.results.result_set import ResultSet


def to_compare(baseline: ResultSet, trials: int, rotation: str | None) -> dict[TaskKey, list[int]]:
    """Give, for each task of the baseline, the instance that each of a run's trials plays.

    They are the baseline's own instances, as far as those go. Without a ``rotation`` every task
    starts at its first. With one, the text decides where the first task starts, and each next task
    starts one instance later, so that any one run has an even share of each.
    """
    names = sorted({key.task for key in baseline.tasks})
    starts = dict.fromkeys(names, 0)
    if rotation is not None:
        first_start = _number_of(rotation)
        starts = {name: first_start + place for place, name in enumerate(names)}
    chosen = {}
    for key, task in baseline.tasks.items():
        held = [trial.trial for trial in task.trials]
        if held:
            chosen[key] = _keep_own_numbers(_in_turn(held, starts[key.task], trials))
    return chosen


def to_extend(baseline: ResultSet, trials: int) -> dict[TaskKey, list[int]]:
    """Give, for each task of the baseline, the instances that follow its newest."""
    chosen = {}
    for key, task in baseline.tasks.items():
        if task.trials:
            first = task.trials[-1].trial + 1
            chosen[key] = list(range(first, first + trials))
    return chosen


def _number_of(text: str) -> int:
    """Turn any text into a number that is the same on every machine."""
    return int.from_bytes(hashlib.sha256(text.encode(errors="backslashreplace")).digest())


def _in_turn(held: list[int], start: int, trials: int) -> list[int]:
    """Give the instances that are held, round from ``start``, and then the lowest others."""
    start %= len(held)
    instances = (held[start:] + held[:start])[:trials]
    others = (number for number in count() if number not in held)
    return instances + list(islice(others, trials - len(instances)))


def _keep_own_numbers(instances: Sequence[int]) -> list[int]:
    """Order the instances so that trial N plays instance N, wherever that is among them."""
    trials = range(len(instances))
    homeless = iter([number for number in instances if number not in trials])
    return [trial if trial in instances else next(homeless) for trial in trials]
