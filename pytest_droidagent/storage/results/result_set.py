"""Results grouped by task: one side of a comparison, whatever it was read from."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from ...core.result import Result, TaskKey, Trial, final
from ..summary import Gating


@dataclass
class TaskResults:
    """The results of one task. With neither trials nor errors, it was selected but not played."""

    trials: list[Trial]
    #: The number of its episodes that gave no trial, without reruns.
    errors: int = 0
    #: The gate's own episodes, in order; ``None`` for one that errored.
    reruns: list[Trial | None] = field(default_factory=list)
    agent: str = ""
    max_steps: int | None = None
    digests: dict[str, str] = field(default_factory=dict)

    @property
    def passes(self) -> int:
        """The number of its trials that passed, without reruns."""
        return sum(trial.passed for trial in self.trials)

    @property
    def played(self) -> list[Trial]:
        """Its trials, and then the reruns that did not error."""
        return self.trials + [rerun for rerun in self.reruns if rerun is not None]


def by_task(results: Iterable[Result]) -> dict[TaskKey, TaskResults]:
    """Group the results that stand, with the gate's reruns, by their task."""
    tasks: dict[TaskKey, TaskResults] = {}
    for result in sorted(final(results, reruns=True), key=lambda result: result.rerun):
        task = tasks.setdefault(result.task_key, TaskResults([]))
        trial = Trial.of(result)
        if trial is not None:
            task.agent = result.agent
            task.digests = result.digests
        if result.rerun:
            task.reruns.append(trial)
        elif trial is None:
            task.errors += 1
        else:
            task.trials.append(trial)
    return tasks


@dataclass(frozen=True)
class Conditions:
    """The settings and devices behind a run of ours."""

    suites: tuple[str, ...]
    seed: int
    agent: str | None = None
    model: str | None = None
    max_steps: int | None = None
    scoring: dict[str, float] = field(default_factory=dict)
    #: Kinds of device, their system images, and how their screens were read.
    devices: tuple[str, ...] = ()
    images: tuple[str, ...] = ()
    observation: tuple[str, ...] = ()


@dataclass
class ResultSet:
    """The results of many tasks, with where they came from: a baseline, or a candidate."""

    #: What to call it in messages; mostly a path.
    source: str
    tasks: dict[TaskKey, TaskResults]
    #: Trials of one number are the same instance only between sets of one kind, and a ``table``
    #: does not number them at all.
    kind: Literal["droidagent", "checkpoints", "csv", "table"] = "droidagent"
    #: ``None`` for another tool's results.
    conditions: Conditions | None = None
    #: The run folders behind it.
    runs: list[str] = field(default_factory=list)
    #: ``(K, N)``, while the other shards are not with it.
    shard: tuple[int, int] | None = None
    #: Why the run ended early.
    stopped: str | None = None
    gating: Gating | None = None

    @property
    def variants(self) -> list[str]:
        return sorted({key.variant for key in self.tasks})

    @property
    def digest(self) -> str:
        """A short text that tells these trials from any others, wherever they are kept.

        Stored runs name their baseline by it, so the way it is computed must never change.
        """
        content = []
        for key, task in sorted(self.tasks.items()):
            trials = [[each.trial, each.passed, float(each.score or 0)] for each in task.trials]
            if trials:
                content.append([key, trials])
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]
