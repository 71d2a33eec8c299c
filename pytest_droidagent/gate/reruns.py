"""What the gate wants during a run: which reruns to play, and how to report a test.

Both are pure functions of the baseline and of ``results``, which are all the results so far of
one test on one task: its trials, further episodes of the same test, reruns and void attempts.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..core.result import Result, final
from ..storage.samples.runs import records
from ..storage.samples.sample import Record, Sample, TaskKey, Trial
from . import tasks, wording
from .pairs import Pair, Pairing
from .rules import Rules

#: The gate gives up on a task after this many reruns in a row have errored.
MAX_ERRORS_IN_A_ROW = 3

#: Every way in which a rerun can end, as far as the gate can tell them apart. ``None`` is an error.
_POSSIBLE_ENDINGS = (
    None,
    Trial(0, passed=True, success=True, score=100),
    Trial(0, passed=True, success=True, score=0),
    Trial(0, passed=False, success=False, score=100),
    Trial(0, passed=False, success=False, score=0),
)


class Rerun(NamedTuple):
    """One more episode of a task that is suspected to have got worse."""

    #: Its place among the task's reruns, from 1.
    number: int
    #: The baseline's instance to play.
    trial: int


class Ruling(NamedTuple):
    """How to report a test. With neither an excuse nor a charge, its own assertions decide."""

    #: Why a failed assertion is to be expected.
    excuse: str | None = None
    #: Why the test fails, whatever its assertions said.
    charge: str | None = None
    #: The tasks whose regression the charge reports.
    regressed: tuple[TaskKey, ...] = ()


def next_reruns(baseline: Sample, rules: Rules, results: Sequence[Result]) -> list[Rerun]:
    """Return the reruns that have no result yet and are needed however the others turn out.

    Call it once all the task's first trials are in, and again as each rerun ends. The reruns may
    be played at once and end in any order. An empty list means that there is no more to learn.
    """
    if not rules.confirms or any(map(_broke_in_rerun, final(results, reruns=True))):
        return []
    first_results = [result for result in results if not result.rerun]
    pairs = _comparable_pairs(baseline, first_results)
    if not pairs:
        return []
    ended = _ended_reruns(results)
    last_needed = max(_last_needed(pair, rules, ended) for pair in pairs)
    trials = _trials_in_turn(pairs[0].old, first_results)
    needed = [Rerun(number, next(trials)) for number in range(1, last_needed + 1)]
    return [rerun for rerun in needed if rerun.number not in ended]


def rule_on(baseline: Sample, rules: Rules, results: Sequence[Result], *, complete: bool) -> Ruling:
    """Say how to report the test that gave the latest of ``results``.

    ``complete`` says whether all the task's first trials are in. The strict mode judges each
    trial alone, so there ``results`` are only those of one trial.
    """
    pairs = _comparable_pairs(baseline, results)
    if not pairs:
        return Ruling()
    old = pairs[0].old
    known = f"passed {old.passes} of {len(old.trials)} in the baseline"
    if not (rules.strict or (complete and rules.confirms)):
        return Ruling(excuse=f"{known}; judged when all its trials have run")
    findings = tasks.findings(pairs, rules)
    regressed = [finding for finding in findings if finding.state == "regressed"]
    if regressed:
        charge = f"{regressed[0].pair.key.task} {wording.of_task(regressed[0])}"
        return Ruling(charge=charge, regressed=tuple(finding.pair.key for finding in regressed))
    if pairs[0].new.reruns:
        return Ruling(excuse=f"not confirmed: {wording.of_task(findings[0])}")
    return Ruling(excuse=known)


def _broke_in_rerun(result: Result) -> bool:
    """Tell whether the test's own code raised in a rerun, which no further rerun will mend."""
    return result.rerun > 0 and result.verdict == "broken" and result.outcome != "error"


def _comparable_pairs(baseline: Sample, results: Sequence[Result]) -> list[Pair]:
    """Return a pair for each episode of the test, or none if any of them is new or stale."""
    pairing = Pairing.of(baseline, Sample("", records(results)))
    if pairing.stale or pairing.new:
        return []
    return pairing.pairs


def _ended_reruns(results: Sequence[Result]) -> dict[int, dict[TaskKey, Record]]:
    """Return what each rerun gave, by its number."""
    numbers = {result.rerun for result in results} - {0}
    return {
        number: records(result for result in results if result.rerun == number)
        for number in numbers
    }


def _trials_in_turn(old: Record, first_results: Sequence[Result]) -> Iterator[int]:
    """Yield the instance of each rerun: the one of the baseline's that was played least.

    How any episode ended does not matter, so a rerun's number always means the same instance.
    """
    times_played = Counter({result.trial: 1 for result in first_results})
    instances = [trial.trial for trial in old.trials]
    while True:
        instance = min(instances, key=lambda number: times_played[number])
        times_played[instance] += 1
        yield instance


@dataclass(frozen=True)
class _Progress:
    """Where the confirmation of a task stands after some of its reruns."""

    confirmations: tuple[tasks.Confirmation, ...]
    errors_in_a_row: int = 0

    def after(self, trial: Trial | None) -> _Progress:
        confirmations = tuple(confirmation.after(trial) for confirmation in self.confirmations)
        return _Progress(confirmations, self.errors_in_a_row + 1 if trial is None else 0)

    @property
    def needs_rerun(self) -> bool:
        states = {confirmation.state for confirmation in self.confirmations}
        hopeless = self.errors_in_a_row >= MAX_ERRORS_IN_A_ROW
        return "open" in states and "regressed" not in states and not hopeless


def _last_needed(pair: Pair, rules: Rules, ended: Mapping[int, Mapping[TaskKey, Record]]) -> int:
    """Return the number of the last rerun that the pair is certain to need, or 0 for none.

    It goes through the reruns in order, and tries every ending for each that has not ended.
    """
    possible = {_Progress(tuple(tasks.confirmations(pair, rules)))}
    for number in range(1, rules.max_reruns + 1):
        if not all(progress.needs_rerun for progress in possible):
            return number - 1
        endings: Sequence[Trial | None]
        if number not in ended:
            endings = _POSSIBLE_ENDINGS
        elif pair.key in ended[number]:
            endings = ended[number][pair.key].reruns
        else:  # the test ended before it came to this episode
            continue
        possible = {progress.after(ending) for progress in possible for ending in endings}
    return rules.max_reruns
