"""The gate's answer, as plain data. ``run.json`` and ``droidagent compare --json`` hold it."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from ..storage.since import Since
from .cause import Cause
from .measures import ROUNDING
from .rules import Rules
from .suite import Change

VERSION = 1


@dataclass(frozen=True)
class Side:
    """Where the baseline or the candidate came from, and who played it."""

    path: str
    runs: list[str]
    agent: str | None
    #: The model that the run was given, and those that its agent really called.
    model: str | None
    models: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Tally:
    """One side's trials of one task: how many passed, and their mean score."""

    passed: int
    trials: int
    score: float | None


@dataclass(frozen=True)
class TaskChange:
    """How a task did on each side, if it got worse or better, or its failures are excused."""

    suite: str
    variant: str
    task: str
    metric: str
    confirmed: bool
    baseline: Tally
    #: With its reruns.
    candidate: Tally
    reruns: int
    text: str


@dataclass(frozen=True)
class Stale:
    """A task that has itself changed since the baseline, and what of it."""

    suite: str
    variant: str
    task: str
    changed: list[str]


@dataclass
class Verdict:
    """Whether the candidate is worse than the baseline, and all that is shown of why."""

    rules: Rules
    verdict: Literal["pass", "regression", "inconclusive"] = "pass"
    headline: str = ""
    #: Why it is not a pass, apart from the tasks that regressed.
    reasons: list[str] = field(default_factory=list)
    #: The failed episodes by what they share, largest first, but for those of ``known_causes``.
    causes: list[Cause] = field(default_factory=list)
    #: The same for the failures that the baseline has too.
    known_causes: list[Cause] = field(default_factory=list)
    baseline: Side | None = None
    candidate: Side | None = None
    regressed: list[TaskChange] = field(default_factory=list)
    improved: list[TaskChange] = field(default_factory=list)
    unconfirmed: list[TaskChange] = field(default_factory=list)
    #: The tasks that failed a trial, but no more often than the baseline or chance explains.
    excused: list[TaskChange] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    stale: list[Stale] = field(default_factory=list)
    #: The command that refreshes the stale tasks.
    refresh: str | None = None
    #: The tasks that the baseline lacks, and the command that adds them.
    new: list[str] = field(default_factory=list)
    add: str | None = None
    excluded: list[str] = field(default_factory=list)
    #: With ``--droid-since``, the tasks that are untouched, and why each other one was played.
    since: Since | None = None
    #: What the agent raised now and not in the baseline, each after the names of its tasks.
    exceptions: list[str] = field(default_factory=list)
    #: Of a pass only. Each completes the sentence "This run could not have detected".
    undetectable: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: The further round that the verdict still needs, if it was not played to its end.
    next_round: int | None = None
    #: The command that plays it, where ``droidagent compare`` can give one.
    round_command: str | None = None

    @property
    def suspects(self) -> list[TaskChange]:
        """The unconfirmed tasks that fail all the same, since their suite as a whole got worse."""
        worse_variants = {change.variant for change in self.changes if change.regressed}
        return [task for task in self.unconfirmed if task.variant in worse_variants]

    def is_within_noise(self, change: Change) -> bool:
        """Whether chance explains a mean's change. Beside a regression it may not."""
        if self.verdict == "regression" or not change.interval or abs(change.change) <= ROUNDING:
            return False
        low, high = change.interval
        return low <= 0 <= high

    def to_dict(self) -> dict[str, Any]:
        """Return the verdict as it is stored, with the answer itself first."""
        return {"version": VERSION, "verdict": self.verdict} | asdict(self)
