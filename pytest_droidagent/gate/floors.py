"""Holds a run to its floors: on each variant's means, and on each task's success rate."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from ..core.words import plural
from ..storage.results.result_set import ResultSet, TaskResults
from .measures import ROUNDING
from .rules import Rules


class _Floor(NamedTuple):
    """A floor, and the values whose mean is held to it."""

    name: str
    floor: float
    values: list[float]
    #: The episodes that errored or were not played, and the most that each could have given.
    unknown: int
    best: float
    #: The format in which its figures are shown.
    style: str


@dataclass
class FloorFindings:
    """A sentence for each floor, by how it went."""

    reached: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)
    #: Not measured, or decided by episodes that gave no result.
    doubts: list[str] = field(default_factory=list)


def check(candidate: ResultSet, rules: Rules) -> FloorFindings:
    """Hold the candidate to each floor that the rules set."""
    findings = FloorFindings()
    for floor in _floors_on_means(candidate, rules):
        _check_one(floor, findings)
    if rules.min_task_success is not None:
        of_tasks = FloorFindings()
        for floor in _floors_on_tasks(candidate, rules.min_task_success):
            _check_one(floor, of_tasks)
        findings.missed += of_tasks.missed
        findings.doubts += of_tasks.doubts
        if of_tasks.reached and not (of_tasks.missed or of_tasks.doubts):
            findings.reached.append(
                f"Each task's success rate reaches the floor of {rules.min_task_success:.1%}."
            )
    return findings


def _floors_on_means(candidate: ResultSet, rules: Rules) -> Iterator[_Floor]:
    variants = candidate.variants
    for variant in variants:
        where = f" of {variant}" if len(variants) > 1 else ""
        tasks = [task for key, task in candidate.tasks.items() if key.variant == variant]
        if rules.min_score is not None:
            yield _score_floor(f"The mean score{where}", rules.min_score, tasks)
        if rules.min_success is not None:
            yield _success_floor(f"The success rate{where}", rules.min_success, tasks)


def _floors_on_tasks(candidate: ResultSet, floor: float) -> Iterator[_Floor]:
    has_variants = len(candidate.variants) > 1
    for key, task in candidate.tasks.items():
        where = f" in {key.variant}" if has_variants else ""
        yield _success_floor(f"The success rate of {key.task}{where}", floor, [task])


def _score_floor(name: str, floor: float, tasks: Sequence[TaskResults]) -> _Floor:
    scores = [trial.score for task in tasks for trial in task.trials if trial.score is not None]
    return _Floor(name, floor, scores, _unknown(tasks), best=100, style=".4g")


def _success_floor(name: str, floor: float, tasks: Sequence[TaskResults]) -> _Floor:
    successes = [float(trial.success) for task in tasks for trial in task.trials]
    return _Floor(name, floor, successes, _unknown(tasks), best=1, style=".1%")


def _unknown(tasks: Sequence[TaskResults]) -> int:
    return sum(task.errors + task.missing for task in tasks)


def _check_one(floor: _Floor, findings: FloorFindings) -> None:
    """Add a floor's sentence. It is decided only if no unknown episode could turn it."""
    if not floor.values:
        findings.doubts.append(f"{floor.name} has a floor, but was not measured.")
        return
    at_worst = fmean(floor.values + [0] * floor.unknown)
    at_best = fmean(floor.values + [floor.best] * floor.unknown)
    measured = f"{floor.name}, {fmean(floor.values):{floor.style}},"
    limit = f"the floor of {floor.floor:{floor.style}}"
    if at_worst >= floor.floor - ROUNDING:
        findings.reached.append(f"{measured} reaches {limit}.")
    elif at_best < floor.floor - ROUNDING:
        findings.missed.append(f"{measured} is under {limit}.")
    else:
        findings.doubts.append(
            f"{measured} leaves out {plural(floor.unknown, 'episode')} that errored or did not "
            f"run. It could be from {at_worst:{floor.style}} to {at_best:{floor.style}}, "
            f"on either side of {limit}."
        )
