"""Exact tests on the counts of one task, for a fixed number of episodes and for reruns."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaln, gammaln

Floats = NDArray[np.float64]

#: A task is cleared once its results are more likely than this under its baseline...
PLAUSIBLE = 0.25
#: ...unless it has not passed at all, and passed at least this share in the baseline.
RELIABLE = 0.75
_SLACK = 1 + 1e-9  # equal p-values may differ in their last digits


class Counts(NamedTuple):
    """Good episodes and all episodes, in the baseline and now."""

    good_before: int
    before: int
    good: int
    played: int

    @property
    def p(self) -> float:
        """Fisher's one-sided p-value: that so few of the good episodes are the candidate's."""
        return float(_fisher(self.before, self.played)[1][self.good_before, self.good])

    @property
    def attainable(self) -> list[float]:
        """The p-values that the same number of good episodes could have given."""
        total = self.good_before + self.good
        goods = range(max(0, total - self.before), min(total, self.played) + 1)
        return [Counts(total - good, self.before, good, self.played).p for good in goods]

    @property
    def suspicious(self) -> bool:
        return bool(_suspicious(self.before, self.played)[self.good_before, self.good])

    def then(self, good: int, played: int) -> Counts:
        return Counts(self.good_before, self.before, self.good + good, self.played + played)


def _log_choose(n: Any, k: Any) -> Any:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


@lru_cache(maxsize=256)
def _fisher(before: int, played: int) -> tuple[Floats, Floats]:
    """By ``[good before, good now]``: the chance given their sum, and that of so few or fewer."""
    old, new = np.ogrid[: before + 1, : played + 1]
    ways = _log_choose(before, old) + _log_choose(played, new)
    chance = np.exp(ways - _log_choose(before + played, old + new))
    tail = chance.copy()
    for good in range(1, played + 1):
        tail[:-1, good] += tail[1:, good - 1]
    return chance, np.minimum(tail, 1)


@lru_cache(maxsize=256)
def _suspicious(before: int, played: int) -> NDArray[np.bool_]:
    table = _fisher(before, played)[1] <= PLAUSIBLE * _SLACK
    table[:, 0] |= (np.arange(before + 1) >= RELIABLE * before) & (played > 0)
    return table


def binomial(count: int, rate: Any) -> Floats:
    """The chances of 0 to ``count`` passes; a row for each rate, if there are several."""
    passes, rate = np.arange(count + 1), np.asarray(rate)[..., None]
    logs = _log_choose(count, passes) + passes * np.log(rate) + (count - passes) * np.log1p(-rate)
    return np.asarray(np.exp(logs))


def _stops(before: int, first: int, reruns: int, limit: float) -> Iterable[tuple[int, Floats]]:
    """After each rerun, by ``[good before, good now]``: the share of orders that confirm there."""
    open_ = _suspicious(before, first).astype(float)
    for played in range(first + 1, first + reruns + 1):
        last_good = np.arange(played + 1) / played
        after_bad = np.pad(open_, ((0, 0), (0, 1))) * (1 - last_good)
        after_good = np.pad(open_, ((0, 0), (1, 0))) * last_good
        crossed = _fisher(before, played)[1] <= limit
        yield played, after_bad * crossed
        open_ = (after_bad * ~crossed + after_good) * _suspicious(before, played)


def false_alarm_rate(metric: str, before: int, first: int, reruns: int, limit: float) -> float:
    """The chance that reruns confirm a task that has not changed.

    For verdicts it is the worst over all pass rates. For scores a bad episode is one under all of
    the baseline's, whose chance is at most Beta(1, before) whatever the scores' distribution.
    """
    rates = np.sin(np.linspace(0, np.pi / 2, 402)[1:-1]) ** 2  # dense where the peaks are narrow
    total = np.zeros(len(rates))
    for played, share in _stops(before, first, reruns, limit):
        old, new = np.ogrid[: before + 1, : played + 1]
        if metric == "score":
            urn = _log_choose(played, new) + betaln(before + new, played - new + 1)
            total += (share[before] * before * np.exp(urn)).sum()
        elif share.any():
            by_sum = np.bincount((old + new).ravel(), (share * _fisher(before, played)[0]).ravel())
            total += _chances(before + played, tuple(rates)) @ by_sum
    return float(total.max())


@lru_cache(maxsize=256)
def _chances(count: int, rates: tuple[float, ...]) -> Floats:
    return binomial(count, rates)


@cache
def boundary(metric: str, before: int, first: int, reruns: int, level: float) -> float:
    """The largest p-value that may confirm, if all the looks together are to stay in ``level``."""
    low, high = np.log(level / reruns), np.log(PLAUSIBLE)  # Bonferroni's is always safe
    for _ in range(14):
        middle = (low + high) / 2
        safe = false_alarm_rate(metric, before, first, reruns, np.exp(middle)) <= level
        low, high = (middle, high) if safe else (low, middle)
    return float(np.exp(low))


def reruns_to_confirm(counts: Counts, limit: float, most: int) -> int | None:
    """How many more bad episodes would confirm; ``None`` if it is cleared, or out of reach."""
    if not counts.suspicious:
        return None
    return next((more for more in range(1, most + 1) if counts.then(0, more).p <= limit), None)


@cache
def power(before: int, first: int, reruns: int, limit: float, rate: float) -> float:
    """The chance to confirm a task that always passed, and now does at ``rate``."""
    if not reruns:
        return float(binomial(first, rate) @ (_fisher(before, first)[1][before] <= limit))
    stops = _stops(before, first, reruns, limit)
    return float(sum(binomial(played, rate) @ share[before] for played, share in stops))


class Correction:
    """Bonferroni's correction for discrete tests: each is charged only what it could attain.

    A task that always passes, or never does, cannot raise an alarm, so it costs the others nothing.
    """

    def __init__(self, tests: Iterable[list[float]]) -> None:
        steps = sorted(
            (p, p - lower) for test in tests for lower, p in zip([0.0, *test], test, strict=False)
        )
        self._values = np.array([p for p, _ in steps])
        self._spent = np.cumsum([0.0, *(rise for _, rise in steps)])

    def adjusted(self, p: float) -> float:
        """A bound on the chance that any of the tests gives ``p`` or less by luck."""
        return float(self._spent[np.searchsorted(self._values, p * _SLACK, side="right")])
