"""The ``input`` commands for each action, with android_world's meaning."""

import re
import shlex

from ..core.action import DEFAULT_SECONDS, Action, locate
from ..core.element import Bounds, Point
from ..core.screen import Screen

MAX_TEXT = 10_000
#: A word, cut at 40 characters, with the space after it.
_WORD = re.compile(r"[^ ]{1,40} ?| ")
ENTER = "input keyevent KEYCODE_ENTER"
PASTE = "input keyevent KEYCODE_PASTE"
HOME = "input keyevent KEYCODE_HOME"
#: Ctrl+A, then Delete.
CLEAR = "input keycombination 113 29 && input keyevent KEYCODE_DEL"
KEYS = {
    "keyboard_enter": ENTER,
    "navigate_home": HOME,
    "navigate_back": "input keyevent KEYCODE_BACK",
}


def command(action: Action, screen: Screen) -> str:
    """Return the command for an action that touches the screen or presses one key."""
    kind = action.action_type
    if kind in KEYS:
        return KEYS[kind]
    if kind == "key":
        return f"input keyevent {action.keycode}"
    if kind == "scroll":
        return scroll(action, screen)
    if kind == "swipe":
        return swipe(action, screen)
    point = action.point(screen)
    assert point is not None  # the other kinds need a place
    if kind == "click":
        return tap(point)
    if kind == "double_tap":
        return f"{tap(point)} && {tap(point)}"
    # A long press is a drag that goes nowhere.
    return _stroke(point, action.end_point(screen) or point, duration(action))


def duration(action: Action) -> float:
    """Return the seconds that a long press, a drag or a wait takes."""
    return DEFAULT_SECONDS if action.seconds is None else action.seconds


def tap(point: Point) -> str:
    return "input tap {} {}".format(*point)


def _stroke(start: Point, end: Point, seconds: float | None = None) -> str:
    """Return the command that moves a finger in a straight line."""
    line = "input swipe {} {} {} {}".format(*start, *end)
    return line if seconds is None else f"{line} {round(seconds * 1000)}"


def scroll(action: Action, screen: Screen) -> str:
    """Swipe from the given point, or else the middle, to the edge, against the direction."""
    area = _area(action, screen)
    x, y = locate(None, action.x, action.y, screen) or area.center
    ends = {
        "down": (x, area.top),
        "up": (x, area.bottom),
        "right": (area.left, y),
        "left": (area.right, y),
    }
    return _stroke((x, y), ends[str(action.direction)])


def swipe(action: Action, screen: Screen) -> str:
    """Swipe from the given point, or else one edge, to the other edge.

    As in android_world, "down" ends at the bottom edge, but "left" ends at the right edge.
    """
    area = _area(action, screen)
    point = locate(None, action.x, action.y, screen)
    x, y = point or area.center
    paths = {
        "down": ((x, area.top), (x, area.bottom)),
        "up": ((x, area.bottom), (x, area.top)),
        "left": ((area.left, y), (area.right, y)),
        "right": ((area.right, y), (area.left, y)),
    }
    edge, end = paths[str(action.direction)]
    return _stroke(point or edge, end, seconds=0.5)


def _area(action: Action, screen: Screen) -> Bounds:
    """Return what a scroll or a swipe moves over. As in android_world, index 0 is the screen."""
    whole = Bounds(0, 0, *screen.size)
    element = action.element(screen) if action.index else None
    return element.bounds.clip(whole) if element else whole


def keyless_character(text: str) -> str | None:
    """Return the first character that no key types. The Tab key, for one, moves the focus."""
    found = re.search(r"[^ -~\n]", text)
    return found[0] if found else None


def typing(text: str) -> list[str]:
    """Return the commands that type ``text``, which has no keyless character. A new line is Enter.

    Each word has its own command: android_world found that long strings arrive out of order.
    """
    commands = []
    # ``input text`` reads "%s" as a space and has no escape for it, so the two are sent apart.
    for piece in re.split(r"(\n)|(?<=%)(?=s)", text):
        if piece == "\n":
            commands.append(ENTER)
        elif piece:
            for word in _WORD.findall(piece):
                commands.append(f"input text {shlex.quote(word.replace(' ', '%s'))}")
    return commands
