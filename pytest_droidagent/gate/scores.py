"""The episodes whose scores a test compared, and the term of the score that fell between them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from ..core.result import Trial

#: A term that fell by fewer points than this would show no change.
_SMALLEST_FALL = 0.05


class Compared(NamedTuple):
    """One task's episodes on each side."""

    old: Sequence[Trial]
    new: Sequence[Trial]
    #: Which episodes they are, such as "its passes"; empty if they are all.
    which: str = ""


class Term(NamedTuple):
    """One term of the score, with its mean points in the baseline and now."""

    name: str
    before: float
    now: float

    def __str__(self) -> str:
        return f"{self.name} fell from {self.before:.1f} to {self.now:.1f}"


def term_that_fell(tasks: Iterable[Compared]) -> Term | None:
    """Return the term whose mean over the tasks fell most, or ``None`` if none is known to have.

    Other tools' results have no terms, and nor have the trials that release 18fdb08 saved.
    """
    before: Counter[str] = Counter()
    now: Counter[str] = Counter()
    known = 0
    for task in tasks:
        if all(trial.has_terms for trial in [*task.old, *task.new]):
            before.update(_mean_terms(task.old))
            now.update(_mean_terms(task.new))
            known += 1
    terms = [
        Term(name, before[name] / known, now[name] / known) for name in sorted({*before, *now})
    ]
    fallen = [term for term in terms if term.before - term.now >= _SMALLEST_FALL]
    return max(fallen, key=lambda term: term.before - term.now, default=None)


def _mean_terms(trials: Sequence[Trial]) -> dict[str, float]:
    names = {name for trial in trials for name in trial.terms}
    return {name: fmean(trial.terms.get(name, 0) for trial in trials) for name in names}
