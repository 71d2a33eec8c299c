"""The two agents that need no model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ..core.action import Action
from ..core.screen import Screen

if TYPE_CHECKING:
    from ..tasks.task import Move

DONE = Action("status", goal_status="complete")


class Idle:
    """Says that it is done, at once."""

    def step(self, goal: str, screen: Screen) -> Action:
        return DONE


class Scripted:
    """Plays a known solution through the screen alone, and then says that it is done."""

    def __init__(self, moves: Iterable[Move]) -> None:
        self._moves = list(moves)
        #: The ways left to scroll in search of a target, and the screen last scrolled.
        self._directions = ["down", "up"]
        self._scrolled: Screen | None = None

    def step(self, goal: str, screen: Screen) -> Action | Mapping[str, Any]:
        if not self._moves:
            return DONE
        move = self._moves[0]
        reply = move(screen) if callable(move) else move
        if isinstance(reply, Mapping) and "target" in reply:
            reply = dict(reply)
            if (element := screen.find(**(target := reply.pop("target")))) is None:
                return self._search(target, screen)
            reply["index"] = element.index
        self._moves.pop(0)
        self._directions, self._scrolled = ["down", "up"], None
        return reply

    def _search(self, target: object, screen: Screen) -> Action:
        if self._scrolled and self._scrolled.fingerprint == screen.fingerprint:
            self._directions.pop(0)
        if not self._directions or not any(node.scrollable for node in screen.nodes):
            raise LookupError(f"the solution's target {target} is not on {screen}")
        self._scrolled = screen
        return Action("scroll", direction=self._directions[0])
