"""Which tasks to suspect when the suite as a whole is worse, and no rerun is played to confirm."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from ..core.result import TaskKey
from .exact import Counts
from .pairs import Pair
from .sequential import with_rounds
from .tasks import Finding
from .whole_suite import SuiteTest

#: How many tasks are named when all fell a little.
_FEW = 3


def over_rounds(
    findings: Sequence[Finding], tests: Mapping[str, SuiteTest], worse_variants: Collection[str]
) -> list[Finding]:
    """Return the findings with the episodes of further rounds among each task's trials.

    Where a variant is worse, its suspects are ``doubtful`` at the least, and the findings are in
    the order of how unlikely their passes are.
    """
    rounds = {variant: test.rounds for variant, test in tests.items()}
    shown = [
        replace(finding, pair=with_rounds(finding.pair, rounds.get(finding.pair.key.variant, 1)))
        for finding in findings
    ]
    if not worse_variants:
        return shown
    shown.sort(key=lambda finding: _passes(finding.pair).p)
    suspects: set[TaskKey] = set()
    for variant in worse_variants:
        own = [finding for finding in shown if finding.pair.key.variant == variant]
        suspects.update(pair.key for pair in _further_suspects(own))
    return [Finding(each.pair, "doubtful") if each.pair.key in suspects else each for each in shown]


def _further_suspects(findings: Sequence[Finding]) -> list[Pair]:
    """Return the clear tasks whose passes are unlikely or, if none stands out, fell the most."""
    clear = [finding.pair for finding in findings if finding.state == "clear"]
    unlikely = [pair for pair in clear if _passes(pair).unlikely]
    if unlikely or len(clear) < len(findings):
        return unlikely
    return [pair for pair in clear if _has_fallen(_passes(pair))][:_FEW]


def _has_fallen(counts: Counts) -> bool:
    return counts.good / counts.played < counts.good_before / counts.before


def _passes(pair: Pair) -> Counts:
    played = pair.new.played
    passes = sum(trial.passed for trial in played)
    return Counts(pair.old.passes, len(pair.old.trials), passes, len(played))
