"""What ``--droid-since`` found out about each task. ``run.json`` and the verdict hold it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..core.result import TaskKey


@dataclass(frozen=True)
class _Task:
    suite: str
    variant: str
    task: str

    @property
    def key(self) -> TaskKey:
        return TaskKey(self.suite, self.variant, self.task)


@dataclass(frozen=True)
class Untouched(_Task):
    """A task whose recorded trials all went as they were recorded, and so was not played."""

    #: How many trials were selected to be played, and how many were tried on the recording.
    planned: int
    tried: int


@dataclass(frozen=True)
class Touched(_Task):
    """A task that has to be played on a device."""

    #: Why, in words that other tasks may share, and the particulars.
    reason: str
    detail: str = ""
    #: The recorded trials that went differently.
    trials: tuple[int, ...] = ()


@dataclass(frozen=True)
class Since:
    """How a run's tasks fared on the recording of its baseline."""

    #: The recording, as the user named it, and the digest of the baseline.
    run: str
    baseline: str
    untouched: list[Untouched] = field(default_factory=list)
    touched: list[Touched] = field(default_factory=list)
    #: Why the recording was of no use, so that every task is touched.
    unusable: str | None = None

    @classmethod
    def of_parts(cls, parts: Sequence[Since]) -> Since | None:
        """Join what the shards of a run found. A task that any of them played is touched."""
        if not parts:
            return None
        same = [part for part in parts if part.baseline == parts[0].baseline]
        touched = {task.key: task for part in same for task in part.touched}
        untouched = {task.key: task for part in same for task in part.untouched}
        reasons = [part.unusable for part in same if part.unusable]
        return cls(
            parts[0].run,
            parts[0].baseline,
            [untouched[key] for key in sorted(untouched) if key not in touched],
            [touched[key] for key in sorted(touched)],
            reasons[0] if reasons else None,
        )
