"""Whether one task got worse: by reruns, from the trials at hand, or strictly."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, NamedTuple

from ..storage.samples.sample import Trial
from . import exact
from .exact import Counts
from .pairs import Pair
from .rules import SCORE_SHARE, VERDICT_SHARE, Rules

#: An ``open`` task needs more reruns. A ``doubtful`` one did worse, but not beyond chance.
State = Literal["clear", "open", "doubtful", "regressed"]


@dataclass(frozen=True)
class Measure:
    """Sorts a task's episodes into good and bad, so that one test serves verdicts and scores."""

    metric: Literal["verdict", "score"]
    good_before: int
    before: int
    #: For scores: the verdict of the episodes that are compared, and the score that is bad.
    verdict: bool = True
    bar: float = 0.0
    sign: int = 1

    def is_good(self, trial: Trial) -> bool | None:
        if self.metric == "verdict":
            return trial.passed == (self.sign > 0)
        if trial.passed != self.verdict or trial.score is None:
            return None
        return self.sign * (trial.score - self.bar) >= -1e-9

    def count(self, trials: Sequence[Trial]) -> Counts:
        marks = [mark for trial in trials if (mark := self.is_good(trial)) is not None]
        return Counts(self.good_before, self.before, sum(marks), len(marks))


def measures(pair: Pair, tolerance: float, sign: int = 1) -> Iterator[Measure]:
    """With a ``sign`` of -1, better counts as bad, which turns each test into one of improvement.

    Scores are compared among episodes of the task's usual verdict, as a lost pass is tested once.
    """
    trials, passes = pair.old.trials, pair.old.passes
    yield Measure("verdict", passes if sign > 0 else len(trials) - passes, len(trials), sign=sign)
    usual = 2 * passes >= len(trials)
    scores = [t.score for t in trials if t.passed == usual and t.score is not None]
    if scores and any(trial.score is not None for trial in pair.new.trials):
        spread = math.dist(scores, [fmean(scores)] * len(scores)) / math.sqrt(len(scores))
        bar = (min(scores) if sign > 0 else max(scores)) - sign * max(tolerance, spread)
        yield Measure("score", len(scores), len(scores), usual, bar, sign)


@dataclass(frozen=True)
class Finding:
    pair: Pair
    state: State
    metric: str = "verdict"
    #: For an open task, the bad reruns that would still be needed.
    needed: int = 0


class Confirmation(NamedTuple):
    """The sequential test of one measure of a task, after some of its reruns."""

    measure: Measure
    counts: Counts
    #: The largest p-value that confirms, and the reruns that the test may still use.
    limit: float
    reruns_left: int
    state: State
    #: While it is open, the bad reruns that would still be needed.
    needed: int = 0

    @classmethod
    def at(cls, measure: Measure, counts: Counts, limit: float, reruns_left: int) -> Confirmation:
        """Return a test that has not confirmed: open while it still could, and otherwise over."""
        needed = exact.reruns_to_confirm(counts, limit, reruns_left)
        if needed:
            return cls(measure, counts, limit, reruns_left, "open", needed)
        state: State = "doubtful" if counts.p <= exact.PLAUSIBLE else "clear"
        return cls(measure, counts, limit, reruns_left, state)

    def after(self, rerun: Trial | None) -> Confirmation:
        """Return the test after one more rerun. One that errored, ``None``, changes nothing."""
        if self.state != "open" or rerun is None:
            return self
        counts = self.counts
        good = self.measure.is_good(rerun)
        if good is not None:
            counts = counts.then(good, 1)
            if not good and counts.p <= self.limit:
                return self._replace(counts=counts, state="regressed", needed=0)
        return Confirmation.at(self.measure, counts, self.limit, self.reruns_left - 1)


def confirmations(pair: Pair, rules: Rules) -> list[Confirmation]:
    """Start a sequential test for each measure that the task's first trials make suspicious."""
    started = []
    for measure in measures(pair, rules.tolerance):
        counts = measure.count(pair.new.trials)
        if counts.suspicious:
            level = rules.task_level(measure.metric)
            limit = exact.boundary(
                measure.metric, counts.before, counts.played, rules.horizon, level
            )
            started.append(Confirmation.at(measure, counts, limit, rules.horizon))
    return started


def _worst(findings: Sequence[Finding]) -> Finding:
    return min(findings, key=lambda f: ("regressed", "open", "doubtful", "clear").index(f.state))


def by_reruns(pair: Pair, rules: Rules) -> Finding:
    """Where the task stands after its reruns so far. It depends on no other task's results."""
    found = [Finding(pair, "clear")]
    for test in confirmations(pair, rules):
        for rerun in pair.new.reruns:
            test = test.after(rerun)
        found.append(Finding(pair, test.state, test.measure.metric, test.needed))
    return _worst(found)


def next_rerun(pair: Pair, rules: Rules) -> int | None:
    """The baseline's instance to play next, or ``None`` if there is nothing more to learn."""
    reruns = pair.new.reruns
    hopeless = reruns[-3:] == [None] * 3
    if len(reruns) >= rules.max_reruns or hopeless or by_reruns(pair, rules).state != "open":
        return None
    played = Counter(trial.trial for trial in pair.new.played)
    return min((trial.trial for trial in pair.old.trials), key=lambda number: played[number])


def fixed_level(rules: Rules, compared: int) -> float:
    """The budget of the tests on trials as they are; a shard gets its tasks' part."""
    return rules.alpha * (VERDICT_SHARE + SCORE_SHARE) * compared / (rules.tasks or compared or 1)


def _attainable(pair: Pair, measure: Measure, counts: Counts, tolerance: float) -> list[float]:
    if measure.metric == "verdict":
        return counts.attainable
    trials = [*pair.old.trials, *pair.new.trials]
    scores = [t.score or 0 for t in trials if measure.is_good(t) is not None]
    if max(scores) - min(scores) <= tolerance:  # however they were dealt, none would be bad
        return []
    return [counts._replace(good=good).p for good in range(counts.played + 1)]


def as_they_are(
    pairs: Sequence[Pair], rules: Rules, sign: int = 1
) -> tuple[list[Finding], exact.Correction]:
    """Test every task once, on the trials that it has."""
    tests = [
        [(m, m.count(pair.new.trials)) for m in measures(pair, rules.tolerance, sign)]
        for pair in pairs
    ]
    correction = exact.Correction(
        _attainable(pair, measure, counts, rules.tolerance)
        for pair, own in zip(pairs, tests, strict=True)
        for measure, counts in own
    )
    level = fixed_level(rules, len(pairs))

    def judge(pair: Pair, measure: Measure, counts: Counts) -> Finding:
        if not counts.suspicious or not _worse_on_twins(pair, measure):
            return Finding(pair, "clear")
        if correction.adjusted(counts.p) <= level:
            return Finding(pair, "regressed", measure.metric)
        return Finding(pair, "clear" if counts.good else "doubtful", measure.metric)

    findings = [
        _worst([judge(pair, *test) for test in own]) for pair, own in zip(pairs, tests, strict=True)
    ]
    return findings, correction


def _worse_on_twins(pair: Pair, measure: Measure) -> bool:
    """Instances that only one side played may simply be harder, so they alone prove nothing."""
    if not pair.twins:
        return True
    old, new = (measure.count(side) for side in zip(*pair.twins, strict=True))
    return new.played - new.good > old.played - old.good


def mean_score(trials: Sequence[Trial]) -> float | None:
    scores = [trial.score for trial in trials if trial.score is not None]
    return fmean(scores) if scores else None


def strictly(pair: Pair, rules: Rules, sign: int = 1) -> Finding:
    """Each instance against itself; the others against the worst that the baseline did."""
    if pair.twins:
        twins = {new.trial: old for old, new in pair.twins}
        contests = [
            ([twins[new.trial]] if new.trial in twins else pair.old.trials, new)
            for new in pair.new.trials
        ]
        gains = [max(sign * (new.passed - old.passed) for old in olds) for olds, new in contests]
        rises = [
            max(sign * (new.score - old.score) for old in olds if old.score is not None)
            for olds, new in contests
            if new.score is not None and mean_score(olds) is not None
        ]
        gain, rise = float(min(gains)), min(rises, default=0)
    else:
        old_rate, new_rate = (side.passes / len(side.trials) for side in (pair.old, pair.new))
        before, now = mean_score(pair.old.trials), mean_score(pair.new.trials)
        gain = sign * (new_rate - old_rate)
        rise = 0 if before is None or now is None else sign * (now - before)
    if gain < 0:
        return Finding(pair, "regressed")
    return Finding(pair, "regressed" if rise < -rules.tolerance - 1e-9 else "clear", "score")


def findings(pairs: Sequence[Pair], rules: Rules) -> list[Finding]:
    if rules.strict or rules.confirms:
        return [(strictly if rules.strict else by_reruns)(pair, rules) for pair in pairs]
    return as_they_are(pairs, rules)[0]
