"""What the test over rounds catches and costs with the baseline in hand, found by simulation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..storage.results.result_set import TaskResults
from . import boundaries, likely_rates, weighted
from .likely_rates import RUNS
from .weighted import Successes


class Outlook(NamedTuple):
    """How simulated runs went, without reruns."""

    #: The share of them that failed.
    caught: float
    mean_episodes: float
    most_episodes: int
    most_rounds: int


class RoundPower:
    """Plays the real test on simulated runs of these tasks, whose results are the baseline's."""

    def __init__(
        self, tasks: Sequence[TaskResults], first_trials: int, tolerance: float, level: float
    ) -> None:
        self._first_trials = first_trials
        self._tolerance = tolerance
        self._level = level
        self._before = np.array([len(task.trials) for task in tasks])
        self._good_before = np.array([task.successes for task in tasks])
        self._rates = likely_rates.draw(self._before, self._good_before)

    def outlook(self, detect: float, fall: float, trials: int = 0) -> Outlook:
        """Simulate the test for ``detect`` points, when each task loses a like share of ``fall``.

        With ``trials``, each run has a baseline of its own, of so many trials a task.
        """
        rng = np.random.default_rng(0)
        before = self._before
        good_before = np.tile(self._good_before, (RUNS, 1))
        if trials:
            before = np.maximum(before, trials)
            good_before += rng.binomial(before - self._before, self._rates)
        rates = likely_rates.after_fall(self._rates, fall)
        plan = boundaries.for_baseline(
            before, good_before[0], self._first_trials, detect, self._level
        )

        # From here on, arrays have a row for each run that is still undecided.
        good = rng.binomial(self._first_trials, rates)
        played = np.full_like(good, self._first_trials)
        most_episodes = played[0].sum() + (len(plan) - 1) * np.count_nonzero(good_before[0])
        caught = 0
        episodes = played.sum()
        for further_rounds, boundary in enumerate(plan):
            if further_rounds:
                replayed = good_before > 0
                good += replayed & (rng.random(rates.shape) < rates)
                played += replayed
                episodes += replayed.sum()
            most_played = np.full_like(before, self._first_trials + further_rounds)
            tail = weighted.tail(Successes(before, good_before, most_played, good))
            lost = 100 * (good_before / before - good / played).mean(axis=1)
            fails = (tail.p <= boundary.failing) & (lost > self._tolerance)
            caught += fails.sum()
            goes_on = ~fails & (tail.mid_p <= boundary.passing)
            if not goes_on.any():
                break
            rates, good_before = rates[goes_on], good_before[goes_on]
            good, played = good[goes_on], played[goes_on]
        return Outlook(caught / RUNS, episodes / RUNS, int(most_episodes), len(plan))
