"""``report.html`` and the pages behind it. One episode at a time is in memory."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..core.errors import UsageError
from ..core.result import Result, by_variant, final
from ..storage.run import RunFolder
from . import overview, stored
from .comparisons import NAMES, BaselineRuns, Stored, align
from .pages import Pages
from .viewer import page_of, write_episode

REPORT = "report.html"


@dataclass(frozen=True)
class Comparison:
    """Where an episode parts from the baseline's, in words alone."""

    result: Result
    page: str
    title: str = "It goes as the baseline's episode did"
    index: int | None = None
    anchor: str = ""
    details: Sequence[tuple[str, str]] = ()
    #: The screens that show it, as HTML.
    evidence: str = ""


class Site:
    def __init__(self, folder: RunFolder, scoring: dict[str, float]) -> None:
        self.pages, self._scoring = Pages(folder.path), scoring
        self._written: set[str] = set()

    def add(self, result: Result, comparison: Comparison | None = None) -> None:
        write_episode(self.pages, result, scoring=self._scoring, comparison=comparison)
        self._written.add(page_of(result))

    def finish(self, summary: dict[str, Any], results: Sequence[Result]) -> Path:
        gate, standing = summary.get("gate"), final(results)
        rows = overview.rows(results, gate)
        baseline = BaselineRuns(map(Path, ((gate or {}).get("baseline") or {}).get("runs", ())))
        comparisons = [self._compare(row, baseline) for row in rows]
        for result in results:
            if page_of(result) not in self._written:
                self.add(result)
        kept = {id(result) for result in final(results, reruns=True)}
        return self.pages.write(
            REPORT,
            "report.html",
            summary=summary,
            gate=gate,
            results=standing,
            variants=[overview.Group(*group) for group in by_variant(standing).items()],
            rows=list(zip(rows, comparisons, strict=True)),
            errors=[(r, id(r) not in kept) for r in results if r.outcome == "error"],
            has_baseline_runs=bool(baseline),
            overview=overview,
            page_of=page_of,
            logs=partial(stored.logs, self.pages.root),
        )

    def _compare(self, row: overview.Row, baseline: BaselineRuns) -> Comparison | None:
        named = row.status in ("regressed", "unconfirmed")
        if not (pair := baseline.counterpart([*row.results, *row.reruns], named)):
            return None
        old, new = pair
        comparison = Comparison(new, page_of(new, ".diff"))
        try:
            alignment = align(old, Stored(self.pages.root, new))
            context = {"alignment": alignment, "names": NAMES, "title": f"{new.task}-{new.trial}"}
            self.pages.write(comparison.page, "diff.html", **context, back=(REPORT, "All tasks"))
        except (UsageError, OSError):  # one of the two has been pruned
            return None
        if parting := alignment.parting:
            comparison = replace(
                comparison,
                title=f"Parts from the baseline {parting}",
                index=parting.index,
                anchor=parting.b.anchor,
                details=list(alignment.details(NAMES)),
                evidence=self.pages.render("evidence.html", alignment=alignment, names=NAMES),
            )
        self.add(new, comparison)
        return comparison
