"""Breaks a step into moves, so that one agent's step can equal several of another's.

A step agent taps a field, types and presses Enter in one step, and a black box in three.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace

from ...core.action import TAPS, Action, plainest_form
from ...core.element import Point
from ...core.episode import Step
from ...core.screen import Screen
from ...core.secrets import mask
from ...core.touch import finger_path, same_control, same_scroller
from ...devices import apps

#: The kinds of move that send nothing to the device. ``grid`` is AppAgent's.
IDLE = ("answer", "grid", "invalid", "wait")


@dataclass(frozen=True)
class Move:
    """One touch, character, key, command or claim."""

    kind: str
    value: Hashable = None
    points: tuple[Point, ...] = ()
    #: Whether the trace leaves it open if this move was made.
    is_optional: bool = False

    def is_made_by(self, other: Move, screen: Screen) -> bool:
        """Whether another move does the same as this recorded one, on the screen of this one."""
        if self.kind == "unseen" or (self.kind, self.value) != (other.kind, other.value):
            return False
        if self.kind in ("scroll", "swipe"):
            return not self.points or same_scroller(screen, self.points[0], other.points[0])
        if len(self.points) != len(other.points):
            return False
        places = zip(self.points, other.points, strict=True)
        return all(same_control(screen, recorded, point) for recorded, point in places)


_CLEAR = Move("clear")
_ENTER = Move("keyboard_enter")


def moves_of(step: Step, screen: Screen) -> list[Move]:
    """Return the moves of a step that was taken on this screen."""
    commands = [Move("command", mask(command)) for command in step.other_commands]
    if step.error:
        return [*commands, as_invalid(step)]
    if step.action is None:
        return [*commands, Move("unseen")]
    return commands + _moves_of_action(plainest_form(step.action), _path(step, screen), screen)


def _path(step: Step, screen: Screen) -> tuple[Point, ...]:
    """Return the places that a step named, also on a screen whose size was not recorded."""
    path = finger_path(step, screen)
    action = step.action
    if path or action is None:
        return path
    places = ((action.x, action.y), (action.to_x, action.to_y))
    return tuple((int(x), int(y)) for x, y in places if x is not None and y is not None)


def as_invalid(step: Step) -> Move:
    """Return the move that stands for a step which could not be done."""
    return Move("invalid", _as_stored(step.action))


def _as_stored(action: Action | None) -> Action | None:
    """Return the action in its plainest form, with secrets masked as they are in a recording."""
    if action is None:
        return None
    return plainest_form(replace(action, text=action.text and mask(action.text)))


def _moves_of_action(action: Action, path: tuple[Point, ...], screen: Screen) -> list[Move]:
    kind = action.action_type
    if kind == "input_text":
        return _typing(action, path)
    if kind in (*TAPS, "drag"):
        return [Move(kind, points=path)]
    if kind in ("scroll", "swipe"):
        return [Move(kind, action.direction, path or (_middle_of_scroll(action, screen),))]
    if kind == "open_app":
        name = str(action.app_name)
        return [Move(kind, (apps.package_of(name) or name).lower())]
    if kind == "status":
        return [claim(gave_up=action.goal_status == "infeasible")]
    if kind == "answer":
        return [Move(kind, mask(action.text or ""))]
    return [Move(kind, action.keycode)]


def claim(*, gave_up: bool) -> Move:
    return Move("status", "infeasible" if gave_up else "complete")


def _typing(action: Action, path: tuple[Point, ...]) -> list[Move]:
    moves = [Move("click", points=path)] if path else []
    if action.clear_text:
        moves.append(_CLEAR)
    for character in mask(action.text or ""):
        moves.append(_ENTER if character == "\n" else Move("character", character))
    if action.press_enter:
        moves.append(_ENTER)
    return moves


def _middle_of_scroll(action: Action, screen: Screen) -> Point:
    """Return the middle of what a scroll moves. As in android_world, index 0 is the screen."""
    if action.index and action.index < len(screen.elements):
        return screen.elements[action.index].bounds.center
    width, height = screen.size
    return width // 2, height // 2


def moves_of_imported(step: Step, screen: Screen) -> list[Move]:
    """Return the moves of a step of another tool, with what its trace does not say left open.

    That is where a scroll began, and whether typing cleared the field or ended with Enter.
    """
    action = step.action
    if action is None or step.error:
        return moves_of(step, screen)
    if action.action_type in ("scroll", "swipe") and action.x is None:
        return [Move(action.action_type, action.direction)]
    if action.action_type != "input_text" or action.press_enter is not None:
        return moves_of(step, screen)
    path = _path(step, screen)
    moves = _typing(replace(action, clear_text=True, press_enter=True), path)
    clearing = 1 if path else 0
    moves[clearing] = replace(_CLEAR, is_optional=not action.clear_text)
    moves[-1] = replace(_ENTER, is_optional=True)
    return moves


def is_very_same(step: Step, screen: Screen, recorded: Step, recorded_screen: Screen) -> bool:
    """Whether two steps sent the same to the device, to the pixel, in the same turn."""
    return _sent(step, screen) == _sent(recorded, recorded_screen)


def _sent(step: Step, screen: Screen) -> Hashable:
    action = _as_stored(step.action)
    path = _path(step, screen)
    if action and path and action.action_type not in ("scroll", "swipe"):
        action = action.without_place()  # an index and its element's middle are one place
    commands = tuple(mask(command) for command in (*step.other_commands, *step.commands))
    return step.turn, action, path, bool(step.error), commands
