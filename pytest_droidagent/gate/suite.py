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

from ..storage.samples.sample import Trial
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


def _values(trials: Sequence[Trial]) -> Floats:
    rows = [(t.success, t.passed, t.score, t.steps, t.tokens) for t in trials]
    values: Floats = np.array(rows, dtype=float) * _SCALE  # what was not measured becomes NaN
    return values


@cache
def _deals(total: int, chosen: int) -> Floats:
    """Every way to choose, as rows of 0 and 1."""
    ways = combinations(range(total), chosen)
    return np.array([[index in way for index in range(total)] for way in ways], dtype=float)


def _shuffled(sides: Sequence[tuple[Floats, Floats]], draws: int) -> Floats:
    """Sums of the tasks' changes, had each task's episodes been dealt to the sides at random."""
    rng = np.random.default_rng(0)  # the same trials always get the same verdict
    sums = np.zeros((draws, sides[0][0].shape[1]))
    for old, new in sides:
        values = np.vstack([old, new])
        values = np.nan_to_num(values - values.mean(axis=0)) * (1 / len(old) + 1 / len(new))
        if not values.any():
            continue
        if math.comb(len(values), len(new)) <= 500:
            changes = _deals(len(values), len(new)) @ values
            sums += changes.take(rng.integers(len(changes), size=draws), axis=0)
        else:
            dealt = np.tile(np.arange(len(values)) < len(new), (draws, 1))
            sums += rng.permuted(dealt, axis=1) @ values
    return sums


def _weight(old: Floats, new: Floats) -> float:
    """All but 1. Counts tie often, which wastes the budget; this ranks a loss on a reliable task
    just above one on a flaky task. No deal changes it, so the test stays exact."""
    return float(1 + (old[:, 0].sum() + new[:, 0].sum()) / (len(old) + len(new)) / 100_000)


def _p_values(sides: Sequence[tuple[Floats, Floats]], observed: Floats, level: float) -> Floats:
    """Westfall and Young's max-T: measures that move together are not charged twice."""
    draws = min(20_000, max(4000, int(100 / level)))
    sums = _shuffled(sides, draws)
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
    sides = [(_values(pair.old.trials), _values(pair.new.trials)) for pair in pairs]
    before, now = (np.array([v.mean(axis=0) for v in side]) for side in zip(*sides, strict=True))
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
        weights = np.array([_weight(old, new) for old, new in sides])[:, None] * _WORSE
        signed = [
            ((old * weight)[:, gated], (new * weight)[:, gated])
            for (old, new), weight in zip(sides, weights, strict=True)
        ]
        observed = np.nansum((now - before) * weights, axis=0)[gated]
        for column, p in zip(gated, _p_values(signed, observed, level), strict=True):
            change = changes[column]
            change.regressed = bool(change.change * _WORSE[column] > limits[column] + 1e-9)
            if not rules.strict:
                change.p = float(p)
                change.regressed &= change.p <= level and _worse_on_twins(pairs, change.metric)
    return list(changes.values())
