"""Writes ``report.html`` and the pages behind it. One episode at a time is in memory."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pydantic import TypeAdapter, ValidationError

from ..core.errors import UsageError
from ..core.files import complaints
from ..core.result import Result, by_variant, final
from ..storage.run import RunFolder
from ..storage.summary import RunSummary
from . import overview, stored
from .comparisons import SIDE_NAMES, BaselineRuns, StoredResult, align
from .groups import STATUSES, ResultGroup, TaskRow, task_rows
from .pages import Pages
from .viewer import page_of, write_episode

if TYPE_CHECKING:
    from ..gate.verdict import Verdict

REPORT = "report.html"


@dataclass(frozen=True)
class Comparison:
    """Where an episode parts from the baseline's. It holds text alone, and no screens."""

    result: Result
    #: The page that compares all their steps.
    page: str
    title: str = "It goes as the baseline's episode did"
    #: The step at which they part, and its anchor on the episode's page.
    index: int | None = None
    anchor: str = ""
    details: Sequence[tuple[str, str]] = ()
    #: The screens that show it, as HTML.
    evidence: str = ""


class ListedError(NamedTuple):
    """An episode that errored, as the report lists it."""

    result: Result
    #: Whether a later attempt took its place.
    repeated: bool


class Site:
    """The report of one run. ``add`` each result as it comes, and ``finish`` at the end."""

    def __init__(self, folder: RunFolder, scoring: dict[str, float]) -> None:
        self.pages = Pages(folder.path)
        self._scoring = scoring
        self._written: set[str] = set()

    def add(self, result: Result, comparison: Comparison | None = None) -> None:
        """Write the page of one episode."""
        write_episode(self.pages, result, scoring=self._scoring, comparison=comparison)
        self._written.add(page_of(result))

    def finish(self, summary: RunSummary, results: Sequence[Result]) -> Path:
        """Write the first page and any that are missing, and return the first page's path."""
        gate = _read_verdict(summary)
        rows = task_rows(results, gate)
        baseline = BaselineRuns(_baseline_folders(gate))
        comparisons = [self._compare(row, baseline) for row in rows]
        for result in results:
            if page_of(result) not in self._written:
                self.add(result)
        standing = final(results)
        return self.pages.write(
            REPORT,
            "report.html",
            summary=summary,
            gate=gate,
            headline=overview.headline(summary, gate, standing),
            notices=overview.notices(summary, gate, results),
            results=standing,
            variants=[ResultGroup(name, group) for name, group in by_variant(standing).items()],
            rows=list(zip(rows, comparisons, strict=True)),
            errors=_listed_errors(results),
            has_baseline_runs=baseline.has_episodes,
            STATUSES=STATUSES,
            overview=overview,
            page_of=page_of,
            logs=partial(stored.logs, self.pages.root),
        )

    def _compare(self, row: TaskRow, baseline: BaselineRuns) -> Comparison | None:
        """If the task did worse, write the pages that show where it parts from the baseline."""
        is_worse = row.status in ("regressed", "unconfirmed")
        pair = baseline.worst_pair(row.results + row.reruns, gate_says_worse=is_worse)
        if pair is None:
            return None
        page = page_of(pair.new, ".diff")
        try:
            alignment = align(pair.old, StoredResult(self.pages.root, pair.new))
            self.pages.write(
                page,
                "diff.html",
                alignment=alignment,
                names=SIDE_NAMES,
                title=f"{pair.new.task}-{pair.new.trial}",
                back=(REPORT, "All tasks"),
            )
        except (UsageError, OSError):  # one of the two has been pruned
            return None
        parting = alignment.parting
        if parting is None:
            comparison = Comparison(pair.new, page)
        else:
            comparison = Comparison(
                pair.new,
                page,
                title=f"Parts from the baseline {parting}",
                index=parting.index,
                anchor=parting.b.anchor,
                details=list(alignment.details(SIDE_NAMES)),
                evidence=self.pages.render("evidence.html", alignment=alignment, names=SIDE_NAMES),
            )
        self.add(pair.new, comparison)
        return comparison


def _read_verdict(summary: RunSummary) -> Verdict | None:
    """The gate's verdict on the run, if it has one."""
    if not summary.gate:
        return None
    from ..gate.verdict import Verdict  # it loads numpy, which a run with no gate may not need

    try:
        return TypeAdapter(Verdict).validate_python(summary.gate)
    except ValidationError as error:
        raise UsageError(f"the verdict in run.json is damaged at {complaints(error)}") from None


def _baseline_folders(gate: Verdict | None) -> list[Path]:
    """The run folders from which the baseline was saved, as far as the gate found them."""
    if gate is None or gate.baseline is None:
        return []
    return [Path(folder) for folder in gate.baseline.runs]


def _listed_errors(results: Sequence[Result]) -> list[ListedError]:
    standing = {id(result) for result in final(results, reruns=True)}
    errors = [result for result in results if result.outcome == "error"]
    return [ListedError(result, repeated=id(result) not in standing) for result in errors]
