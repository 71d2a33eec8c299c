"""Several runs over time: charts, a task-by-run grid, and how episodes end."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from ..core.result import final
from ..storage.run import RunFolder
from . import figures
from .overview import Group, interrupted
from .pages import Pages
from .site import REPORT

#: In the order of the grid.
HABITS = ("broke", "flaky", "fixed", "failing", "error", "passing")
#: A run passed all of a task's trials, failed all, or was mixed. The first match names it.
_HISTORIES = {
    "error": "",
    "passing": "P+",
    "failing": "F+",
    "broke": "P[Pm]*F+",
    "fixed": "F+P+",
    "flaky": ".*",
}


@dataclass
class Column(Group):
    """One run's results of one variant."""

    started: str = ""
    link: str = ""
    interrupted: bool = False


@dataclass(frozen=True)
class Chart:
    title: str
    values: list[float | None]
    top: float
    show: Callable[[float | None], str]
    intervals: Sequence[tuple[float, float] | None] = ()


@dataclass(frozen=True)
class Line:
    """A task across the runs. A cell is ``None`` where the run did not have it."""

    name: str
    cells: list[Group | None]

    @cached_property
    def rates(self) -> list[float]:
        rates = (cell.totals.success_rate for cell in self.cells if cell)
        return [rate for rate in rates if rate is not None]

    @cached_property
    def habit(self) -> str:
        """To stop passing for good is a break, and to start is a fix. Other changes are flaky."""
        history = "".join({0.0: "F", 1.0: "P"}.get(rate, "m") for rate in self.rates)
        return next(
            habit for habit, pattern in _HISTORIES.items() if re.fullmatch(pattern, history)
        )


@dataclass(frozen=True)
class Series:
    """One variant on one kind of device. No two of these share a chart."""

    variant: str
    simulated: bool
    columns: list[Column]

    @property
    def charts(self) -> list[Chart]:
        rates = [column.totals.success_rate for column in self.columns]
        scores = [column.totals.mean_score for column in self.columns]
        tokens = [column.mean("tokens") for column in self.columns]
        most = max(filter(None, tokens), default=1)
        unit = 2 * 10 ** math.floor(math.log10(most / 2))
        return [
            Chart("Success", rates, 1, figures.percent, [c.interval for c in self.columns]),
            Chart("Mean score", scores, 100, figures.number),
            Chart("Tokens an episode", tokens, math.ceil(most / unit) * unit, figures.compact),
        ]

    @cached_property
    def lines(self) -> list[Line]:
        runs = [{g.name: g for g in c.split(lambda result: [result.task])} for c in self.columns]
        names = {name for run in runs for name in run}
        lines = (Line(name, [run.get(name) for run in runs]) for name in names)
        return sorted(lines, key=lambda line: (HABITS.index(line.habit), line.name))

    @property
    def everything(self) -> Group:
        return Group(self.variant, [result for c in self.columns for result in c.results])


def write_trends(path: Path, folders: Sequence[RunFolder]) -> Path:
    series: dict[tuple[str, bool], Series] = {}
    summaries = [(folder.summary(), folder) for folder in folders]
    for summary, folder in sorted(summaries, key=lambda pair: pair[0].get("started") or ""):
        report = folder.path.resolve() / REPORT
        link = Path(os.path.relpath(report, path.resolve().parent)).as_posix()
        facts = summary.get("started") or "", quote(link) * report.exists(), interrupted(summary)
        for group in Group("", final(folder.results())).split(lambda result: [result.variant]):
            simulated = group.simulated or "simulated" in summary.get("devices", ())
            key = group.name, simulated
            column = Column(report.parent.name, group.results, *facts)
            series.setdefault(key, Series(*key, [])).columns.append(column)
    ordered = [series[key] for key in sorted(series)]
    return Pages(path.parent).write(path.name, "trends.html", series=ordered, runs=len(folders))
