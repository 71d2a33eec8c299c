"""Chooses an episode of the baseline to show beside that of a task that did worse."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..core.errors import UsageError
from ..core.result import Result, final
from ..storage.run import RunFolder
from . import stored
from .alignment import Alignment
from .call_changes import CallChange, summarise
from .overview import JUDGED
from .stored import StoredResult

#: What the two sides are called on a page.
SIDE_NAMES = ("Baseline", "This run")


@dataclass(frozen=True)
class Comparison:
    """Where an episode parts from the baseline's. It holds text alone, and no screens."""

    result: Result
    title: str = "It goes as the baseline's episode did"
    #: The place of the step at which they part.
    index: int | None = None
    details: Sequence[tuple[str, str]] = ()
    #: The page that compares all their steps. It and the rest take the baseline's episode.
    page: str = ""
    #: The screens that show the parting, as HTML.
    evidence: str = ""
    changes: Sequence[CallChange] = ()

    @property
    def in_brief(self) -> list[tuple[str, str]]:
        """The details, and a line or two in place of the differences between the model calls."""
        return [*self.details, *summarise(self.changes, SIDE_NAMES)]


class Loss(NamedTuple):
    """How much worse an episode is than another. Losses compare by their fields in this order."""

    success: int = 0
    test_passed: int = 0
    score: float = 0


class EpisodePair(NamedTuple):
    """An earlier episode, and the new one that is compared with it."""

    old: StoredResult
    new: Result

    @property
    def loss(self) -> Loss:
        old = self.old.result
        new = self.new
        return Loss(
            success=int(old.outcome == "success") - int(new.outcome == "success"),
            test_passed=int(old.verdict == "passed") - int(new.verdict == "passed"),
            score=(old.score or 0) - (new.score or 0),
        )


class BaselineRuns:
    """The baseline's episodes that can still be read.

    Where its run folders have none of a task, the copies that an earlier report ``kept`` serve.
    """

    def __init__(self, folders: Iterable[Path], kept: Iterable[StoredResult]) -> None:
        originals = [episode for folder in folders for episode in _episodes_in(folder)]
        self.has_runs = bool(originals)
        self._by_task = _by_task(kept) | _by_task(originals)

    def worse_pairs(self, results: Sequence[Result], *, gate_says_worse: bool) -> list[EpisodePair]:
        """Pair one task's results with better episodes, of one instance if possible; worst first.

        Unless the gate says that the task is worse, only a lost success on one instance counts.
        """
        earlier = self._episodes_like(results[0])
        judged = [result for result in results if result.outcome in JUDGED]
        if not earlier or not judged:
            return []
        by_trial = {old.result.trial: old for old in earlier}
        pairs = [EpisodePair(by_trial[new.trial], new) for new in judged if new.trial in by_trial]
        if gate_says_worse:
            worse = [pair for pair in pairs if pair.loss > Loss()]
        else:
            worse = [pair for pair in pairs if pair.loss.success > 0]
        if gate_says_worse and not worse:
            best = max(earlier, key=lambda old: EpisodePair(old, judged[0]).loss)
            pairs += [EpisodePair(best, new) for new in judged]
            worse = [max(pairs, key=lambda pair: pair.loss)]
        return sorted(worse, key=lambda pair: pair.loss, reverse=True)

    def _episodes_like(self, result: Result) -> list[StoredResult]:
        """The baseline's episodes of this task; of this variant alone, if it has several."""
        episodes = self._by_task.get((result.suite, result.task), [])
        if len({old.result.variant for old in episodes}) > 1:
            return [old for old in episodes if old.result.variant == result.variant]
        return episodes


def _episodes_in(folder: Path) -> list[StoredResult]:
    """The judged episodes of a run that have not been pruned; none if the run cannot be read."""
    try:
        results = final(RunFolder(folder).results())
    except (UsageError, OSError):
        return []
    return [
        StoredResult(folder, result, folder.resolve().name)
        for result in results
        if result.outcome in JUDGED and stored.episode_folder(folder, result)
    ]


def _by_task(episodes: Iterable[StoredResult]) -> dict[tuple[str, str], list[StoredResult]]:
    groups: dict[tuple[str, str], list[StoredResult]] = {}
    for episode in episodes:
        groups.setdefault((episode.result.suite, episode.result.task), []).append(episode)
    return groups


def align(old: StoredResult, new: StoredResult) -> Alignment:
    """Read two episodes, and match their steps."""
    return Alignment(stored.load(old.run, old.result), stored.load(new.run, new.result))
