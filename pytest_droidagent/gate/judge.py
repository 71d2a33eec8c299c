"""Puts the tests together into one verdict. A run, the command and the benchmark all end here.

A *doubt* is a sentence that says why the run cannot pass. Any doubt makes the verdict
inconclusive, unless something is confirmed to be worse.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..core.errors import UsageError
from ..core.result import TaskKey, Trial, mean_score
from ..core.words import listed, plural
from ..storage.results.conditions import differences
from ..storage.results.result_set import ResultSet
from . import blind_spots, causes, floors, remarks, rounds, suite, tasks, wording, worst_case
from .coverage import Coverage
from .pairs import Pair, Pairing, by_variant
from .rules import Rules
from .tasks import Finding
from .verdict import Side, Stale, Tally, TaskChange, Verdict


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
    slow parts that decide nothing are left out: improvements, and what could not be detected.
    ``other_failures`` word whatever else fails the job, so that a red job is not headed "PASS".
    """
    verdict = Verdict(rules, candidate=_side(candidate), excluded=list(candidate.excluded))
    coverage = Coverage(baseline, candidate, rules)
    doubts = coverage.doubts()
    if baseline:
        verdict.baseline = _side(baseline)
        _list_uncompared(verdict, baseline, coverage.pairing, arguments)
    if coverage.pairing.pairs:
        doubts += _compare(verdict, coverage, candidate, explain=explain)

    if baseline and rules.plays_rounds:
        needed = rounds.next_round(baseline, candidate, rules)
        if needed:
            verdict.next_round = needed.number
            doubts.append(f"Round {needed.number} is needed, and was not played to its end.")

    floor_findings = floors.check(candidate, rules)
    verdict.reasons += floor_findings.missed
    doubts += floor_findings.doubts

    if explain:
        regressed = [TaskKey(task.suite, task.variant, task.task) for task in verdict.regressed]
        verdict.causes, verdict.known_causes = causes.find(baseline, candidate, regressed)
    verdict.exceptions = remarks.new_exceptions(baseline, candidate)
    verdict.notes += coverage.notes() + floor_findings.reached + remarks.notes(baseline, candidate)

    if verdict.regressed or verdict.reasons:
        verdict.verdict = "regression"
        answer = f"{_what_is_worse(verdict)}."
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
    verdict: Verdict, coverage: Coverage, candidate: ResultSet, *, explain: bool
) -> list[str]:
    """Add how the tasks and the suite changed to the verdict, and return the doubts about it."""
    pairs = coverage.pairing.pairs
    rules = coverage.rules
    # A shard that tested its own part of the suite would spend the budget a second time.
    suite_level = None if candidate.shard else rules.suite_level(len(by_variant(pairs)))
    findings = tasks.findings(pairs, rules)
    doubts = _judge_tasks(verdict, findings, rules)
    doubts += _judge_suite(verdict, pairs, rules, suite_level)
    if not (verdict.regressed or verdict.reasons):
        doubts += worst_case.doubts(pairs, rules, suite_level)
    if explain:
        verdict.improved = _improved(findings, rules)
        verdict.undetectable = blind_spots.describe(findings, rules, candidate.shard)
    return doubts


def _what_passed(baseline: ResultSet | None, candidate: ResultSet, compared: int) -> str:
    if not candidate.tasks:
        return "this shard has no task to play."
    if baseline is None:
        return "the run reaches its floors."
    if candidate.shard and not compared:
        return "this shard has no task to compare, and its tests passed."
    if compared < len(baseline.tasks):
        return f"no regression was found in {compared} of {plural(len(baseline.tasks), 'task')}."
    return f"no regression was found in {plural(compared, 'task')}."


def _what_is_worse(verdict: Verdict) -> str:
    worse = []
    if verdict.regressed:
        worse.append(listed(task.task for task in verdict.regressed))
    if any(change.regressed for change in verdict.changes):
        worse.append("the suite as a whole")
    if not worse:
        return "a floor is missed"
    return f"{' and '.join(worse)} got worse"


def _side(results: ResultSet) -> Side:
    agents = listed(task.agent for task in results.tasks.values() if task.agent)
    model = results.conditions.model if results.conditions else None
    return Side(results.source, results.runs, agents or None, model, results.models())


def _judge_tasks(verdict: Verdict, findings: Sequence[Finding], rules: Rules) -> list[str]:
    """Add the tasks that got worse to the verdict, and return a doubt for each that is open."""
    doubts = []
    for finding in findings:
        if finding.state == "regressed":
            verdict.regressed.append(_task_change(finding))
        elif finding.state != "clear":
            verdict.unconfirmed.append(_task_change(finding))
        elif finding.pair.new.passes < len(finding.pair.new.trials):
            verdict.excused.append(_task_change(finding))
        if finding.state == "open":
            doubts.append(wording.of_open_task(finding, rules))
    return doubts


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
    verdict: Verdict, pairs: Sequence[Pair], rules: Rules, level: float | None
) -> list[str]:
    """Add each variant's means to the verdict, and return a doubt for each gated one it lacks."""
    doubts = []
    variants = by_variant(pairs)
    for variant, own_pairs in variants.items():
        where = f" in {variant}" if len(variants) > 1 else ""
        changes = rounds.changes(own_pairs, rules, level)
        verdict.changes += changes
        for change in changes:
            change.text = wording.of_change(change, rules.alpha)
            if change.regressed:
                verdict.reasons.append(f"Whole suite{where}: {change.text}.")
        measured = {change.metric for change in changes}
        for metric in rules.cost_tolerances:
            if metric in measured:
                continue
            if suite.is_measured(own_pairs, metric):
                verdict.notes.append(
                    f"The {metric}{where} were not compared: no task ended as in the baseline."
                )
            else:
                doubts.append(
                    f"The {metric}{where} are gated, but were not measured on both sides."
                )
    return doubts
