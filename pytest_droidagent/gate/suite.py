"""Whether the suite as a whole got worse: each measure's mean change, its interval and its test."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ..core.result import Trial
from . import permutation
from .distributions import Floats, student_limit
from .pairs import Pair
from .permutation import NEGLIGIBLE
from .rules import Rules


class Metric(NamedTuple):
    #: What a trial's value is multiplied by to be shown.
    scale: int
    #: The sign of a change for the worse.
    worse: int


METRICS = {
    "success": Metric(scale=100, worse=-1),
    "passed": Metric(scale=100, worse=-1),
    "score": Metric(scale=1, worse=-1),
    "steps": Metric(scale=1, worse=1),
    "tokens": Metric(scale=1, worse=1),
}
RATES = ("success", "passed")
#: These have no upper end. The others run from 0 to 100.
COSTS = ("steps", "tokens")
#: Each metric's place along the last axis of the arrays below.
_COLUMNS = {metric: column for column, metric in enumerate(METRICS)}
_SCALES = np.array([metric.scale for metric in METRICS.values()])
_WORSE = np.array([metric.worse for metric in METRICS.values()])


@dataclass
class Change:
    """One metric's means over tasks, in which each task weighs the same."""

    variant: str
    metric: str
    tasks: int
    baseline: float
    candidate: float
    change: float
    interval: tuple[float, float] | None
    #: Adjusted for the other metrics that are gated; ``None`` if this one is not.
    p: float | None = None
    regressed: bool = False
    text: str = ""
    #: Whether each episode was held only to the baseline's episodes of the same outcome.
    like_with_like: bool = False


class _TaskGroup:
    """Tasks with the same numbers of trials, as arrays by ``[task, trial, metric]``.

    What was not measured is NaN. The ``gated_costs`` are compared like with like, since an agent
    that succeeds more often takes other numbers of steps without having become wasteful.
    """

    def __init__(self, pairs: Sequence[Pair], gated_costs: Collection[str]) -> None:
        rows = []
        for pair in pairs:
            trials = pair.old.trials + pair.new.trials
            rows.append([(t.success, t.passed, t.score, t.steps, t.tokens) for t in trials])
        self.values = np.array(rows, dtype=float) * _SCALES
        self.old_trials = len(pairs[0].old.trials)
        self.new_trials = len(pairs[0].new.trials)
        self.old = self.values[:, : self.old_trials]
        self.new = self.values[:, self.old_trials :]
        #: Each task's mean, by ``[task, metric]``.
        self.old_means = self.old.mean(axis=1)
        self.new_means = self.new.mean(axis=1)
        #: How far each value lies from the mean of those that it is compared with.
        self.centred = self.values - self.values.mean(axis=1, keepdims=True)
        for metric in gated_costs:
            for task in range(len(pairs)):
                self._match_outcomes(task, _COLUMNS[metric])

    def _match_outcomes(self, task: int, column: int) -> None:
        """Set a task's means of one cost from the outcomes that both sides have.

        Each outcome weighs as much as it does in the candidate.
        """
        costs = self.values[task, :, column]
        outcomes = self.values[task, :, _COLUMNS["success"]]
        is_new = np.arange(len(costs)) >= self.old_trials
        is_known = ~np.isnan(costs)
        old_costs: list[float] = []
        new_costs: list[float] = []
        for outcome in np.unique(outcomes[is_known]):
            alike = is_known & (outcomes == outcome)
            self.centred[task, alike, column] = costs[alike] - costs[alike].mean()
            old, new = costs[alike & ~is_new], costs[alike & is_new]
            if len(old):
                old_costs += [old.mean()] * len(new)
                new_costs += list(new)
        self.old_means[task, column] = fmean(old_costs) if old_costs else np.nan
        self.new_means[task, column] = fmean(new_costs) if new_costs else np.nan

    def losses(self, metrics: list[str]) -> permutation.Losses:
        """Return values whose sum over the candidate's trials says how much worse each task got."""
        means = self.values.mean(axis=1, keepdims=True)
        centred = np.nan_to_num(self.centred)
        # Counts tie often, which wastes the budget. This ranks a loss on a reliable task just
        # above one on a flaky task; no deal changes it, so the test stays exact.
        tie_break = 1 + means[:, :, [_COLUMNS["success"]]] / 100_000
        scale = 1 / self.old_trials + 1 / self.new_trials
        terms = centred * tie_break * scale * _WORSE
        columns = [_COLUMNS[metric] for metric in metrics]
        return permutation.Losses(terms[:, :, columns], self.new_trials)


def compare(pairs: Sequence[Pair], rules: Rules, level: float | None) -> list[Change]:
    """The changes of one variant, without its reruns. With no ``level``, none is judged."""
    groups = _group_by_trials(pairs, rules.cost_tolerances)
    changes = []
    for metric in METRICS:
        if metric == "passed" and _passing_is_success(groups):
            continue
        change = _measure(pairs[0].key.variant, metric, groups, rules.alpha)
        if change is not None:
            change.like_with_like = metric in rules.cost_tolerances
            changes.append(change)
    if level:
        _judge(changes, pairs, groups, rules, level)
    return changes


def is_measured(pairs: Sequence[Pair], metric: str) -> bool:
    """Tell whether some task has a value of this metric on both sides."""

    def has_value(trials: Sequence[Trial]) -> bool:
        return any(getattr(trial, metric) is not None for trial in trials)

    return any(has_value(pair.old.trials) and has_value(pair.new.trials) for pair in pairs)


def _group_by_trials(pairs: Sequence[Pair], gated_costs: Collection[str]) -> list[_TaskGroup]:
    groups: dict[tuple[int, int], list[Pair]] = {}
    for pair in pairs:
        groups.setdefault((len(pair.old.trials), len(pair.new.trials)), []).append(pair)
    return [_TaskGroup(group, gated_costs) for group in groups.values()]


def _passing_is_success(groups: Sequence[_TaskGroup]) -> bool:
    """Whether each test passed just when its task succeeded, so that one figure says both."""
    passed, success = _COLUMNS["passed"], _COLUMNS["success"]
    return all(np.array_equal(g.values[..., passed], g.values[..., success]) for g in groups)


def _measure(
    variant: str, metric: str, groups: Sequence[_TaskGroup], alpha: float
) -> Change | None:
    """The change over the tasks that have this metric on both sides; ``None`` if none does."""
    column = _COLUMNS[metric]
    old_means = np.concatenate([group.old_means[:, column] for group in groups])
    new_means = np.concatenate([group.new_means[:, column] for group in groups])
    measured = ~np.isnan(new_means - old_means)
    if not measured.any():
        return None
    task_changes = new_means[measured] - old_means[measured]
    baseline = float(old_means[measured].mean())
    candidate = float(new_means[measured].mean())
    change = float(task_changes.mean())

    margin: float | None
    if len(task_changes) > 1:
        margin = _margin_over_tasks(task_changes, alpha)
    else:
        only_task = int(measured.argmax())
        old = [task for group in groups for task in group.old][only_task]
        new = [task for group in groups for task in group.new][only_task]
        margin = _margin_over_trials(old[:, column], new[:, column], alpha)
    if metric in RATES:
        margin = max(margin or 0, _unseen_rate(groups, alpha))

    interval = None
    if margin is not None:
        low, high = change - margin, change + margin
        if metric not in COSTS:
            low = max(low, -baseline)
            high = min(high, 100 - baseline)
        interval = (low, high)
    return Change(variant, metric, len(task_changes), baseline, candidate, change, interval)


def _margin_over_tasks(changes: Floats, alpha: float) -> float:
    """Half the width of Student's interval for the mean of the tasks' changes."""
    variance = changes.var(ddof=1) / len(changes)
    return student_limit(len(changes) - 1, 1 - alpha) * math.sqrt(variance)


def _margin_over_trials(old: Floats, new: Floats, alpha: float) -> float | None:
    """Half the width of Student's interval for one task; ``None`` if a side has one trial."""
    old = old[~np.isnan(old)]
    new = new[~np.isnan(new)]
    freedom = min(len(old), len(new)) - 1
    if not freedom:
        return None
    variance = old.var(ddof=1) / len(old) + new.var(ddof=1) / len(new)
    return student_limit(freedom, 1 - alpha) * math.sqrt(variance)


def _unseen_rate(groups: Sequence[_TaskGroup], alpha: float) -> float:
    """The largest rate, in points, of an event that so few episodes may well never show.

    It is the least margin of a rate, since tasks that all change alike show no spread.
    """
    episodes = sum(len(group.values) * min(group.old_trials, group.new_trials) for group in groups)
    return 100 * (1 - math.pow(alpha / 2, 1 / episodes))


def _judge(
    changes: Sequence[Change],
    pairs: Sequence[Pair],
    groups: Sequence[_TaskGroup],
    rules: Rules,
    level: float,
) -> None:
    """Set ``regressed`` on each gated change and, unless the gate is strict, its ``p``."""
    gated = []
    for change in changes:
        tolerance = _tolerance(change, rules)
        if tolerance is not None:
            loss = change.change * METRICS[change.metric].worse
            change.regressed = loss > tolerance + NEGLIGIBLE
            gated.append(change)
    if rules.strict or not gated:
        return
    metrics = [change.metric for change in gated]
    p_values = permutation.p_values([group.losses(metrics) for group in groups], level)
    for change, p in zip(gated, p_values, strict=True):
        change.p = float(p)
        if change.p > level or not _worse_on_shared_instances(pairs, change.metric):
            change.regressed = False


def _tolerance(change: Change, rules: Rules) -> float | None:
    """How much worse the metric may get; ``None`` if it is not gated."""
    if change.metric in COSTS:
        percent = rules.cost_tolerances.get(change.metric)
        return None if percent is None else change.baseline * percent / 100
    if rules.strict:  # it has judged each episode already
        return None
    return rules.tolerance


def _worse_on_shared_instances(pairs: Sequence[Pair], metric: str) -> bool:
    """Whether the instances that both sides played got worse too; true if there are none.

    Without this, a draw of hard instances would fail an unchanged agent run after run.
    """
    task_changes = []
    for pair in pairs:
        shared = pair.shared_instances
        if metric in COSTS:
            shared = [(old, new) for old, new in shared if old.success == new.success]
        values = [(getattr(old, metric), getattr(new, metric)) for old, new in shared]
        if values and not any(None in both for both in values):
            task_changes.append(fmean(new - old for old, new in values))
    if not task_changes:
        return True
    return METRICS[metric].worse * sum(task_changes) > NEGLIGIBLE
