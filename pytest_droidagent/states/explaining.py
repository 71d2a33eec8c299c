"""Says how far an episode came, and what stood in the place of the first state that it missed."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..core.files import read_json, write_json
from .checks import Probe
from .matching import Match, Row, Walker

VERSION = 1
RECORD = "states.json"


@dataclass
class Miss:
    name: str
    why: str
    #: The closest screen, as an index into the episode's screens.
    screen: int | None = None
    checks: list[dict[str, str]] = field(default_factory=list)


def _when(match: Match, index: int, acts: bool = False) -> str:
    step = match.moments[index].step
    if acts and step:
        return f"at step {step.turn}"
    if index == 0:
        return "at the start"
    before = match.moments[index - 1].step
    return f"after step {before.turn if before else index}"


def _failures(match: Match, probes: list[Probe], index: int) -> list[dict[str, str]]:
    moment = match.moments[index]
    failed = [probe for probe in probes if probe.closeness(moment) < 1]
    return [{"expected": probe.expected, "found": probe.found(moment)} for probe in failed]


def _miss(match: Match, row: Row) -> Miss:
    goal, start = row.goal, row.index or 0
    if row.status == "forbidden":
        checks = [{"expected": f"never {p.expected}", "found": "it held"} for p in goal.probes]
        return Miss(goal.name, f"it happened {_when(match, start, goal.acts)}", start, checks)
    if row.end is not None:
        why = f"it held {_when(match, start)}, but no longer {_when(match, row.end)}"
        return Miss(goal.name, why, row.end, _failures(match, goal.probes, row.end))
    walker, later = Walker(match.moments), range(max(0, start), len(match.moments))
    why = "no screen shows it" if later else "the episode ended before it"
    for index in range(min(start, len(match.moments))):
        if walker.holds(goal.probes, index, False):
            why = f"it held {_when(match, index, goal.acts)}, which is too early, and not again"
    if not later:
        return Miss(goal.name, why)
    closest = max(
        reversed(later), key=lambda i: sum(p.closeness(match.moments[i]) for p in goal.probes)
    )
    return Miss(goal.name, why, closest, _failures(match, goal.probes, closest))


def first_miss(match: Match) -> Miss | None:
    return next((_miss(match, row) for row in match.rows if not row.good), None)


def headline(match: Match) -> str:
    count = "{} of {} essential states reached".format(*match.progress)
    if match.verdict == "unknown":
        return f"{count}; cannot tell of the rest: {'; '.join(match.unseen)}"
    if row := next((row for row in match.rows if not row.good), None):
        return f"{count}; {row.status}: {row.goal.name}"
    return count


def explain(match: Match, miss: Miss | None) -> list[str]:
    lines = [headline(match)]
    for row in match.rows:
        placed = row.status in ("reached", "forbidden") and not row.goal.timeless
        when = f" ({_when(match, row.index or 0, row.goal.acts)})" if placed else ""
        lines.append(f"  {row.status:9} {row.goal.name}{when}")
    if miss:
        lines.append(f"{miss.name}: {miss.why}.")
        if miss.screen is not None:
            screen = match.moments[miss.screen].screen
            picture = screen.screenshot if isinstance(screen.screenshot, Path) else ""
            facts = (_when(match, miss.screen), screen.activity, str(picture))
            lines.append(f"closest screen: {', '.join(filter(None, facts))}")
        for check in miss.checks:
            lines += [f"  expected  {check['expected']}", f"  found     {check['found']}"]
    if match.verdict != "unknown":
        lines += [f"Not checked everywhere: {reason}." for reason in match.unseen]
    return lines


def record_of(match: Match) -> dict[str, Any]:
    """The content of ``states.json``."""
    miss, (reached, total) = first_miss(match), match.progress
    states = [
        {"name": row.goal.name, "reached": row.good, "screen": row.index if row.good else None}
        for row in match.rows
    ]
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
    write_json(folder / RECORD, "states-match", VERSION, record)


def read_record(folder: Path) -> dict[str, Any]:
    """Empty for an episode that was not compared."""
    return read_json(folder / RECORD, "states-match", VERSION) if (folder / RECORD).exists() else {}
