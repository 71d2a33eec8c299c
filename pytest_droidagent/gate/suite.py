"""Whether the suite as a whole got worse: a permutation test that pairs by task."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from statistics import fmean

import numpy as np
from scipy.special import stdtrit

from .exact import Floats
from .pairs import Pair
from .rules import Rules

#: What each measure is multiplied by to be shown, and the direction in which it is worse.
METRICS = {
    "success": (100, -1),
    "passed": (100, -1),
    "score": (1, -1),
    "steps": (1, 1),
    "tokens": (1, 1),
}
_SCALE, _WORSE = np.array(list(METRICS.values()), dtype=float).T


@dataclass
class Change:
    """The means over tasks, in which each task weighs the same."""

    variant: str
    metric: str
    tasks: int
    baseline: float
    candidate: float
    change: float
    interval: tuple[float, float] | None
    #: Adjusted for the other measures that are gated; ``None`` if this one is not.
    p: float | None = None
    regressed: bool = False
    text: str = ""


class _Block:
    """The tasks that have as many trials as each other, by ``[task, trial, measure]``."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        rows = [
            [(t.success, t.passed, t.score, t.steps, t.tokens) for t in p.old.trials + p.new.trials]
            for p in pairs
        ]
        self.values = np.array(rows, dtype=float) * _SCALE  # what was not measured becomes NaN
        self.old, self.new = np.split(self.values, [len(pairs[0].old.trials)], axis=1)

    def terms(self, columns: list[int]) -> Floats:
        """Summed over the candidate's trials, these say how much worse each task got."""
        centred = np.nan_to_num(self.values - self.values.mean(axis=1, keepdims=True))
        # Counts tie often, which wastes the budget. This ranks a loss on a reliable task just
        # above one on a flaky task; no deal changes it, so the test stays exact.
        weight = 1 + self.values[:, :, :1].mean(axis=1, keepdims=True) / 100_000
        scale = 1 / self.old.shape[1] + 1 / self.new.shape[1]
        return np.asarray(centred * weight * scale * _WORSE)[:, :, columns]


def _blocks(pairs: Sequence[Pair]) -> list[_Block]:
    groups: dict[tuple[int, int], list[Pair]] = {}
    for pair in pairs:
        groups.setdefault((len(pair.old.trials), len(pair.new.trials)), []).append(pair)
    return [_Block(group) for group in groups.values()]


@cache
def _deals(total: int, chosen: int) -> Floats:
    """Every way to choose, as rows of 0 and 1."""
    ways = combinations(range(total), chosen)
    return np.array([[index in way for index in range(total)] for way in ways], dtype=float)


def _shuffled(terms: Floats, chosen: int, rng: np.random.Generator, draws: int) -> Floats:
    """Sums over the tasks, had each one's episodes been dealt to the two sides at random."""
    _, total, columns = terms.shape
    sums = np.zeros((draws, columns))
    for task in terms[terms.any(axis=(1, 2))]:
        if math.comb(total, chosen) <= 500:
            changes = _deals(total, chosen) @ task
            sums += changes.take(rng.integers(len(changes), size=draws), axis=0)
        else:
            sums += rng.permuted(np.tile(np.arange(total) < chosen, (draws, 1)), axis=1) @ task
    return sums


def _p_values(blocks: Sequence[_Block], columns: list[int], level: float) -> Floats:
    """Westfall and Young's max-T: measures that move together are not charged twice."""
    draws = min(20_000, max(4000, int(100 / level)))
    rng = np.random.default_rng(0)  # the same trials always get the same verdict
    observed, sums = np.zeros(len(columns)), np.zeros((draws, len(columns)))
    for block in blocks:
        terms, chosen = block.terms(columns), block.new.shape[1]
        observed += terms[:, -chosen:].sum(axis=(0, 1))
        sums += _shuffled(terms, chosen, rng, draws)
    spread = np.sqrt((np.square(sums).sum(axis=0) + np.square(observed)) / (draws + 1))
    varies = spread > 1e-9
    if not varies.any():
        return np.ones(len(observed))
    worst = (sums[:, varies] / spread[varies]).max(axis=1)
    reached = worst[:, None] >= observed / np.where(varies, spread, 1) - 1e-9
    return np.where(varies, (1 + reached.sum(axis=0)) / (draws + 1), 1)


def _interval(
    changes: Floats, old: Floats, new: Floats, alpha: float
) -> tuple[float, float] | None:
    """Student's, over the tasks' changes; for a single task, over its trials."""
    if len(changes) > 1:
        variance, freedom = changes.var(ddof=1) / len(changes), len(changes) - 1
    elif freedom := min(len(old), len(new)) - 1:
        variance = old.var(ddof=1) / len(old) + new.var(ddof=1) / len(new)
    else:
        return None
    margin = float(stdtrit(freedom, 1 - alpha / 2) * math.sqrt(variance))
    return float(changes.mean()) - margin, float(changes.mean()) + margin


def _widened(change: Change, episodes: int, alpha: float) -> tuple[float, float]:
    """Tasks that all change alike show no spread, yet a rare flip could have gone unseen."""
    unseen = 100 * (1 - (alpha / 2) ** (1 / episodes))
    low, high = change.interval or (change.change, change.change)
    return min(low, change.change - unseen), max(high, change.change + unseen)


def _allowed(change: Change, rules: Rules) -> float | None:
    """How much worse the measure may get; ``None`` if it is not gated."""
    if change.metric not in ("steps", "tokens"):
        return None if rules.strict else rules.tolerance  # strict has judged each episode
    percent = rules.steps_tolerance if change.metric == "steps" else rules.tokens_tolerance
    return None if percent is None else change.baseline * percent / 100


def _worse_on_twins(pairs: Sequence[Pair], metric: str) -> bool:
    """Keeps a draw of hard instances from failing an unchanged agent run after run."""
    twins = [
        [(getattr(old, metric), getattr(new, metric)) for old, new in pair.twins] for pair in pairs
    ]
    changes = [
        fmean(new - old for old, new in task)
        for task in twins
        if task and not any(None in twin for twin in task)
    ]
    return not changes or METRICS[metric][1] * sum(changes) > 1e-9


def compare(pairs: Sequence[Pair], rules: Rules, level: float | None) -> list[Change]:
    """The changes of one variant, without its reruns. With no ``level``, none is judged."""
    blocks = _blocks(pairs)
    before = np.vstack([block.old.mean(axis=1) for block in blocks])
    now = np.vstack([block.new.mean(axis=1) for block in blocks])
    sides = [side for block in blocks for side in zip(block.old, block.new, strict=True)]
    same = all(t.passed == t.success for pair in pairs for t in pair.old.trials + pair.new.trials)
    changes: dict[int, Change] = {}
    for column, metric in enumerate(METRICS):
        known = ~np.isnan(now[:, column] - before[:, column])
        if not known.any() or (metric == "passed" and same):
            continue
        old, new = before[known, column], now[known, column]
        only = sides[int(known.argmax())]
        interval = _interval(new - old, only[0][:, column], only[1][:, column], rules.alpha)
        means = float(old.mean()), float(new.mean()), float((new - old).mean())
        change = changes[column] = Change(pairs[0].key.variant, metric, len(old), *means, interval)
        if metric in ("success", "passed"):
            change.interval = _widened(change, sum(min(map(len, s)) for s in sides), rules.alpha)
        if change.interval and metric not in ("steps", "tokens"):
            low, high = change.interval
            change.interval = max(low, -change.baseline), min(high, 100 - change.baseline)
    limits = {at: limit for at, c in changes.items() if (limit := _allowed(c, rules)) is not None}
    if level and limits:
        gated = list(limits)
        for column, p in zip(gated, _p_values(blocks, gated, level), strict=True):
            change = changes[column]
            change.regressed = bool(change.change * _WORSE[column] > limits[column] + 1e-9)
            if not rules.strict:
                change.p = float(p)
                change.regressed &= change.p <= level and _worse_on_twins(pairs, change.metric)
    return list(changes.values())
