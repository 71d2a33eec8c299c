"""The two agents that need no model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ..core.action import Action
from ..core.comparison import same_tree
from ..core.screen import Element, Screen

if TYPE_CHECKING:
    from ..tasks.task import Move

DONE = Action("status", goal_status="complete")
BACK = Action("navigate_back")


class Idle:
    """Says that it is done, at once."""

    def step(self, goal: str, screen: Screen) -> Action:
        return DONE


class Scripted:
    """Plays a known solution through the screen alone, and then says that it is done.

    It scrolls in search of a target: the whole screen down and then up, or from side to side the
    row that the move's ``within`` selects. It presses Back again if a soft keyboard took the first.
    """

    #: A run's ``--droid-coordinates`` is not for the tasks' solutions.
    coordinates = "pixels"

    def __init__(self, moves: Iterable[Move]) -> None:
        self._moves = list(moves)
        #: How many ends of the list the search for a target has reached.
        self._ends_reached = 0
        #: The screen on which that search last scrolled.
        self._scrolled: Screen | None = None
        #: The activity in which the last move pressed Back, if a text field had the focus.
        self._left_while_typing: str | None = None

    def step(self, goal: str, screen: Screen) -> Action | Mapping[str, Any]:
        if not self._moves:
            return DONE
        move = self._moves[0]
        reply = move(screen) if callable(move) else move
        if isinstance(reply, Mapping) and "target" in reply:
            reply = dict(reply)
            target = reply.pop("target")
            within = reply.pop("within", None)
            element = target(screen) if callable(target) else screen.find(**target)
            if element is None:
                if self._keyboard_took_back(screen):
                    self._left_while_typing = None
                    return BACK
                row = screen.find(**within) if within else None
                return self._search(target, screen, row)
            reply["index"] = element.index
        self._moves.pop(0)
        self._ends_reached = 0
        self._scrolled = None
        self._left_while_typing = None
        if _is_back(reply) and _is_typing(screen):
            self._left_while_typing = screen.activity
        return reply

    def _keyboard_took_back(self, screen: Screen) -> bool:
        """Whether the last move's Back seems only to have hidden the soft keyboard."""
        return self._left_while_typing == screen.activity and _is_typing(screen)

    def _search(self, target: object, screen: Screen, row: Element | None) -> Action:
        """Return the next scroll in search of a target. Raises ``LookupError`` if none is left."""
        if self._scrolled and same_tree(self._scrolled, screen):
            self._ends_reached += 1
        if self._ends_reached > 1 or not any(node.scrollable for node in screen.nodes):
            name = getattr(target, "__name__", target)
            raise LookupError(f"the solution's target {name} is not on {screen}")
        self._scrolled = screen
        going_back = self._ends_reached == 1
        if row:
            return Action("scroll", row.index, direction="left" if going_back else "right")
        return Action("scroll", direction="up" if going_back else "down")


def _is_back(reply: object) -> bool:
    if isinstance(reply, Mapping):
        return reply.get("action_type") == BACK.action_type
    return reply == BACK


def _is_typing(screen: Screen) -> bool:
    return any(node.editable and node.focused for node in screen.nodes)
