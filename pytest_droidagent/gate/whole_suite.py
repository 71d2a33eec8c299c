"""Puts together the tests of the suite as a whole: of its first trials, and of further rounds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..storage.results.result_set import ResultSet
from . import suite
from .pairs import Pair, by_variant
from .rules import Rules
from .sequential import SequentialTest
from .suite import Change
from .untouched import fair_pairs


class SuiteTest:
    """The test of one variant's tasks as a whole."""

    def __init__(
        self, pairs: Sequence[Pair], rules: Rules, variants: int, shards: int | None
    ) -> None:
        self.pairs = pairs
        self._rules = rules
        self._variants = variants
        self._shards = shards
        #: The level at which the first trials are tested; ``None`` if they are not.
        self.level = rules.shard_level(variants, shards) if shards else rules.suite_level(variants)
        #: The test over further rounds, unless the first trials are all that is needed.
        self.sequential: SequentialTest | None = None
        key = pairs[0].key
        # Rounds play whole tests, so a test's further episodes cannot ask for their own.
        if rules.detect and rules.plays_rounds and not shards and key == key.of_test:
            sequential = SequentialTest(pairs, rules, rules.detect, rules.suite_level(variants))
            if len(sequential.boundaries) > 1:
                self.sequential = sequential
                self.level = rules.first_trials_level(variants)

    @property
    def rounds(self) -> int:
        """The number of rounds that count, with the first trials."""
        return self.sequential.standing.rounds if self.sequential else 1

    @property
    def is_open(self) -> bool:
        """Whether the test over rounds needs another."""
        return self.sequential is not None and self.sequential.standing.state == "open"

    def is_worse(self) -> bool:
        """Tell whether one of the tests has failed."""
        if self.sequential and self.sequential.standing.state == "regressed":
            return True
        return suite.is_worse(self.pairs, self._rules, self.level)

    def changes(self, *, explain: bool) -> list[Change]:
        """Return the change in each mean. Only that of success is taken over further rounds."""
        # A shard's level is so small that its test has nothing to show, unless it fails.
        level = None if self._shards and not self.is_worse() else self.level
        changes = suite.compare(self.pairs, self._rules, level, explain=explain)
        if self._shards and level is None:  # an interval would seem to judge what the join judges
            return [replace(change, interval=None, confidence=None) for change in changes]
        success = changes[0]
        if self.sequential and self.rounds > 1 and not success.regressed:
            changes[0] = self.sequential.change(explain=explain)
        return changes

    def with_pairs(self, pairs: Sequence[Pair], rules: Rules) -> SuiteTest:
        """Return the same test of other results."""
        return SuiteTest(pairs, rules, self._variants, self._shards)


def tests_of(pairs: Sequence[Pair], candidate: ResultSet, rules: Rules) -> dict[str, SuiteTest]:
    """Return a test for each variant, by its name."""
    variants = by_variant(fair_pairs(pairs, candidate, rules))
    shards = candidate.shard[1] if candidate.shard else None
    return {name: SuiteTest(own, rules, len(variants), shards) for name, own in variants.items()}
