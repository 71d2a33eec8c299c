"""Puts the tests together into one verdict. A run, the command and the benchmark all end here."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from ..core.errors import UsageError
from ..core.words import listed, plural
from ..storage.samples.conditions import differences
from ..storage.samples.sample import Sample, TaskKey, Trial
from . import reach, suite, tasks, wording
from .pairs import Pair, Pairing, by_variant
from .rules import Rules
from .tasks import Finding, mean_score
from .verdict import Side, Stale, Tally, TaskChange, Verdict

MAX_ERRORS = 0.1


def require_comparable(baseline: Sample, candidate: Sample) -> None:
    if found := differences(baseline, candidate):
        raise UsageError(
            f"the baseline {baseline.source} was made with {'; '.join(found)}. Run as it was made, "
            "or save it again with --droid-save-baseline."
        )


def judge(
    baseline: Sample | None,
    candidate: Sample,
    rules: Rules,
    arguments: Sequence[str] = (),
    *,
    explain: bool = True,
) -> Verdict:
    """``arguments`` are added to the command that refreshes stale tasks."""
    verdict = Verdict(rules, candidate=_side(candidate))
    doubts = list(_gaps(candidate))
    compared = 0
    if baseline:
        verdict.baseline = _side(baseline)
        pairing = Pairing.of(baseline, candidate)
        if compared := len(pairing.pairs):
            rules = replace(rules, tasks=rules.tasks or compared)
            findings = tasks.findings(pairing.pairs, rules)
            doubts += _judge_tasks(verdict, findings, rules)
            doubts += _judge_suite(verdict, pairing.pairs, rules, candidate)
            if explain:
                _explain(verdict, findings, rules, candidate)
        doubts += _left_out(verdict, pairing, baseline, candidate)
        verdict.stale = [Stale(*pair.key, pair.changed) for pair in pairing.stale]
        verdict.refresh = _refresh(baseline, pairing.stale, arguments)
    doubts += _judge_floors(verdict, candidate, rules)
    if candidate.conditions and "simulated" in candidate.conditions.devices:
        verdict.notes.append("These scores are from the simulated phone.")
    if verdict.regressed or verdict.reasons:
        names = listed(task.task for task in verdict.regressed)
        if any(change.regressed for change in verdict.changes):
            names += f"{' and ' * bool(names)}the suite as a whole"
        verdict.verdict = "regression"
        verdict.headline = f"REGRESSION: {f'{names} got worse' if names else 'a floor is missed'}."
        verdict.notes[:0] = doubts
    elif doubts:
        verdict.verdict, verdict.reasons = "inconclusive", doubts
        verdict.headline = "INCONCLUSIVE: no regression was confirmed, but this run cannot tell."
    elif baseline:
        verdict.headline = f"PASS: no regression was found in {plural(compared, 'task')}."
    else:
        verdict.headline = "PASS: the run's means reach their floors."
    return verdict


def _side(sample: Sample) -> Side:
    agent = listed(record.agent for record in sample.tasks.values() if record.agent)
    return Side(
        sample.source,
        sample.runs,
        agent or None,
        sample.conditions.model if sample.conditions else None,
    )


def _gaps(candidate: Sample) -> Iterator[str]:
    errors = sum(record.errors for record in candidate.tasks.values())
    episodes = errors + sum(len(record.trials) for record in candidate.tasks.values())
    if errors > MAX_ERRORS * episodes:
        yield f"{errors} of {plural(episodes, 'episode')} errored, which is over a tenth."
    if candidate.stopped:
        yield f"The run stopped early: {candidate.stopped.rstrip('.')}."


def _tally(trials: Sequence[Trial]) -> Tally:
    return Tally(sum(trial.passed for trial in trials), len(trials), mean_score(trials))


def _named(finding: Finding) -> TaskChange:
    pair, confirmed = finding.pair, finding.state == "regressed"
    tallies = _tally(pair.old.trials), _tally(pair.new.played)
    reruns, text = len(pair.new.reruns), wording.of_task(finding)
    return TaskChange(*pair.key, finding.metric, confirmed, *tallies, reruns, text)


def _judge_tasks(verdict: Verdict, findings: Sequence[Finding], rules: Rules) -> Iterator[str]:
    for finding in findings:
        if finding.state == "regressed":
            verdict.regressed.append(_named(finding))
        elif finding.state != "clear":
            verdict.unconfirmed.append(_named(finding))
        if finding.state == "open":
            yield _ran_out(finding, rules)


def _explain(verdict: Verdict, findings: Sequence[Finding], rules: Rules, sample: Sample) -> None:
    """Add what decides nothing: the tasks that improved, and what could not have been detected."""
    pairs = [finding.pair for finding in findings]
    if rules.strict:
        better = [tasks.strictly(pair, rules, sign=-1) for pair in pairs]
    else:
        better = tasks.as_they_are(pairs, rules, sign=-1)[0]
    for down, up in zip(findings, better, strict=True):
        newly_passing = up.state == "doubtful" and up.metric == "verdict" and not up.pair.old.passes
        if down.state == "clear" and (up.state == "regressed" or newly_passing):
            verdict.improved.append(_named(up))
    verdict.undetectable += reach.limits(findings, rules, sample.shard)


def _ran_out(finding: Finding, rules: Rules) -> str:
    reruns = finding.pair.new.reruns
    if None in reruns:
        why = f"{reruns.count(None)} of its reruns errored"
    elif len(reruns) >= rules.max_reruns:
        why = f"--droid-max-reruns is {rules.max_reruns}"
    else:
        why = "its reruns could not be played"
    return (
        f"The confirmation of {finding.pair.key.task} ran out: {why}. "
        f"It would take {finding.needed} more that go badly."
    )


def _judge_suite(
    verdict: Verdict, pairs: Sequence[Pair], rules: Rules, candidate: Sample
) -> Iterator[str]:
    variants = by_variant(pairs)
    # A shard that tested its own part would spend the budget a second time.
    level = None if candidate.shard else rules.suite_level(len(variants))
    for variant, own in variants.items():
        where = f" in {variant}" if len(variants) > 1 else ""
        changes = suite.compare(own, rules, level)
        verdict.changes += changes
        for change in changes:
            change.text = wording.of_change(change, rules.alpha)
            if change.regressed:
                verdict.reasons.append(f"Whole suite{where}: {change.text}.")
        for metric, percent in (
            ("steps", rules.steps_tolerance),
            ("tokens", rules.tokens_tolerance),
        ):
            if percent is not None and all(change.metric != metric for change in changes):
                yield f"The {metric}{where} are gated, but were not measured on both sides."


def _names(keys: Sequence[TaskKey]) -> str:
    return listed(key.task for key in keys)


def _left_out(
    verdict: Verdict, pairing: Pairing, baseline: Sample, candidate: Sample
) -> Iterator[str]:
    if found := differences(baseline, replace(candidate, tasks={})):  # a remote worker's device
        yield f"The baseline was made with {'; '.join(found)}."
    if pairing.skipped:
        yield f"Tasks of the baseline were selected, but skipped: {_names(pairing.skipped)}."
    if not pairing.pairs:
        hint = ""
        if pairing.new and not set(baseline.variants) & set(candidate.variants):
            hint = f" It holds {listed(baseline.variants)}, not {listed(candidate.variants)}."
        yield f"No task that was played is in common with the baseline.{hint}"
    if pairing.errored:
        verdict.notes.append(f"Not compared, as every episode errored: {_names(pairing.errored)}.")
    if pairing.new:
        verdict.notes.append(f"Not in the baseline, and so not compared: {_names(pairing.new)}.")
    unjudged = [*pairing.new, *(pair.key for pair in pairing.stale)]
    if failed := [k for k in unjudged if not all(t.passed for t in candidate.tasks[k].trials)]:
        verdict.notes.append(f"Failed, with no baseline to excuse it: {_names(failed)}.")
    if pairing.absent and not candidate.shard:
        verdict.notes.append(f"Not run: {plural(len(pairing.absent), 'task')} of the baseline.")
    before, now = baseline.conditions, candidate.conditions
    if before and now and now.images and not set(now.images) <= set(before.images):
        verdict.notes.append(
            f"The system image was {listed(before.images)}, and is {listed(now.images)}."
        )


def _refresh(baseline: Sample, stale: Sequence[Pair], arguments: Sequence[str]) -> str | None:
    if not (stale and (made := baseline.conditions)):
        return None
    settings = {
        "suite": ",".join(made.suites),
        "agent": made.agent,
        "seed": made.seed,
        "max-steps": made.max_steps,
        "tasks": ",".join(dict.fromkeys(pair.key.task for pair in stale)),
        "trials": max(
            record.trials[-1].trial for record in baseline.tasks.values() if record.trials
        )
        + 1,
    }
    flags = {f"--droid-{name}": value for name, value in settings.items()}
    words = [f"{flag}={value}" for flag, value in flags.items() if value is not None]
    words += [word for word in arguments if word.partition("=")[0] not in flags]
    target = "baseline.json" if baseline.source in baseline.runs else baseline.source
    return shlex.join(["pytest", *words, "--droid-save-baseline", target])


def _judge_floors(verdict: Verdict, candidate: Sample, rules: Rules) -> Iterator[str]:
    variants = candidate.variants
    for variant in variants:
        where = f" of {variant}" if len(variants) > 1 else ""
        trials = [t for k, r in candidate.tasks.items() if k.variant == variant for t in r.trials]
        rate = fmean(trial.success for trial in trials) if trials else None
        floors = (
            ("mean score", mean_score(trials), rules.min_score, ".4g"),
            ("success rate", rate, rules.min_success, ".1%"),
        )
        for name, value, floor, style in floors:
            if floor is None:
                continue
            if value is None:
                yield f"The {name}{where} has a floor, but was not measured."
            elif value < floor - 1e-9:
                verdict.reasons.append(
                    f"The {name}{where}, {value:{style}}, is under the floor of {floor:{style}}."
                )
            else:
                verdict.notes.append(
                    f"The {name}{where}, {value:{style}}, reaches the floor of {floor:{style}}."
                )
