"""Reads an agent's shell commands as actions."""

from __future__ import annotations

import base64
import re
import string
from contextlib import suppress
from dataclasses import dataclass, field, replace

from ...core.action import MAX_DIGITS, Action
from .shell import commands, value_after

#: Android's own limit, in pixels: a touch that moves no further stays a tap.
_TOUCH_SLOP = 20
#: Android's own limit, in milliseconds: a touch that is held this long is a long press.
_LONG_PRESS = 400
#: How long ``input swipe`` takes if it is not told, in milliseconds.
_DEFAULT_SWIPE = 300
_SOURCES = {"touchscreen", "keyboard", "mouse", "stylus", "touchpad", "dpad", "trackball"}
#: Android's key codes, for the keys that mean something here.
_KEY_NAMES = {
    "3": "HOME",
    "4": "BACK",
    "62": "SPACE",
    "66": "ENTER",
    "67": "DEL",
    "112": "FORWARD_DEL",
    "113": "CTRL_LEFT",
    "122": "MOVE_HOME",
    "123": "MOVE_END",
    **{str(code): digit for code, digit in enumerate(string.digits, start=7)},
    **{str(code): letter for code, letter in enumerate(string.ascii_uppercase, start=29)},
}
_KEY_ACTIONS = {"HOME": "navigate_home", "BACK": "navigate_back", "ENTER": "keyboard_enter"}
#: Programs that keep the device's one UiAutomation connection, and act through it.
_UI_AUTOMATION = re.compile(r"uiautomator runtest|am instrument|app_process.*(?:uia|u2)")
#: Other programs that act on the screen, or let others do so, with no command for each action.
_UNREADABLE = re.compile(
    r"app_process|sendevent|input motionevent|(?:ba)?sh\b|monkey"
    r"|content (?:insert|call) .*portal/"
)
_LOOP = re.compile(r"(?:while|until|for) ")
_CLEAR = Action("input_text", text="", clear_text=True, press_enter=False)


@dataclass(frozen=True)
class Input:
    """One action of a command."""

    #: ``None`` for what android_world's vocabulary has no word for, such as a volume key.
    action: Action | None
    command: str
    error: str | None = None

    @property
    def is_typing(self) -> bool:
        return self.action is not None and self.action.action_type == "input_text"


@dataclass
class Reading:
    """What a script does, as far as its text tells."""

    inputs: list[Input] = field(default_factory=list)
    #: A command of the script through which the agent may act unseen.
    unreadable: str | None = None
    #: Whether it keeps the device's one UiAutomation connection, which a dump of ours needs.
    takes_ui_automation: bool = False
    #: Whether it needs that connection only while it runs, as ``uiautomator dump`` does.
    dumps: bool = False
    #: The accessibility services that it enables, as Android's setting lists them.
    enabled_services: str = ""


def read(script: str) -> Reading:
    """Return what a shell script does to the screen, and what it needs of the device."""
    reading = Reading()
    for words in commands(script):
        line = " ".join(words)
        found = _inputs_of(words)
        if found:
            for new in found:
                _append(reading.inputs, new)
        elif _UI_AUTOMATION.match(line):
            reading.unreadable = line
            reading.takes_ui_automation = True
        elif _UNREADABLE.match(line) or (_LOOP.match(line) and "input" in script):
            reading.unreadable = reading.unreadable or line
        elif words[:2] == ["settings", "put"] and "enabled_accessibility_services" in words:
            reading.enabled_services = value_after(words, "enabled_accessibility_services")
        elif any(word.rpartition("/")[2] == "uiautomator" for word in words):
            reading.dumps = True
    return reading


def join_typing(first: Action, second: Action) -> Action:
    """Return two runs of typing as one. Erasing counts as clearing the field."""
    if second.clear_text:
        return second
    return replace(first, text=f"{first.text}{second.text}")


def _append(inputs: list[Input], new: Input) -> None:
    """Add an input, or join it to the last: typing continues, and two like taps are a double."""
    last = inputs[-1] if inputs else None
    if not (last and last.action and new.action):
        inputs.append(new)
    elif last.is_typing and new.is_typing:
        inputs[-1] = replace(last, action=join_typing(last.action, new.action))
    elif last.action == new.action and new.action.action_type == "click":
        inputs[-1] = replace(last, action=replace(new.action, action_type="double_tap"))
    else:
        inputs.append(new)


def _inputs_of(words: list[str]) -> list[Input]:
    """Return the inputs of one simple command. Most commands have none."""
    line = " ".join(words)
    try:
        return [Input(action, line) for action in _actions_of(words)]
    except (ValueError, OverflowError):
        return [Input(None, line, f"cannot read {line[:100]!r}")]


def _actions_of(words: list[str]) -> list[Action | None]:
    match words:
        case ["input", *arguments] if arguments and "motionevent" not in arguments[:4]:
            return _input_actions(arguments)
        case ["am" | "activity", "start" | "start-activity", *arguments] if arguments:
            package = value_after(words, "-n", "-p").partition("/")[0]
            app = package or value_after(words, "-d", "-a") or arguments[-1]
            return [Action("open_app", app_name=app)]
        case ["monkey", *_] if "1" in words and value_after(words, "-p"):
            return [Action("open_app", app_name=value_after(words, "-p"))]
        case ["am", "broadcast", *_] if value_after(words, "-a").startswith("ADB_"):
            return _keyboard_actions(words)
    return []


def _keyboard_actions(words: list[str]) -> list[Action | None]:
    """Read a broadcast to ADBKeyBoard or a relative, by which agents type what is not ASCII."""
    kind = value_after(words, "-a")
    text = value_after(words, "msg", "text")
    if "B64" in kind or kind.startswith("ADB_KEYBOARD"):
        with suppress(ValueError):
            text = base64.b64decode(text).decode()
    if text:
        return [_typing(text)]
    if "CLEAR" in kind:
        return [_CLEAR]
    return []


def _input_actions(arguments: list[str]) -> list[Action | None]:
    """Read the arguments of ``input``. Raises ``ValueError`` if they are malformed."""
    if arguments[0] in _SOURCES:
        arguments = arguments[1:]
    if arguments[:1] == ["-d"]:  # and the display's number
        arguments = arguments[2:]
    match arguments:
        case ["tap", x, y, *_]:
            return [Action("click", x=_whole(x), y=_whole(y))]
        case ["swipe" | "draganddrop", x1, y1, x2, y2, *rest]:
            milliseconds = _whole(rest[0]) if rest and rest[0].isdecimal() else _DEFAULT_SWIPE
            return [_swipe(_whole(x1), _whole(y1), _whole(x2), _whole(y2), milliseconds)]
        case ["text", text, *_]:
            return [_typing(text.replace("%s", " "))]
        case ["keyevent", *codes] if codes:
            return [_key(_key_name(code)) for code in codes if re.fullmatch(r"\w+", code)]
        case ["keycombination", *codes]:
            selects_all = [_key_name(code) for code in codes] == ["CTRL_LEFT", "A"]
            return [_CLEAR if selects_all else None]
        case ["press" | "roll" | "scroll", *_]:
            return [None]
    raise ValueError("no command of input")


def _whole(number: str) -> int:
    whole = int(float(number))
    if abs(whole) >= 10**MAX_DIGITS:
        raise OverflowError("no action may hold such a number")
    return whole


def _swipe(x1: int, y1: int, x2: int, y2: int, milliseconds: int) -> Action:
    """Return a tap if the finger hardly moves, and else a scroll, which goes against the finger."""
    across = x2 - x1
    down = y2 - y1
    if max(abs(across), abs(down)) <= _TOUCH_SLOP:
        return Action("long_press" if milliseconds >= _LONG_PRESS else "click", x=x1, y=y1)
    if abs(down) >= abs(across):
        return Action("scroll", x=x1, y=y1, direction="up" if down > 0 else "down")
    return Action("scroll", x=x1, y=y1, direction="left" if across > 0 else "right")


def _key_name(code: str) -> str:
    """Return the bare name of a key that is given by number or by name."""
    if code.isdecimal():
        return _KEY_NAMES.get(code, f"#{code}")
    return code.removeprefix("KEYCODE_")


def _key(name: str) -> Action | None:
    if name in _KEY_ACTIONS:
        return Action(_KEY_ACTIONS[name])
    if name in ("DEL", "FORWARD_DEL"):
        return _CLEAR
    if name in ("MOVE_HOME", "MOVE_END"):  # agents move the cursor before they erase
        return _typing("")
    if name == "SPACE":
        return _typing(" ")
    if len(name) == 1:
        return _typing(name.lower())
    return None


def _typing(text: str) -> Action:
    return Action("input_text", text=text, press_enter=False)
