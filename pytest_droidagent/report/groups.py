"""Adds up results: by variant, app or difficulty, and by task for the report's table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from ..core.episode import ENDINGS, Ending
from ..core.result import Result, Totals, final
from ..core.words import plural
from . import figures
from .comparisons import Comparison
from .overview import JUDGED, mark, story

if TYPE_CHECKING:
    from ..gate.verdict import TaskChange, Verdict

#: What a task's row can say of it, in the order of the table.
STATUSES = (
    *("regressed", "suspect", "unconfirmed", "failed", "flaky", "error"),
    *("unknown", "excused", "improved", "passed"),
)
_DIFFICULTY_ORDER = {"easy": 0, "medium": 1, "hard": 2}
#: The order in which episodes are worth a look.
_MARK_ORDER = ("failure", "doubt", "unknown", "success", "error")


@dataclass
class ResultGroup:
    """Results of one variant that are added up together."""

    name: str
    results: list[Result]

    @cached_property
    def totals(self) -> Totals:
        return Totals.of(self.results)

    @property
    def judged(self) -> list[Result]:
        """The results that are a success or a failure."""
        return [result for result in self.results if result.outcome in JUDGED]

    @property
    def interval(self) -> tuple[float, float] | None:
        """The 95% interval of the success rate."""
        return figures.interval(self.totals.successes, len(self.judged))

    @property
    def simulated(self) -> bool:
        return any(result.device.kind == "simulated" for result in self.results)

    def mean(self, attribute: str) -> float | None:
        """The mean of one attribute of the results that are no errors."""
        played = [result for result in self.results if result.outcome != "error"]
        return figures.mean(getattr(result, attribute) for result in played)

    def split(self, names_of: Callable[[Result], Iterable[str]]) -> dict[str, ResultGroup]:
        """Smaller groups, by name. A result joins each group that ``names_of`` gives for it."""
        groups: dict[str, ResultGroup] = {}
        for result in self.results:
            for name in names_of(result):
                groups.setdefault(name, ResultGroup(name, [])).results.append(result)
        return groups

    @property
    def by_app(self) -> list[ResultGroup]:
        """A group for each app, the least successful first."""
        groups = self.split(lambda result: result.apps or ["no app named"])
        return sorted(groups.values(), key=lambda app: (app.totals.success_rate or 0, app.name))

    @property
    def by_difficulty(self) -> list[ResultGroup]:
        """A group for each difficulty, from easy to hard, and then any others."""
        groups = self.split(lambda result: [result.difficulty or "not rated"])
        last = len(_DIFFICULTY_ORDER)
        return sorted(groups.values(), key=lambda group: _DIFFICULTY_ORDER.get(group.name, last))

    @property
    def endings(self) -> list[tuple[str, str, int]]:
        """The ways in which episodes ended, commonest first: outcome, words and count."""
        counts = Counter((result.outcome, result.ending) for result in self.results)
        return [
            (outcome, _describe_ending(outcome, ending), count)
            for (outcome, ending), count in counts.most_common()
        ]


def _describe_ending(outcome: str, ending: Ending) -> str:
    if outcome == "error":
        return "Error, not the agent's"
    if outcome == "unknown" and ending != "parted":
        return "Followed a recording that has no verdict"
    if ending == "raised":
        return "Raised an exception"
    words = ENDINGS[ending].replace("the agent ", "").replace(" the task ", " ").capitalize()
    if ending not in ("done", "infeasible", "ended"):
        return words
    return f"{words}, rightly" if outcome == "success" else f"{words}, wrongly"


@dataclass
class TaskRow(ResultGroup):
    """One task of one variant, as a row of the table."""

    #: The gate's reruns, and the episodes of its further rounds.
    extras: list[Result] = field(default_factory=list)
    #: One of ``STATUSES`` if the gate has a finding on the task, and that in words.
    gate_status: str = ""
    gate_text: str = ""
    #: Where its episodes part from the baseline's. The row shows the first.
    comparisons: list[Comparison] = field(default_factory=list)

    @property
    def episodes(self) -> list[Result]:
        return self.results + self.extras

    @property
    def failures(self) -> list[Result]:
        """The episodes in which the agent or the test failed."""
        return [result for result in self.episodes if mark(result) in ("failure", "doubt")]

    @property
    def needs_explaining(self) -> bool:
        """Whether the task did badly, and the gate has not excused that."""
        return self.is_worse or self.status in ("failed", "flaky")

    @property
    def is_worse(self) -> bool:
        """Whether the gate found it worse than in the baseline, confirmed or not."""
        return self.status in ("regressed", "suspect", "unconfirmed")

    @cached_property
    def status(self) -> str:
        """One of ``STATUSES``."""
        if self.gate_status:
            return self.gate_status
        if self.totals.unknown and not self.failures:
            return "unknown"
        if not self.judged:
            return "error"
        passes = [mark(result) == "success" for result in self.judged]
        if all(passes):
            return "passed"
        return "flaky" if any(passes) else "failed"

    @cached_property
    def worst(self) -> Result:
        """The episode to look at first."""
        return min(self.results, key=_worst_first)

    def what_happened(self, linked: Result) -> str:
        """The row's line if the gate has none. ``linked`` is the episode that the row opens."""
        if self.status != "passed":
            return story(linked)
        if self.totals.errors:
            return f"{plural(self.totals.errors, 'error')}, left out"
        return ""


def _worst_first(result: Result) -> tuple[int, float]:
    """Orders episodes by their mark, and then from the lowest score up."""
    return _MARK_ORDER.index(mark(result)), result.score or 0


def task_rows(results: Sequence[Result], gate: Verdict | None) -> list[TaskRow]:
    """A row for each task that was played, those that need attention first."""
    rows: dict[tuple[str, str, str], TaskRow] = {}
    for result in final(results, reruns=True):
        row = rows.setdefault(result.task_key, TaskRow(result.task, []))
        if result.is_extra:
            row.extras.append(result)
        else:
            row.results.append(result)
    if gate:
        _add_gate_findings(rows, gate)
    played = [row for row in rows.values() if row.results]
    return sorted(played, key=_place_in_table)


def _add_gate_findings(rows: dict[tuple[str, str, str], TaskRow], gate: Verdict) -> None:
    # Where the suite got worse or a floor is missed, these failures may be a part of that.
    excuses_hold = not (gate.verdict == "regression" and gate.reasons)
    for change in gate.excused:
        row = rows.get((change.suite, change.variant, change.task))
        if row:
            row.gate_status = "excused" if excuses_hold else ""
            row.gate_text = _excuse(change) if excuses_hold else change.text

    findings = {  # a later status replaces an earlier one
        "improved": [change for change in gate.improved if change.confirmed],
        "unconfirmed": gate.unconfirmed,
        "suspect": gate.suspects,
        "regressed": gate.regressed,
    }
    for status, changes in findings.items():
        for change in changes:
            row = rows.get((change.suite, change.variant, change.task))
            if row:
                row.gate_status = status
                row.gate_text = change.text


def _excuse(change: TaskChange) -> str:
    """Word why a task's failures do not count against the run."""
    old = change.baseline
    new = change.candidate
    if old.passed == old.trials:
        return f"flaky, within noise: {change.text}"
    text = (
        f"failed {old.trials - old.passed} of {old.trials} in the baseline too, "
        f"{new.trials - new.passed} of {new.trials} now"
    )
    if change.reruns:
        text += f" (with {plural(change.reruns, 'rerun')})"
    return f"flaky: {text}" if old.passed or new.passed else text


def _place_in_table(row: TaskRow) -> tuple[int, bool, str]:
    """Orders rows by status, then those with errors first, then by name."""
    return STATUSES.index(row.status), row.totals.errors == 0, row.name
