"""The two agents that need no model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ..core.action import Action
from ..core.screen import Element, Screen

if TYPE_CHECKING:
    from ..tasks.task import Move

DONE = Action("status", goal_status="complete")


class Idle:
    """Says that it is done, at once."""

    def step(self, goal: str, screen: Screen) -> Action:
        return DONE


class Scripted:
    """Plays a known solution through the screen alone, and then says that it is done.

    It scrolls in search of a target: the whole screen down and then up, or from side to side the
    row that the move's ``within`` selects.
    """

    def __init__(self, moves: Iterable[Move]) -> None:
        self._moves = list(moves)
        #: How many ends the search has reached, and the screen last scrolled.
        self._ends = 0
        self._scrolled: Screen | None = None

    def step(self, goal: str, screen: Screen) -> Action | Mapping[str, Any]:
        if not self._moves:
            return DONE
        move = self._moves[0]
        reply = move(screen) if callable(move) else move
        if isinstance(reply, Mapping) and "target" in reply:
            reply = dict(reply)
            target, within = reply.pop("target"), reply.pop("within", None)
            if (element := target(screen) if callable(target) else screen.find(**target)) is None:
                return self._search(target, screen, within and screen.find(**within))
            reply["index"] = element.index
        self._moves.pop(0)
        self._ends, self._scrolled = 0, None
        return reply

    def _search(self, target: object, screen: Screen, row: Element | None) -> Action:
        if self._scrolled and self._scrolled.fingerprint == screen.fingerprint:
            self._ends += 1
        if self._ends > 1 or not any(node.scrollable for node in screen.nodes):
            name = getattr(target, "__name__", target)
            raise LookupError(f"the solution's target {name} is not on {screen}")
        self._scrolled = screen
        if row:
            return Action("scroll", row.index, direction=("right", "left")[self._ends])
        return Action("scroll", direction=("down", "up")[self._ends])
