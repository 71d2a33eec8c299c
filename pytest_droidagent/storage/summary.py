"""The content of ``run.json``: what a run was asked to do, how it ended, and its totals."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from ..core.episode import Key
from ..core.result import Result, Spent, TaskKey, Totals, by_variant, final
from ..core.settings import Settings
from .since import Since

#: The keys that the file has only when there is something to say.
_OPTIONAL_KEYS = (
    "resumed",
    "stopped",
    "shard",
    "round",
    "planned_trials",
    "excluded",
    "code",
    "since",
    "gating",
    "gate",
    "saved",
    "spent",
)


@dataclass(frozen=True, order=True)
class SelectedTask:
    """A task that one test was selected to play, with its budget of steps."""

    suite: str
    variant: str
    task: str
    max_steps: int | None


@dataclass(frozen=True, order=True)
class PlannedTrials:
    """The numbers of the trials that one test was selected to play of one task."""

    suite: str
    variant: str
    task: str
    trials: tuple[int, ...]


@dataclass(frozen=True)
class Gating:
    """How a run was gated, so that it can be judged again in the same way."""

    #: The baseline's digest.
    baseline: str
    #: The fields of the gate's ``Rules``.
    rules: dict[str, Any]


@dataclass(frozen=True)
class Saved:
    """The baseline that a run wrote."""

    #: The digest of the baseline as it was written.
    baseline: str
    #: Its digest before, if some of its tasks were kept.
    updates: str | None


@dataclass
class RunSummary:
    """Everything that is stored of a run but its results. Each field is a key of ``run.json``."""

    settings: Settings
    #: Times in ISO 8601. A run that was killed never finished.
    started: str | None = None
    finished: str | None = None
    #: The number of episodes that were selected, without reruns.
    planned: int = 0
    #: The time of each resumption.
    resumed: list[str] = field(default_factory=list)
    #: Why the run ended early.
    stopped: str | None = None
    #: ``(K, N)`` for the K-th of N shards.
    shard: tuple[int, int] | None = None
    #: The further round that its trials are, if it played only that of another run.
    round: int | None = None
    #: pytest's arguments, without those that name a folder, a shard or a baseline.
    arguments: list[str] | None = None
    #: The options that shape an episode and are not among the settings, by name.
    options: dict[str, object] = field(default_factory=dict)
    selected: list[SelectedTask] = field(default_factory=list)
    #: The trials of each selected task, over all selections. Older runs lack them.
    planned_trials: list[PlannedTrials] = field(default_factory=list)
    #: The tasks that ``--droid-exclude`` left out.
    excluded: list[str] = field(default_factory=list)
    #: What tells the code that was run from other code, such as the commit, by name.
    code: dict[str, str] = field(default_factory=dict)
    #: Tells which tasks the simulated phone could run at the time.
    simulator_edition: int = 1
    #: What ``--droid-since`` found. Untouched tasks are neither ``selected`` nor planned.
    since: Since | None = None
    gating: Gating | None = None
    #: The gate's verdict, as ``Verdict.to_dict`` gives it.
    gate: dict[str, Any] | None = None
    saved: Saved | None = None
    totals: Totals = field(default_factory=lambda: Totals.of([]))
    #: The totals of each variant.
    variants: dict[str, Totals] = field(default_factory=dict)
    #: What every attempt used up. The totals leave out repeats and reruns.
    spent: Spent | None = None
    #: The kinds of device that were played on.
    devices: list[str] = field(default_factory=list)

    def plan(self, episodes: Iterable[Key]) -> None:
        """Add these episodes to ``planned_trials``. What was planned before stays planned."""
        trials = self.trials_by_task()
        for key in episodes:
            trials.setdefault(TaskKey(key.suite, key.variant, key.task), set()).add(key.trial)
        self.planned_trials = sorted(
            PlannedTrials(*task, tuple(sorted(numbers))) for task, numbers in trials.items()
        )

    def trials_by_task(self) -> dict[TaskKey, set[int]]:
        """Return the numbers of each task's planned trials."""
        return {
            TaskKey(planned.suite, planned.variant, planned.task): set(planned.trials)
            for planned in self.planned_trials
        }

    def unplayed(self, results: Iterable[Result]) -> set[Key]:
        """Return the episodes of ``planned_trials`` that have no result."""
        planned: set[Key] = set()
        for task, trials in self.trials_by_task().items():
            planned.update(Key(*task, trial) for trial in trials)
        return planned - {result.key for result in results if not result.is_extra}

    def count(self, results: Iterable[Result]) -> None:
        """Fill in the totals, ``spent`` and ``devices`` from every attempt so far."""
        results = list(results)
        self.spent = Spent.of(results)
        standing = final(results)
        self.variants = {name: Totals.of(group) for name, group in by_variant(standing).items()}
        self.totals = Totals.of(standing)
        if len(self.variants) > 1:  # variants are never pooled
            self.totals = replace(self.totals, success_rate=None, mean_score=None)
        self.devices = sorted({result.device.kind for result in standing} - {"unknown"})

    def to_dict(self) -> dict[str, Any]:
        """Return the summary as it is stored."""
        data = asdict(self)
        for key in _OPTIONAL_KEYS:
            if not data[key]:
                del data[key]
        return data
