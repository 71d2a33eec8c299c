"""How long each item is likely to take."""

from __future__ import annotations

from collections import defaultdict
from statistics import fmean, median
from typing import TYPE_CHECKING

from ..core.secrets import mask

if TYPE_CHECKING:
    from .run import Planned, Run

_KEY = "droidagent/durations"


class Durations:
    """Kept in pytest's cache, by task: other trials and seeds take about as long."""

    def __init__(self, run: Run) -> None:
        self._run, self._cache = run, getattr(run.config, "cache", None)
        stored = self._cache.get(_KEY, {}) if self._cache else {}
        self._past: dict[str, float] = stored if isinstance(stored, dict) else {}
        self._now: dict[str, list[float]] = defaultdict(list)

    def _name(self, planned: Planned) -> str:
        where = "sim" if self._run.settings.device == "sim" else "device"
        return mask(f"{where} {planned.agent} {planned.suite} {planned.variant} {planned.task}")

    def estimates(self) -> dict[str, float]:
        """By node id. A task with no past is sized by its steps, at the others' pace."""
        todo = [p for p in self._run.plan if p.task and p.key not in self._run.finished]
        # android_world's budgets are about twice the optimal count, but coarser.
        steps = {p: 2 * (p.optimal_steps or 0) or p.max_steps for p in todo}
        known = {p: self._past[name] for p in todo if (name := self._name(p)) in self._past}
        pace = median(known[p] / steps[p] for p in known) if known else 1
        return {p.nodeid: known.get(p, pace * steps[p]) for p in todo}

    def note(self, planned: Planned, seconds: float) -> None:
        self._now[self._name(planned)].append(seconds)

    def save(self) -> None:
        if self._cache and self._now:
            now = {name: round(fmean(times), 3) for name, times in self._now.items()}
            self._cache.set(_KEY, self._past | now)
