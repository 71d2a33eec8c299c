"""Sorts a task's episodes into good and bad, so that one test serves verdicts and scores."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from ..core.result import Trial
from .exact import Counts
from .pairs import Pair

#: What a test looks for. In a search for ``better``, it is the improved episodes that are bad.
Direction = Literal["worse", "better"]
#: Scores that are closer than this are equal.
ROUNDING = 1e-9


@dataclass(frozen=True)
class Measure:
    """One way to tell a task's good episodes from its bad ones, and the baseline's counts by it."""

    metric: Literal["verdict", "score"]
    direction: Direction
    good_before: int
    before: int
    #: For scores: whether the episodes that are compared passed, and the last score that is good.
    among_passed: bool = True
    bar: float = 0.0

    def is_good(self, trial: Trial) -> bool | None:
        """Tell whether a trial is good, or return ``None`` if this measure does not count it."""
        if self.metric == "verdict":
            return trial.passed if self.direction == "worse" else not trial.passed
        if trial.passed != self.among_passed or trial.score is None:
            return None
        return shortfall(self.bar, trial.score, self.direction) <= ROUNDING

    def count(self, trials: Iterable[Trial]) -> Counts:
        """Return the counts of these trials beside the baseline's."""
        marks = [self.is_good(trial) for trial in trials]
        good = marks.count(True)
        return Counts(self.good_before, self.before, good, good + marks.count(False))


def shortfall(before: float, now: float, direction: Direction) -> float:
    """Return how far a value has moved in the direction that is looked for."""
    return before - now if direction == "worse" else now - before


def measures(pair: Pair, tolerance: float, direction: Direction = "worse") -> list[Measure]:
    """Return the measure of a task's verdicts and, if both sides have scores, that of its scores.

    Scores are compared among episodes of the task's usual verdict, so a lost pass is tested once.
    """
    trials = pair.old.trials
    passes = pair.old.passes
    good = passes if direction == "worse" else len(trials) - passes
    found = [Measure("verdict", direction, good, len(trials))]

    usually_passed = 2 * passes >= len(trials)
    usual_trials = [trial for trial in trials if trial.passed == usually_passed]
    scores = [trial.score for trial in usual_trials if trial.score is not None]
    if scores and any(trial.score is not None for trial in pair.new.trials):
        margin = max(tolerance, _standard_deviation(scores))
        bar = min(scores) - margin if direction == "worse" else max(scores) + margin
        found.append(Measure("score", direction, len(scores), len(scores), usually_passed, bar))
    return found


def _standard_deviation(values: Sequence[float]) -> float:
    """Return what ``statistics.pstdev`` does, without its slow exact fractions."""
    return math.dist(values, [fmean(values)] * len(values)) / math.sqrt(len(values))
