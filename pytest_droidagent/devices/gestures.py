"""The ``input`` commands for each action, with android_world's meaning."""

import re
import shlex

from ..core.action import Action
from ..core.element import Bounds
from ..core.errors import InvalidAction
from ..core.screen import Screen

MAX_TEXT = 10_000
#: A word, cut at 40 characters, with the space after it.
_WORD = re.compile(r"[^ ]{1,40} ?| ")
ENTER = "input keyevent KEYCODE_ENTER"
HOME = "input keyevent KEYCODE_HOME"
#: Ctrl+A, then Delete.
CLEAR = "input keycombination 113 29 && input keyevent KEYCODE_DEL"
KEYS = {
    "keyboard_enter": ENTER,
    "navigate_home": HOME,
    "navigate_back": "input keyevent KEYCODE_BACK",
}


def tap(kind: str, x: int, y: int) -> str:
    if kind == "long_press":
        return f"input swipe {x} {y} {x} {y} 1000"
    if kind == "double_tap":
        return f"input tap {x} {y} && input tap {x} {y}"
    return f"input tap {x} {y}"


def scroll(action: Action, screen: Screen) -> str:
    """Swipe from the middle to the edge, against the direction. Index 0 is the whole screen."""
    area = Bounds(0, 0, *screen.size)
    element = action.element(screen) if action.index else None
    if element:
        area = element.bounds.clip(area)
    x, y = area.center
    ends = {
        "down": (x, area.top),
        "up": (x, area.bottom),
        "right": (area.left, y),
        "left": (area.right, y),
    }
    return "input swipe {} {} {} {}".format(x, y, *ends[str(action.direction)])


def swipe(action: Action, screen: Screen) -> str:
    """Swipe from edge to edge. As in android_world, "left" starts at the left edge."""
    width, height = screen.size
    x, y = width // 2, height // 2
    paths = {
        "down": (x, 0, x, height),
        "up": (x, height, x, 0),
        "left": (0, y, width, y),
        "right": (width, y, 0, y),
    }
    return "input swipe {} {} {} {} 500".format(*paths[str(action.direction)])


def typing(text: str) -> list[str]:
    """Return the commands that type exactly ``text``. A line break is the Enter key.

    Each word has its own command: android_world found that long strings arrive out of order.
    """
    if len(text) > MAX_TEXT:
        raise InvalidAction(f"the text has {len(text)} characters; the limit is {MAX_TEXT}")
    foreign = re.search(r"[^ -~\n]", text)
    if foreign:
        raise InvalidAction(
            f"nothing was typed: adb can type only printable ASCII, and not {foreign[0]!r}"
        )
    commands = []
    # ``input text`` reads "%s" as a space and has no escape for it, so the two are sent apart.
    for piece in re.split(r"(\n)|(?<=%)(?=s)", text):
        if piece == "\n":
            commands.append(ENTER)
        elif piece:
            for word in _WORD.findall(piece):
                commands.append(f"input text {shlex.quote(word.replace(' ', '%s'))}")
    return commands
