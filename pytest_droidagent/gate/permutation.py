"""A permutation test of whether tasks got worse, on several measures at once.

It works on arrays alone. Within each task, the episodes are dealt at random to the baseline and
the candidate, and the p-value is the share of deals that look as bad as what was seen.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .distributions import Floats

#: Up to this many ways to deal a task's episodes, it is quicker to list them than to shuffle.
_MOST_LISTED_DEALS = 500
#: The deals are so many that this number of them is expected within the level, between bounds.
_DRAWS_IN_TAIL = 25
_FEWEST_DRAWS = 4000
_MOST_DRAWS = 100_000
#: A difference below this is rounding.
NEGLIGIBLE = 1e-9


class Losses(NamedTuple):
    """What each episode adds to the suite's loss if it is dealt to the candidate."""

    #: By ``[task, episode, measure]``. The candidate's real episodes come last.
    values: Floats
    candidate_episodes: int


class Deals:
    """The suite's loss by each measure: as it was seen, and in many random deals."""

    def __init__(self, groups: Sequence[Losses], level: float) -> None:
        """Deal often enough for a p-value to be compared with ``level``."""
        self._level = level
        self._draws = min(_MOST_DRAWS, max(_FEWEST_DRAWS, int(_DRAWS_IN_TAIL / level)))
        self._observed, self._dealt = _deal(groups, self._draws)
        squares = np.square(self._dealt).sum(axis=0) + np.square(self._observed)
        spread = np.sqrt(squares / (self._draws + 1))
        self._varies = spread > NEGLIGIBLE
        self._spread = np.where(self._varies, spread, 1)
        #: Each deal's largest loss, in standard deviations.
        self._worst = (self._dealt / self._spread).max(axis=1, where=self._varies, initial=-np.inf)

    def p_values(self) -> Floats:
        """Return a p-value for each measure.

        They are adjusted by Westfall and Young's max-T, so measures that move together are not
        charged twice.
        """
        as_bad = self._worst[:, None] >= self._observed / self._spread - NEGLIGIBLE
        return np.where(self._varies, (1 + as_bad.sum(axis=0)) / (self._draws + 1), 1)

    def intervals(self, unit_losses: Sequence[Losses]) -> list[tuple[float, float]]:
        """Return, for each measure, the losses that the test would not reject.

        A loss is tested by taking it off each of the candidate's episodes. ``unit_losses`` are the
        groups as they would be if those episodes had lost 1, and all else were 0. The least loss
        is over 0 just when the p-value is within the level. An end may be infinite.
        """
        unit_observed, unit_dealt = _deal(unit_losses, self._draws)
        moved = unit_observed - unit_dealt
        differs = moved > NEGLIGIBLE
        # The loss at which each deal ties with what was seen. One that moves nothing always does.
        ties = (self._observed - self._dealt) / np.where(differs, moved, 1)
        from_least = np.sort(np.where(differs, ties, -np.inf), axis=0)
        from_most = -np.sort(np.where(differs, -ties, -np.inf), axis=0)
        return [
            (float(from_least[rank, measure]), float(from_most[rank, measure]))
            for measure, rank in enumerate(self._deals_in_tail())
        ]

    def _deals_in_tail(self) -> list[int]:
        """Return how many deals may be as bad as a measure's loss, if that is to fail the test."""
        allowed = max(0, math.floor(self._level * (self._draws + 1)) - 1)
        critical = np.sort(self._worst)[-1 - allowed]
        beyond = (self._dealt / self._spread > critical + NEGLIGIBLE).sum(axis=0)
        return list(np.where(self._varies, beyond, allowed))


def _deal(groups: Sequence[Losses], draws: int) -> tuple[Floats, Floats]:
    """Return the loss that was seen, by measure, and that of each deal, by ``[deal, measure]``.

    Groups of one shape always get the same deals, so the same trials get the same verdict.
    """
    measures = groups[0].values.shape[2]
    observed = np.zeros(measures)
    dealt = np.zeros((draws, measures))
    place = 0
    for values, chosen in groups:
        observed += values[:, -chosen:].sum(axis=(0, 1))
        for task in values:
            place += 1
            if task.any():
                dealt += _random_losses(task, chosen, place, draws)
    return observed, dealt


def _random_losses(task: Floats, chosen: int, seed: int, draws: int) -> Floats:
    """One task's loss in each of ``draws`` random deals, by ``[deal, measure]``."""
    episodes = len(task)
    if math.comb(episodes, chosen) <= _MOST_LISTED_DEALS:
        losses = _all_deals(episodes, chosen) @ task
        return losses.take(_random_choices(len(losses), seed, draws), axis=0)
    unshuffled = np.tile(np.arange(episodes) < chosen, (draws, 1))
    return np.asarray(np.random.default_rng(seed).permuted(unshuffled, axis=1) @ task)


@lru_cache(maxsize=256)
def _random_choices(options: int, seed: int, draws: int) -> NDArray[np.int16]:
    return np.random.default_rng(seed).integers(options, size=draws, dtype=np.int16)


@cache
def _all_deals(episodes: int, chosen: int) -> Floats:
    """Every way to choose so many of the episodes, as rows of 0 and 1."""
    ways = list(combinations(range(episodes), chosen))
    deals = np.zeros((len(ways), episodes))
    for row, way in enumerate(ways):
        deals[row, list(way)] = 1
    return deals
