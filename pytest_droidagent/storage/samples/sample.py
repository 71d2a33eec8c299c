"""One side of a comparison, whatever it was read from."""

from __future__ import annotations

import hashlib
import json
import re
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field


class TaskKey(NamedTuple):
    """Other tools' results have no suite, and mostly no variant."""

    suite: str
    variant: str
    task: str

    @property
    def of_test(self) -> TaskKey:
        """A test's second episode has a variant of its own, which ends in ``#2``."""
        return self._replace(variant=re.sub(r" #\d+$", "", self.variant))


@dataclass(frozen=True)
class Trial:
    trial: Annotated[int, Field(ge=0)]
    #: The test's verdict, and the task's own check. A test may ask for more than success.
    passed: bool
    success: bool
    score: Annotated[float, Field(ge=0, le=100)] | None = None
    steps: int | None = None
    tokens: int | None = None
    goal: str = ""


@dataclass
class Record:
    """What is known of one task. With neither trials nor errors, it was selected but not played."""

    trials: list[Trial] = field(default_factory=list)
    errors: int = 0
    #: The gate's own episodes, in order; ``None`` for one that errored.
    reruns: list[Trial | None] = field(default_factory=list)
    agent: str = ""
    max_steps: int | None = None
    digests: dict[str, str] = field(default_factory=dict)

    @property
    def passes(self) -> int:
        return sum(trial.passed for trial in self.trials)

    @property
    def played(self) -> list[Trial]:
        return [*self.trials, *filter(None, self.reruns)]


@dataclass(frozen=True)
class Conditions:
    """The settings behind a run of ours."""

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
class Sample:
    source: str
    tasks: dict[TaskKey, Record]
    #: Trials of one number are the same instance only between samples of one kind, and a
    #: ``table`` does not number them at all.
    kind: Literal["droidagent", "checkpoints", "csv", "table"] = "droidagent"
    conditions: Conditions | None = None
    #: The run folders behind it.
    runs: list[str] = field(default_factory=list)
    #: ``(K, N)``, while the other shards are not with it.
    shard: tuple[int, int] | None = None
    #: Why the run ended early.
    stopped: str | None = None
    #: Of a gated run: the digest of its ``baseline``, and its ``rules``.
    gating: dict[str, Any] | None = None

    @property
    def variants(self) -> list[str]:
        return sorted({key.variant for key in self.tasks})

    @property
    def digest(self) -> str:
        """Tells these trials from any others, wherever they are kept."""
        content = [
            [key, [[t.trial, t.passed, float(t.score or 0)] for t in record.trials]]
            for key, record in sorted(self.tasks.items())
            if record.trials
        ]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]
