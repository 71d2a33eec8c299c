"""Writes the page of several runs over time: charts, a task-by-run grid, and how episodes end."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile
from pathlib import Path

from ..core.result import by_variant, final
from ..storage.run import RunFolder
from . import figures
from .groups import ResultGroup
from .overview import interrupted, is_recorded
from .pages import REPORT, Pages

#: What the grid can say of a task, in the order of its rows.
TRENDS = ("broke", "flaky", "fixed", "failing", "error", "passing")


@dataclass
class RunColumn(ResultGroup):
    """One run's results of one variant, as a column of the grid and a point of each chart."""

    started: str = ""
    #: The address of the run's report; empty if it has none.
    link: str = ""
    interrupted: bool = False


@dataclass(frozen=True)
class Chart:
    """One measure, with a value for each run."""

    title: str
    values: list[float | None]
    #: The end of the vertical axis.
    top: float
    show: Callable[[float | None], str]
    intervals: Sequence[tuple[float, float] | None] = ()


@dataclass(frozen=True)
class TaskHistory:
    """A task across the runs, as a row of the grid. A cell is ``None`` where a run lacks it."""

    name: str
    cells: list[ResultGroup | None]

    @cached_property
    def trend(self) -> str:
        """One of ``TRENDS``."""
        rates = [cell.totals.success_rate for cell in self.cells if cell]
        return trend_of([rate for rate in rates if rate is not None])


def trend_of(rates: Sequence[float]) -> str:
    """Name the course of a task's success rates, which are in the order of the runs."""
    if not rates:
        return "error"
    if set(rates) == {1}:
        return "passing"
    if set(rates) == {0}:
        return "failing"
    since_first_failed_run = dropwhile(lambda rate: rate > 0, rates)
    if rates[0] == 1 and set(since_first_failed_run) == {0}:
        return "broke"
    since_first_success = dropwhile(lambda rate: rate == 0, rates)
    if set(since_first_success) == {1}:
        return "fixed"
    return "flaky"


@dataclass(frozen=True)
class Series:
    """The runs of one variant on one kind of device. No two series share a chart."""

    variant: str
    simulated: bool
    columns: list[RunColumn]

    @property
    def charts(self) -> list[Chart]:
        rates = [column.totals.success_rate for column in self.columns]
        intervals = [column.interval for column in self.columns]
        scores = [column.totals.mean_score for column in self.columns]
        tokens = [column.mean("tokens") for column in self.columns]
        return [
            Chart("Success", rates, 1, figures.percent, intervals),
            Chart("Mean score", scores, 100, figures.number),
            Chart("Tokens an episode", tokens, _axis_top(tokens), figures.compact),
        ]

    @cached_property
    def histories(self) -> list[TaskHistory]:
        """A history for each task that any of the runs has."""
        runs = [column.split(lambda result: [result.task]) for column in self.columns]
        tasks = {result.task for result in self.all_runs.results}
        histories = [TaskHistory(task, [run.get(task) for run in runs]) for task in tasks]
        return sorted(histories, key=lambda history: (TRENDS.index(history.trend), history.name))

    @property
    def tasks_differ(self) -> bool:
        """Whether some run lacks a task that another has."""
        return any(None in history.cells for history in self.histories)

    @property
    def all_runs(self) -> ResultGroup:
        results = [result for column in self.columns for result in column.results]
        return ResultGroup(self.variant, results)


def _axis_top(values: Sequence[float | None]) -> float:
    """A round number at or above the values, whose half is round too."""
    largest = max((value for value in values if value), default=1)
    unit = 2 * math.pow(10, math.floor(math.log10(largest / 2)))
    return math.ceil(largest / unit) * unit


def write_trends(path: Path, folders: Sequence[RunFolder]) -> Path:
    """Write the page for these runs, and return its absolute path."""
    pages = Pages(path.parent)
    runs = [(folder, folder.read_summary()) for folder in folders]
    runs.sort(key=lambda run: run[1].started or "")
    series: dict[tuple[str, bool], Series] = {}
    recorded = []
    for folder, summary in runs:
        standing = final(folder.results())
        if is_recorded(standing):
            recorded.append(folder.path.resolve().name)
            continue
        for variant, results in by_variant(standing).items():
            column = RunColumn(
                name=folder.path.resolve().name,
                results=results,
                started=summary.started or "",
                link=_link_to_report(folder, pages),
                interrupted=interrupted(summary),
            )
            simulated = column.simulated or "simulated" in summary.devices
            key = (variant, simulated)
            series.setdefault(key, Series(variant, simulated, [])).columns.append(column)
    ordered = [series[key] for key in sorted(series)]
    count = len(folders) - len(recorded)
    return pages.write(path.name, "trends.html", series=ordered, runs=count, recorded=recorded)


def _link_to_report(folder: RunFolder, pages: Pages) -> str:
    """The address of a run's report as seen from the page of trends; empty if it has none."""
    report = folder.path.resolve() / REPORT
    return pages.link(report) if report.exists() else ""
