"""Writes ``report.html`` and the pages behind it. One episode at a time is in memory."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pydantic import TypeAdapter, ValidationError

from ..core.errors import UsageError
from ..core.files import complaints
from ..core.result import Result, by_variant, final
from ..core.words import listed
from ..storage.run import RunFolder
from ..storage.summary import RunSummary
from . import overview, stored
from .causes import RunCauses, causes_of, route_comparisons
from .comparisons import BaselineRuns, Comparison
from .groups import STATUSES, ResultGroup, TaskRow, task_rows
from .kept import KeptEpisodes
from .pages import REPORT, Pages
from .pair_writer import PairWriter
from .viewer import page_of, page_of_trace, write_episode

if TYPE_CHECKING:
    from ..gate.verdict import Verdict

#: Every task that did worse gets one pair of episodes with pictures. All get this many more.
_MOST_FURTHER_PAIRS = 20


class ListedError(NamedTuple):
    """An episode that errored, as the report lists it."""

    result: Result
    #: Whether a later attempt took its place.
    repeated: bool


class Site:
    """The report of one run. ``add`` each result as it comes, and ``finish`` at the end."""

    def __init__(self, folder: RunFolder, scoring: dict[str, float]) -> None:
        self.pages = Pages(folder.path)
        #: Sentences on the comparisons of an earlier report that this one lacks.
        self.left_out: list[str] = []
        self._scoring = scoring
        self._written: set[str] = set()

    def add(self, result: Result, comparison: Comparison | None = None, excuse: str = "") -> None:
        """Write the page of one episode."""
        write_episode(self.pages, result, self._scoring, comparison=comparison, excuse=excuse)
        self._written.add(page_of(result))

    def finish(
        self, summary: RunSummary, results: Sequence[Result], baseline: str | None = None
    ) -> Path:
        """Write the first page and any that are missing, and return the first page's path.

        ``baseline`` is the digest of the baseline, if the verdict is not the run's own.
        """
        gate = _read_verdict(summary)
        rows = task_rows(results, gate)
        notices = overview.notices(summary, gate, results)
        kept = KeptEpisodes(self.pages.root, only=baseline)
        baseline_runs = BaselineRuns(_baseline_folders(gate), kept.episodes)
        if not baseline_runs.has_runs:
            self.left_out = list(dict.fromkeys(kept.troubles))
            notices += self.left_out + _notices_on_copies(kept, gate)
        if baseline is None and summary.gating:
            baseline = summary.gating.baseline
        causes = causes_of(self.pages.root, summary, results, gate)
        writer = PairWriter(self.pages, kept, baseline, self._scoring)
        _add_pairs(rows, baseline_runs, writer, causes)
        _add_route_partings(rows, causes, results)
        self._write_episodes(rows, results)

        standing = final(results)
        return self.pages.write(
            REPORT,
            "report.html",
            summary=summary,
            gate=gate,
            headline=overview.headline(summary, gate, standing),
            notices=notices,
            whole_spend=overview.whole_spend(results),
            results=standing,
            variants=[ResultGroup(name, group) for name, group in by_variant(standing).items()],
            rows=rows,
            causes=causes,
            is_recorded=overview.is_recorded(standing),
            errors=_listed_errors(results),
            has_baseline_runs=baseline_runs.has_runs,
            STATUSES=STATUSES,
            overview=overview,
            page_of=page_of,
            page_of_trace=page_of_trace,
            logs=partial(stored.logs, self.pages.root),
        )

    def _write_episodes(self, rows: Sequence[TaskRow], results: Sequence[Result]) -> None:
        """Write the pages of the episodes that the verdict says more of, and any still missing."""
        for row in rows:
            for comparison in row.comparisons:
                self.add(comparison.result, comparison)
            if row.status == "excused":
                for result in row.failures:
                    self.add(result, excuse=row.gate_text)
        for result in results:
            if page_of(result) not in self._written:
                self.add(result)


def _add_pairs(
    rows: Sequence[TaskRow], baseline: BaselineRuns, writer: PairWriter, causes: RunCauses
) -> None:
    """Give the rows of the tasks that did worse their comparisons with pictures."""
    examples = {cause.example.trace for cause in causes.largest}
    further_pairs = _MOST_FURTHER_PAIRS
    for row in rows:
        if not row.needs_explaining:
            continue
        pairs = baseline.worse_pairs(row.episodes, gate_says_worse=row.is_worse)
        pairs.sort(key=lambda pair: pair.new.trace not in examples)
        pairs = pairs[: 1 + further_pairs]
        further_pairs -= len(pairs[1:])
        row.comparisons = [found for found in map(writer.write, pairs) if found]


def _add_route_partings(
    rows: Sequence[TaskRow], causes: RunCauses, results: Sequence[Result]
) -> None:
    """Add a comparison in words alone for each failed episode that has none with pictures."""
    of_new_causes = route_comparisons(causes.new, results)
    of_known_causes = route_comparisons(causes.known, results)
    for row in rows:
        key = row.results[0].task_key
        found = of_new_causes.get(key, []) if row.needs_explaining else []
        if row.is_worse:
            found += of_known_causes.get(key, [])
        pictured = {comparison.result.trace for comparison in row.comparisons}
        row.comparisons += [each for each in found if each.result.trace not in pictured]


def _notices_on_copies(kept: KeptEpisodes, gate: Verdict | None) -> list[str]:
    """Say whose episodes the report compares with, if its verdict names no baseline."""
    if not kept.episodes or (gate and gate.baseline):
        return []
    runs = listed(episode.run_name for episode in kept.episodes)
    return [
        f"An earlier report compared this run with {runs}, and the episodes in which it lost a "
        "success are still compared. For the verdict too, give --baseline again."
    ]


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
