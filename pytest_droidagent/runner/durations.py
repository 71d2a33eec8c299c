"""Estimates how long each item will take, so that the longest can start first."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean, median

from ..core.secrets import mask
from .plan import PlannedItem


class Durations:
    """Seconds by task, from earlier runs and from this one. Other trials take about as long."""

    def __init__(self, device: str, past: Mapping[str, float]) -> None:
        self._where = "sim" if device == "sim" else "device"
        self._past = past
        self._now: dict[str, list[float]] = defaultdict(list)

    def _name(self, item: PlannedItem) -> str:
        return mask(f"{self._where} {item.agent} {item.suite} {item.variant} {item.task}")

    def estimate(self, items: Sequence[PlannedItem]) -> dict[str, float]:
        """Give seconds by node id. A task with no past is sized by its steps."""
        items = [item for item in items if item.task]
        known = {}
        for item in items:
            if self._name(item) in self._past:
                known[item] = self._past[self._name(item)]
        paces = [seconds / _likely_steps(item) for item, seconds in known.items()]
        pace = median(paces) if paces else 1
        return {item.nodeid: known.get(item, pace * _likely_steps(item)) for item in items}

    def note(self, item: PlannedItem, seconds: float) -> None:
        self._now[self._name(item)].append(seconds)

    def updated(self) -> dict[str, float] | None:
        """Give the durations to keep for the next run, or ``None`` if none was measured."""
        if not self._now:
            return None
        measured = {name: round(fmean(times), 3) for name, times in self._now.items()}
        return {**self._past, **measured}


def _likely_steps(item: PlannedItem) -> int:
    """android_world's budgets are about twice the optimal count, but coarser."""
    if item.optimal_steps:
        return 2 * item.optimal_steps
    return item.max_steps
