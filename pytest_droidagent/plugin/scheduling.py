"""An xdist scheduler that starts the longest items first."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pytest
from xdist.scheduler import LoadScheduling

from . import internals

#: xdist's worker starts an item only when it also holds the next, or has been told to shut down.
_HELD_BY_A_WORKER = 2


def install(config: pytest.Config, seconds: Mapping[str, float]) -> None:
    """Use our scheduler, unless the user chose one. ``seconds`` estimates each item's time."""
    internals.replace_scheduler(config, LoadScheduling, LongestFirst(config, seconds))


class LongestFirst(LoadScheduling):
    """Gives each worker two items and no more. The first two rounds go forwards and backwards."""

    collection: list[str] | None

    def __init__(self, config: pytest.Config, seconds: Mapping[str, float]) -> None:
        super().__init__(config)
        self._seconds = seconds

    def schedule(self) -> None:
        if self.collection is None:
            nodeids, *others = self.node2collection.values()
            if any(other != nodeids for other in others):
                super().schedule()  # it shows how they differ, and gives up
                return
            self.collection = nodeids
            indices = range(len(nodeids))
            self.pending[:] = sorted(indices, key=lambda i: -self._seconds.get(nodeids[i], 0))
            ready = [node for node in self.nodes if node in self.node2collection]
            ready.sort(key=internals.slot_of)
            for node in [*ready, *reversed(ready)]:
                self._deal(node, 1)
        for node in self.nodes:
            self.check_schedule(node)

    def check_schedule(self, node: Any, duration: float = 0) -> None:
        if node.shutting_down or self.collection is None or node not in self.node2collection:
            return
        self._deal(node, _HELD_BY_A_WORKER - len(self.node2pending[node]))
        if len(self.node2pending[node]) < _HELD_BY_A_WORKER:
            node.shutdown()

    def _deal(self, node: Any, count: int) -> None:
        indices = self.pending[:count]
        if indices:
            del self.pending[:count]
            self.node2pending[node].extend(indices)
            node.send_runtest_some(indices)
