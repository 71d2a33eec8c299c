"""Turns a call of one of DroidRun's tools into a step."""

import math

from ....core.action import Action
from ....core.episode import Step
from ....core.screen import Screen
from ..parts import TAP_LENGTH, Position, key_press, scroll, touch
from .screens import UiState
from .turns import Call

_TOUCHES = {
    "click": "click",
    "click_at": "click",
    "click_area": "click",
    "long_press": "long_press",
    "long_press_at": "long_press",
    "type": "input_text",
    "type_text": "input_text",
    "type_secret": "input_text",
}
#: Android takes a finger that rests for this many seconds as a long press.
_LONG_PRESS = 0.4


def step_of(turn: int, call: Call, state: UiState, screen: Screen) -> Step:
    """Return the step for a call. One of an unknown tool has no ``action``.

    ``state`` is what the turn's indices refer to, and ``screen`` is what the call acted on.
    """
    try:
        step = _step(turn, call, state, screen)
    except (LookupError, TypeError, ValueError):  # A model can give a tool any arguments.
        step = Step(turn, None)
    step.error = call.error
    return step


def _step(turn: int, call: Call, state: UiState, screen: Screen) -> Step:
    arguments = call.arguments
    if call.tool in _TOUCHES:
        return _touch(turn, call, state, screen)
    if call.tool in ("swipe", "drag"):
        return _stroke(turn, call, state, screen)
    if call.tool == "system_button":
        return Step(turn, key_press(arguments.get("button") or arguments["keycode"]))
    if call.tool == "open_app":
        for key in ("text", "package", "bundle_id", "app_id"):
            if arguments.get(key):
                return Step(turn, Action("open_app", app_name=str(arguments[key])))
    if call.tool == "wait":
        return Step(turn, Action("wait"))
    return Step(turn, None)


def _touch(turn: int, call: Call, state: UiState, screen: Screen) -> Step:
    """Return the step for a tap or for typing. Only typing can do without a place."""
    kind = _TOUCHES[call.tool]
    text = _typed_text(call) if kind == "input_text" else None
    point = _point(call, state)
    if point:
        return touch(turn, kind, point, screen, text)
    if text is None:
        return Step(turn, None)
    return Step(turn, Action(kind, text=text))


def _typed_text(call: Call) -> str:
    """Return what a call typed. Of a secret, the trajectory has only the name."""
    if "secret_id" in call.arguments:
        return f"<secret {call.arguments['secret_id']}>"
    return str(call.arguments["text"])


def _point(call: Call, state: UiState) -> Position | None:
    """Return the pixel that a call touched, from the device's log or else from its arguments."""
    match call.logged:
        case [{"x": x, "y": y}, *_] | [{"start_x": x, "start_y": y}]:
            return x, y
    match call.arguments:
        case {"index": index} if index in state.elements:
            return state.elements[index].bounds.center
        case _ if state.is_scaled:
            return None
        case {"x": x, "y": y} | {"coordinate": [x, y]}:
            return float(x), float(y)
        case {"x1": left, "y1": top, "x2": right, "y2": bottom}:
            return (left + right) // 2, (top + bottom) // 2
    return None


def _stroke(turn: int, call: Call, state: UiState, screen: Screen) -> Step:
    """Return the step for a finger's way: a drag, a scroll or, if it stays in place, a touch."""
    start: Position
    end: Position
    if call.logged:
        entry = call.logged[0]
        start = entry["start_x"], entry["start_y"]
        end = entry["end_x"], entry["end_y"]
        seconds = entry.get("duration_ms", 1000) / 1000
    else:
        start = call.arguments["coordinate"]
        end = call.arguments["coordinate2"]
        seconds = call.arguments.get("duration", 1)
    x, y = start
    to_x, to_y = end

    width, height = state.screen.size
    right = (to_x - x) / (width or 1)
    down = (to_y - y) / (height or 1)
    if call.tool == "swipe" and math.hypot(right, down) > TAP_LENGTH:
        return Step(turn, scroll(right, down))
    if state.is_scaled and not call.logged:
        return Step(turn, None)
    if call.tool == "drag":
        drag = Action("drag", x=round(x), y=round(y), to_x=round(to_x), to_y=round(to_y))
        return Step(turn, drag, point=(round(x), round(y)))
    return touch(turn, "long_press" if seconds >= _LONG_PRESS else "click", start, screen)
