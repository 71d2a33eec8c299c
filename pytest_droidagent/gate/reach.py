"""What a comparison could not have detected, and how many trials would."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from statistics import NormalDist, median_low

import numpy as np

from ..core.errors import UsageError
from ..core.words import listed, plural
from . import exact
from .exact import Counts
from .pairs import Pair, by_variant
from .rules import MAX_RERUNS, SCORE_SHARE, VERDICT_SHARE, Rules
from .tasks import Finding, as_they_are, fixed_level, measures

#: "Would detect" means in this share of runs.
POWER = 0.8
_TRIALS = (*range(1, 13), 15, 20, 25, 30, 40, 50, 75, 100)


def _fewest(enough: Callable[[int], bool]) -> int | None:
    return next((trials for trials in _TRIALS if enough(trials)), None)


def _trials(count: int | None) -> str:
    return plural(count, "trial") if count else f"over {_TRIALS[-1]} trials"


@cache
def episodes_to_confirm(metric: str, counts: Counts, rules: Rules) -> int | None:
    """The reruns that confirm a task whose every episode is bad; ``None`` if the cap forbids it."""
    if not rules.confirms:
        level = rules.alpha * (VERDICT_SHARE + SCORE_SHARE) / (rules.tasks or 1)
        return 0 if counts.p <= level else None
    level = rules.task_level(metric)
    limit = exact.boundary(metric, counts.before, counts.played, rules.horizon, level)
    return exact.reruns_to_confirm(counts, limit, rules.max_reruns)


def _within_reach(before: int, played: int, rules: Rules) -> bool:
    return episodes_to_confirm("verdict", Counts(before, before, 0, played), rules) is not None


def require_reach(source: str, before: int, played: int, rules: Rules) -> None:
    """Refuse a gate that could not confirm even an always-passing task that breaks completely."""
    if rules.strict or _within_reach(before, played, rules):
        return
    needed = _fewest(lambda trials: _within_reach(trials, played, rules))
    ways = [f"save it with --droid-trials {needed} or more"] if needed else []
    for cap in (20, 30, 50, 100, MAX_RERUNS):
        wider = Rules(alpha=rules.alpha, tasks=rules.tasks, max_reruns=cap)
        counts = Counts(before, before, 0, played)
        if cap > rules.max_reruns and (reruns := episodes_to_confirm("verdict", counts, wider)):
            ways.append(f"allow --droid-max-reruns {reruns if cap == 20 else cap}")
            break
    ways.append("use --droid-gate strict if the agent is deterministic")
    raise UsageError(
        f"{source} has {_trials(before)} a task. With at most {plural(rules.max_reruns, 'rerun')}, "
        f"and a false-alarm budget of {rules.alpha:g} over {plural(rules.tasks or 1, 'task')}, the "
        "gate could not confirm even an always-passing task breaking completely. "
        f"It needs {f'a baseline of {_trials(needed)}' if needed else 'more reruns'}: "
        f"{', or '.join(ways)}."
    )


def limits(
    findings: Sequence[Finding], rules: Rules, shard: tuple[int, int] | None
) -> Iterator[str]:
    """Each completes "This run could not have detected"."""
    if rules.strict:
        yield (
            f"A drop in score of up to {rules.tolerance:g} points, or a change on an instance "
            "that was not played. The strict gate makes no allowance for chance."
        )
        return
    if shard:
        yield (
            f"A change in the suite as a whole, as this is shard {shard[0]} of {shard[1]}. Give "
            "all their run folders to `droidagent compare`."
        )
    variants = {} if shard else by_variant(finding.pair for finding in findings)
    for variant, pairs in variants.items():
        limit = _suite_limit(pairs, rules.tolerance, rules.suite_level(len(variants)))
        yield f"{variant}: {limit}" if len(variants) > 1 else limit
    yield from _task_limits(findings, rules)


def _task_limits(findings: Sequence[Finding], rules: Rules) -> Iterator[str]:
    pairs = [finding.pair for finding in findings]
    correction = None if rules.confirms else as_they_are(pairs, rules)[1]
    level = fixed_level(rules, len(pairs))

    def confirmable(metric: str, counts: Counts) -> bool:
        if correction:
            return correction.adjusted(counts.p) + counts.p <= level
        return episodes_to_confirm(metric, counts, rules) is not None

    blind: dict[str, list[Pair]] = {"verdict": [], "score": []}
    for pair in (f.pair for f in findings if f.state != "regressed" and f.pair.old.passes):
        for measure in measures(pair, rules.tolerance):
            counts = Counts(measure.good_before, measure.before, 0, len(pair.new.trials))
            if not confirmable(measure.metric, counts):
                blind[measure.metric].append(pair)
    for metric, what in (("verdict", "A complete break of"), ("score", "A lower score alone on")):
        if unseen := blind[metric]:
            rates = [pair.old.passes / len(pair.old.trials) for pair in unseen]
            rate = median_low(rates)
            names = listed((pair.key.task for pair in unseen), 4)
            whom = "any one task" if len(unseen) == len(pairs) > 1 else names
            some = " for half of them" if min(rates) < rate else ""
            needed = _trials(_trials_for_break(metric, rate, rules))
            yield f"{what} {whom}. It takes {needed} on each side{some}."
    before = median_low(len(pair.old.trials) for pair in pairs)
    played = median_low(len(pair.new.trials) for pair in pairs)
    if (chance := _halving_power(before, played, rules)) < POWER:
        needed = _trials(_fewest(lambda trials: _halving_power(trials, trials, rules) >= POWER))
        odds = f"{chance:.0%}" if chance >= 0.01 else "under 1%"
        yield (
            f"One task that always passed and now passes half the time: it is caught in {odds} "
            f"of runs. It takes {needed} on each side to reach {POWER:.0%}."
        )


@cache
def _trials_for_break(metric: str, rate: float, rules: Rules) -> int | None:
    def enough(trials: int) -> bool:
        good = math.floor(rate * trials + 1e-9)
        counts = Counts(good, good if metric == "score" else trials, 0, trials)
        return good > 0 and episodes_to_confirm(metric, counts, rules) is not None

    return _fewest(enough)


def _halving_power(before: int, played: int, rules: Rules) -> float:
    if not rules.confirms:
        return exact.power(before, played, 0, fixed_level(rules, 1), 0.5)
    limit = exact.boundary("verdict", before, played, rules.horizon, rules.task_level("verdict"))
    return exact.power(before, played, rules.max_reruns, limit, 0.5)


class _SuitePower:
    """The whole-suite test, normally approximated, when each task loses a share of its passes."""

    def __init__(self, pairs: Sequence[Pair], tolerance: float, level: float) -> None:
        counts = [
            (len(p.old.trials), len(p.new.trials), sum(t.success for t in p.old.trials))
            for p in pairs
        ]
        self.before, self.played, passes = np.array(counts, dtype=float).T
        self.rate = passes / self.before
        now = np.array([sum(t.success for t in p.new.trials) for p in pairs]) / self.played
        # The variance of one episode. A single trial shows it only against the other side.
        within = self.rate * (1 - self.rate) * self.before / np.maximum(self.before - 1, 1)
        self.noise = np.where(self.before > 1, within, (self.rate + now) / 2 - self.rate * now)
        self.tolerance, self.z = tolerance, NormalDist().inv_cdf(1 - level)

    def smallest_drop(self, trials: int = 0) -> float | None:
        """In points, with at least so many trials on each side."""
        n, m = np.maximum(self.before, trials), np.maximum(self.played, trials)
        lost = np.linspace(0.01, 1, 100)[:, None]
        square = np.maximum(self.rate - self.noise, 0)
        noise_now = (1 - lost) * self.rate - (1 - lost) ** 2 * square
        variance = self.noise / n + noise_now / m
        between = n * m / (n + m) * (lost**2 * square + variance)
        pooled = ((n - 1) * self.noise + (m - 1) * noise_now + between) / (n + m - 1)
        step = 1 / n + 1 / m
        critical = self.z * np.sqrt((pooled * step).sum(axis=1)) + step.mean() / 2
        critical = np.maximum(critical, self.tolerance / 100 * len(n))
        drops = lost[:, 0] * self.rate.sum()
        found = drops >= critical + NormalDist().inv_cdf(POWER) * np.sqrt(variance.sum(axis=1))
        return float(100 * drops[found.argmax()] / len(n)) if found.any() else None


def _suite_limit(pairs: Sequence[Pair], tolerance: float, level: float) -> str:
    model = _SuitePower(pairs, tolerance, level)
    if not model.rate.any():
        return "Any fall in success: no task succeeded in the baseline."
    drop = model.smallest_drop()
    wanted = math.ceil((drop or 100 * model.rate.mean()) / 2)
    size = f"of less than about {drop:.0f} points" if drop else "of any size"
    text = f"A fall in the whole suite's success {size}."
    if wanted <= tolerance:
        return text
    needed = _fewest(lambda trials: (model.smallest_drop(trials) or math.inf) <= wanted)
    return f"{text} It takes {_trials(needed)} on each side to detect {plural(wanted, 'point')}."
