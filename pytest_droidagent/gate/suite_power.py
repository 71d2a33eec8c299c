"""The falls in success that a run catches with no further round, found by simulation."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from statistics import NormalDist, fmean

import numpy as np
from numpy.typing import NDArray

from . import exact, likely_rates
from .confirmation import confirming_p
from .distributions import Floats, Wholes
from .likely_rates import RUNS
from .pairs import Pair
from .permutation import NEGLIGIBLE
from .rules import Rules

#: A change counts as detectable if it is detected in this share of runs.
POWER = 0.8


class SuitePower:
    """Simulates runs like this one against its baseline. Arrays are by ``[run, task]``."""

    def __init__(self, pairs: Sequence[Pair], rules: Rules, level: float) -> None:
        self._rules = rules
        self._critical_z = NormalDist().inv_cdf(level)
        self._before = np.array([len(pair.old.trials) for pair in pairs])
        self._played = np.array([len(pair.new.trials) for pair in pairs])
        self._good_before = np.array([pair.old.successes for pair in pairs])
        self._rates = likely_rates.draw(self._before, self._good_before)
        self._shared_rates = np.array([_rate_on_shared_instances(pair) for pair in pairs])
        #: The baseline's mean success, in points, which is the most that can be lost.
        self.success = float(100 * np.mean(self._good_before / self._before))

    def smallest_drop(self) -> int | None:
        """Return the smallest detectable fall in whole points, or ``None`` if there is none."""
        falls = range(1, math.ceil(self.success) + 1)
        place = bisect_left(falls, True, key=lambda fall: self.caught(fall) >= POWER)
        return falls[place] if place < len(falls) else None

    def caught(self, fall: float) -> float:
        """Return the share of runs that fail, as a whole or by a task's reruns, after a fall."""
        rng = np.random.default_rng(0)
        rates = likely_rates.after_fall(self._rates, fall)
        good = rng.binomial(self._played, rates)
        fails = self._suite_fails(self._before, self._good_before, self._played, good)
        if not np.isnan(self._shared_rates).all():
            fails &= np.nansum(self._shared_rates - good / self._played, axis=1) > NEGLIGIBLE
        if self._rules.confirms:
            fails[~fails] = self._reruns_confirm(good[~fails], rates[~fails], rng)
        return float(fails.mean())

    def caught_with(self, trials: int, fall: float) -> float:
        """Return the share of runs that fail as a whole, with at least so many trials a side."""
        rng = np.random.default_rng(0)
        before = np.maximum(self._before, trials)
        played = np.maximum(self._played, trials)
        good_before = self._good_before + rng.binomial(before - self._before, self._rates)
        good = rng.binomial(played, likely_rates.after_fall(self._rates, fall))
        return np.count_nonzero(self._suite_fails(before, good_before, played, good)) / RUNS

    def _suite_fails(
        self, before: Wholes, good_before: Wholes, played: Wholes, good: Wholes
    ) -> NDArray[np.bool_]:
        """Tell of each run whether the test of the whole suite would fail it.

        In place of dealing episodes, it takes the deals' spread and skew, which are known exactly.
        """
        episodes = before + played
        rate = (good_before + good) / episodes
        variances = rate * (1 - rate) * episodes**2 / (before * played * (episodes - 1))
        lopsided = (before - played) * episodes / (before * played * np.maximum(episodes - 2, 1))
        variance: Floats = np.maximum(variances.sum(axis=1), 1e-9)
        skew = (variances * (1 - 2 * rate) * lopsided).sum(axis=1) / variance**1.5
        critical_z = self._critical_z + (self._critical_z**2 - 1) * skew / 6  # Cornish and Fisher

        change = (good / played - good_before / before).sum(axis=1)
        is_beyond_tolerance = -100 * change / len(before) > self._rules.tolerance
        # A deal that ties counts against a fall. Each task that varies breaks some of the ties.
        one_swap = np.mean(1 / before + 1 / played)
        for_ties = one_swap / 2 / np.maximum(np.count_nonzero(variances, axis=1), 1)
        z_scores = (change + for_ties) / np.sqrt(variance)
        return np.asarray((z_scores <= critical_z) & is_beyond_tolerance)

    def _reruns_confirm(
        self, good: Wholes, rates: Floats, rng: np.random.Generator
    ) -> NDArray[np.bool_]:
        """Tell of each run whether reruns would confirm one of its tasks."""
        confirmed = np.zeros(len(good), dtype=bool)
        for before, first in sorted(
            set(zip(self._before.tolist(), self._played.tolist(), strict=True))
        ):
            limit = confirming_p("verdict", before, first, self._rules)
            alike = (self._before == before) & (self._played == first)
            # From here on, arrays have an entry for each task of each run that is still a suspect.
            runs, tasks = np.nonzero(np.broadcast_to(alike, good.shape))
            passes = good[runs, tasks]
            for played in range(first, first + self._rules.max_reruns):
                suspect = exact.suspicious_table(before, played)[self._good_before[tasks], passes]
                runs, tasks, passes = runs[suspect], tasks[suspect], passes[suspect]
                if not len(runs):
                    break
                passed = rng.random(len(runs)) < rates[runs, tasks]
                passes += passed
                p_values = exact.p_table(before, played + 1)[self._good_before[tasks], passes]
                confirmed[runs[~passed & (p_values <= limit)]] = True
        return confirmed


def _rate_on_shared_instances(pair: Pair) -> float:
    """Return the baseline's success on the instances that the run played too; NaN for none."""
    successes = [old.success for old, _ in pair.shared_instances]
    return fmean(successes) if successes else math.nan
