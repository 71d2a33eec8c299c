"""Matches a candidate's tasks with the baseline's, and sets aside those that cannot be compared."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from ..core.result import TaskKey, Trial
from ..storage.results.result_set import ResultSet, TaskResults
from .simulated import came_with_upgrade


@dataclass
class Pair:
    """One task's results in the baseline, ``old``, and in the candidate, ``new``."""

    key: TaskKey
    old: TaskResults
    new: TaskResults
    #: Whether trials of one number are the same instance.
    numbered: bool = True

    @cached_property
    def shared_instances(self) -> list[tuple[Trial, Trial]]:
        """The old and the new trial of each instance that both sides played."""
        if not self.numbered:
            return []
        old_trials = {old.trial: old for old in self.old.trials}
        return [(old_trials[new.trial], new) for new in self.new.trials if new.trial in old_trials]

    @property
    def changed(self) -> list[str]:
        """What has changed in the task itself since the baseline: its goal, checker or states."""
        changed = []
        if any(_goals_differ(old.goal, new.goal) for old, new in self.shared_instances):
            changed.append("goal")
        for name, digest in self.old.digests.items():
            if name in self.new.digests and self.new.digests[name] != digest:
                changed.append(name)
        return changed


def _goals_differ(old: str, new: str) -> bool:
    if old == new or not old or not new:  # other tools' results have no goal
        return False
    return _without_timestamps(old) != _without_timestamps(new)


def _without_timestamps(goal: str) -> list[str]:
    """Return the goal's words, with a blank for each that has six digits or more."""
    return ["" if len(re.findall(r"\d", word)) >= 6 else word for word in goal.split()]


@dataclass
class Pairing:
    """Where each task of either side belongs."""

    #: The tasks that can be compared.
    pairs: list[Pair] = field(default_factory=list)
    #: Changed since the baseline was saved.
    stale: list[Pair] = field(default_factory=list)
    #: Played, but not in the baseline.
    new: list[TaskKey] = field(default_factory=list)
    #: Played, but the baseline has no trial of it, only errors or skips.
    errored_before: list[TaskKey] = field(default_factory=list)
    #: In the baseline and selected, but not played.
    skipped: list[TaskKey] = field(default_factory=list)
    #: In the baseline, and played with nothing but errors.
    errored: list[TaskKey] = field(default_factory=list)
    #: In the baseline, but not selected.
    absent: list[TaskKey] = field(default_factory=list)

    @classmethod
    def of(cls, baseline: ResultSet, candidate: ResultSet) -> Pairing:
        """Sort the tasks of the two sides."""
        pairing = cls()
        numbered = baseline.kind == candidate.kind and baseline.kind != "table"
        for key, new in candidate.tasks.items():
            old = baseline.tasks.get(key)
            if old is not None and old.trials:
                pairing._add(Pair(key, old, new, numbered))
            elif new.trials and old is not None and not came_with_upgrade(baseline, key):
                pairing.errored_before.append(key)
            elif new.trials:
                pairing.new.append(key)
        for key in baseline.tasks:
            if key in candidate.tasks:
                continue
            # A test's further episode is due whenever the test passes.
            first_episode = candidate.tasks.get(key.of_test)
            if first_episode is not None and first_episode.passes:
                pairing.skipped.append(key)
            else:
                pairing.absent.append(key)
        return pairing

    def _add(self, pair: Pair) -> None:
        if not pair.new.trials and pair.new.errors:
            self.errored.append(pair.key)
        elif not pair.new.trials:
            self.skipped.append(pair.key)
        elif pair.changed:
            self.stale.append(pair)
        else:
            self.pairs.append(pair)


def by_variant(pairs: Iterable[Pair]) -> dict[str, list[Pair]]:
    """Group pairs by the name of their variant."""
    groups: dict[str, list[Pair]] = {}
    for pair in pairs:
        groups.setdefault(pair.key.variant, []).append(pair)
    return groups
