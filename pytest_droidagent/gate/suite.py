"""Whether the suite as a whole got worse: each measure's mean change, its interval and its test."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.result import Trial
from . import intervals, permutation
from .distributions import Floats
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
    #: ``None`` if the metric is not gated. Of first trials, it is adjusted for the other metrics.
    p: float | None = None
    regressed: bool = False
    text: str = ""
    #: Whether each episode was held only to the baseline's episodes of the same outcome.
    like_with_like: bool = False
    #: The share of such intervals that hold the true change.
    confidence: float | None = None
    #: The rounds that the candidate's mean is taken over. The first trials are round 1.
    rounds: int = 1

    def set_interval(self, ends: tuple[float, float], margin: float, confidence: float) -> None:
        """Set the interval, widened to ``margin`` around the change, and cut to what can be.

        The margin is left out where it would take back a fall that the test has confirmed.
        """
        low = min(ends[0], self.change - margin)
        high = max(ends[1], self.change + margin)
        if self.metric not in COSTS:
            if self.regressed and high >= 0:
                high = max(ends[1], self.change)
            low = max(low, -self.baseline)
            high = min(high, 100 - self.baseline)
        is_bounded = math.isfinite(low) and math.isfinite(high)
        self.interval = (low, high) if is_bounded else None
        self.confidence = confidence if is_bounded else None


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
        self._gated_costs = [_COLUMNS[metric] for metric in gated_costs]
        for column in self._gated_costs:
            for task in range(len(pairs)):
                self._match_outcomes(task, column)

    @property
    def _is_new(self) -> NDArray[np.bool_]:
        return np.arange(self.old_trials + self.new_trials) >= self.old_trials

    def _by_outcome(self, task: int, column: int) -> list[NDArray[np.bool_]]:
        """Mark, for each outcome, the task's trials that have it and whose cost is known."""
        outcomes = self.values[task, :, _COLUMNS["success"]]
        is_known = ~np.isnan(self.values[task, :, column])
        return [is_known & (outcomes == outcome) for outcome in np.unique(outcomes[is_known])]

    def _match_outcomes(self, task: int, column: int) -> None:
        """Set a task's means of one cost from the outcomes that both sides have.

        Each outcome weighs as much as it does in the candidate.
        """
        costs = self.values[task, :, column]
        old_costs: list[float] = []
        new_costs: list[float] = []
        for alike in self._by_outcome(task, column):
            old, new = costs[alike & ~self._is_new], costs[alike & self._is_new]
            if len(old):
                old_costs += [old.mean()] * len(new)
                new_costs += list(new)
        self.old_means[task, column] = fmean(old_costs) if old_costs else np.nan
        self.new_means[task, column] = fmean(new_costs) if new_costs else np.nan

    def losses(self, metrics: list[str]) -> permutation.Losses:
        """Return values whose sum over the candidate's trials says how much worse each task got."""
        return self._as_losses(self.values * _WORSE, metrics)

    def unit_losses(self, metrics: list[str]) -> permutation.Losses:
        """Return what ``losses`` would, if each of the candidate's trials had lost just 1."""
        units = np.where(np.isnan(self.values), np.nan, self._is_new[:, None])
        return self._as_losses(units, metrics)

    def _as_losses(self, values: Floats, metrics: list[str]) -> permutation.Losses:
        # How far each value lies from the mean of those that it is compared with.
        centred = values - values.mean(axis=1, keepdims=True)
        for column in self._gated_costs:
            for task, costs in enumerate(values[:, :, column]):
                for alike in self._by_outcome(task, column):
                    centred[task, alike, column] = costs[alike] - costs[alike].mean()
        # Counts tie often, which wastes the budget. This ranks a loss on a reliable task just
        # above one on a flaky task; no deal changes it, so the test stays exact.
        success_rates = self.values[:, :, [_COLUMNS["success"]]].mean(axis=1, keepdims=True)
        tie_break = 1 + success_rates / 100_000
        scale = 1 / self.old_trials + 1 / self.new_trials
        columns = [_COLUMNS[metric] for metric in metrics]
        terms = np.nan_to_num(centred[:, :, columns]) * tie_break * scale
        return permutation.Losses(terms, self.new_trials)


def compare(
    pairs: Sequence[Pair], rules: Rules, level: float | None, *, explain: bool = True
) -> list[Change]:
    """The changes of one variant's first trials, with success first.

    With no ``level``, none is judged. Without ``explain``, none has an interval, and the test is
    made only if one is beyond its tolerance.
    """
    groups = _group_by_trials(pairs, rules.cost_tolerances)
    changes = []
    for metric in METRICS:
        if metric == "passed" and _passing_is_success(groups):
            continue
        change = _measure(pairs[0].key.variant, metric, groups)
        if change is not None:
            change.like_with_like = metric in rules.cost_tolerances
            changes.append(change)

    gated = _hold_to_tolerances(changes, rules) if level else []
    is_worth_testing = explain or any(change.regressed for change in gated)
    if level and gated and is_worth_testing and not rules.strict:
        deals = _test(gated, pairs, groups, level)
        if explain:
            _invert(deals, gated, groups, rules.alpha, level)
    for change in changes:
        if explain and change.p is None:
            _set_students_interval(change, groups, rules)
    return changes


def is_worse(pairs: Sequence[Pair], rules: Rules, level: float | None) -> bool:
    """Tell whether one variant's first trials are worse by some gated measure."""
    return any(change.regressed for change in compare(pairs, rules, level, explain=False))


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


def _task_means(groups: Sequence[_TaskGroup], metric: str) -> tuple[Floats, Floats]:
    """Return each task's mean in the baseline, and now. It is NaN where it was not measured."""
    column = _COLUMNS[metric]
    old_means = np.concatenate([group.old_means[:, column] for group in groups])
    new_means = np.concatenate([group.new_means[:, column] for group in groups])
    return old_means, new_means


def _measure(variant: str, metric: str, groups: Sequence[_TaskGroup]) -> Change | None:
    """The change over the tasks that have this metric on both sides; ``None`` if none does."""
    old_means, new_means = _task_means(groups, metric)
    measured = ~np.isnan(new_means - old_means)
    if not measured.any():
        return None
    baseline = float(old_means[measured].mean())
    candidate = float(new_means[measured].mean())
    change = float((new_means - old_means)[measured].mean())
    return Change(variant, metric, int(measured.sum()), baseline, candidate, change, None)


def _hold_to_tolerances(changes: Sequence[Change], rules: Rules) -> list[Change]:
    """Return the gated changes, with ``regressed`` set on those beyond their tolerance."""
    gated = []
    for change in changes:
        tolerance = _tolerance(change, rules)
        if tolerance is not None:
            loss = change.change * METRICS[change.metric].worse
            change.regressed = loss > tolerance + NEGLIGIBLE
            gated.append(change)
    return gated


def _test(
    gated: Sequence[Change], pairs: Sequence[Pair], groups: Sequence[_TaskGroup], level: float
) -> permutation.Deals:
    """Set each change's ``p``, and take ``regressed`` back from those that chance explains."""
    metrics = [change.metric for change in gated]
    deals = permutation.Deals([group.losses(metrics) for group in groups], level)
    for change, p in zip(gated, deals.p_values(), strict=True):
        change.p = float(p)
        if change.regressed:
            is_unlikely = change.p <= level
            change.regressed = is_unlikely and worse_on_shared_instances(pairs, change.metric)
    return deals


def _invert(
    deals: permutation.Deals,
    gated: Sequence[Change],
    groups: Sequence[_TaskGroup],
    alpha: float,
    level: float,
) -> None:
    """Give each tested change the interval of all the changes that its test would not reject."""
    metrics = [change.metric for change in gated]
    losses = deals.intervals([group.unit_losses(metrics) for group in groups])
    for change, (least, most) in zip(gated, losses, strict=True):
        if change.tasks > 1:
            # A loss that falls unevenly on the tasks is less sure than one that all share.
            old_means, new_means = _task_means(groups, change.metric)
            margin = intervals.over_tasks(new_means - old_means, 2 * level)
            most = max(most, change.change * METRICS[change.metric].worse + margin)
        ends = (least, most) if change.metric in COSTS else (-most, -least)
        change.set_interval(ends, _least_margin(change, groups, alpha), confidence=1 - 2 * level)


def _set_students_interval(change: Change, groups: Sequence[_TaskGroup], rules: Rules) -> None:
    """Give an interval to a change that no test decides, if it has the trials for one."""
    if change.regressed:  # strictly, which makes no allowance for chance
        return
    old_means, new_means = _task_means(groups, change.metric)
    task_changes = new_means - old_means
    measured = ~np.isnan(task_changes)
    margin: float | None
    if change.tasks > 1:
        margin = intervals.over_tasks(task_changes, rules.alpha)
    else:
        only_task = int(measured.argmax())
        old = [task for group in groups for task in group.old][only_task]
        new = [task for group in groups for task in group.new][only_task]
        column = _COLUMNS[change.metric]
        margin = intervals.over_trials(old[:, column], new[:, column], rules.alpha)
    if margin is not None or change.metric in RATES:
        margin = max(margin or 0, _least_margin(change, groups, rules.alpha))
        change.set_interval((change.change, change.change), margin, confidence=1 - rules.alpha)


def _least_margin(change: Change, groups: Sequence[_TaskGroup], alpha: float) -> float:
    if change.metric not in RATES:
        return 0
    episodes = sum(len(group.values) * min(group.old_trials, group.new_trials) for group in groups)
    return intervals.unseen_rate(episodes, alpha)


def _tolerance(change: Change, rules: Rules) -> float | None:
    """How much worse the metric may get; ``None`` if it is not gated."""
    if change.metric in COSTS:
        percent = rules.cost_tolerances.get(change.metric)
        return None if percent is None else change.baseline * percent / 100
    if rules.strict:  # it has judged each episode already
        return None
    return rules.tolerance


def worse_on_shared_instances(pairs: Sequence[Pair], metric: str) -> bool:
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
