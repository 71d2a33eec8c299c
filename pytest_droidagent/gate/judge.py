"""Puts the tests together into one verdict. A run, the command and the benchmark all end here.

A *doubt* is a sentence that says why the run cannot pass. Any doubt makes the verdict
inconclusive, unless something is confirmed to be worse.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..core.errors import UsageError
from ..core.result import TaskKey, Trial, mean_score
from ..core.words import listed, plural
from ..storage.results.conditions import differences
from ..storage.results.result_set import ResultSet
from . import (
    blind_spots,
    causes,
    floors,
    remarks,
    rounds,
    scores,
    suite,
    suspects,
    tasks,
    untouched,
    whole_suite,
    wording,
    worst_case,
)
from .coverage import Coverage
from .pairs import Pair, Pairing
from .rules import Rules
from .tasks import Finding
from .verdict import Side, Stale, Tally, TaskChange, Verdict
from .whole_suite import SuiteTest


def require_comparable(baseline: ResultSet, candidate: ResultSet) -> None:
    """Raise ``UsageError`` if the two were made under settings that cannot be compared."""
    found = differences(baseline, candidate)
    if found:
        raise UsageError(
            f"the baseline {baseline.source} was made with {'; '.join(found)}. Run as it was made, "
            "or save it again with --droid-save-baseline."
        )


def judge(
    baseline: ResultSet | None,
    candidate: ResultSet,
    rules: Rules,
    arguments: Sequence[str] = (),
    *,
    explain: bool = True,
    other_failures: Sequence[str] = (),
) -> Verdict:
    """Give the verdict on a candidate, against a baseline if there is one and against any floors.

    ``arguments`` are added to the commands that update the baseline. Without ``explain``, the
    slow parts that decide nothing are left out: causes, intervals, improvements, and blind spots.
    ``other_failures`` word whatever else fails the job, so that a red job is not headed "PASS".
    """
    verdict = Verdict(rules, candidate=_side(candidate), excluded=list(candidate.excluded))
    coverage = Coverage(baseline, candidate, rules)
    doubts = coverage.doubts()
    if baseline:
        verdict.baseline = _side(baseline)
        _list_uncompared(verdict, baseline, coverage.pairing, arguments)
    tests = whole_suite.tests_of(coverage.pairing.pairs, candidate, coverage.rules)
    findings = tasks.findings(coverage.pairing.pairs, coverage.rules)
    doubts += _compare(verdict, findings, tests, coverage.rules, explain=explain)

    floor_findings = floors.check(candidate, rules, baseline)
    verdict.reasons += floor_findings.missed
    doubts += floor_findings.doubts

    if explain:
        regressed = [TaskKey(task.suite, task.variant, task.task) for task in verdict.regressed]
        verdict.causes, verdict.known_causes = causes.find(baseline, candidate, regressed)
    verdict.exceptions = remarks.new_exceptions(baseline, candidate)
    verdict.notes += coverage.notes() + floor_findings.reached + remarks.notes(baseline, candidate)

    if verdict.regressed or verdict.reasons:
        verdict.verdict = "regression"
        answer = _what_is_worse(verdict, candidate)
        verdict.notes = doubts + verdict.notes
    elif doubts:
        verdict.verdict = "inconclusive"
        answer = "no regression was confirmed, but this run cannot tell."
        verdict.reasons = [*doubts, *other_failures]
    elif other_failures:
        verdict.verdict = "inconclusive"
        answer = "the gate found nothing wrong, but the run failed."
        verdict.reasons = list(other_failures)
    else:
        answer = _what_passed(baseline, candidate, compared=len(coverage.pairing.pairs))
        if verdict.unconfirmed and candidate.conditions:
            names = listed((task.task for task in verdict.unconfirmed), 3)
            answer += f" Worse, but not confirmed: {names}."
        if explain and findings:
            verdict.undetectable = blind_spots.describe(
                findings, tests, coverage.rules, candidate.shard
            )
    verdict.since = untouched.since_of(baseline, candidate)
    if baseline and verdict.since:
        answer += f" {untouched.counts(verdict.since, candidate)}"
        verdict.notes += untouched.notes(verdict.since, baseline, candidate)
    if coverage.untouched and verdict.verdict == "pass":
        verdict.undetectable.insert(0, untouched.BLIND_SPOTS)
    verdict.headline = f"{verdict.verdict.upper()}: {answer} {coverage.gaps()}".rstrip()
    return verdict


def untested(reason: str) -> Verdict:
    """Give the verdict on a run that was to be judged and played no task. ``reason`` says why."""
    return Verdict(Rules(), "inconclusive", "INCONCLUSIVE: no agent was tested.", reasons=[reason])


def _list_uncompared(
    verdict: Verdict, baseline: ResultSet, pairing: Pairing, arguments: Sequence[str]
) -> None:
    """Add the stale tasks and the new ones, each kind with the command that saves it."""
    verdict.stale = [Stale(*pair.key, pair.changed) for pair in pairing.stale]
    stale_keys = [pair.key for pair in pairing.stale]
    verdict.refresh = remarks.saving_command(baseline, stale_keys, arguments)
    verdict.new = list(dict.fromkeys(key.task for key in pairing.new))
    verdict.add = remarks.saving_command(baseline, pairing.new, arguments)


def _compare(
    verdict: Verdict,
    findings: Sequence[Finding],
    tests: Mapping[str, SuiteTest],
    rules: Rules,
    *,
    explain: bool,
) -> list[str]:
    """Add how the tasks and the suite changed to the verdict, and return the doubts about it."""
    suite_doubts = _judge_suite(verdict, tests, rules, explain=explain)
    worse_variants = {change.variant for change in verdict.changes if change.regressed}
    _list_tasks(verdict, suspects.over_rounds(findings, tests, worse_variants))
    if explain:
        verdict.improved = _improved(findings, rules)
    if worse_variants:  # no rerun is played then, so none is missing
        return suite_doubts

    doubts = [wording.of_open_task(each, rules) for each in findings if each.state == "open"]
    doubts += suite_doubts
    if verdict.regressed:
        return doubts
    needed = rounds.round_needed_by(tests.values())
    if needed:
        verdict.next_round = needed.number
        doubts.append(f"Round {needed.number} is needed, and was not played to its end.")
    pairs = [finding.pair for finding in findings]
    return doubts + worst_case.doubts(pairs, tests.values(), rules)


def _what_passed(baseline: ResultSet | None, candidate: ResultSet, compared: int) -> str:
    if not compared and untouched.untouched_tasks(baseline, candidate):
        which = "no task of the baseline that can be compared" if candidate.tasks else "no task"
        return f"the change touches {which}."
    if not candidate.tasks:
        return "this shard has no task to play."
    if baseline is None:
        return "the run reaches its floors."
    if candidate.shard and not compared:
        return "this shard has no task to compare, and its tests passed."
    if compared < len(baseline.tasks):
        return f"no regression was found in {compared} of {plural(len(baseline.tasks), 'task')}."
    return f"no regression was found in {plural(compared, 'task')}."


def _what_is_worse(verdict: Verdict, candidate: ResultSet) -> str:
    worse = []
    if verdict.regressed:
        worse.append(listed(task.task for task in verdict.regressed))
    is_suite_worse = any(change.regressed for change in verdict.changes)
    if is_suite_worse:
        worse.append("this shard as a whole" if candidate.shard else "the suite as a whole")
    if not worse:
        return "a floor is missed."
    text = f"{' and '.join(worse)} got worse."
    if verdict.suspects:
        text += f" Suspects: {listed((task.task for task in verdict.suspects), 3)}."
    return text


def _side(results: ResultSet) -> Side:
    agents = listed(task.agent for task in results.tasks.values() if task.agent)
    model = results.conditions.model if results.conditions else None
    return Side(results.source, results.runs, agents or None, model, results.models())


def _list_tasks(verdict: Verdict, findings: Sequence[Finding]) -> None:
    """Add the tasks that got worse to the verdict, and those whose failures are excused."""
    for finding in findings:
        if finding.state == "regressed":
            verdict.regressed.append(_task_change(finding))
        elif finding.state != "clear":
            verdict.unconfirmed.append(_task_change(finding))
        elif finding.pair.new.passes < len(finding.pair.new.trials):
            verdict.excused.append(_task_change(finding))


def _improved(findings: Sequence[Finding], rules: Rules) -> list[TaskChange]:
    """Return the tasks that are better beyond chance, or pass for the first time."""
    pairs = [finding.pair for finding in findings]
    if rules.strict:
        gains = [tasks.strictly(pair, rules, "better") for pair in pairs]
    else:
        gains = tasks.without_reruns(pairs, rules, "better")
    improved = []
    for loss, gain in zip(findings, gains, strict=True):
        confirmed = gain.state == "regressed"  # in the direction "better"
        seems_to_pass = gain.state == "doubtful" and gain.metric == "verdict"
        newly_passing = seems_to_pass and gain.pair.old.passes == 0
        if loss.state == "clear" and (confirmed or newly_passing):
            improved.append(_task_change(gain))
    return improved


def _task_change(finding: Finding) -> TaskChange:
    pair = finding.pair
    return TaskChange(
        *pair.key,
        metric=finding.metric,
        confirmed=finding.state == "regressed",
        baseline=_tally(pair.old.trials),
        candidate=_tally(pair.new.played),
        reruns=len(pair.new.reruns),
        text=wording.of_task(finding),
    )


def _tally(trials: Sequence[Trial]) -> Tally:
    return Tally(sum(trial.passed for trial in trials), len(trials), mean_score(trials))


def _judge_suite(
    verdict: Verdict, tests: Mapping[str, SuiteTest], rules: Rules, *, explain: bool
) -> list[str]:
    """Add each variant's means to the verdict, and return a doubt for each gated one it lacks."""
    doubts = []
    for variant, test in tests.items():
        where = f" in {variant}" if len(tests) > 1 else ""
        changes = test.changes(explain=explain)
        verdict.changes += changes
        for change in changes:
            change.text = wording.of_change(change)
            if change.regressed and change.metric == "score":
                change.text += _term_that_fell(test.pairs)
            if change.regressed:
                verdict.reasons.append(f"Whole suite{where}: {change.text}.")
        measured = {change.metric for change in changes}
        for metric in rules.cost_tolerances:
            if metric in measured:
                continue
            if suite.is_measured(test.pairs, metric):
                verdict.notes.append(
                    f"The {metric}{where} were not compared: no task ended as in the baseline."
                )
            else:
                doubts.append(
                    f"The {metric}{where} are gated, but were not measured on both sides."
                )
    return doubts


def _term_that_fell(pairs: Sequence[Pair]) -> str:
    term = scores.term_that_fell(
        scores.Compared(pair.old.trials, pair.new.trials) for pair in pairs
    )
    return f", as {term}" if term else ""
