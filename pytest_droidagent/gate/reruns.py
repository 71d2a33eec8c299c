"""What the gate wants during a run: which reruns to play, and how to report a test.

``next_reruns`` and ``rule_on`` are pure functions of the baseline and of ``results``, which are
all the results so far of one test on one task: its trials, further episodes of the same test,
reruns, further rounds and void attempts.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..core.result import Result, TaskKey, Trial, final
from ..storage.results.result_set import ResultSet, by_task
from . import simulated, tasks, wording
from .confirmation import Confirmation, start_confirmations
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

#: By a rerun's number, the trial that each of its episodes gave; ``None`` for an error.
EndedReruns = Mapping[int, Mapping[TaskKey, Trial | None]]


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


def next_reruns(baseline: ResultSet, rules: Rules, results: Sequence[Result]) -> list[Rerun]:
    """Return the reruns that have no result yet and are needed however the others turn out.

    Call it once all the task's first trials are in, and again as each rerun ends. The reruns may
    be played at once and end in any order: a number, once given, keeps its instance, and the
    outcome is that of playing them one by one. An empty list means that the task is decided.
    """
    first_results = []
    ended: dict[int, dict[TaskKey, Trial | None]] = {}
    for result in final(results, reruns=True):
        if result.round:
            continue
        if not result.rerun:
            first_results.append(result)
        elif result.verdict == "broken" and result.outcome != "error":
            return []  # the test's own code raised, which no further rerun will mend
        else:
            ended.setdefault(result.rerun, {})[result.task_key] = Trial.of(result)
    pairs = _comparable_pairs(baseline, first_results)
    return reruns_of_pairs(pairs, rules, {result.trial for result in first_results}, ended)


def reruns_of_pairs(
    pairs: Sequence[Pair], rules: Rules, first_instances: Collection[int], ended: EndedReruns
) -> list[Rerun]:
    """Do what ``next_reruns`` does, given the test's first trials as a pair for each episode."""
    if not pairs or not rules.confirms:
        return []
    last_needed = max(_last_needed(pair, rules, ended) for pair in pairs)
    if not last_needed:
        return []
    instances = _instances_in_turn(pairs[0], first_instances)
    # The first instance is played alone, and again after each error, until it gives a trial.
    first = Rerun(1, next(instances))
    while first.number in ended and ended[first.number].get(pairs[0].key) is None:
        first = Rerun(first.number + 1, first.trial)
    if first.number not in ended:
        return [first] if first.number <= last_needed else []
    later = [Rerun(number, next(instances)) for number in range(first.number + 1, last_needed + 1)]
    return [rerun for rerun in later if rerun.number not in ended]


def rule_on(
    baseline: ResultSet, rules: Rules, results: Sequence[Result], *, complete: bool
) -> Ruling:
    """Say how to report the test that gave the latest of ``results``.

    ``complete`` says whether all the task's first trials are in. The strict mode judges each
    trial alone, so there ``results`` are only those of one trial.
    """
    if results and simulated.came_with_upgrade(baseline, results[-1].task_key.of_test):
        return Ruling(excuse=simulated.UPGRADE_EXCUSE)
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


def is_settled(
    baseline: ResultSet, rules: Rules, results: Sequence[Result], *, rounds_may_follow: bool
) -> bool:
    """Tell whether a test's ruling is final, given all its first trials and any reruns so far.

    That of a task which did worse is not, however slightly and even if its reruns let it go. The
    suite as a whole may yet prove worse, with this task among its suspects.
    """
    pairs = _comparable_pairs(baseline, results)
    if rules.strict or not pairs:
        return True
    if rules.confirms and any(each.state == "regressed" for each in tasks.findings(pairs, rules)):
        return not next_reruns(baseline, rules, results)  # a second episode may need more
    return not (rounds_may_follow or any(_did_worse(pair, rules) for pair in pairs))


def _did_worse(pair: Pair, rules: Rules) -> bool:
    rate_before = pair.old.passes / len(pair.old.trials)
    rate_now = pair.new.passes / len(pair.new.trials)
    return rate_now < rate_before or bool(start_confirmations(pair, rules))


def _comparable_pairs(baseline: ResultSet, results: Sequence[Result]) -> list[Pair]:
    """Return a pair for each episode of the test, or none if any of them is new or stale."""
    pairing = Pairing.of(baseline, ResultSet("", by_task(results)))
    if pairing.stale or pairing.new or pairing.errored_before:
        return []
    return pairing.pairs


def _instances_in_turn(pair: Pair, first_instances: Collection[int]) -> Iterator[int]:
    """Yield the instances to rerun: each time, the one of the baseline's that was played least.

    How those episodes end does not matter, so the instances are known before any has ended.
    """
    times_played = Counter(first_instances)
    instances = [trial.trial for trial in pair.old.trials]
    while True:
        instance = min(instances, key=lambda number: times_played[number])
        times_played[instance] += 1
        yield instance


class _Progress(NamedTuple):
    """Where the confirmation of a task stands after some of its reruns."""

    confirmations: tuple[Confirmation, ...]
    errors_in_a_row: int = 0

    def after(self, trial: Trial | None) -> _Progress:
        confirmations = tuple(confirmation.after(trial) for confirmation in self.confirmations)
        return _Progress(confirmations, self.errors_in_a_row + 1 if trial is None else 0)

    @property
    def needs_rerun(self) -> bool:
        states = {confirmation.state for confirmation in self.confirmations}
        hopeless = self.errors_in_a_row >= MAX_ERRORS_IN_A_ROW
        return "open" in states and "regressed" not in states and not hopeless


def _last_needed(pair: Pair, rules: Rules, ended: EndedReruns) -> int:
    """Return the number of the last rerun that the pair is certain to need, or 0 for none.

    It goes through the reruns in order, and tries every ending for each that has not ended.
    """
    possible = {_Progress(tuple(start_confirmations(pair, rules)))}
    for number in range(1, rules.max_reruns + 1):
        if not all(progress.needs_rerun for progress in possible):
            return number - 1
        endings: Sequence[Trial | None]
        if number not in ended:
            endings = _POSSIBLE_ENDINGS
        elif pair.key in ended[number]:
            endings = [ended[number][pair.key]]
        else:  # the test ended before it came to this episode
            continue
        possible = {progress.after(ending) for progress in possible for ending in endings}
    return rules.max_reruns
