"""The sentences of a verdict, and the whole of it for a terminal or in Markdown."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from ..core.result import mean_score
from ..core.secrets import mask
from ..core.words import listed, plural
from .cause import Cause
from .measures import ROUNDING
from .rules import Rules
from .scores import Compared, term_that_fell
from .suite import COSTS, RATES, Change
from .tasks import Finding
from .verdict import Side, TaskChange, Verdict

#: How many causes, and how many excused tasks, are shown before the rest is only counted.
_MOST_SHOWN = 5


def of_task(finding: Finding) -> str:
    """Word how a task did on each side, to follow its name."""
    old = finding.pair.old
    new = finding.pair.new
    passes_now = sum(trial.passed for trial in new.played)
    text = (
        f"passed {old.passes} of {len(old.trials)} in the baseline, "
        f"{passes_now} of {len(new.played)} now"
    )
    if finding.compared:
        text = f"{_of_scores(finding.compared)}; {text}"
    if new.reruns:
        reruns = plural(len(new.reruns), "rerun")
        if None in new.reruns:
            reruns += f", {new.reruns.count(None)} errored"
        text += f" (with {reruns})"
    return text


def _of_scores(compared: Compared) -> str:
    before = mean_score(compared.old) or 0
    now = mean_score(compared.new) or 0
    text = f"{compared.which} scored {before:.1f} in the baseline, {now:.1f} now".lstrip()
    term = term_that_fell([compared])
    return f"{text}, as {term}" if term and now < before else text


def of_open_task(finding: Finding, rules: Rules) -> str:
    """Word why a task that did worse could be neither confirmed nor let go."""
    if rules.strict:
        return (
            f"{finding.pair.key.task} did worse only on instances that the baseline did not play. "
            "Save it with as many trials as this run has."
        )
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


def of_change(change: Change) -> str:
    """Word the change in one of the suite's means, with its interval."""
    label = "tests passed" if change.metric == "passed" else change.metric
    unit = "%" if change.metric in RATES else ""
    digits = 0 if change.metric == "tokens" else 1

    def signed(value: float) -> str:
        rounded = round(value, digits) + 0.0  # adding 0.0 turns -0.0 into 0.0
        return f"{rounded:+,.{digits}f}"

    def end(value: float) -> str:
        """Word an end of the interval, so that rounding does not put "no change" into it."""
        if change.regressed and not round(value, digits):
            return "just under 0" if value < 0 else "just over 0"
        return signed(value)

    before = f"{change.baseline:,.{digits}f}{unit}"
    now = f"{change.candidate:,.{digits}f}{unit}"
    text = f"{label} {before} -> {now}: {signed(change.change)}"
    if change.metric not in COSTS:
        text += " points"
    elif change.baseline:
        text += f", or {change.change / change.baseline:+.0%}"
    if change.like_with_like:
        text += ", among episodes of the same outcome"
    if change.rounds > 1:
        text += f" over {change.rounds} rounds"
    details = []
    if change.interval and change.confidence:
        low, high = change.interval
        if high - low > ROUNDING:
            ends = f"{end(low)} to {end(high)}"
            details.append(f"{100 * change.confidence:.4g}% interval {ends}")
    if change.regressed and change.p is not None:
        details.append(f"p = {change.p:.2g}")
    if details:
        text += f" ({', '.join(details)})"
    return text


def _of_mean(change: Change, verdict: Verdict) -> str:
    """Word a mean's change, and say so if chance explains it."""
    return f"{change.text}, within noise" if verdict.is_within_noise(change) else change.text


class _Section(NamedTuple):
    title: str
    entries: Sequence[str]
    #: The command that saves its tasks into the baseline, and the words before it.
    command: str | None = None
    command_label: str = "Refresh with:"
    #: The lines that stand under each entry.
    details: Sequence[Sequence[str]] = ()


def _of_causes(verdict: Verdict) -> _Section:
    """Word the largest new causes, and any further one that a regressed task has."""
    regressed = {task.task for task in verdict.regressed}
    shown = []
    left_out = []
    for place, cause in enumerate(verdict.causes):
        is_shown = place < _MOST_SHOWN or regressed.intersection(cause.tasks)
        if is_shown:
            shown.append(cause)
        else:
            left_out.append(cause)
    entries = [_of_cause(cause) for cause in shown] + _count_of_rest(left_out)
    details = [[f"Tasks: {listed(each.tasks)}", f"Example: {each.example}"] for each in shown]
    title = "Causes"
    if verdict.verdict == "pass":
        title = "Causes of the failures, which do not fail the run"
    return _Section(title, entries, details=details)


def _of_known_causes(causes: Sequence[Cause]) -> _Section:
    entries = [f"{_of_cause(each)}: {listed(each.tasks, 3)}" for each in causes[:_MOST_SHOWN]]
    entries += _count_of_rest(causes[_MOST_SHOWN:])
    return _Section("Causes that the baseline has too", entries)


def _of_cause(cause: Cause) -> str:
    size = f"{plural(cause.episodes, 'episode')} of {plural(len(cause.tasks), 'task')}"
    return f"{cause.summary} ({size})"


def _count_of_rest(causes: Sequence[Cause]) -> list[str]:
    if not causes:
        return []
    episodes = sum(cause.episodes for cause in causes)
    return [f"And {plural(len(causes), 'smaller cause')}, of {plural(episodes, 'episode')}."]


def _excuse(task: TaskChange) -> str:
    """Word why a task's failures do not count, to follow its name."""
    old = task.baseline
    new = task.candidate
    now = f"failed {new.trials - new.passed} of {new.trials}"
    if task.reruns:
        now += f" (with {plural(task.reruns, 'rerun')})"
    if old.passed == old.trials:
        return f"{now} and none of {old.trials} in the baseline, which is within noise"
    return f"{now}, and {old.trials - old.passed} of {old.trials} in the baseline too"


def _sections(verdict: Verdict) -> list[_Section]:
    """Return what follows the headline, in order, without the sections that are empty."""
    means: dict[str, list[Change]] = {}
    for change in verdict.changes:
        means.setdefault(change.variant, []).append(change)
    variants = set(means) | {task.variant for task in verdict.stale}
    if verdict.since:
        variants.update(task.variant for task in verdict.since.untouched)

    def where(variant: str) -> str:
        return f" in {variant}" if len(variants) > 1 else ""

    def named(tasks: Sequence[TaskChange]) -> list[str]:
        return [f"{task.task}{where(task.variant)}: {task.text}" for task in tasks]

    surely_improved = [task for task in verdict.improved if task.confirmed]
    maybe_improved = [task for task in verdict.improved if not task.confirmed]
    stale = [
        f"{task.task}{where(task.variant)}: its {' and '.join(task.changed)} changed"
        for task in verdict.stale
    ]
    new = []
    if verdict.new:
        new.append(f"Not in the baseline, and so not compared: {listed(verdict.new)}.")
    notes = list(verdict.notes)
    if verdict.baseline:
        notes.append(f"Baseline: {_of_side(verdict.baseline)}")
    if verdict.candidate:
        notes.append(f"Candidate: {_of_side(verdict.candidate)}")

    excused = [f"{task.task}{where(task.variant)}: {_excuse(task)}" for task in verdict.excused]
    if verdict.verdict == "regression" and verdict.reasons:
        excused = []  # these failures may be a part of the suite's fall, or of a missed floor
    if len(excused) > _MOST_SHOWN + 1:
        rest = listed(task.task for task in verdict.excused[_MOST_SHOWN:])
        excused[_MOST_SHOWN:] = [f"And {rest}."]

    suspects = verdict.suspects
    unconfirmed = [task for task in verdict.unconfirmed if task not in suspects]
    causes = _of_causes(verdict)
    limits = _Section("This run could not have detected", verdict.undetectable)
    if verdict.verdict == "pass":
        sections = [limits, causes]
    elif verdict.verdict == "inconclusive":
        why = _Section("Why", verdict.reasons, verdict.round_command, "Play it with:")
        sections = [why, causes]
    else:
        regressed = _Section("Regressed", named(verdict.regressed))
        sections = [causes, regressed, _Section("Failed", verdict.reasons)]
    sections += [
        _Section("Suspects, which fail because the suite got worse", named(suspects)),
        _Section("The agent raised new exceptions", verdict.exceptions),
        _Section("Worse, but not confirmed", named(unconfirmed)),
        _Section("Excused", excused),
        _of_known_causes(verdict.known_causes),
        _Section("Improved", named(surely_improved)),
        _Section("Improved, on too few trials to be sure", named(maybe_improved)),
    ]
    for variant, changes in means.items():
        title = f"Means over {plural(changes[0].tasks, 'task')}{where(variant)}"
        if any(task.reruns for task in verdict.regressed):  # or it would seem to doubt that task
            title += ", without the reruns"
        sections.append(_Section(title, [_of_mean(change, verdict) for change in changes]))
    sections += [
        _Section("Stale in the baseline, and so not compared", stale, verdict.refresh),
        _Section("New", new, verdict.add, "Add with:"),
        _Section("Notes", notes),
    ]
    return [section for section in sections if section.entries]


def _of_side(side: Side) -> str:
    facts = []
    if side.agent:
        facts.append(f"agent {side.agent}")
    if side.models:
        facts.append(f"called {listed(side.models)}")
    elif side.model:
        facts.append(f"model {side.model}")
    return f"{side.path} ({', '.join(facts)})" if facts else side.path


def as_text(verdict: Verdict) -> str:
    """Return the whole verdict for a terminal. Its first line is the headline."""
    lines = [verdict.headline]
    for section in _sections(verdict):
        lines.append(f"{section.title}:")
        for entry, details in zip_longest(section.entries, section.details):
            lines.append(f"  {entry}")
            lines += [f"    {detail}" for detail in details or ()]
        if section.command:
            lines.append(f"  {section.command_label} {section.command}")
    return "\n".join(lines)


def as_markdown(verdict: Verdict) -> str:
    """Return the whole verdict in Markdown, in which names stay text and secrets are masked."""
    blocks = [f"## droidagent gate: {verdict.verdict}", _escaped(verdict.headline)]
    for section in _sections(verdict):
        blocks.append(f"**{_escaped(section.title)}**")
        items = []
        for entry, details in zip_longest(section.entries, section.details):
            items.append(f"- {_escaped(entry)}")
            items += [f"  - {_escaped(detail)}" for detail in details or ()]
        blocks.append("\n".join(items))
        if section.command:
            command = " ".join(mask(section.command).splitlines())
            blocks += [section.command_label, f"    {command}"]
    return "\n\n".join(blocks) + "\n\n"


def _escaped(text: str) -> str:
    one_line = " ".join(mask(text).split())
    return re.sub(r"[\\`*_\[\]<>|&~#@$!]", r"\\\g<0>", one_line)


def write_step_summary(verdict: Verdict) -> None:
    """Show the verdict on the page of a GitHub Actions job. If that fails, the verdict notes it."""
    path = os.environ.get("GITHUB_STEP_SUMMARY")
    if not path:
        return
    try:
        with Path(path).open("a", encoding="utf-8", errors="backslashreplace") as summary:
            summary.write(as_markdown(verdict))
    except OSError as error:
        verdict.notes.append(f"Cannot write GITHUB_STEP_SUMMARY, {path}: {error.strerror}.")
