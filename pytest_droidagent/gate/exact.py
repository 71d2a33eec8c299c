"""Exact tests on the counts of one task, for a fixed number of episodes and for reruns.

An episode is *good* if it passed or, where scores are tested, if its score is not unusually low.
Throughout, ``before`` is the number of the baseline's episodes, ``first`` the number of the
candidate's before any rerun, and ``limit`` the p-value at or under which a loss is confirmed.
A *table* is indexed by ``[good episodes in the baseline, good episodes now]``.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .distributions import Floats, binomial, log_beta, log_choose

#: A task is cleared once its results are more likely than this under its baseline...
PLAUSIBLE = 0.25
#: ...unless it has not passed at all, and passed at least this share in the baseline.
RELIABLE = 0.75
#: Equal p-values may differ in their last digits, so a comparison allows this factor.
_ROUNDING = 1 + 1e-9
#: The true pass rates among which the worst is sought. They are dense near 0 and 1, where the
#: chance of a false alarm has narrow peaks.
_PASS_RATES = np.sin(np.linspace(0, np.pi / 2, 402)[1:-1]) ** 2
_BOUNDARY_HALVINGS = 14


class Counts(NamedTuple):
    """Good episodes and all episodes, in the baseline and now."""

    good_before: int
    before: int
    good: int
    played: int

    @property
    def p(self) -> float:
        """Fisher's one-sided p-value: that so few of the good episodes are the candidate's."""
        return float(p_table(self.before, self.played)[self.good_before, self.good])

    @property
    def attainable(self) -> list[float]:
        """The p-values that the same number of good episodes could have given, in rising order."""
        total = self.good_before + self.good
        goods = range(max(0, total - self.before), min(total, self.played) + 1)
        return [Counts(total - good, self.before, good, self.played).p for good in goods]

    @property
    def unlikely(self) -> bool:
        """Whether the p-value is at most ``PLAUSIBLE``, which small counts often hit exactly."""
        return self.p <= PLAUSIBLE * _ROUNDING

    @property
    def suspicious(self) -> bool:
        """Whether the task did badly enough to be worth a rerun."""
        return bool(suspicious_table(self.before, self.played)[self.good_before, self.good])

    def then(self, good: int, played: int) -> Counts:
        """The counts after ``played`` more episodes, of which ``good`` were good."""
        return Counts(self.good_before, self.before, self.good + good, self.played + played)


@lru_cache(maxsize=256)
def _chance_table(before: int, played: int) -> Floats:
    """The chance that the good episodes fall to the two sides just so, given their sum."""
    good_before, good_now = np.ogrid[: before + 1, : played + 1]
    log_ways = log_choose(before, good_before) + log_choose(played, good_now)
    return np.exp(log_ways - log_choose(before + played, good_before + good_now))


@lru_cache(maxsize=256)
def p_table(before: int, played: int) -> Floats:
    """The chance that so few of the good episodes, or fewer, fall to the candidate."""
    tail = _chance_table(before, played).copy()
    for good_now in range(1, played + 1):
        tail[:-1, good_now] += tail[1:, good_now - 1]
    return np.minimum(tail, 1)


@lru_cache(maxsize=256)
def suspicious_table(before: int, played: int) -> NDArray[np.bool_]:
    """Whether a task with these counts is worth a rerun."""
    table = p_table(before, played) <= PLAUSIBLE * _ROUNDING
    if played:
        was_reliable = np.arange(before + 1) >= RELIABLE * before
        table[was_reliable, 0] = True
    return table


def _confirmations(
    before: int, first: int, reruns: int, limit: float
) -> Iterator[tuple[int, Floats]]:
    """For each rerun, the episodes played so far and a table of what is confirmed just then.

    Several orders of good and bad episodes lead to one cell. Its value is the share of them in
    which the task stays a suspect until this rerun, and is confirmed by it.
    """
    undecided = suspicious_table(before, first).astype(float)
    for played in range(first + 1, first + reruns + 1):
        share_ending_good = np.arange(played + 1) / played
        after_bad = np.pad(undecided, ((0, 0), (0, 1))) * (1 - share_ending_good)
        after_good = np.pad(undecided, ((0, 0), (1, 0))) * share_ending_good
        crossed = p_table(before, played) <= limit
        yield played, np.where(crossed, after_bad, 0)
        unconfirmed = np.where(crossed, 0, after_bad) + after_good
        undecided = np.where(suspicious_table(before, played), unconfirmed, 0)


def false_alarm_rate(metric: str, before: int, first: int, reruns: int, limit: float) -> float:
    """The chance that reruns confirm a task that has not changed."""
    if metric == "score":
        return _false_alarms_of_scores(before, first, reruns, limit)
    return _false_alarms_of_verdicts(before, first, reruns, limit)


def _false_alarms_of_scores(before: int, first: int, reruns: int, limit: float) -> float:
    """The chance of a false alarm where a bad episode is one under all of the baseline's.

    The rate of such episodes is at most Beta(1, before), whatever the scores' distribution.
    """
    total = 0.0
    for played, confirmed in _confirmations(before, first, reruns, limit):
        good = np.arange(played + 1)
        bad = played - good
        chances = before * np.exp(log_choose(played, good) + log_beta(before + good, bad + 1))
        total += float(confirmed[before] @ chances)
    return total


def _false_alarms_of_verdicts(before: int, first: int, reruns: int, limit: float) -> float:
    """The chance of a false alarm, at the true pass rate at which it is largest."""
    by_rate = np.zeros(len(_PASS_RATES))
    for played, confirmed in _confirmations(before, first, reruns, limit):
        if not confirmed.any():
            continue
        good_before, good_now = np.ogrid[: before + 1, : played + 1]
        good_in_all = good_before + good_now
        chances = confirmed * _chance_table(before, played)
        by_good_in_all = np.bincount(good_in_all.ravel(), weights=chances.ravel())
        by_rate += _binomial_by_rate(before + played) @ by_good_in_all
    return float(by_rate.max())


@lru_cache(maxsize=256)
def _binomial_by_rate(count: int) -> Floats:
    return binomial(count, _PASS_RATES)


@cache
def boundary(metric: str, before: int, first: int, reruns: int, level: float) -> float:
    """The largest p-value that may confirm, if all the reruns together are to stay in ``level``."""
    log_safe = math.log(level / reruns)  # Bonferroni's limit is always safe
    log_unsafe = math.log(PLAUSIBLE)
    for _ in range(_BOUNDARY_HALVINGS):
        middle = (log_safe + log_unsafe) / 2
        if false_alarm_rate(metric, before, first, reruns, math.exp(middle)) <= level:
            log_safe = middle
        else:
            log_unsafe = middle
    return math.exp(log_safe)


@lru_cache(maxsize=4096)
def reruns_to_confirm(counts: Counts, limit: float, most: int) -> int | None:
    """How many more bad episodes would confirm; ``None`` if it is cleared, or out of reach."""
    if not counts.suspicious:
        return None
    for more in range(1, most + 1):
        if counts.then(good=0, played=more).p <= limit:
            return more
    return None


@cache
def power(before: int, first: int, reruns: int, limit: float, rate: float) -> float:
    """The chance to confirm a task that always passed, and now passes at ``rate``."""
    if not reruns:
        confirms = p_table(before, first)[before] <= limit
        return float(binomial(first, rate)[confirms].sum())
    total = 0.0
    for played, confirmed in _confirmations(before, first, reruns, limit):
        total += float(binomial(played, rate) @ confirmed[before])
    return total


class Correction:
    """Bonferroni's correction for discrete tests: each is charged only what it could attain.

    Each test is given as the p-values that it could attain, in rising order. A task that always
    passes, or never does, cannot raise an alarm, so it costs the others nothing.
    """

    def __init__(self, tests: Iterable[list[float]]) -> None:
        rises = []
        for attainable in tests:
            for lower, p in pairwise([0.0, *attainable]):
                rises.append((p, p - lower))
        rises.sort()
        self._p_values = np.array([p for p, _ in rises])
        self._charges = np.cumsum([0.0, *(rise for _, rise in rises)])

    def adjusted(self, p: float) -> float:
        """A bound on the chance that any of the tests gives ``p`` or less by luck."""
        reached = np.searchsorted(self._p_values, p * _ROUNDING, side="right")
        return float(self._charges[reached])
