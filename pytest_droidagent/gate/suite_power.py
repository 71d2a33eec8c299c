"""The smallest fall in success that the whole-suite test detects, by a normal approximation."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from ..storage.results.result_set import TaskResults
from .pairs import Pair

#: A change counts as detectable if it is detected in this share of runs.
POWER = 0.8
#: The falls that are tried, in each of which every task loses this share of its successes.
_LOST_SHARES = np.linspace(0.01, 1, 100)


class SuitePower:
    """A model of the whole-suite test on these tasks. Its arrays have a value for each task."""

    def __init__(self, pairs: Sequence[Pair], tolerance: float, level: float) -> None:
        self._tolerance = tolerance
        self._critical_z = NormalDist().inv_cdf(1 - level)
        self._old_trials = np.array([len(pair.old.trials) for pair in pairs], dtype=float)
        self._new_trials = np.array([len(pair.new.trials) for pair in pairs], dtype=float)
        #: The success rates in the baseline.
        self.rates = np.array([_success_rate(pair.old) for pair in pairs])
        new_rates = np.array([_success_rate(pair.new) for pair in pairs])
        # The variance of one episode. A single trial shows it only against the other side.
        freedom = np.maximum(self._old_trials - 1, 1)
        within_baseline = self.rates * (1 - self.rates) * self._old_trials / freedom
        between_sides = (self.rates + new_rates) / 2 - self.rates * new_rates
        self._old_variance = np.where(self._old_trials > 1, within_baseline, between_sides)

    def smallest_drop(self, trials: int = 0) -> float | None:
        """Return the smallest detectable fall in points, with at least ``trials`` on each side.

        It is ``None`` if even the loss of every success would go undetected.
        """
        old_trials = np.maximum(self._old_trials, trials)
        new_trials = np.maximum(self._new_trials, trials)
        all_trials = old_trials + new_trials
        tasks = len(self.rates)

        # From here on, arrays have a row for each fall that is tried.
        lost = _LOST_SHARES[:, np.newaxis]
        squared_rates = np.maximum(self.rates - self._old_variance, 0)  # estimated without bias
        new_variance = (1 - lost) * self.rates - (1 - lost) ** 2 * squared_rates
        change_variance = self._old_variance / old_trials + new_variance / new_trials

        # The test deals episodes to the sides at random, so it sees the variance of both as one.
        within = (old_trials - 1) * self._old_variance + (new_trials - 1) * new_variance
        between = old_trials * new_trials / all_trials * (lost**2 * squared_rates + change_variance)
        pooled_variance = (within + between) / (all_trials - 1)
        one_swap = 1 / old_trials + 1 / new_trials  # how far it moves a task's change
        spread_by_chance = np.sqrt((pooled_variance * one_swap).sum(axis=1))
        significant = self._critical_z * spread_by_chance + one_swap.mean() / 2
        failing = np.maximum(significant, self._tolerance / 100 * tasks)

        drops = _LOST_SHARES * self.rates.sum()
        margin = NormalDist().inv_cdf(POWER) * np.sqrt(change_variance.sum(axis=1))
        detected = drops[drops >= failing + margin]
        return float(100 * detected[0] / tasks) if len(detected) else None


def _success_rate(task: TaskResults) -> float:
    return sum(trial.success for trial in task.trials) / len(task.trials)
