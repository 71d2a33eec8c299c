"""Whether a comparison hangs on the episodes that errored: it is made again as if they failed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..core.result import Trial
from ..core.words import listed, plural
from . import suite, tasks
from .pairs import Pair, by_variant
from .rules import Rules


def doubts(pairs: Sequence[Pair], rules: Rules, suite_level: float | None) -> list[str]:
    """Return a sentence if the tasks or the suite would not be clear, had the errors failed."""
    errors = sum(pair.new.errors for pair in pairs)
    if not errors:
        return []
    at_worst = [_with_errors_as_failures(pair) for pair in pairs]
    worse = []
    for pair, finding in zip(pairs, tasks.findings(at_worst, rules), strict=True):
        if pair.new.errors and finding.state != "clear":
            worse.append(pair.key.task)
    # A failure that is only supposed has no steps and no tokens.
    without_costs = replace(rules, steps_tolerance=None, tokens_tolerance=None)
    for own_pairs in by_variant(at_worst).values():
        changes = suite.compare(own_pairs, without_costs, suite_level)
        if any(change.regressed for change in changes):
            worse.append("the suite as a whole")
    if not worse:
        return []
    return [
        f"The verdict hangs on {plural(errors, 'episode')} that errored: "
        f"counted as failed, {listed(worse)} did worse."
    ]


def _with_errors_as_failures(pair: Pair) -> Pair:
    """Return the pair with a failed trial for each error, scored as the task's worst failure."""
    new = pair.new
    if not new.errors:
        return pair
    score = None
    if any(trial.score is not None for trial in new.trials):
        failures = [trial for trial in pair.old.trials + new.trials if not trial.passed]
        score = min((trial.score or 0 for trial in failures), default=0)
    taken = {trial.trial for trial in new.trials}
    free = [number for number in range(new.episodes) if number not in taken]
    failed = [Trial(number, False, False, score) for number in free[: new.errors]]
    return replace(pair, new=replace(new, trials=new.trials + failed, errors=0))
