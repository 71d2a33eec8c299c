"""What the first page says of a run: its verdict, its figures and a row for each task."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..core.episode import ENDINGS, Ending
from ..core.result import Result, Totals, final
from ..core.words import plural
from .figures import interval, mean, sentence

#: In the order of the table.
STATUSES = {
    "regressed": "Regressed",
    "unconfirmed": "Unconfirmed",
    "failed": "Failed",
    "mixed": "Mixed",
    "error": "Error",
    "improved": "Improved",
    "passed": "Passed",
}
_DIFFICULTIES = ("easy", "medium", "hard")


def mark(result: Result) -> str:
    """An episode's outcome; ``doubt`` is a success whose test failed all the same."""
    return "doubt" if result.outcome == "success" and result.verdict != "passed" else result.outcome


def story(result: Result) -> str:
    """Why an episode did not pass, in a line."""
    if result.outcome == "error":
        return result.error or ENDINGS["error"].capitalize()
    if result.outcome == "success":
        text = "Succeeded" if result.verdict == "passed" else "Succeeded, but its test failed"
    elif result.ending == "done":
        text = f"Declared complete, but the check gave {result.checked or 0:g}"
    else:
        text = ENDINGS[result.ending].removeprefix("the agent ").capitalize()
        text += f" {result.error}" if result.ending == "raised" and result.error else ""
    if result.progress and result.progress[0] < result.progress[1]:
        text += "; reached {} of {} states".format(*result.progress)
    return text


@dataclass
class Group:
    """Results of one variant that are added up together."""

    name: str
    results: list[Result]

    @cached_property
    def totals(self) -> Totals:
        return Totals.of(self.results)

    @property
    def judged(self) -> list[Result]:
        return [result for result in self.results if result.outcome != "error"]

    @property
    def interval(self) -> tuple[float, float] | None:
        return interval(self.totals.successes, len(self.judged))

    @property
    def simulated(self) -> bool:
        return any(result.device.kind == "simulated" for result in self.results)

    def mean(self, name: str) -> float | None:
        return mean(getattr(result, name) for result in self.judged)

    def split(self, names: Callable[[Result], Iterable[str]]) -> list[Group]:
        groups: dict[str, Group] = {}
        for result in self.results:
            for name in names(result):
                groups.setdefault(name, Group(name, [])).results.append(result)
        return list(groups.values())

    @property
    def by_app(self) -> list[Group]:
        groups = self.split(lambda result: result.apps or ["no app named"])
        return sorted(groups, key=lambda group: (group.totals.success_rate or 0, group.name))

    @property
    def by_difficulty(self) -> list[Group]:
        groups = self.split(lambda result: [result.difficulty or "not rated"])
        return sorted(groups, key=lambda group: (*_DIFFICULTIES, group.name).index(group.name))

    @property
    def endings(self) -> list[tuple[str, str, int]]:
        """The ways in which episodes ended, commonest first: outcome, words and count."""
        counts = Counter((result.outcome, result.ending) for result in self.results)
        return [(kind, _ending(kind, ending), n) for (kind, ending), n in counts.most_common()]


def _ending(outcome: str, ending: Ending) -> str:
    if outcome == "error":
        return "Error, not the agent's"
    words = ENDINGS[ending].replace("the agent ", "").replace(" the task ", " ").capitalize()
    if ending in ("done", "infeasible", "ended"):
        return f"{words}, {'rightly' if outcome == 'success' else 'wrongly'}"
    return "Raised an exception" if ending == "raised" else words


@dataclass
class Row(Group):
    """A task of one variant."""

    reruns: list[Result] = field(default_factory=list)
    #: Under which heading the gate names it, and what it says.
    named: str = ""
    finding: str = ""

    @cached_property
    def status(self) -> str:
        passes = {mark(result) == "success" for result in self.judged}
        if self.named or not passes:
            return self.named or "error"
        return "mixed" if len(passes) > 1 else "passed" if True in passes else "failed"

    @cached_property
    def telling(self) -> Result:
        """The episode to look at first."""
        order = ("failure", "doubt", "success", "error")
        return min(self.results, key=lambda result: (order.index(mark(result)), result.score or 0))


def rows(results: Sequence[Result], gate: dict[str, Any] | None) -> list[Row]:
    table: dict[tuple[str, str, str], Row] = {}
    for result in final(results, reruns=True):
        row = table.setdefault(result.key[:3], Row(result.task, []))
        (row.reruns if result.rerun else row.results).append(result)
    for heading in ("improved", "unconfirmed", "regressed"):
        for entry in gate[heading] if gate else ():
            named = table.get((entry["suite"], entry["variant"], entry["task"]))
            if named and (entry["confirmed"] or heading != "improved"):
                named.named, named.finding = heading, entry["text"]
    shown, order = (row for row in table.values() if row.results), list(STATUSES)
    return sorted(shown, key=lambda row: (order.index(row.status), not row.totals.errors, row.name))


def verdict(summary: dict[str, Any], results: Sequence[Result]) -> tuple[str, str, str]:
    """The tone, the title and the line below it."""
    if gate := summary.get("gate"):
        tone = {"pass": "success", "regression": "failure"}.get(gate["verdict"], "error")
        title = gate["verdict"].capitalize()
        line = gate["headline"].removeprefix(f"{title.upper()}: ")
        return tone, title, sentence(line)
    marks, line = Counter(map(mark, results)), "No baseline was given, so nothing is gated."
    judged = plural(len(results) - marks["error"], "episode")
    if failed := marks["failure"] + marks["doubt"]:
        return "failure", f"{failed:,} of {judged} failed", line
    if not marks["success"]:
        return "error", "Every episode errored" if results else "No episode finished", line
    if marks["error"]:
        return "error", f"{judged} succeeded, {marks['error']:,} errored", line
    if interrupted(summary):
        return "error", f"Stopped early: {judged} succeeded", line
    return "success", f"{judged} succeeded, none failed", line


def interrupted(summary: dict[str, Any]) -> bool:
    return bool(summary.get("stopped")) or not summary.get("finished")
