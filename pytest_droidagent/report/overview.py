"""Says in a line how an episode went, and how a whole run did."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..core.episode import ENDINGS
from ..core.result import Result, Spent, final
from ..core.words import plural
from ..runner import idle_passes
from ..storage.summary import RunSummary
from .figures import sentence
from .recorded import NO_SUCCESS_RATE, recorded_totals

if TYPE_CHECKING:
    from ..gate.verdict import Verdict

#: The outcomes that say something about the agent.
JUDGED = ("success", "failure")
_NO_VERDICT = "it followed a recording that has no verdict"
_GATE_TONES = {"pass": "success", "regression": "failure", "inconclusive": "error"}


class Headline(NamedTuple):
    """The top of the report's first page."""

    #: The style in which it is shown: ``success``, ``failure``, ``error`` or ``unknown``.
    tone: str
    title: str
    detail: str = "No baseline was given, so nothing is gated."


def mark(result: Result) -> str:
    """The name of an episode's symbol: its outcome, or ``doubt`` if only its test failed."""
    if result.outcome == "success" and result.verdict != "passed":
        return "doubt"
    return result.outcome


def story(result: Result) -> str:
    """How an episode went, in a line."""
    if result.outcome == "error":
        return result.error or ENDINGS["error"].capitalize()
    if result.outcome == "unknown":
        return sentence((result.parting or _NO_VERDICT).partition("\n")[0])
    text = _how_it_ended(result)
    if result.progress:
        reached, states = result.progress
        if reached < states:
            text += f"; reached {reached} of {states} states"
    return text


def _how_it_ended(result: Result) -> str:
    if result.outcome == "success":
        return "Succeeded" if result.verdict == "passed" else "Succeeded, but its test failed"
    if result.ending == "done":
        return f"Declared complete, but the check gave {result.checked or 0:g}"
    if result.ending == "raised" and result.error:
        return f"Raised {result.error}"
    return ENDINGS[result.ending].removeprefix("the agent ").capitalize()


def headline(summary: RunSummary, gate: Verdict | None, results: Sequence[Result]) -> Headline:
    """The gate's verdict or, with no gate, how many of the results failed."""
    if gate:
        detail = gate.headline.removeprefix(f"{gate.verdict.upper()}: ")
        return Headline(_GATE_TONES[gate.verdict], gate.verdict.capitalize(), sentence(detail))
    if not results:
        return Headline("error", "No episode finished")
    if is_recorded(results):
        return _headline_on_recording(results)
    marks = Counter(mark(result) for result in results)
    failed = marks["failure"] + marks["doubt"]
    errors = marks["error"]
    judged = plural(len(results) - errors, "episode")
    if failed:
        return Headline("failure", f"{failed:,} of {judged} failed")
    if errors == len(results):
        return Headline("error", "Every episode errored")
    if errors:
        return Headline("error", f"{judged} succeeded, {errors:,} errored")
    if interrupted(summary):
        return Headline("error", f"Stopped early: {judged} succeeded")
    return Headline("success", f"{judged} succeeded, none failed")


def is_recorded(results: Sequence[Result]) -> bool:
    """Whether the episodes were played on a recording, and so give no success rate."""
    return any(result.device.kind == "recorded" for result in results)


def _headline_on_recording(results: Sequence[Result]) -> Headline:
    outcomes = {result.outcome for result in results}
    tone = next(tone for tone in ("failure", "error", "unknown", "success") if tone in outcomes)
    return Headline(tone, next(recorded_totals(results)), NO_SUCCESS_RATE)


def notices(summary: RunSummary, gate: Verdict | None, attempts: Sequence[Result]) -> list[str]:
    """Return what a reader must know before trusting the run's figures."""
    found = idle_passes.warnings(attempts)
    if summary.excluded:
        found.append(f"Excluded from this run: {', '.join(summary.excluded)}.")
    if gate:
        found += [f"The agent raised a new exception on {entry}" for entry in gate.exceptions]
    return found


def whole_spend(attempts: Sequence[Result]) -> str:
    """Say what the run spent in all, if that is more than its figures count."""
    spent = Spent.of(attempts)
    if not spent.is_measured or spent.episodes == len(final(attempts)):
        return ""
    return f"The figures are of first trials alone. The whole run spent {spent}."


def interrupted(summary: RunSummary) -> bool:
    """Whether the run was stopped or killed before its end."""
    return bool(summary.stopped) or not summary.finished
