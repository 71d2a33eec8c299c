"""Matches the tasks of two samples, and sets aside those that cannot be compared."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from ..storage.samples.sample import Record, Sample, TaskKey, Trial


@dataclass
class Pair:
    key: TaskKey
    old: Record
    new: Record
    #: Whether trials of one number are the same instance.
    numbered: bool = True

    @cached_property
    def twins(self) -> list[tuple[Trial, Trial]]:
        """The instances that both sides played."""
        known = {trial.trial: trial for trial in self.old.trials} if self.numbered else {}
        return [(known[trial.trial], trial) for trial in self.new.trials if trial.trial in known]

    @property
    def changed(self) -> list[str]:
        """What has changed in the task itself since the baseline."""
        goals = [(old.goal, new.goal) for old, new in self.twins if old.goal != new.goal]
        reworded = any(old and new and _timeless(old) != _timeless(new) for old, new in goals)
        before, now = self.old.digests, self.new.digests
        edited = [name for name in before if now.get(name, before[name]) != before[name]]
        return ["goal"] * reworded + edited


def _timeless(goal: str) -> list[str]:
    """Without the words that may follow the clock: those with six digits or more."""
    return ["" if len(re.findall(r"\d", word)) >= 6 else word for word in goal.split()]


@dataclass
class Pairing:
    pairs: list[Pair] = field(default_factory=list)
    stale: list[Pair] = field(default_factory=list)
    #: Not in the baseline; selected but not played; played with nothing but errors; not selected.
    new: list[TaskKey] = field(default_factory=list)
    skipped: list[TaskKey] = field(default_factory=list)
    errored: list[TaskKey] = field(default_factory=list)
    absent: list[TaskKey] = field(default_factory=list)

    @classmethod
    def of(cls, baseline: Sample, candidate: Sample) -> Pairing:
        pairing = cls()
        numbered = baseline.kind == candidate.kind != "table"
        for key, new in candidate.tasks.items():
            if not ((old := baseline.tasks.get(key)) and old.trials):
                if new.trials:
                    pairing.new.append(key)
            elif not new.trials:
                (pairing.errored if new.errors else pairing.skipped).append(key)
            else:
                pair = Pair(key, old, new, numbered)
                (pairing.stale if pair.changed else pairing.pairs).append(pair)
        pairing.absent = [key for key in baseline.tasks if key not in candidate.tasks]
        return pairing


def by_variant(pairs: Iterable[Pair]) -> dict[str, list[Pair]]:
    groups: dict[str, list[Pair]] = {}
    for pair in pairs:
        groups.setdefault(pair.key.variant, []).append(pair)
    return groups
