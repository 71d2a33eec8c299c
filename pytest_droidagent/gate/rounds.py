"""What the gate wants of the suite as a whole during a run: to stop, or to play another round.

Both questions are pure functions of the baseline, the rules and the results so far.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..core.result import TaskKey
from ..storage.results.result_set import ResultSet, TaskResults
from . import tasks, whole_suite
from .coverage import Coverage
from .pairs import Pair
from .rules import Rules
from .sequential import has_something_to_lose
from .whole_suite import SuiteTest


class Round(NamedTuple):
    """One more episode of each task that can tell something."""

    #: From 2, since the first trials are round 1.
    number: int
    #: The instance to play, for each test and task that has no result in this round yet.
    instances: dict[TaskKey, int]


def suite_is_worse(baseline: ResultSet, candidate: ResultSet, rules: Rules) -> bool:
    """Tell whether the suite as a whole is confirmed to be worse, so that the run may end."""
    coverage = Coverage(baseline, candidate, rules)
    tests = whole_suite.tests_of(coverage.pairing.pairs, candidate, coverage.rules)
    return any(test.is_worse() for test in tests.values())


def next_round(baseline: ResultSet, candidate: ResultSet, rules: Rules) -> Round | None:
    """Return what is left to play of the round that is needed, or ``None`` if none is.

    None is played after a round in which most episodes errored, since the next would fare alike.
    """
    coverage = Coverage(baseline, candidate, rules)
    pairs = coverage.pairing.pairs
    tests = whole_suite.tests_of(pairs, candidate, coverage.rules).values()
    needed = round_needed_by(tests)
    if needed is None or _mostly_errored(pairs, needed.number - 1):
        return None
    if any(test.is_worse() for test in tests):
        return None
    if any(finding.state == "regressed" for finding in tasks.findings(pairs, coverage.rules)):
        return None
    return needed


def round_needed_by(tests: Collection[SuiteTest]) -> Round | None:
    """Return the earliest round that the test of some variant is waiting for."""
    waiting = [test for test in tests if test.is_open]
    if not waiting:
        return None
    number = 1 + min(test.rounds for test in waiting)
    instances = {}
    for pair in (pair for test in waiting for pair in test.pairs):
        first_instances = [trial.trial for trial in pair.new.trials]
        instance = instance_in_round(pair.old, first_instances, number)
        if instance is not None and number not in pair.new.rounds:
            instances[pair.key] = instance
    return Round(number, instances)


def instance_in_round(
    old: TaskResults, first_instances: Collection[int], number: int
) -> int | None:
    """Return the instance of a task that a further round plays; ``None`` if it is left out.

    The rounds go through the baseline's instances in turn, from those that are not played yet.
    """
    if not has_something_to_lose(old):
        return None
    instances = [trial.trial for trial in old.trials]
    last_played = max(first_instances, default=-1)
    instances.sort(key=lambda instance: (instance in first_instances, instance <= last_played))
    return instances[(number - 2) % len(instances)]


def _mostly_errored(pairs: Sequence[Pair], number: int) -> bool:
    episodes = [pair.new.rounds[number] for pair in pairs if number in pair.new.rounds]
    errors = sum(trial is None for trial in episodes)
    return 2 * errors > len(episodes)
