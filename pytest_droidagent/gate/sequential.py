"""The test of one variant's successes over several rounds: where it stands, and what it found."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from statistics import median_low
from typing import Literal, NamedTuple

import numpy as np

from ..storage.results.result_set import TaskResults
from . import boundaries, intervals, suite, weighted
from .distributions import Wholes
from .pairs import Pair
from .permutation import NEGLIGIBLE
from .rules import Rules
from .suite import Change
from .weighted import Successes


class Standing(NamedTuple):
    """What the rounds so far have shown. An ``open`` test needs the next one."""

    state: Literal["clear", "open", "regressed"]
    #: The rounds that count: those played to their end, up to the one that decided.
    rounds: int


def has_something_to_lose(old: TaskResults) -> bool:
    """Tell whether further rounds play a task, given its results in the baseline."""
    return old.successes > 0


def with_rounds(pair: Pair, last: int) -> Pair:
    """Return the pair with the episodes of its further rounds, up to ``last``, among its trials."""
    rounds = pair.new.rounds
    further = [trial for number, trial in rounds.items() if trial and number <= last]
    if not further:
        return pair
    return replace(pair, new=replace(pair.new, trials=pair.new.trials + further))


class SequentialTest:
    """Looks at the successes after each round, within one budget, ``level``, for all the looks."""

    def __init__(self, pairs: Sequence[Pair], rules: Rules, fall: float, level: float) -> None:
        self._pairs = pairs
        self._rules = rules
        self._level = level
        self._before = np.array([len(pair.old.trials) for pair in pairs])
        self._good_before = np.array([pair.old.successes for pair in pairs])
        #: The tasks that further rounds play.
        self._replayed = [pair for pair in pairs if has_something_to_lose(pair.old)]
        first = median_low(pair.new.episodes for pair in pairs)
        self.boundaries = boundaries.for_baseline(
            self._before, self._good_before, first, fall, level
        )

    @cached_property
    def standing(self) -> Standing:
        """Go through the rounds in order. Any that follow the one which decided are ignored."""
        for number, boundary in enumerate(self.boundaries, start=1):
            if number > 1 and any(number not in pair.new.rounds for pair in self._replayed):
                return Standing("open", number - 1)
            tail = weighted.tail(self._successes(number))
            if tail.p[0] <= boundary.failing and self._is_worth_failing(number):
                return Standing("regressed", number)
            if tail.mid_p[0] > boundary.passing:
                return Standing("clear", number)
        return Standing("clear", len(self.boundaries))

    def _is_worth_failing(self, number: int) -> bool:
        """Tell whether the fall so far is beyond the tolerance, and shows on like instances."""
        if self._successes(number).change[0] >= -self._rules.tolerance - NEGLIGIBLE:
            return False
        pairs = [with_rounds(pair, number) for pair in self._pairs]
        return suite.worse_on_shared_instances(pairs, "success")

    def change(self, *, explain: bool) -> Change:
        """Return the change in success over the rounds that count."""
        state, rounds = self.standing
        successes = self._successes(rounds)
        baseline = float(100 * np.mean(self._good_before / self._before))
        difference = float(successes.change[0])
        change = Change(
            variant=self._pairs[0].key.variant,
            metric="success",
            tasks=len(self._pairs),
            baseline=baseline,
            candidate=float(100 * np.mean(successes.good / successes.played)),
            change=difference,
            interval=None,
            p=float(weighted.tail(successes).p[0]),
            regressed=state == "regressed",
            rounds=rounds,
        )
        if explain:
            ends = weighted.interval(successes, self.boundaries[rounds - 1].failing)
            episodes = int(np.minimum(successes.before, successes.played).sum())
            margin = intervals.unseen_rate(episodes, self._rules.alpha)
            change.set_interval(ends, margin, confidence=1 - 2 * self._level)
        return change

    def _successes(self, number: int) -> Successes:
        played, good = self._counts_by_round
        return Successes(
            self._before, self._good_before[None], played[number - 1], good[None, number - 1]
        )

    @cached_property
    def _counts_by_round(self) -> tuple[Wholes, Wholes]:
        """The candidate's episodes and successes up to each round, by ``[round - 1, task]``."""
        played = np.zeros((len(self.boundaries), len(self._pairs)), dtype=int)
        good = np.zeros_like(played)
        played[0] = [len(pair.new.trials) for pair in self._pairs]
        good[0] = [pair.new.successes for pair in self._pairs]
        for task, pair in enumerate(self._pairs):
            if not self._good_before[task]:
                continue
            for number, trial in pair.new.rounds.items():
                if trial and number <= len(self.boundaries):
                    played[number - 1, task] = 1
                    good[number - 1, task] = trial.success
        return played.cumsum(axis=0), good.cumsum(axis=0)
