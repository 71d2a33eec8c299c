"""The episodes whose scores a test compared, and the term of the score that fell between them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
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
        old, new = _mean_terms(task.old), _mean_terms(task.new)
        if old and new:
            before.update(old)
            now.update(new)
            known += 1
    terms = [
        Term(name, before[name] / known, now[name] / known) for name in sorted({*before, *now})
    ]
    fallen = [term for term in terms if term.before - term.now >= _SMALLEST_FALL]
    return max(fallen, key=lambda term: term.before - term.now, default=None)


def _mean_terms(trials: Sequence[Trial]) -> dict[str, float]:
    known = [trial.terms for trial in trials if trial.terms]
    names = {name for terms in known for name in terms}
    return {name: sum(terms.get(name, 0) for terms in known) / len(known) for name in names}
