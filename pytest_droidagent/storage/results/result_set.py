"""Results grouped by task: one side of a comparison, whatever it was read from."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from ...core.episode import Ending
from ...core.result import Result, Spent, TaskKey, Trial, final
from ...core.route import Route
from ..since import Since
from ..summary import Gating
from .stored import StoredTrial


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
    #: The number of its planned trials that have no result at all.
    missing: int = 0
    #: The models that its episodes called.
    models: list[str] = field(default_factory=list)
    #: Each exception that the agent raised, and their digests, which a baseline keeps instead.
    raised: list[str] = field(default_factory=list)
    exceptions: list[str] = field(default_factory=list)
    #: How each trial ended, and whether the agent may have acted in any. Only a run tells these.
    endings: list[Ending] = field(default_factory=list)
    acted: bool = False
    #: Its episode in each further round, by the round's number; ``None`` for one that errored.
    rounds: dict[int, Trial | None] = field(default_factory=dict)
    #: What its passes did. A baseline keeps them; of a run, they are read from ``stored``.
    routes: list[Route] = field(default_factory=list)
    #: The episodes behind its trials, reruns and rounds. Only a run folder has them.
    stored: list[StoredTrial] = field(default_factory=list)

    @property
    def episodes(self) -> int:
        """The number of its trials and errors."""
        return len(self.trials) + self.errors

    @property
    def successes(self) -> int:
        """The number of its trials that succeeded, without reruns."""
        return sum(trial.success for trial in self.trials)

    @property
    def passes(self) -> int:
        """The number of its trials that passed, without reruns."""
        return sum(trial.passed for trial in self.trials)

    @property
    def fewest_steps(self) -> int | None:
        """The steps of its shortest success, if they were counted."""
        steps = [trial.steps for trial in self.trials if trial.success and trial.steps]
        return min(steps, default=None)

    @property
    def played(self) -> list[Trial]:
        """Its trials, and then the reruns that did not error."""
        return self.trials + [rerun for rerun in self.reruns if rerun is not None]


def by_task(results: Iterable[Result]) -> dict[TaskKey, TaskResults]:
    """Group the results that stand, with the gate's reruns and rounds, by their task."""
    tasks: dict[TaskKey, TaskResults] = {}
    for result in sorted(final(results, reruns=True), key=lambda result: result.rerun):
        task = tasks.setdefault(result.task_key, TaskResults([]))
        trial = Trial.of(result)
        if trial is not None:
            task.agent = result.agent
            task.digests = result.digests
            task.models = sorted({*task.models, *result.models})
        if trial is not None and result.ending == "raised" and result.error:
            task.raised.append(result.error)
            task.exceptions = sorted({*task.exceptions, exception_digest(result.error)})
        if result.round:
            task.rounds[result.round] = trial
        elif result.rerun:
            task.reruns.append(trial)
        elif trial is None:
            task.errors += 1
        else:
            task.trials.append(trial)
            task.endings.append(result.ending)
            task.acted = task.acted or result.actions != 0  # ``None`` if it acted out of sight
    return tasks


def exception_digest(text: str) -> str:
    """Return an exception's type with a digest of its first line, in which numbers do not count.

    A baseline is committed, so it keeps this and not a message that may hold a path or user data.
    """
    first_line = text.partition("\n")[0]
    without_numbers = re.sub(r"0x[0-9a-f]+|\d+", "0", first_line)
    digest = hashlib.sha256(without_numbers.encode(errors="backslashreplace")).hexdigest()
    return f"{first_line.partition(':')[0][:80]} {digest[:8]}"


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
    #: Tells which tasks the simulated phone could run at the time.
    simulator_edition: int = 1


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
    #: The tasks that ``--droid-exclude`` left out.
    excluded: list[str] = field(default_factory=list)
    spent: Spent | None = None
    #: What ``--droid-since`` found. Untouched tasks are not among ``tasks``.
    since: Since | None = None
    #: The further round that its trials are, while the earlier rounds are not with it.
    round: int | None = None
    #: The arguments with which pytest plays a further round, and what identifies the code.
    arguments: list[str] | None = None
    code: dict[str, str] = field(default_factory=dict)

    @property
    def has_pass(self) -> bool:
        """Whether any trial passed or succeeded."""
        return any(task.passes or task.successes for task in self.tasks.values())

    def models(self, keys: Iterable[TaskKey] | None = None) -> list[str]:
        """Return the models that were called in these tasks; by default, in all."""
        tasks = self.tasks.values() if keys is None else [self.tasks[key] for key in keys]
        return sorted({model for task in tasks for model in task.models})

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
