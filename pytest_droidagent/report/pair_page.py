"""Writes the page that shows two episodes side by side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..core.alignment import Pair
from .alignment import Alignment
from .call_changes import CallChange, call_changes
from .moments import CaptionedMoment
from .pages import Pages


class Side(NamedTuple):
    """What the page says of one of its two episodes."""

    #: A short name, such as "A" or "Baseline".
    label: str
    #: The name of its run, or the path of a trace that has none.
    run: str
    #: The episode's own page, if it has one.
    page: Path | None = None


def write_pair_page(
    pages: Pages,
    name: str,
    alignment: Alignment,
    *,
    title: str,
    sides: tuple[Side, Side],
    changes: Sequence[CallChange],
    back: tuple[str, str] | None = None,
) -> Path:
    """Write the page ``name``. ``back`` is the address and the text of a link that leads up."""
    return pages.write(
        name,
        "diff.html",
        alignment=alignment,
        cards=list(cards(alignment)),
        title=title,
        sides=sides,
        names=[side.label for side in sides],
        links=[pages.link(side.page) if side.page else "" for side in sides],
        changes=changes,
        back=back,
    )


def changes_at_parting(alignment: Alignment) -> list[CallChange]:
    """Return how the prompts and replies differ at the step where two episodes part."""
    if alignment.parting is None:
        return []
    return call_changes(alignment.parting.a, alignment.parting.b)


def cards(alignment: Alignment) -> Iterator[Pair[CaptionedMoment]]:
    """Yield every moment once, in pairs. The two at which the episodes part are always a pair."""
    parting = alignment.parting
    if parting is None:
        yield from alignment.pairs
        return
    yield from alignment.pairs[: parting.index]
    yield alignment.evidence[0]
    for pair in alignment.pairs[parting.index :]:
        a = None if pair.a is parting.a else pair.a
        b = None if pair.b is parting.b else pair.b
        if a or b:
            yield Pair(a, b)
