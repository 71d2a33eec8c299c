"""Whether one task got worse: by its reruns, without any, or strictly."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..core.result import Trial, mean_score
from . import exact
from .confirmation import State, start_confirmations
from .measures import ROUNDING, Direction, Measure, measures, shortfall
from .pairs import Pair
from .rules import Rules
from .scores import Compared

_WORST_FIRST: tuple[State, ...] = ("regressed", "open", "doubtful", "clear")


@dataclass(frozen=True)
class Finding:
    """Where one task stands, and by which metric."""

    pair: Pair
    state: State
    metric: str = "verdict"
    #: For an open task, the bad reruns that would still be needed.
    needed: int = 0
    #: Where the metric is the score, the episodes that it was judged by.
    compared: Compared | None = None


def findings(pairs: Sequence[Pair], rules: Rules) -> list[Finding]:
    """Judge each task in the way that the rules ask for."""
    if rules.strict:
        return [strictly(pair, rules) for pair in pairs]
    if rules.confirms:
        return [by_reruns(pair, rules) for pair in pairs]
    return without_reruns(pairs, rules)


def _worst(found: Sequence[Finding]) -> Finding:
    return min(found, key=lambda finding: _WORST_FIRST.index(finding.state))


def _by_measure(pair: Pair, state: State, measure: Measure, needed: int = 0) -> Finding:
    if measure.metric == "verdict":
        return Finding(pair, state, needed=needed)
    old = [trial for trial in pair.old.trials if measure.is_good(trial) is not None]
    new = [trial for trial in pair.new.played if measure.is_good(trial) is not None]
    which = ""
    if len(old + new) < len(pair.old.trials + pair.new.played):
        which = "its passes" if measure.among_passed else "its failures"
    return Finding(pair, state, "score", needed, Compared(old, new, which))


def by_reruns(pair: Pair, rules: Rules) -> Finding:
    """Judge a task by its reruns so far. It depends on no other task's results."""
    found = [Finding(pair, "clear")]
    for test in start_confirmations(pair, rules):
        for rerun in pair.new.reruns:
            test = test.after(rerun)
        found.append(_by_measure(pair, test.state, test.measure, test.needed))
    return _worst(found)


def without_reruns(
    pairs: Sequence[Pair], rules: Rules, direction: Direction = "worse"
) -> list[Finding]:
    """Test every task once, on its first trials. The tasks share one budget."""
    correction = correction_for(pairs, rules, direction)
    level = rules.level_without_reruns(len(pairs))

    def test(pair: Pair, measure: Measure) -> Finding:
        counts = measure.count(pair.new.trials)
        if not counts.suspicious or not _worse_on_shared_instances(pair, measure):
            return Finding(pair, "clear")
        if correction.adjusted(counts.p) <= level:
            return _by_measure(pair, "regressed", measure)
        return _by_measure(pair, "clear" if counts.good else "doubtful", measure)

    found = []
    for pair in pairs:
        tests = [test(pair, measure) for measure in measures(pair, rules.tolerance, direction)]
        found.append(_worst(tests))
    return found


def correction_for(
    pairs: Sequence[Pair], rules: Rules, direction: Direction = "worse"
) -> exact.Correction:
    """Return the correction for testing every measure of every task once."""
    tests = []
    for pair in pairs:
        for measure in measures(pair, rules.tolerance, direction):
            tests.append(_attainable_p_values(pair, measure, rules.tolerance))
    return exact.Correction(tests)


def _attainable_p_values(pair: Pair, measure: Measure, tolerance: float) -> list[float]:
    counts = measure.count(pair.new.trials)
    if measure.metric == "verdict":
        return counts.attainable
    trials = pair.old.trials + pair.new.trials
    scores = [trial.score or 0 for trial in trials if measure.is_good(trial) is not None]
    if max(scores) - min(scores) <= tolerance:  # however they were dealt, none would be bad
        return []
    return [counts._replace(good=good).p for good in range(counts.played + 1)]


def _worse_on_shared_instances(pair: Pair, measure: Measure) -> bool:
    """Tell whether more of the instances that both sides played are bad now, or there are none.

    Instances that only one side played may simply be harder, so they alone prove nothing.
    """
    if not pair.shared_instances:
        return True
    bad_before = sum(measure.is_good(old) is False for old, _ in pair.shared_instances)
    bad_now = sum(measure.is_good(new) is False for _, new in pair.shared_instances)
    return bad_now > bad_before


def strictly(pair: Pair, rules: Rules, direction: Direction = "worse") -> Finding:
    """Judge a task with no allowance for chance: any lost pass counts, and any lower score.

    An instance that the baseline never played may simply be harder, so a loss on such instances
    alone leaves the task open.
    """
    if not pair.numbered:
        return _finding_of(pair, _mean_losses(pair, direction), rules, "regressed")
    shared = [(new, [old]) for old, new in pair.shared_instances]
    finding = _finding_of(pair, _largest_losses(shared, direction), rules, "regressed")
    if finding.state == "regressed":
        return finding
    old_numbers = {old.trial for old in pair.old.trials}
    others = [(new, pair.old.trials) for new in pair.new.trials if new.trial not in old_numbers]
    return _finding_of(pair, _largest_losses(others, direction), rules, "open")


class _Losses(NamedTuple):
    passes: float
    score: float
    #: The episodes between which the score was lost.
    compared: Compared | None = None


def _finding_of(pair: Pair, losses: _Losses, rules: Rules, if_lost: State) -> Finding:
    if losses.passes > 0:
        return Finding(pair, if_lost)
    if losses.score > rules.tolerance + ROUNDING:
        return Finding(pair, if_lost, "score", compared=losses.compared)
    return Finding(pair, "clear")


def _largest_losses(matched: Sequence[tuple[Trial, list[Trial]]], direction: Direction) -> _Losses:
    """Return the most that any new trial lost against the worst of its old ones."""
    lost_passes = 0.0
    lost_score = 0.0
    compared = None
    for new, olds in matched:
        lost = min(shortfall(old.passed, new.passed, direction) for old in olds)
        lost_passes = max(lost_passes, lost)
        scored = [old for old in olds if old.score is not None]
        if not scored or new.score is None:
            continue
        losses = {old: shortfall(old.score or 0, new.score, direction) for old in scored}
        nearest = min(losses, key=losses.__getitem__)
        if losses[nearest] > lost_score:
            lost_score = losses[nearest]
            compared = Compared([nearest], [new], f"trial {new.trial}" if len(matched) > 1 else "")
    return _Losses(lost_passes, lost_score, compared)


def _mean_losses(pair: Pair, direction: Direction) -> _Losses:
    """Return what the task lost in its pass rate and in its mean score."""
    rate_before = pair.old.passes / len(pair.old.trials)
    rate_now = pair.new.passes / len(pair.new.trials)
    lost_rate = shortfall(rate_before, rate_now, direction)
    score_before = mean_score(pair.old.trials)
    score_now = mean_score(pair.new.trials)
    if score_before is None or score_now is None:
        return _Losses(lost_rate, 0)
    lost_score = shortfall(score_before, score_now, direction)
    return _Losses(lost_rate, lost_score, Compared(pair.old.trials, pair.new.trials))
