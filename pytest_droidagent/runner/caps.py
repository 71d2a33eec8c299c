"""The caps on what agents spend: the run's sum, and where a cap or a cassette saw no call."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Sequence

from ..core.episode import EpisodeFacts
from ..core.result import Result
from .option import OptionValues
from .options import MAX_COST, MAX_TOKENS, RECORD

NOTHING_RECORDED = (
    f"{RECORD.flag} saw no model call, so none was recorded or replayed. "
    "If the agent calls a model, it does so at an address of its own, and live."
)


class Spending:
    """What a run has spent. The controller keeps the sum, and workers add each call to it."""

    def __init__(self, max_cost: float | None) -> None:
        self._max_cost = max_cost
        self._spent = 0.0
        self._lock = threading.Lock()

    def add(self, dollars: float) -> str | None:
        """Add to the run's cost, and give the reason if the run has to stop."""
        with self._lock:
            self._spent = round(self._spent + dollars, 10)
            spent = self._spent
        if self._max_cost is None or spent < self._max_cost:
            return None
        return f"the run has spent ${spent:.4g}, and {MAX_COST.flag} is {self._max_cost:g}"


def unenforced(values: OptionValues, episode: EpisodeFacts) -> list[str]:
    """Give the flags of the caps that were set, and that this episode was not measured for."""
    if episode.ending == "error":
        return []
    flags = []
    if values[MAX_TOKENS] and episode.tokens is None:
        flags.append(MAX_TOKENS.flag)
    if values[MAX_COST] and episode.cost is None:
        flags.append(MAX_COST.flag)
    return flags


def had_nothing_to_record(values: OptionValues, episode: EpisodeFacts) -> bool:
    """Say whether calls were to be recorded or replayed, and the proxy saw none."""
    return values[RECORD] != "off" and episode.ending != "error" and not episode.usage


def warnings(values: OptionValues, results: Sequence[Result]) -> list[str]:
    """Give a line for each cap that was not enforced, and one if cassettes saw no call."""
    counts: Counter[str] = Counter()
    for result in results:
        counts.update(unenforced(values, result))
    lines = [
        f"{flag} was not enforced in {count} of {len(results)} episodes: "
        "their model calls were not seen, or had no usage or price."
        for flag, count in sorted(counts.items())
    ]
    unseen = [result for result in results if NOTHING_RECORDED in result.notes]
    if unseen:
        lines.append(f"In {len(unseen)} of {len(results)} episodes, {NOTHING_RECORDED}")
    return lines
