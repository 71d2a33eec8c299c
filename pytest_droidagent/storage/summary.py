"""The content of ``run.json``: what a run was asked to do, how it ended, and its totals."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from ..core.result import Result, Totals, by_variant, final
from ..core.settings import Settings

#: The keys that the file has only when there is something to say.
_OPTIONAL_KEYS = ("resumed", "stopped", "shard", "gating", "gate", "saved")


@dataclass(frozen=True, order=True)
class SelectedTask:
    """A task that one test was selected to play, with its budget of steps."""

    suite: str
    variant: str
    task: str
    max_steps: int | None


@dataclass(frozen=True)
class Gating:
    """How a run was gated, so that it can be judged again in the same way."""

    #: The baseline's digest.
    baseline: str
    #: The fields of the gate's ``Rules``.
    rules: dict[str, Any]


@dataclass(frozen=True)
class Saved:
    """The baseline that a run wrote."""

    #: The digest of the baseline as it was written.
    baseline: str
    #: Its digest before, if some of its tasks were kept.
    updates: str | None


@dataclass
class RunSummary:
    """Everything that is stored of a run but its results. Each field is a key of ``run.json``."""

    settings: Settings
    #: Times in ISO 8601. A run that was killed never finished.
    started: str | None = None
    finished: str | None = None
    #: The number of episodes that were selected, without reruns.
    planned: int = 0
    #: The time of each resumption.
    resumed: list[str] = field(default_factory=list)
    #: Why the run ended early.
    stopped: str | None = None
    #: ``(K, N)`` for the K-th of N shards.
    shard: tuple[int, int] | None = None
    #: The options that shape an episode and are not among the settings, by name.
    options: dict[str, object] = field(default_factory=dict)
    selected: list[SelectedTask] = field(default_factory=list)
    gating: Gating | None = None
    #: The gate's verdict, as ``Verdict.to_dict`` gives it.
    gate: dict[str, Any] | None = None
    saved: Saved | None = None
    totals: Totals = field(default_factory=lambda: Totals.of([]))
    #: The totals of each variant.
    variants: dict[str, Totals] = field(default_factory=dict)
    #: The kinds of device that were played on.
    devices: list[str] = field(default_factory=list)

    def count(self, results: Iterable[Result]) -> None:
        """Fill in ``totals``, ``variants`` and ``devices`` from every attempt so far."""
        standing = final(results)
        self.variants = {name: Totals.of(group) for name, group in by_variant(standing).items()}
        self.totals = Totals.of(standing)
        if len(self.variants) > 1:  # variants are never pooled
            self.totals = replace(self.totals, success_rate=None, mean_score=None)
        self.devices = sorted({result.device.kind for result in standing} - {"unknown"})

    def to_dict(self) -> dict[str, Any]:
        """Return the summary as it is stored."""
        data = asdict(self)
        for key in _OPTIONAL_KEYS:
            if not data[key]:
                del data[key]
        return data
