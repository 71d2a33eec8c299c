"""Hears each item's results during a run, and says what is to become of the item.

There is one for a run, so a task is judged on all its trials wherever they were played: by the
item that finishes last, which also plays the reruns.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..core.result import Result
from ..storage.samples.runs import records
from ..storage.samples.sample import Sample, TaskKey
from . import tasks, wording
from .pairs import Pair, Pairing
from .rules import Rules


class Ruling(NamedTuple):
    """With none of these, the item's own assertions decide."""

    #: The trial to play once more.
    rerun: int | None = None
    #: Why a failed assertion is to be expected.
    excuse: str | None = None
    #: Why the item fails, whatever its assertions said.
    charge: str | None = None


class Referee:
    def __init__(self, baseline: Sample, rules: Rules, items: Mapping[str, TaskKey]) -> None:
        self.baseline, self.rules, self._task_of = baseline, rules, items
        self._heard: dict[TaskKey, dict[str, Sequence[Result] | None]] = {}
        for nodeid, key in items.items():
            self._heard.setdefault(key, {})[nodeid] = None
        #: The tasks whose regression shows as a failed item.
        self.charged: set[TaskKey] = set()

    def hear(self, nodeid: str, results: Sequence[Result], *, may_rerun: bool = True) -> Ruling:
        """``results`` are all that the item has given so far."""
        heard = self._heard[self._task_of[nodeid]]
        heard[nodeid] = results
        if not self.rules.strict:
            results = [result for own in heard.values() for result in own or ()]
        pairing = Pairing.of(self.baseline, Sample("", records(results)))
        if pairing.stale or pairing.new or not (pairs := pairing.pairs):
            return Ruling()
        old = pairs[0].old
        known = f"passed {old.passes} of {len(old.trials)} in the baseline"
        if self.rules.strict:
            return self._rule([tasks.strictly(pair, self.rules) for pair in pairs], known)
        if None in heard.values() or not self.rules.confirms:
            return Ruling(excuse=f"{known}; judged when all its trials have run")
        if may_rerun and (trial := self._next_rerun(pairs)) is not None:
            return Ruling(rerun=trial)
        return self._rule([tasks.by_reruns(pair, self.rules) for pair in pairs], known)

    def _next_rerun(self, pairs: Sequence[Pair]) -> int | None:
        wanted = (tasks.next_rerun(pair, self.rules) for pair in pairs)
        return next((trial for trial in wanted if trial is not None), None)

    def _rule(self, findings: Sequence[tasks.Finding], known: str) -> Ruling:
        if regressed := [finding for finding in findings if finding.state == "regressed"]:
            self.charged.update(finding.pair.key for finding in regressed)
            return Ruling(charge=f"{regressed[0].pair.key.task} {wording.of_task(regressed[0])}")
        if findings[0].pair.new.reruns:
            return Ruling(excuse=f"not confirmed: {wording.of_task(findings[0])}")
        return Ruling(excuse=known)
