"""The causes of a run's failures, as the first page lists them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..core.result import Result, TaskKey, final
from ..gate.cause import Cause, Failure
from ..gate.causes import find
from ..storage.results.runs import of_run
from ..storage.summary import RunSummary
from .comparisons import SIDE_NAMES, Comparison

if TYPE_CHECKING:
    from ..gate.verdict import Verdict

#: How many causes head the page. The others are folded away, unless a regressed task has them.
_MOST_SHOWN = 5


class RunCauses(NamedTuple):
    """A run's causes in three lists, each with the largest first."""

    largest: list[Cause]
    smaller: list[Cause]
    #: Those that the baseline has too.
    known: list[Cause]

    @property
    def new(self) -> list[Cause]:
        return self.largest + self.smaller


def causes_of(
    run: Path, summary: RunSummary, results: Sequence[Result], gate: Verdict | None
) -> RunCauses:
    """Return the verdict's causes or, with no verdict, group the run's failures now."""
    if gate is None:
        found = find(None, of_run(run, summary, results)).new
        return RunCauses(found[:_MOST_SHOWN], found[_MOST_SHOWN:], [])
    regressed = {task.task for task in gate.regressed}
    causes = RunCauses([], [], gate.known_causes)
    for place, cause in enumerate(gate.causes):
        if place < _MOST_SHOWN or regressed.intersection(cause.tasks):
            causes.largest.append(cause)
        else:
            causes.smaller.append(cause)
    return causes


def route_comparisons(
    causes: Sequence[Cause], results: Sequence[Result]
) -> dict[TaskKey, list[Comparison]]:
    """Return, by task, where the causes' episodes leave the baseline's routes; examples first."""
    by_trace = {result.trace: result for result in final(results, reruns=True) if result.trace}
    examples = [cause.example for cause in causes]
    others = [failure for cause in causes for failure in cause.failures]
    comparisons: dict[TaskKey, list[Comparison]] = {}
    for failure in dict.fromkeys(examples + others):
        result = by_trace.get(failure.trace or "")
        comparison = _in_words(failure, result) if result else None
        if comparison:
            comparisons.setdefault(comparison.result.task_key, []).append(comparison)
    return comparisons


def _in_words(failure: Failure, result: Result) -> Comparison | None:
    parting = failure.parting
    if parting is None:
        return None
    details = [(SIDE_NAMES[0], parting.baseline_did), (SIDE_NAMES[1], parting.did)]
    if not parting.same_instance:
        details.append(("Note", f"The baseline's route is that of trial {parting.baseline_trial}"))
    title = f"Parts from the baseline at step {parting.step}"
    return Comparison(result, title, parting.index, details)
