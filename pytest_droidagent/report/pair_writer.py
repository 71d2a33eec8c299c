"""Writes the pages that show an episode beside the baseline's."""

from __future__ import annotations

from ..core.errors import UsageError
from .comparisons import SIDE_NAMES, Comparison, EpisodePair, align
from .kept import KeptEpisodes
from .pages import BACK_TO_TASKS, Pages
from .pair_page import Side, changes_at_parting, write_pair_page
from .stored import StoredResult
from .viewer import page_of, write_episode


class PairWriter:
    """Writes the pages of pairs of episodes, and keeps a copy of each one from the baseline."""

    def __init__(
        self, pages: Pages, kept: KeptEpisodes, baseline: str | None, scoring: dict[str, float]
    ) -> None:
        self._pages = pages
        self._kept = kept
        self._baseline = baseline
        self._scoring = scoring

    def write(self, pair: EpisodePair) -> Comparison | None:
        """Write a pair's page and that of its older episode, unless one cannot be read."""
        try:
            return self._write(pair)
        except (UsageError, OSError):  # one of the two has been pruned, or is damaged
            return None

    def _write(self, pair: EpisodePair) -> Comparison:
        pages = self._pages
        new = pair.new
        old = self._kept.keep(pair.old, self._baseline)
        alignment = align(old, StoredResult(pages.root, new, pages.root.name))
        changes = changes_at_parting(alignment)
        page = page_of(new, ".diff")
        sides = (
            Side(SIDE_NAMES[0], old.run_name, pages.root / page_of(old.result)),
            Side(SIDE_NAMES[1], pages.root.name, pages.root / page_of(new)),
        )
        title = f"{new.task}-{new.trial}"
        write_pair_page(
            pages, page, alignment, title=title, sides=sides, changes=changes, back=BACK_TO_TASKS
        )
        write_episode(pages, old.result, self._scoring, baseline_run=old.run_name)
        parting = alignment.parting
        if parting is None:
            return Comparison(new, page=page)
        return Comparison(
            new,
            title=f"Parts from the baseline {parting}",
            index=parting.index,
            details=list(alignment.details(SIDE_NAMES)),
            page=page,
            evidence=pages.render("evidence.html", alignment=alignment, names=SIDE_NAMES),
            changes=changes,
        )
