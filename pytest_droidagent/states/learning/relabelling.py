"""Drafts the state that a tapped control says something else, as a switch with no flag does.

This is the last resort, for an episode that ends on the page where it began.
"""

from __future__ import annotations

from ...core.touch import touch_reaches
from .. import text
from ..describing import row_label, selector_for
from ..model import Check, Entry, State
from ..selecting import wording
from .example import Example
from .vocabulary import is_stable


def relabelled_control(example: Example) -> tuple[Entry, ...]:
    """Return a state for a tapped label that the last screen has and the first one lacks."""
    screen = example.episode.screens[example.last]
    on_last_page = [index for index in example.tapped if example.same_page(index, example.last)]
    points = [example.tapped_point(index) for index in on_last_page]
    for node in example.nodes[example.last]:
        words = text.normalise(wording(node))
        was_tapped = any(point and touch_reaches(point, node) for point in points)
        if not was_tapped or not is_stable(words):
            continue
        check = Check("present", selector_for(screen, node))
        if not example.holds([check], 0):
            name = text.normalise(wording(row_label(node) or node))
            return (State(text.escape(f"{name} says {words}"), (check,), at_end=True),)
    return ()
