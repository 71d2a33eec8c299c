"""The sentences of a verdict, and the whole of it for a terminal or in Markdown."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..core.secrets import mask
from ..core.words import listed, plural
from ..storage.samples.sample import Sample
from .suite import Change
from .tasks import Finding, mean_score
from .verdict import Side, TaskChange, Verdict

_LABELS = {"passed": "tests passed"}


def of_task(finding: Finding) -> str:
    old, new = finding.pair.old, finding.pair.new
    played = new.played
    text = f"passed {old.passes} of {len(old.trials)} in the baseline, "
    text += f"{sum(trial.passed for trial in played)} of {len(played)} now"
    if finding.metric == "score":
        before, now = mean_score(old.trials) or 0, mean_score(played) or 0
        text = f"scored {before:.1f} in the baseline, {now:.1f} now; {text}"
    if new.reruns:
        errors = new.reruns.count(None)
        text += f" (with {plural(len(new.reruns), 'rerun')}{f', {errors} errored' * bool(errors)})"
    return text


def of_change(change: Change, alpha: float) -> str:
    unit = "%" if change.metric in ("success", "passed") else ""
    digits = 0 if change.metric == "tokens" else 1

    def signed(value: float) -> str:
        return f"{round(value, digits) + 0.0:+,.{digits}f}"

    text = f"{_LABELS.get(change.metric, change.metric)} {change.baseline:,.{digits}f}{unit} -> "
    text += f"{change.candidate:,.{digits}f}{unit}: {signed(change.change)}"
    if change.metric not in ("steps", "tokens"):
        text += " points"
    elif change.baseline:
        text += f", or {change.change / change.baseline:+.0%}"
    details = []
    if change.interval and change.interval[1] - change.interval[0] > 1e-9:
        low, high = map(signed, change.interval)
        details.append(f"{100 * (1 - alpha):g}% interval {low} to {high}")
    if change.regressed and change.p is not None:
        details.append(f"p = {change.p:.2g}")
    return text + (f" ({', '.join(details)})" if details else "")


def of_saving(path: str, run: Sample, saved: Sample) -> str:
    fresh = [record for record in run.tasks.values() if record.trials]
    passes, trials = sum(r.passes for r in fresh), sum(len(r.trials) for r in fresh)
    lines = [f"Saved {plural(len(fresh), 'task')} to {path}: {passes} of {trials} trials passed."]
    if kept := len(saved.tasks) - len(fresh):
        lines.append(f"Kept its {plural(kept, 'other task')}.")
    if errored := [key.task for key, record in run.tasks.items() if record.errors]:
        lines.append(f"Left out the episodes that errored, of {listed(errored)}.")
    return "\n".join(lines)


def _side(role: str, side: Side) -> str:
    facts = [f"{name} {v}" for name, v in (("agent", side.agent), ("model", side.model)) if v]
    return f"{role}: {side.path}" + (f" ({', '.join(facts)})" if facts else "")


def _sections(verdict: Verdict) -> Iterator[tuple[str, Sequence[str]]]:
    several = len({c.variant for c in verdict.changes} | {s.variant for s in verdict.stale}) > 1

    def where(variant: str) -> str:
        return f" in {variant}" if several else ""

    def named(tasks: Sequence[TaskChange]) -> list[str]:
        return [f"{task.task}{where(task.variant)}: {task.text}" for task in tasks]

    yield "Regressed", named(verdict.regressed)
    yield "Why" if verdict.verdict == "inconclusive" else "Failed", verdict.reasons
    yield "Worse, but not confirmed", named(verdict.unconfirmed)
    yield "Improved", named([task for task in verdict.improved if task.confirmed])
    yield (
        "Improved, on too few trials to be sure",
        named([task for task in verdict.improved if not task.confirmed]),
    )
    for variant in dict.fromkeys(change.variant for change in verdict.changes):
        changes = [change for change in verdict.changes if change.variant == variant]
        title = f"Means over {plural(changes[0].tasks, 'task')}{where(variant)}"
        yield title, [change.text for change in changes]
    yield (
        _STALE,
        [
            f"{task.task}{where(task.variant)}: its {' and '.join(task.changed)} changed"
            for task in verdict.stale
        ],
    )
    yield "This run could not have detected", verdict.undetectable
    sides = (("Baseline", verdict.baseline), ("Candidate", verdict.candidate))
    yield "Notes", [*verdict.notes, *(_side(role, side) for role, side in sides if side)]


_STALE = "Stale in the baseline, and so not compared"


def as_text(verdict: Verdict) -> str:
    lines = [verdict.headline]
    for title, entries in _sections(verdict):
        if entries:
            lines += [f"{title}:", *(f"  {entry}" for entry in entries)]
        if title == _STALE and verdict.refresh:
            lines.append(f"  Refresh with: {verdict.refresh}")
    return "\n".join(lines)


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~#@$!]", r"\\\g<0>", " ".join(mask(text).split()))


def as_markdown(verdict: Verdict) -> str:
    blocks = [f"## droidagent gate: {verdict.verdict}", _escaped(verdict.headline)]
    for title, entries in _sections(verdict):
        if entries:
            blocks += [f"**{_escaped(title)}**", "\n".join(f"- {_escaped(e)}" for e in entries)]
        if title == _STALE and verdict.refresh:
            blocks += ["Refresh with:", "    " + " ".join(mask(verdict.refresh).splitlines())]
    return "\n\n".join(blocks) + "\n\n"


def write_step_summary(verdict: Verdict) -> None:
    """Show the verdict on the page of a GitHub Actions job. A failure to is only noted."""
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with Path(path).open("a", encoding="utf-8", errors="backslashreplace") as summary:
                summary.write(as_markdown(verdict))
        except OSError as error:
            verdict.notes.append(f"Cannot write GITHUB_STEP_SUMMARY, {path}: {error.strerror}.")
