"""Puts the tests together into one verdict. A run, the command and the benchmark all end here.

A *doubt* is a sentence that says why the run cannot pass. Any doubt makes the verdict
inconclusive, unless something is confirmed to be worse.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from ..core.errors import UsageError
from ..core.result import Trial, mean_score
from ..core.words import listed, plural
from ..storage.results.conditions import differences
from ..storage.results.result_set import ResultSet
from . import blind_spots, left_out, suite, tasks, wording
from .measures import ROUNDING
from .pairs import Pair, Pairing, by_variant
from .rules import Rules
from .tasks import Finding
from .verdict import Side, Stale, Tally, TaskChange, Verdict

#: The share of episodes that may error without making the verdict inconclusive.
MAX_ERRORS = 0.1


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
) -> Verdict:
    """Give the verdict on a candidate, against a baseline if there is one and against any floors.

    ``arguments`` are added to the command that refreshes stale tasks. Without ``explain``, the
    slow parts that decide nothing are left out: improvements, and what could not be detected.
    """
    verdict = Verdict(rules, candidate=_side(candidate))
    doubts = _doubts_about_run(candidate)
    pairs: list[Pair] = []
    if baseline:
        verdict.baseline = _side(baseline)
        pairing = Pairing.of(baseline, candidate)
        pairs = pairing.pairs
        if pairs:
            rules = replace(rules, tasks=rules.tasks or len(pairs))
            findings = tasks.findings(pairs, rules)
            doubts += _judge_tasks(verdict, findings, rules)
            doubts += _judge_suite(verdict, pairs, rules, candidate)
            if explain:
                verdict.improved = _improved(findings, rules)
                verdict.undetectable = blind_spots.describe(findings, rules, candidate.shard)
        doubts += left_out.doubts(pairing, baseline, candidate)
        verdict.notes += left_out.notes(pairing, baseline, candidate)
        verdict.stale = [Stale(*pair.key, pair.changed) for pair in pairing.stale]
        verdict.refresh = left_out.refresh_command(baseline, pairing.stale, arguments)
    doubts += _judge_floors(verdict, candidate, rules)
    if candidate.conditions and "simulated" in candidate.conditions.devices:
        verdict.notes.append("These scores are from the simulated phone.")
    _conclude(verdict, doubts, compared=len(pairs))
    return verdict


def untested(reason: str) -> Verdict:
    """Give the verdict on a run that was to be judged and played no task. ``reason`` says why."""
    return Verdict(Rules(), "inconclusive", "INCONCLUSIVE: no agent was tested.", reasons=[reason])


def _conclude(verdict: Verdict, doubts: list[str], compared: int) -> None:
    """Set the answer and its headline, from all that has been found."""
    if verdict.regressed or verdict.reasons:
        verdict.verdict = "regression"
        verdict.headline = f"REGRESSION: {_what_is_worse(verdict)}."
        verdict.notes = doubts + verdict.notes
    elif doubts:
        verdict.verdict = "inconclusive"
        verdict.headline = "INCONCLUSIVE: no regression was confirmed, but this run cannot tell."
        verdict.reasons = doubts
    elif verdict.baseline:
        verdict.headline = f"PASS: no regression was found in {plural(compared, 'task')}."
    else:
        verdict.headline = "PASS: the run's means reach their floors."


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
    return Side(results.source, results.runs, agents or None, model)


def _doubts_about_run(candidate: ResultSet) -> list[str]:
    doubts = []
    errors = sum(task.errors for task in candidate.tasks.values())
    episodes = errors + sum(len(task.trials) for task in candidate.tasks.values())
    if errors > MAX_ERRORS * episodes:
        doubts.append(f"{errors} of {plural(episodes, 'episode')} errored, which is over a tenth.")
    if candidate.stopped:
        doubts.append(f"The run stopped early: {candidate.stopped.rstrip('.')}.")
    return doubts


def _judge_tasks(verdict: Verdict, findings: Sequence[Finding], rules: Rules) -> list[str]:
    """Add the tasks that got worse to the verdict, and return a doubt for each that is open."""
    doubts = []
    for finding in findings:
        if finding.state == "regressed":
            verdict.regressed.append(_task_change(finding))
        elif finding.state != "clear":
            verdict.unconfirmed.append(_task_change(finding))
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
    verdict: Verdict, pairs: Sequence[Pair], rules: Rules, candidate: ResultSet
) -> list[str]:
    """Add each variant's means to the verdict, and return a doubt for each gated one it lacks."""
    doubts = []
    variants = by_variant(pairs)
    # A shard that tested its own part would spend the budget a second time.
    level = None if candidate.shard else rules.suite_level(len(variants))
    cost_tolerances = {"steps": rules.steps_tolerance, "tokens": rules.tokens_tolerance}
    for variant, own_pairs in variants.items():
        where = f" in {variant}" if len(variants) > 1 else ""
        changes = suite.compare(own_pairs, rules, level)
        verdict.changes += changes
        for change in changes:
            change.text = wording.of_change(change, rules.alpha)
            if change.regressed:
                verdict.reasons.append(f"Whole suite{where}: {change.text}.")
        measured = {change.metric for change in changes}
        for metric, tolerance in cost_tolerances.items():
            if tolerance is not None and metric not in measured:
                doubts.append(
                    f"The {metric}{where} are gated, but were not measured on both sides."
                )
    return doubts


def _judge_floors(verdict: Verdict, candidate: ResultSet, rules: Rules) -> list[str]:
    """Hold each variant's means to their floors, and return a doubt for each that is unknown."""
    doubts = []
    variants = candidate.variants
    for variant in variants:
        where = f" of {variant}" if len(variants) > 1 else ""
        trials = _trials_of(candidate, variant)
        success_rate = fmean(trial.success for trial in trials) if trials else None
        floors = (
            (f"The mean score{where}", mean_score(trials), rules.min_score, ".4g"),
            (f"The success rate{where}", success_rate, rules.min_success, ".1%"),
        )
        for name, value, floor, style in floors:
            if floor is None:
                continue
            if value is None:
                doubts.append(f"{name} has a floor, but was not measured.")
                continue
            measured = f"{name}, {value:{style}},"
            if value < floor - ROUNDING:
                verdict.reasons.append(f"{measured} is under the floor of {floor:{style}}.")
            else:
                verdict.notes.append(f"{measured} reaches the floor of {floor:{style}}.")
    return doubts


def _trials_of(results: ResultSet, variant: str) -> list[Trial]:
    trials = []
    for key, task in results.tasks.items():
        if key.variant == variant:
            trials += task.trials
    return trials
