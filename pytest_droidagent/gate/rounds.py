"""What the gate wants of the suite as a whole during a run: to stop, or to play another round.

Both questions are pure functions of the baseline, the rules and the results so far.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..core.result import TaskKey
from ..storage.results.result_set import ResultSet
from . import suite, tasks
from .coverage import Coverage
from .pairs import Pair, by_variant
from .rules import Rules

MAX_ROUNDS = 8
_FAIL_UNDER = -2.4
_PASS_OVER = (0.2, -0.4, -0.8, -1.15, -1.45, -1.75, -2.05, _FAIL_UNDER)


class Round(NamedTuple):
    """One more episode of each task that can tell something."""

    #: From 2, since the first trials are round 1.
    number: int
    #: The instance to play, for each test and task that has no result in this round yet.
    instances: dict[TaskKey, int]


def suite_is_worse(baseline: ResultSet, candidate: ResultSet, rules: Rules) -> bool:
    """Tell whether the suite as a whole is confirmed to be worse, so that the run may end."""
    if candidate.shard:
        return False
    variants = by_variant(Coverage(baseline, candidate, rules).pairing.pairs)
    for pairs in variants.values():
        if any(each.regressed for each in changes(pairs, rules, rules.suite_level(len(variants)))):
            return True
    return False


def next_round(baseline: ResultSet, candidate: ResultSet, rules: Rules) -> Round | None:
    """Return what is left to play of the round that is needed, or ``None`` if none is."""
    if candidate.shard or not rules.plays_rounds or suite_is_worse(baseline, candidate, rules):
        return None
    coverage = Coverage(baseline, candidate, rules)
    pairs = coverage.pairing.pairs
    if any(finding.state == "regressed" for finding in tasks.findings(pairs, coverage.rules)):
        return None
    for number in range(2, MAX_ROUNDS + 1):
        if not pairs or _z(_up_to(pairs, number - 1)) > _PASS_OVER[number - 2]:
            return None
        unplayed = [pair for pair in pairs if number not in pair.new.rounds]
        if unplayed:
            return Round(number, {pair.key.of_test: _next_instance(pair) for pair in unplayed})
    return None


def changes(pairs: Sequence[Pair], rules: Rules, level: float | None) -> list[suite.Change]:
    """Return the changes of one variant, over all the rounds that it has played to their end."""
    if not (rules.plays_rounds and level):
        return suite.compare(pairs, rules, level)
    last = min(max(pair.new.rounds, default=1) for pair in pairs)
    played = _up_to(pairs, last)
    found = suite.compare(played, rules, None)
    found[0].regressed = _z(played) < _FAIL_UNDER
    return found


def _next_instance(pair: Pair) -> int:
    times_played = Counter(trial.trial for trial in _up_to([pair], MAX_ROUNDS)[0].new.trials)
    return min((trial.trial for trial in pair.old.trials), key=lambda each: times_played[each])


def _up_to(pairs: Sequence[Pair], last: int) -> list[Pair]:
    played = []
    for pair in pairs:
        further = [trial for number, trial in pair.new.rounds.items() if trial and number <= last]
        played.append(replace(pair, new=replace(pair.new, trials=pair.new.trials + further)))
    return played


def _z(pairs: Sequence[Pair]) -> float:
    total = 0.0
    variance = 0.0
    for pair in pairs:
        before, now = len(pair.old.trials), len(pair.new.trials)
        rate = (pair.old.successes + pair.new.successes) / (before + now)
        weight = 1 / (1.3 - rate)
        total += weight * (pair.new.successes - now * rate)
        variance += weight**2 * rate * (1 - rate) * before * now / (before + now - 1)
    return total / math.sqrt(variance) if variance else math.inf
