"""The exact test of the suite's successes, which is made anew after each round.

Each success of the candidate counts with its task's weight. If nothing changed, a task's
successes were as likely to fall to one of its episodes as to any other, which gives the
distribution of the weighted sum. A task that never succeeded in the baseline is left out, as it
has nothing to lose. The others were thus chosen for a success in the baseline, so only the deals
that leave one there are counted.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .distributions import Floats, Wholes, log_choose

_MOST_WEIGHT = 10
#: The sum's distribution is computed this many standard deviations to each side of its mean.
_REACH = 8
#: A smaller chance is lost in rounding.
_SMALLEST_P = 1e-9
#: At this tilt, either way, each task's successes all but surely fall to one side.
_UTMOST_TILT = 2.0
_TILT_HALVINGS = 16


class Successes(NamedTuple):
    """Each task's episodes, by ``[task]``, and its successes, by ``[run, task]``.

    A real run is one row. Simulated runs, which give the test's power, are many.
    """

    before: Wholes
    good_before: Wholes
    played: Wholes
    good: Wholes

    @property
    def change(self) -> Floats:
        """Each run's change in the mean success rate, in points."""
        return np.asarray(100 * (self.good / self.played - self.good_before / self.before).mean(1))


class Tail(NamedTuple):
    """For each run, the chances of a weighted sum under the one that it has, and equal to it."""

    under: Floats
    equal: Floats

    @property
    def p(self) -> Floats:
        """The one-sided p-value of a fall."""
        return np.clip(self.under + self.equal, _SMALLEST_P, 1)

    @property
    def mid_p(self) -> Floats:
        """The p-value in which a tie counts half, so that it is 0.5 where nothing can be told."""
        return self.under + self.equal / 2


class _Deals(NamedTuple):
    """How a task's successes may fall to the two sides. Arrays are by their number in all."""

    weights: Wholes
    #: By ``[successes in all, successes of the candidate]``.
    chances: Floats
    means: Floats
    variances: Floats


def tail(successes: Successes, tilt: float = 0) -> Tail:
    """Return how unusual each run's weighted sum is, were nothing changed.

    With a ``tilt``, it is how unusual it is if each task's log odds moved by ``tilt`` times its
    weight.
    """
    runs = len(successes.good)
    observed = np.zeros(runs, dtype=int)
    mean = np.zeros(runs)
    variance = np.zeros(runs)
    groups = list(_groups(successes))
    for group in groups:
        deals = _deals(group.before, group.played, tilt)
        observed += (deals.weights[group.totals] * group.good).sum(axis=1)
        mean += group.tasks_by_total @ (deals.weights * deals.means)
        variance += group.tasks_by_total @ (deals.weights**2 * deals.variances)

    # The distribution of a sum is the product of its terms' Fourier transforms. It comes back
    # wrapped around a circle of ``size`` values, which is cut open opposite the mean.
    width = 2 * _REACH * (math.sqrt(variance.max()) + _MOST_WEIGHT)
    size = 2 ** math.ceil(math.log2(width))
    log_transform = np.zeros((runs, size // 2 + 1), dtype=complex)
    for group in groups:
        log_transform += group.tasks_by_total @ _log_transforms(
            group.before, group.played, tilt, size
        )
    wrapped = np.fft.irfft(np.exp(log_transform), size)
    sums = mean.astype(int)[:, None] + np.arange(-size // 2, size // 2)
    chances = np.take_along_axis(wrapped, sums % size, axis=1)
    under = (chances * (sums < observed[:, None])).sum(axis=1)
    equal = (chances * (sums == observed[:, None])).sum(axis=1)
    return Tail(under, equal)


def interval(successes: Successes, level: float) -> tuple[float, float]:
    """Return the changes of one run, in points, that the test does not reject at ``level``.

    It seeks the tilts at which the run's sum is that unusual, and gives the change that each
    would be expected to make. So the upper end is under 0 just when the p-value is under ``level``.
    """
    lowest = _last_tilt(lambda tilt: 1 - tail(successes, tilt).under[0] <= level)
    highest = _last_tilt(lambda tilt: tail(successes, tilt).p[0] > level)
    low = _expected_change(successes, lowest)
    high = _expected_change(successes, highest)
    # Given the successes in all, no tilt can lose more than the failures that were seen. The
    # truth may, so the interval reaches at least as far down from the change as it does up.
    return min(low, 2 * float(successes.change[0]) - high), high


def _last_tilt(holds: Callable[[float], bool]) -> float:
    """Return the tilt up to which ``holds`` is true. It is on the right side of 0 however near."""
    low, high = -_UTMOST_TILT, _UTMOST_TILT
    for _ in range(_TILT_HALVINGS):
        middle = (low + high) / 2
        if holds(middle):
            low = middle
        else:
            high = middle
    return (low + high) / 2


def _expected_change(successes: Successes, tilt: float) -> float:
    """Return how far a tilt is expected to move one run's mean success rate, in points."""
    total = 0.0
    for group in _groups(successes):
        tilted = _deals(group.before, group.played, tilt)
        untilted = _deals(group.before, group.played, 0)
        moved = group.tasks_by_total[0] @ (tilted.means - untilted.means)
        total += moved * (1 / group.before + 1 / group.played)
    return 100 * total / len(successes.before)


class _Group(NamedTuple):
    """The tasks that have the same numbers of episodes. One that is left out has a total of 0."""

    before: int
    played: int
    #: The successes of both sides, and of the candidate, by ``[run, task]``.
    totals: Wholes
    good: Wholes
    #: How many tasks have each total, by ``[run, total]``.
    tasks_by_total: Floats


def _groups(successes: Successes) -> Iterator[_Group]:
    good = np.where(successes.good_before > 0, successes.good, 0)
    totals = successes.good_before + good
    runs = len(totals)
    sizes = set(zip(successes.before.tolist(), successes.played.tolist(), strict=True))
    for before, played in sorted(sizes):
        own = (successes.before == before) & (successes.played == played)
        possible = before + played + 1
        cells = totals[:, own] + possible * np.arange(runs)[:, None]
        counts = np.bincount(cells.ravel(), minlength=runs * possible).reshape(runs, possible)
        yield _Group(before, played, totals[:, own], good[:, own], counts.astype(float))


def _weight(rate: float, before: int) -> int:
    """Return the weight of a task with this success rate over both sides, from 1 to 10.

    A reliable task weighs most, since chance explains least of what it loses. The fewer trials
    the baseline has, the less a rate says of that, and the more alike the weights are.
    """
    cushion = 0.1 + 2 / before
    return round(_MOST_WEIGHT * cushion / (cushion + 1 - rate))


@lru_cache(maxsize=512)
def _deals(before: int, played: int, tilt: float) -> _Deals:
    episodes = before + played
    weights = np.array([_weight(total / episodes, before) for total in range(episodes + 1)])
    total, good = np.ogrid[: episodes + 1, : played + 1]
    good_before = total - good
    possible = (good_before >= 1) & (good_before <= before)
    possible[0, 0] = True  # a task that is left out adds nothing
    log_ways = log_choose(before, np.clip(good_before, 0, before)) + log_choose(played, good)
    logs = np.where(possible, log_ways + tilt * weights[:, None] * good, -np.inf)
    chances = np.exp(logs - logs.max(axis=1, keepdims=True))
    chances /= chances.sum(axis=1, keepdims=True)
    means = (chances * good).sum(axis=1)
    variances = (chances * (good - means[:, None]) ** 2).sum(axis=1)
    return _Deals(weights, chances, means, variances)


@lru_cache(maxsize=512)
def _log_transforms(before: int, played: int, tilt: float, size: int) -> NDArray[np.complex128]:
    """Return the logarithm of the Fourier transform of what a task adds, for each total."""
    deals = _deals(before, played, tilt)
    wrapped = np.zeros((len(deals.weights), size))
    for total, weight in enumerate(deals.weights):
        np.add.at(wrapped[total], weight * np.arange(played + 1) % size, deals.chances[total])
    transforms = np.fft.rfft(wrapped)
    return np.log(np.where(transforms == 0, 1e-300, transforms))
