"""Gives the actions for a finger's and a keyboard's events, whichever way the agent sends them."""

from __future__ import annotations

from dataclasses import replace

from ...core.action import MAX_DIGITS, MAX_SECONDS, Action
from ...core.keys import keycode

#: Android's own limit, in pixels: a touch that moves no further stays a tap.
_TOUCH_SLOP = 20
#: Android's own limit, in milliseconds: a touch that is held this long is a long press.
_LONG_PRESS = 400
_KEY_ACTIONS = {"HOME": "navigate_home", "BACK": "navigate_back", "ENTER": "keyboard_enter"}
_ERASING_KEYS = ("KEYCODE_DEL", "KEYCODE_FORWARD_DEL")
#: Agents move the cursor to an end of the text before they erase it.
_CURSOR_KEYS = ("KEYCODE_MOVE_HOME", "KEYCODE_MOVE_END")

CLEAR = Action("input_text", text="", clear_text=True, press_enter=False)


def whole(number: str | float) -> int:
    """Return a number without its fraction. Raises ``ValueError`` or ``OverflowError``."""
    result = int(float(number))
    if abs(result) >= 10**MAX_DIGITS:
        raise OverflowError("no action may hold such a number")
    return result


def touch(x: int, y: int, milliseconds: int) -> Action:
    """Return the action of a finger that stays in one place."""
    return Action("long_press" if milliseconds >= _LONG_PRESS else "click", x=x, y=y)


def drag(x: int, y: int, to_x: int, to_y: int, milliseconds: int) -> Action:
    """Return the action of a finger that goes from one point to another, unless it hardly moves."""
    if max(abs(to_x - x), abs(to_y - y)) <= _TOUCH_SLOP:
        return touch(x, y, milliseconds)
    seconds = milliseconds / 1000 if 0 < milliseconds <= MAX_SECONDS * 1000 else None
    return Action("drag", x=x, y=y, to_x=to_x, to_y=to_y, seconds=seconds)


def as_scroll(stroke: Action) -> Action | None:
    """Return a drag along one axis as a scroll, which goes against the finger; else ``None``."""
    if stroke.x is None or stroke.y is None or stroke.to_x is None or stroke.to_y is None:
        return None
    across = stroke.to_x - stroke.x
    down = stroke.to_y - stroke.y
    if abs(down) >= 2 * abs(across):
        return Action("scroll", x=stroke.x, y=stroke.y, direction="up" if down > 0 else "down")
    if abs(across) >= 2 * abs(down):
        return Action("scroll", x=stroke.x, y=stroke.y, direction="left" if across > 0 else "right")
    return None


def key(code: str) -> Action:
    """Return the action of a key that is given by name or number. Raises ``InvalidAction``."""
    full_name = keycode(code)
    name = full_name.removeprefix("KEYCODE_")
    if name in _KEY_ACTIONS:
        return Action(_KEY_ACTIONS[name])
    if name == "SPACE":
        return typing(" ")
    if len(name) == 1:
        return typing(name.lower())
    return Action("key", keycode=full_name)


def typing(text: str) -> Action:
    return Action("input_text", text=text, press_enter=False)


def edits_text(action: Action) -> bool:
    """Whether an action types, erases or prepares to erase."""
    return action.action_type == "input_text" or action.keycode in _ERASING_KEYS + _CURSOR_KEYS


def join_typing(first: Action, second: Action) -> Action | None:
    """Return two edits of a text as one, or ``None`` if no one action stands for both.

    Deleting takes back what was just typed. Beyond that, a run of deleting counts as clearing.
    """
    if not (edits_text(first) and edits_text(second)):
        return None
    if second.clear_text:
        return second
    if second.keycode in _ERASING_KEYS:
        if not first.text:
            return CLEAR
        rest = first.text[:-1]
        if second.keycode == "KEYCODE_DEL" and (rest or first.clear_text):
            return replace(first, text=rest)
        return None
    if second.keycode == "KEYCODE_MOVE_END" and first.text is not None:
        return first  # the cursor is there already
    if first.keycode or second.keycode:
        return None
    return replace(first, text=f"{first.text}{second.text}")
