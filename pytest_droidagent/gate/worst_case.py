"""Whether a comparison hangs on the episodes that errored: it is made again as if they failed."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from ..core.result import Trial
from ..core.words import listed, plural
from . import tasks
from .pairs import Pair
from .rules import Rules
from .whole_suite import SuiteTest


def doubts(pairs: Sequence[Pair], tests: Collection[SuiteTest], rules: Rules) -> list[str]:
    """Return a sentence if the tasks or the suite would not be clear, had the errors failed."""
    errors = sum(pair.new.errors + list(pair.new.rounds.values()).count(None) for pair in pairs)
    if not errors:
        return []
    at_worst = [_with_errors_as_failures(pair) for pair in pairs]
    worse = []
    for pair, finding in zip(pairs, tasks.findings(at_worst, rules), strict=True):
        if pair.new.errors and finding.state != "clear":
            worse.append(pair.key.task)
    if any(_is_worse_at_worst(test, rules) for test in tests):
        worse.append("the suite as a whole")
    if not worse:
        return []
    return [
        f"The verdict hangs on {plural(errors, 'episode')} that errored: "
        f"counted as failed, {listed(worse)} did worse."
    ]


def _is_worse_at_worst(test: SuiteTest, rules: Rules) -> bool:
    # A failure that is only supposed has no steps and no tokens.
    without_costs = replace(rules, steps_tolerance=None, tokens_tolerance=None)
    pairs = [_with_failed_rounds(_with_errors_as_failures(pair)) for pair in test.pairs]
    return test.with_pairs(pairs, without_costs).is_worse()


def _with_failed_rounds(pair: Pair) -> Pair:
    """Return the pair with a failure for each further round in which it errored."""
    failure = Trial(pair.old.trials[0].trial, passed=False, success=False)
    rounds: dict[int, Trial | None] = {
        number: trial or failure for number, trial in pair.new.rounds.items()
    }
    return replace(pair, new=replace(pair.new, rounds=rounds))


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
