"""For a task that did worse, an episode of this run beside one of the baseline's."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import UsageError
from ..core.result import Result, final
from ..storage.run import RunFolder
from . import stored
from .alignment import Alignment

NAMES = ("Baseline", "This run")


@dataclass(frozen=True)
class Stored:
    run: Path
    result: Result


class BaselineRuns:
    """Those of the baseline's run folders that can still be read."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._tasks: dict[tuple[str, str], list[Stored]] = {}
        for folder in folders:
            try:
                results = final(RunFolder(folder).results())
            except (UsageError, OSError):
                continue
            for result in results:
                if result.outcome != "error":
                    key = result.suite, result.task
                    self._tasks.setdefault(key, []).append(Stored(folder, result))

    def __bool__(self) -> bool:
        return bool(self._tasks)

    def counterpart(self, results: Sequence[Result], named: bool) -> tuple[Stored, Result] | None:
        """The pair with the greatest loss, of one instance if possible.

        Unless the gate has ``named`` the task, only a lost success on one instance is of interest.
        """
        earlier = self._tasks.get((results[0].suite, results[0].task), [])
        if len({old.result.variant for old in earlier}) > 1:
            earlier = [old for old in earlier if old.result.variant == results[0].variant]
        judged = [result for result in results if result.outcome != "error"]
        trials = {old.result.trial: old for old in earlier}
        pairs = [(trials[new.trial], new) for new in judged if new.trial in trials]
        if named and earlier and not any(_loss(pair) > (0, 0, 0) for pair in pairs):
            best = max(earlier, key=lambda old: _merit(old.result))
            pairs += [(best, new) for new in judged]
        worst = max(pairs, key=_loss, default=None)
        return worst if worst and (named or _loss(worst)[0] > 0) else None


def align(old: Stored, new: Stored) -> Alignment:
    return Alignment(stored.load(old.run, old.result), stored.load(new.run, new.result))


def _merit(result: Result) -> tuple[float, ...]:
    return result.outcome == "success", result.verdict == "passed", result.score or 0


def _loss(pair: tuple[Stored, Result]) -> tuple[float, ...]:
    return tuple(a - b for a, b in zip(_merit(pair[0].result), _merit(pair[1]), strict=True))
