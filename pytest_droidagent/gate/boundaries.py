"""When the rounds end: the p-values at which each one fails the suite, or passes it."""

from __future__ import annotations

import math
from functools import cache
from statistics import NormalDist, median_low
from typing import NamedTuple

import numpy as np

from .distributions import Wholes

#: With the first trials, which are round 1.
MAX_ROUNDS = 12
#: No round is planned beyond the one in which the fall would be this many standard errors.
_AMPLE_ERRORS = 4.5
#: The suite passes once its z-score is over a bar, which sinks from the first of these to the
#: second with the logarithm of the round's number.
_FIRST_PASSING_Z = 0.25
_LAST_PASSING_Z = -2.1
#: Wang and Tsiatis's shape. At 0 each round fails at one p-value; more saves the budget for later.
_SAVING = 0.4
_SIMULATED_PATHS = 100_000


class Boundary(NamedTuple):
    """One round's bars. Between them, another round is played."""

    #: The suite is worse at this p-value or under it.
    failing: float
    #: The suite passes over this mid-p-value.
    passing: float


def for_baseline(
    before: Wholes, good_before: Wholes, first: int, fall: float, level: float
) -> tuple[Boundary, ...]:
    """Return a boundary for each round that it may take to catch a fall of so many points.

    ``before`` and ``good_before`` are each task's trials and successes in the baseline, and
    ``first`` is the number of a task's first trials in the run.
    """
    rounds = _rounds_needed(before, good_before, first, fall)
    return _calibrated(median_low(before.tolist()), first, rounds, level)


def _rounds_needed(before: Wholes, good_before: Wholes, first: int, fall: float) -> int:
    """Return the round in which the fall would be plain to see, or else the last there can be."""
    rates = good_before / before
    if not rates.any():
        return 1
    lost = min(fall / 100 * len(rates), rates.sum())
    kept_share = 1 - lost / rates.sum()
    # An episode's variance before the fall and after it; the larger errs on the side of rounds.
    old_variance = rates * (1 - rates) * before / np.maximum(before - 1, 1)
    new_variance = kept_share * (1 - kept_share) * rates + kept_share**2 * old_variance
    variance = np.maximum(old_variance, new_variance)
    # From here on, arrays have a row for each round.
    played = first + np.arange(MAX_ROUNDS)[:, None]
    # What the test itself sees is the variance of both sides as one.
    between_sides = (1 - kept_share) ** 2 * rates * before * played / (before + played) ** 2
    errors = np.sqrt(((variance + between_sides) * (1 / before + 1 / played)).sum(axis=1))
    is_ample = lost >= _AMPLE_ERRORS * errors
    return int(is_ample.argmax()) + 1 if is_ample.any() else MAX_ROUNDS


@cache
def _calibrated(before: int, first: int, rounds: int, level: float) -> tuple[Boundary, ...]:
    """Return the boundaries with which an unchanged agent fails in a share ``level`` of runs.

    Each round's p-value is exact, so all that is left to allow for is how the rounds hang
    together. They share the baseline and the earlier rounds, as the steps of a random walk do.
    """
    if rounds == 1:
        return (Boundary(failing=level, passing=0),)
    played = first + np.arange(rounds)
    information = played / (before + played)
    information /= information[-1]
    rng = np.random.default_rng(0)  # the same trials always get the same verdict
    steps = rng.standard_normal((_SIMULATED_PATHS, rounds))
    walks = np.cumsum(steps * np.sqrt(np.diff(information, prepend=0)), axis=1)
    z_scores = walks / np.sqrt(information)

    progress = np.log(np.arange(1, rounds + 1)) / math.log(rounds)
    passing_z = _FIRST_PASSING_Z + (_LAST_PASSING_Z - _FIRST_PASSING_Z) * progress
    goes_on = np.logical_and.accumulate(z_scores <= passing_z, axis=1)
    # Round 1 is failed only by the test of the first trials, which has a budget of its own.
    shaped = z_scores * information**_SAVING
    lowest = np.where(goes_on[:, :-1], shaped[:, 1:], np.inf).min(axis=1)
    failing_z = min(np.quantile(lowest, level, method="lower"), 0) / information**_SAVING

    failing = [0.0, *(NormalDist().cdf(z) for z in failing_z[1:])]
    passing = [*(NormalDist().cdf(z) for z in passing_z[:-1]), 0.0]
    return tuple(map(Boundary, failing, passing))
