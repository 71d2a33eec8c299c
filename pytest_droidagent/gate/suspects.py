"""Which tasks to suspect when the suite as a whole is worse, and no rerun is played to confirm."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from .exact import Counts
from .pairs import Pair
from .sequential import with_rounds
from .tasks import Finding
from .whole_suite import SuiteTest


def over_rounds(
    findings: Sequence[Finding], tests: Mapping[str, SuiteTest], worse_variants: Collection[str]
) -> list[Finding]:
    """Return the findings with the episodes of further rounds among each task's trials.

    In a variant that is worse, a task whose passes are then unlikely is ``doubtful``, and the
    least likely come first.
    """
    shown = []
    for finding in findings:
        variant = finding.pair.key.variant
        rounds = tests[variant].rounds if variant in tests else 1
        if rounds == 1:
            shown.append(finding)
            continue
        pair = with_rounds(finding.pair, rounds)
        if variant in worse_variants and finding.state == "clear" and _passes(pair).unlikely:
            shown.append(Finding(pair, "doubtful"))
        else:
            shown.append(replace(finding, pair=pair))
    if worse_variants:
        shown.sort(key=lambda finding: _passes(finding.pair).p)
    return shown


def _passes(pair: Pair) -> Counts:
    played = pair.new.played
    passes = sum(trial.passed for trial in played)
    return Counts(pair.old.passes, len(pair.old.trials), passes, len(played))
