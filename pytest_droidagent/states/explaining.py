"""Says how far an episode came, and what stood in the place of the first state that it missed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..core.files import read_json, write_json
from .matching import BoundState, Match, Matcher, StateResult

VERSION = 1
RECORD = "states.json"


@dataclass
class Miss:
    """A state that was not met, and why. It is stored under ``missed`` in ``states.json``."""

    name: str
    why: str
    #: The closest screen, as an index into the episode's screens.
    screen: int | None = None
    #: What was ``expected`` and ``found`` there, for each check that failed.
    checks: list[dict[str, str]] = field(default_factory=list)


def first_miss(match: Match) -> Miss | None:
    """Explain the first state that the episode did not meet, if there is one."""
    failure = match.first_failure
    if failure is None:
        return None
    if failure.status == "forbidden":
        return _explain_forbidden(match, failure)
    if failure.end is not None:
        return _explain_undone(match, failure, failure.end)
    return _explain_missed(match, failure)


def _explain_forbidden(match: Match, result: StateResult) -> Miss:
    state = result.state
    index = result.index or 0
    checks = [{"expected": f"never {probe.expected}", "found": "it held"} for probe in state.probes]
    return Miss(state.name, f"it happened {_when_held(match, state, index)}", index, checks)


def _explain_undone(match: Match, result: StateResult, end: int) -> Miss:
    held = _when_shown(match, result.index or 0)
    why = f"it held {held}, but no longer {_when_shown(match, end)}"
    return Miss(result.state.name, why, end, _failed_checks(match, result.state, end))


def _explain_missed(match: Match, result: StateResult) -> Miss:
    state = result.state
    start = max(0, result.index or 0)
    searched = range(start, len(match.moments))

    too_early = Matcher(match.moments[:start]).last_index(state.probes, if_unseen=False)
    if too_early is not None:
        why = f"it held {_when_held(match, state, too_early)}, which is too early, and not again"
    elif searched:
        why = "no screen shows it"
    else:
        why = "the episode ended before it"
    if not searched:
        return Miss(state.name, why)

    def closeness(index: int) -> float:
        return sum(probe.closeness(match.moments[index]) for probe in state.probes)

    closest = max(reversed(searched), key=closeness)
    return Miss(state.name, why, closest, _failed_checks(match, state, closest))


def _failed_checks(match: Match, state: BoundState, index: int) -> list[dict[str, str]]:
    moment = match.moments[index]
    failed = [probe for probe in state.probes if probe.closeness(moment) < 1]
    return [{"expected": probe.expected, "found": probe.found(moment)} for probe in failed]


def _when_shown(match: Match, index: int) -> str:
    """Return the time of a screen in words, such as "after step 3"."""
    if index == 0:
        return "at the start"
    step_before = match.moments[index - 1].step
    return f"after step {step_before.turn if step_before else index}"


def _when_held(match: Match, state: BoundState, index: int) -> str:
    """Return the time of a state in words: that of its step, or else that of its screen."""
    step = match.moments[index].step
    if state.is_about_step and step:
        return f"at step {step.turn}"
    return _when_shown(match, index)


def headline(match: Match) -> str:
    """Return one line with the episode's progress and the first state that it did not meet."""
    reached, total = match.progress
    count = f"{reached} of {total} essential states reached"
    if match.verdict == "unknown":
        return f"{count}; cannot tell of the rest: {'; '.join(match.unseen)}"
    failure = match.first_failure
    if failure:
        return f"{count}; {failure.status}: {failure.state.name}"
    return count


def explain(match: Match, miss: Miss | None) -> list[str]:
    """Return the headline, a line for each state, and the details of the miss."""
    lines = [headline(match)]
    for result in match.results:
        line = f"  {result.status:9} {result.state.name}"
        if result.status in ("reached", "forbidden") and not result.state.is_timeless:
            line += f" ({_when_held(match, result.state, result.index or 0)})"
        lines.append(line)
    if miss:
        lines += _miss_lines(match, miss)
    if match.verdict != "unknown":
        lines += [f"Not checked everywhere: {reason}." for reason in match.unseen]
    return lines


def _miss_lines(match: Match, miss: Miss) -> Iterator[str]:
    yield f"{miss.name}: {miss.why}."
    if miss.screen is not None:
        screen = match.moments[miss.screen].screen
        facts = [_when_shown(match, miss.screen)]
        if screen.activity:
            facts.append(screen.activity)
        if isinstance(screen.screenshot, Path):
            facts.append(str(screen.screenshot))
        yield f"closest screen: {', '.join(facts)}"
    for check in miss.checks:
        yield f"  expected  {check['expected']}"
        yield f"  found     {check['found']}"


def record_of(match: Match) -> dict[str, Any]:
    """Return the content of ``states.json``."""
    miss = first_miss(match)
    reached, total = match.progress
    states = []
    for result in match.results:
        screen = result.index if result.is_met else None
        states.append({"name": result.state.name, "reached": result.is_met, "screen": screen})
    return {
        "file": match.source,
        "verdict": match.verdict,
        "reached": reached,
        "total": total,
        "states": states,
        "missed": asdict(miss) if miss else None,
        "explanation": explain(match, miss),
    }


def write_record(folder: Path, record: dict[str, Any]) -> None:
    """Store a record as ``states.json`` in an episode's folder."""
    write_json(folder / RECORD, "states-match", VERSION, record)


def read_record(folder: Path) -> dict[str, Any]:
    """Return an episode's ``states.json``, or an empty dict if it was not compared with states."""
    path = folder / RECORD
    if not path.exists():
        return {}
    return read_json(path, "states-match", VERSION)
