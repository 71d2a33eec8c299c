"""Holds what a run played against what it was to play, and words the difference.

A run can pass only if ``doubts`` finds nothing. It asks of each selected task whether its planned
trials have results, and not why they lack them, so that a cause nobody foresaw is caught too.
The one exception is a task that ``--droid-since`` has found untouched, against this very baseline.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches

from ..core.result import TaskKey
from ..core.words import listed, plural
from ..storage.results.conditions import differences
from ..storage.results.result_set import ResultSet, TaskResults
from . import reach
from .pairs import Pair, Pairing
from .rules import Rules
from .simulated import came_with_upgrade, may_be_skipped
from .untouched import rules_for_played, untouched_tasks

#: The share of episodes that may error without making the verdict inconclusive.
MAX_ERRORS = 0.1
#: How alike two names must be, from 0 to 1, for one to be taken for a misspelling of the other.
_NEARLY_EQUAL = 0.85
_NAMES_IN_HEADLINE = 3


class Coverage:
    """Which of the candidate's tasks can be judged, and what keeps the others from it."""

    def __init__(self, baseline: ResultSet | None, candidate: ResultSet, rules: Rules) -> None:
        self._baseline = baseline
        self._candidate = candidate
        self.pairing = Pairing.of(baseline, candidate) if baseline else Pairing()
        #: The tasks that were tested on the baseline's recording, and so had no need to be played.
        self.untouched = untouched_tasks(baseline, candidate)
        self.pairing.absent = [key for key in self.pairing.absent if key not in self.untouched]
        rules = rules_for_played(rules, len(self.pairing.pairs), len(self.untouched))
        #: The rules, with the number of tasks that share the budget filled in.
        self.rules = replace(rules, tasks=rules.tasks or len(self.pairing.pairs) or None)
        self._unplayed = self._find_unplayed()
        self._thin = self._find_thin()
        self._from_upgrade = [
            key for key in self.pairing.new if baseline and came_with_upgrade(baseline, key)
        ]

    def _find_unplayed(self) -> list[TaskKey]:
        """Return the selected tasks that lack a result for some planned trial, or for all."""
        tasks = self._candidate.tasks
        played = [key for key, task in tasks.items() if task.episodes]
        played_names = {key.task for key in played}
        playing_tests = {key.variant for key in played}
        unplayed = set(self.pairing.skipped)
        for key, task in tasks.items():
            # A test may ask for a task only to look at it, while another test plays it.
            only_looks = key.variant not in playing_tests and key.task in played_names
            if (task.missing or not task.episodes) and not only_looks:
                unplayed.add(key)
        return sorted(unplayed)

    def _find_thin(self) -> list[Pair]:
        """Return the tasks with too few trials to confirm a break, where others have enough."""
        pairs = self.pairing.pairs
        if not pairs or not self._baseline:
            return []
        most_before = max(len(task.trials) for task in self._baseline.tasks.values())
        most_now = max(len(pair.new.trials) for pair in pairs)
        if not reach.can_confirm_break(most_before, most_now, self.rules):
            return []
        return [
            pair
            for pair in pairs
            if not reach.can_confirm_break(len(pair.old.trials), len(pair.new.trials), self.rules)
        ]

    def doubts(self) -> list[str]:
        """Return a sentence for each gap that keeps the run from passing."""
        found = self._doubts_about_run() + self._doubts_about_tasks()
        if self._baseline:
            found += self._doubts_about_baseline(self._baseline)
        return found

    def _doubts_about_run(self) -> list[str]:
        candidate = self._candidate
        found = []
        tasks = candidate.tasks.values()
        errors = sum(_errors_of(task) for task in tasks)
        episodes = sum(task.episodes + len(task.rounds) for task in tasks)
        if errors > MAX_ERRORS * episodes:
            found.append(
                f"{errors} of {plural(episodes, 'episode')} errored, which is over a tenth."
            )
        if candidate.stopped:
            found.append(f"The run stopped early: {candidate.stopped.rstrip('.')}.")
        if not (candidate.tasks or candidate.shard or self.untouched):
            found.append("No task was selected.")
        return found

    def _doubts_about_tasks(self) -> list[str]:
        found = []
        skipped = [key for key in self._unplayed if not self._may_be_skipped(key)]
        if self._unplayed and self._candidate.stopped:
            found.append(f"Planned trials were not played, of {_names(self._unplayed)}.")
        elif skipped:
            found.append(f"Trials were selected, but skipped: {_names(skipped)}.")
        untested = [key for key in self._only_errored() if self._needs_result(key)]
        if untested:
            found.append(f"Not tested, as every episode errored: {_names(untested)}.")
        for pair in self._thin:
            if pair.old.passes and not any(trial.passed for trial in pair.new.played):
                found.append(
                    f"{pair.key.task} failed, and with {plural(len(pair.old.trials), 'trial')} "
                    "in the baseline not even its complete break could be confirmed. "
                    "Save it again with more trials."
                )
        return found

    def _may_be_skipped(self, key: TaskKey) -> bool:
        task = self._candidate.tasks.get(key)
        return bool(self._baseline and task and may_be_skipped(self._baseline, key, task))

    def _doubts_about_baseline(self, baseline: ResultSet) -> list[str]:
        candidate = self._candidate
        if not candidate.tasks and candidate.shard:
            return []
        found = []
        # The kind of a remote worker's device is known only once it has played.
        unlike = differences(baseline, replace(candidate, tasks={}))
        if unlike:
            found.append(f"The baseline was made with {'; '.join(unlike)}.")
        # One shard may well hold new tasks alone. The joined shards must have some in common.
        if not (self.pairing.pairs or candidate.shard or self.untouched):
            text = "No task that was played is in common with the baseline."
            if self.pairing.new and set(baseline.variants).isdisjoint(candidate.variants):
                text += f" It holds {listed(baseline.variants)}, not {listed(candidate.variants)}."
            found.append(text)
        if candidate.since and candidate.since.untouched and not self.untouched:
            found.append("The untouched tasks were tried on the recording of another baseline.")
        if self._are_both_ours:
            found += self._unexcused_failures()
        if self.rules.require_all:
            lacking = [key for key in self.pairing.absent if baseline.tasks[key].trials]
            if lacking:
                found.append(f"All tasks are required, and the candidate lacks {_names(lacking)}.")
        return found

    @property
    def _are_both_ours(self) -> bool:
        return bool(self._baseline and self._baseline.conditions and self._candidate.conditions)

    def _only_errored(self) -> list[TaskKey]:
        tasks = self._candidate.tasks
        return [key for key, task in tasks.items() if task.errors and not task.trials]

    def _needs_result(self, key: TaskKey) -> bool:
        """Tell whether a task must have a trial. Another tool's need not, if it never passed."""
        if self._baseline is None or self._candidate.conditions:
            return True
        old = self._baseline.tasks.get(key)
        return old is not None and old.passes > 0

    def _unexcused_failures(self) -> list[str]:
        """Word the failures of tasks that have nothing to be compared with, if there are any."""
        pairing = self.pairing
        failed = []
        for key in pairing.new + pairing.errored_before + _keys(pairing.stale):
            task = self._candidate.tasks[key]
            if task.passes < len(task.trials) and key not in self._from_upgrade:
                failed.append(key)
        return [f"Failed, with no baseline to excuse it: {_names(failed)}."] if failed else []

    def gaps(self) -> str:
        """Return the sentences with which a headline names what was not judged in full."""
        tasks = self._candidate.tasks
        by_label = {
            "Not played": [key.task for key in self._unplayed],
            "Errored": [key.task for key, task in tasks.items() if _errors_of(task)],
            "New": [key.task for key in self.pairing.new],
            "No trial in the baseline": [key.task for key in self.pairing.errored_before],
            "Stale": [pair.key.task for pair in self.pairing.stale],
            "Too few trials to gate": [pair.key.task for pair in self._thin],
            "Excluded": self._candidate.excluded,
        }
        sentences = [
            f"{label}: {listed(names, _NAMES_IN_HEADLINE)}."
            for label, names in by_label.items()
            if names
        ]
        if self._baseline and self.pairing.pairs and not self._baseline.has_pass:
            sentences.append("No trial of the baseline passed, so no break could show.")
        return " ".join(sentences)

    def notes(self) -> list[str]:
        """Return the sentences on what was left out that decide nothing."""
        pairing = self.pairing
        found = []
        excused = [key for key in self._only_errored() if not self._needs_result(key)]
        if excused:
            found.append(f"Not compared, as every episode errored: {_names(excused)}.")
        if pairing.errored_before:
            names = _names(pairing.errored_before)
            found.append(f"Not compared, as the baseline has only errors or skips: {names}.")
        if self._from_upgrade:
            found.append(
                "Not gated until they are added, as the simulated phone could not run them when "
                f"the baseline was saved: {_names(self._from_upgrade)}."
            )
        if not self._are_both_ours:
            found += self._unexcused_failures()
        if pairing.absent and not self._candidate.shard:
            count = plural(len(pairing.absent), "task")
            found.append(f"Not run: {count} of the baseline.")
        found += _near_matches(pairing.new, pairing.absent)
        excluded = self._candidate.excluded
        if excluded:
            found.append(f"Excluded from this run: {listed(excluded, len(excluded))}.")
        return found


def _errors_of(task: TaskResults) -> int:
    """Return the number of a task's episodes that errored, in all rounds and without reruns."""
    return task.errors + list(task.rounds.values()).count(None)


def _near_matches(new: Sequence[TaskKey], absent: Sequence[TaskKey]) -> list[str]:
    """Point out each new task whose name is nearly that of a task which only the baseline has."""
    old_names = {_letters(key.task): key.task for key in absent}
    found = []
    for name in dict.fromkeys(key.task for key in new):
        close = get_close_matches(_letters(name), old_names, n=1, cutoff=_NEARLY_EQUAL)
        if close and old_names[close[0]] != name:
            found.append(
                f"{name} nearly matches the baseline's {old_names[close[0]]}. "
                "If they are one task, give them one name."
            )
    return found


def _letters(name: str) -> str:
    return "".join(character for character in name.casefold() if character.isalnum())


def _keys(pairs: Iterable[Pair]) -> list[TaskKey]:
    return [pair.key for pair in pairs]


def _names(keys: Iterable[TaskKey]) -> str:
    return listed(key.task for key in keys)
