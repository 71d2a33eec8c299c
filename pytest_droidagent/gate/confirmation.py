"""The sequential test by which reruns confirm that a task got worse, or let it go."""

from __future__ import annotations

from typing import Literal, NamedTuple

from ..core.result import Trial
from . import exact
from .exact import Counts
from .measures import Measure, measures
from .pairs import Pair
from .rules import Rules

#: An ``open`` task needs more reruns. A ``doubtful`` one did worse, but not beyond chance.
State = Literal["clear", "open", "doubtful", "regressed"]


class Confirmation(NamedTuple):
    """The test of one measure of a task, after some of its reruns."""

    measure: Measure
    counts: Counts
    #: The largest p-value that confirms, and the reruns that the test may still use.
    limit: float
    reruns_left: int
    state: State
    #: While it is open, the bad reruns that would still be needed.
    needed: int = 0

    def after(self, rerun: Trial | None) -> Confirmation:
        """Return the test after one more rerun. One that errored, ``None``, changes nothing."""
        if self.state != "open" or rerun is None:
            return self
        counts = self.counts
        good = self.measure.is_good(rerun)
        if good is not None:
            counts = counts.then(good=int(good), played=1)
            if not good and counts.p <= self.limit:
                return self._replace(counts=counts, state="regressed", needed=0)
        return _unconfirmed(self.measure, counts, self.limit, self.reruns_left - 1)


def start_confirmations(pair: Pair, rules: Rules) -> list[Confirmation]:
    """Start a test for each measure by which the task's first trials are suspicious."""
    started = []
    for measure in measures(pair, rules.tolerance):
        counts = measure.count(pair.new.trials)
        if counts.suspicious:
            limit = confirming_p(measure.metric, counts.before, counts.played, rules)
            started.append(_unconfirmed(measure, counts, limit, rules.planned_reruns))
    return started


def confirming_p(metric: str, before: int, first: int, rules: Rules) -> float:
    """Return the largest p-value that confirms a task with so many trials on each side."""
    return exact.boundary(metric, before, first, rules.planned_reruns, rules.task_level(metric))


def _unconfirmed(measure: Measure, counts: Counts, limit: float, reruns_left: int) -> Confirmation:
    """Return a test that has not confirmed: open while it still could, and otherwise over."""
    needed = exact.reruns_to_confirm(counts, limit, reruns_left)
    if needed:
        return Confirmation(measure, counts, limit, reruns_left, "open", needed)
    state: State = "doubtful" if counts.unlikely else "clear"
    return Confirmation(measure, counts, limit, reruns_left, state)
