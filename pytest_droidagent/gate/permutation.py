"""A permutation test of whether tasks got worse, on several measures at once.

It works on arrays alone. Within each task, the episodes are dealt at random to the baseline and
the candidate, and the p-value is the share of deals that look as bad as what was seen.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from .distributions import Floats

#: Up to this many ways to deal a task's episodes, it is quicker to list them than to shuffle.
_MOST_LISTED_DEALS = 500
#: A difference below this is rounding.
NEGLIGIBLE = 1e-9


class Losses(NamedTuple):
    """What each episode adds to the suite's loss if it is dealt to the candidate."""

    #: By ``[task, episode, measure]``. The candidate's real episodes come last.
    values: Floats
    candidate_episodes: int


def p_values(groups: Sequence[Losses], level: float) -> Floats:
    """A p-value for each measure, precise enough to be compared with ``level``.

    They are adjusted by Westfall and Young's max-T, so measures that move together are not
    charged twice.
    """
    measures = groups[0].values.shape[2]
    draws = min(20_000, max(4000, int(100 / level)))
    rng = np.random.default_rng(0)  # the same trials always get the same verdict
    observed = np.zeros(measures)
    dealt = np.zeros((draws, measures))
    for group in groups:
        observed += group.values[:, -group.candidate_episodes :].sum(axis=(0, 1))
        dealt += _random_losses(group, rng, draws)

    spread = np.sqrt((np.square(dealt).sum(axis=0) + np.square(observed)) / (draws + 1))
    varies = spread > NEGLIGIBLE
    result = np.ones(measures)
    if varies.any():
        worst_of_deal = (dealt[:, varies] / spread[varies]).max(axis=1)
        as_bad = worst_of_deal[:, None] >= observed[varies] / spread[varies] - NEGLIGIBLE
        result[varies] = (1 + as_bad.sum(axis=0)) / (draws + 1)
    return result


def _random_losses(group: Losses, rng: np.random.Generator, draws: int) -> Floats:
    """The group's loss in each of ``draws`` random deals, by ``[deal, measure]``."""
    _, episodes, measures = group.values.shape
    chosen = group.candidate_episodes
    sums = np.zeros((draws, measures))
    for task in group.values:
        if not task.any():
            continue
        if math.comb(episodes, chosen) <= _MOST_LISTED_DEALS:
            losses = _all_deals(episodes, chosen) @ task
            sums += losses.take(rng.integers(len(losses), size=draws), axis=0)
        else:
            unshuffled = np.tile(np.arange(episodes) < chosen, (draws, 1))
            sums += rng.permuted(unshuffled, axis=1) @ task
    return sums


@cache
def _all_deals(episodes: int, chosen: int) -> Floats:
    """Every way to choose so many of the episodes, as rows of 0 and 1."""
    ways = list(combinations(range(episodes), chosen))
    deals = np.zeros((len(ways), episodes))
    for row, way in enumerate(ways):
        deals[row, list(way)] = 1
    return deals
