"""Holds a run to its floors: on each variant's means, and on each task's success rate."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from ..core.result import TaskKey
from ..core.words import plural
from ..storage.results.result_set import ResultSet, TaskResults
from .measures import ROUNDING
from .rules import Rules
from .untouched import untouched_tasks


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


class _Sample(NamedTuple):
    """What one task adds to a mean: a value for each trial, and the episodes that gave none."""

    successes: list[float]
    scores: list[float]
    unknown: int = 0

    @classmethod
    def of(cls, task: TaskResults) -> _Sample:
        successes = [float(trial.success) for trial in task.trials]
        scores = [trial.score for trial in task.trials if trial.score is not None]
        return cls(successes, scores, task.errors + task.missing)

    def as_trials(self, count: int) -> _Sample:
        """Return a sample with the same means and the weight of so many trials."""
        scores = [fmean(self.scores)] * count if self.scores else []
        return _Sample([fmean(self.successes)] * count, scores)


@dataclass
class FloorFindings:
    """A sentence for each floor, by how it went."""

    reached: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)
    #: Not measured, or decided by episodes that gave no result.
    doubts: list[str] = field(default_factory=list)


def check(candidate: ResultSet, rules: Rules, baseline: ResultSet | None = None) -> FloorFindings:
    """Hold the candidate to each floor. An untouched task counts with its means in the baseline."""
    samples = {key: _Sample.of(task) for key, task in candidate.tasks.items()}
    if baseline:
        for key, planned in untouched_tasks(baseline, candidate).items():
            samples[key] = _Sample.of(baseline.tasks[key]).as_trials(planned)
    findings = FloorFindings()
    for floor in _floors_on_means(samples, rules):
        _check_one(floor, findings)
    if rules.min_task_success is not None:
        of_tasks = FloorFindings()
        for floor in _floors_on_tasks(samples, rules.min_task_success):
            _check_one(floor, of_tasks)
        findings.missed += of_tasks.missed
        findings.doubts += of_tasks.doubts
        if of_tasks.reached and not (of_tasks.missed or of_tasks.doubts):
            findings.reached.append(
                f"Each task's success rate reaches the floor of {rules.min_task_success:.1%}."
            )
    return findings


def _floors_on_means(samples: Mapping[TaskKey, _Sample], rules: Rules) -> Iterator[_Floor]:
    variants = sorted({key.variant for key in samples})
    for variant in variants:
        where = f" of {variant}" if len(variants) > 1 else ""
        tasks = [task for key, task in samples.items() if key.variant == variant]
        if rules.min_score is not None:
            yield _score_floor(f"The mean score{where}", rules.min_score, tasks)
        if rules.min_success is not None:
            yield _success_floor(f"The success rate{where}", rules.min_success, tasks)


def _floors_on_tasks(samples: Mapping[TaskKey, _Sample], floor: float) -> Iterator[_Floor]:
    has_variants = len({key.variant for key in samples}) > 1
    for key, task in samples.items():
        where = f" in {key.variant}" if has_variants else ""
        yield _success_floor(f"The success rate of {key.task}{where}", floor, [task])


def _score_floor(name: str, floor: float, tasks: Sequence[_Sample]) -> _Floor:
    scores = [score for task in tasks for score in task.scores]
    return _Floor(name, floor, scores, _unknown(tasks), best=100, style=".4g")


def _success_floor(name: str, floor: float, tasks: Sequence[_Sample]) -> _Floor:
    successes = [success for task in tasks for success in task.successes]
    return _Floor(name, floor, successes, _unknown(tasks), best=1, style=".1%")


def _unknown(tasks: Sequence[_Sample]) -> int:
    return sum(task.unknown for task in tasks)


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
