"""Finds a task's parameters in its goal, and carries them over to another instance's goal."""

from __future__ import annotations

import re
from difflib import SequenceMatcher

#: A word, a number, or one sign of punctuation.
_TOKEN = re.compile(r"\d+|[^\W\d]+|[^\w\s]")


def is_in_goal(text: str, goal: str) -> bool:
    """Whether the goal holds the text as whole words."""
    return _find(text, goal) is not None


def carry_over(text: str, goal: str, other_goal: str) -> str | None:
    """Return what stands in ``other_goal`` where ``text`` stands in ``goal``.

    "Ann Lee" of "Call Ann Lee." is "Bo" of "Call Bo.". Returns ``None`` if that is not clear.
    """
    place = _find(text, goal)
    if place is None:
        return None
    others = list(_TOKEN.finditer(other_goal))
    boundaries = _matching_boundaries(_TOKEN.findall(goal), [token[0] for token in others])
    start = boundaries.get(place.start)
    end = boundaries.get(place.stop)
    if start is None or end is None or start >= end:
        return None
    return other_goal[others[start].start() : others[end - 1].end()]


def _find(text: str, goal: str) -> range | None:
    """Return the positions of the text's tokens among the goal's."""
    wanted = _TOKEN.findall(text)
    if not wanted or text not in goal:
        return None
    tokens = _TOKEN.findall(goal)
    for start in range(len(tokens)):
        if tokens[start : start + len(wanted)] == wanted:
            return range(start, start + len(wanted))
    return None


def _matching_boundaries(tokens: list[str], others: list[str]) -> dict[int, int]:
    """Map each gap between two tokens to the same gap among the others, where there is one."""
    boundaries = {0: 0}
    matcher = SequenceMatcher(None, tokens, others, autojunk=False)
    for _, start, end, other_start, other_end in matcher.get_opcodes():
        if end - start == other_end - other_start:
            boundaries.update(zip(range(start, end), range(other_start, other_end), strict=True))
        boundaries[end] = other_end
    return boundaries
