"""The former, stateful way to ask ``reruns`` what is to become of an item."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..core.result import Result, TaskKey
from ..storage.results.result_set import ResultSet
from .reruns import next_reruns, rule_on
from .rules import Rules


class Ruling(NamedTuple):
    rerun: int | None = None
    excuse: str | None = None
    charge: str | None = None


class Referee:
    def __init__(self, baseline: ResultSet, rules: Rules, items: Mapping[str, TaskKey]) -> None:
        self.baseline, self.rules, self._task_of = baseline, rules, items
        self._heard: dict[TaskKey, dict[str, Sequence[Result] | None]] = {}
        for nodeid, key in items.items():
            self._heard.setdefault(key, {})[nodeid] = None
        self.charged: set[TaskKey] = set()

    def hear(self, nodeid: str, results: Sequence[Result], *, may_rerun: bool = True) -> Ruling:
        heard = self._heard[self._task_of[nodeid]]
        heard[nodeid] = results
        if not self.rules.strict:
            results = [result for own in heard.values() for result in own or ()]
        complete = None not in heard.values()
        wanted = next_reruns(self.baseline, self.rules, results) if complete and may_rerun else []
        if wanted:
            return Ruling(rerun=wanted[0].trial)
        ruling = rule_on(self.baseline, self.rules, results, complete=complete)
        self.charged.update(ruling.regressed)
        return Ruling(None, ruling.excuse, ruling.charge)
