"""Puts into words where two episodes part."""

from __future__ import annotations

from collections.abc import Iterator

from ..core import alignment
from ..core.comparison import Difference
from ..core.episode import Episode
from ..core.words import plural
from .moments import CaptionedMoment

_MOST_LABELS = 4


class Alignment(alignment.Alignment[CaptionedMoment]):
    """The alignment of two episodes, with the lines that a report shows about it."""

    def __init__(self, a: Episode, b: Episode) -> None:
        super().__init__(CaptionedMoment.all_of(a), CaptionedMoment.all_of(b))
        self.a = a
        self.b = b

    def details(self, names: tuple[str, str] = ("A", "B")) -> Iterator[tuple[str, str]]:
        """Yield labelled lines that say how the episodes part. ``names`` label the two sides."""
        if self.parting is None:
            return
        if self.parting.cause == "action":
            yield names[0], self.parting.a.what_was_done
            yield names[1], self.parting.b.what_was_done
        else:
            yield from _describe_difference(self.evidence[0].change, names)
            other_action = self.first_other_action
            if other_action and self.a.steps_seen and self.b.steps_seen:
                yield "Action", f"First differs at step {other_action.turn}"
        if self.a.goal != self.b.goal:
            yield "Note", "The two goals differ"


def _describe_difference(
    difference: Difference, names: tuple[str, str]
) -> Iterator[tuple[str, str]]:
    if difference.areas:
        yield "Screen", f"Differs in {plural(len(difference.areas), 'area')}"
    activity_a, activity_b = difference.activities or ("", "")
    only_in_a = _quote_labels(difference.gone) or activity_a
    only_in_b = _quote_labels(difference.new) or activity_b
    if only_in_a:
        yield names[0], f"Shows {only_in_a}"
    if only_in_b:
        yield names[1], f"Shows {only_in_b}"


def _quote_labels(labels: list[str]) -> str:
    quoted = [f"“{label}”" for label in labels[:_MOST_LABELS]]
    if len(labels) > _MOST_LABELS:
        quoted.append("…")
    return ", ".join(quoted)
