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

#: What the two sides are called on a page.
SIDE_NAMES = ("Baseline", "This run")


@dataclass(frozen=True)
class StoredResult:
    """A result, and the run folder that holds its episode."""

    run: Path
    result: Result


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
    """The episodes in those of the baseline's run folders that can still be read."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._by_task: dict[tuple[str, str], list[StoredResult]] = {}
        for folder in folders:
            try:
                results = final(RunFolder(folder).results())
            except (UsageError, OSError):
                continue
            for result in results:
                if result.outcome != "error":
                    episodes = self._by_task.setdefault((result.suite, result.task), [])
                    episodes.append(StoredResult(folder, result))

    @property
    def has_episodes(self) -> bool:
        return bool(self._by_task)

    def worst_pair(self, results: Sequence[Result], *, gate_says_worse: bool) -> EpisodePair | None:
        """The pair with the greatest loss among one task's results, of one instance if possible.

        Unless the gate says that the task is worse, only a lost success on one instance counts.
        """
        earlier = self._episodes_like(results[0])
        judged = [result for result in results if result.outcome != "error"]
        if not earlier or not judged:
            return None
        by_trial = {old.result.trial: old for old in earlier}
        pairs = [EpisodePair(by_trial[new.trial], new) for new in judged if new.trial in by_trial]
        if not gate_says_worse:
            pairs = [pair for pair in pairs if pair.loss.success > 0]
        elif not any(pair.loss > Loss() for pair in pairs):
            best = max(earlier, key=lambda old: EpisodePair(old, judged[0]).loss)
            pairs += [EpisodePair(best, new) for new in judged]
        return max(pairs, key=lambda pair: pair.loss, default=None)

    def _episodes_like(self, result: Result) -> list[StoredResult]:
        """The baseline's episodes of this task; of this variant alone, if it has several."""
        episodes = self._by_task.get((result.suite, result.task), [])
        if len({old.result.variant for old in episodes}) > 1:
            return [old for old in episodes if old.result.variant == result.variant]
        return episodes


def align(old: StoredResult, new: StoredResult) -> Alignment:
    """Read two episodes, and match their steps."""
    return Alignment(stored.load(old.run, old.result), stored.load(new.run, new.result))
