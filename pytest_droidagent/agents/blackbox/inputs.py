"""Reads an agent's shell commands as actions."""

from __future__ import annotations

import base64
import binascii
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from ...core.action import Action

#: Android's own limits: a touch that moves less stays a tap, and one held longer is a long press.
_SLOP, _LONG_PRESS = 20, 400
_SOURCES = {"touchscreen", "keyboard", "mouse", "stylus", "touchpad", "dpad", "trackball"}
_KEY_NAMES = {"3": "HOME", "4": "BACK", "62": "SPACE", "66": "ENTER", "67": "DEL"}
_KEY_NAMES |= {"112": "FORWARD_DEL", "122": "MOVE_HOME", "123": "MOVE_END", "113": "CTRL_LEFT"}
_KEY_NAMES |= {str(7 + n): key for n, key in enumerate("0123456789")}
_KEY_NAMES |= {str(29 + n): key for n, key in enumerate("ABCDEFGHIJKLMNOPQRSTUVWXYZ")}
_KEYS = {"HOME": "navigate_home", "BACK": "navigate_back", "ENTER": "keyboard_enter"}
_ERASING = {"DEL", "FORWARD_DEL", "MOVE_HOME", "MOVE_END"}
#: All between two operators that are not quoted.
_SIMPLE_COMMAND = re.compile(r"""(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^();|&\n])+""", re.DOTALL)
_WRAPPERS = {"exec", "nohup", "time", "then", "else", "do", "cmd", "{", "!"}
#: Programs that act on the screen, or let others do so, with no command for each action.
_UI_AUTOMATION = re.compile(r"uiautomator runtest|am instrument|app_process.*(?:uia|u2)")
_UNREADABLE = re.compile(
    r"app_process|sendevent|input motionevent|(?:ba)?sh\b|monkey|(?:while|until|for) "
    r"|content (?:insert|call) .*portal/"
)
_CLEAR = Action("input_text", text="", clear_text=True, press_enter=False)


@dataclass(frozen=True)
class Input:
    #: ``None`` for what android_world's vocabulary has no word for, such as a volume key.
    action: Action | None
    command: str
    error: str | None = None

    @property
    def typing(self) -> bool:
        return self.action is not None and self.action.action_type == "input_text"


@dataclass(frozen=True)
class Reading:
    inputs: list[Input]
    #: A program of the script through which the agent may act unseen.
    unreadable: str | None = None
    #: Whether it takes the device's one UiAutomation connection, which a dump of ours needs.
    takes_ui_automation: bool = False


def read(script: str) -> Reading:
    inputs: list[Input] = []
    unreadable, ui_automation = None, False
    for words in _commands(script):
        line = " ".join(words)
        if _UI_AUTOMATION.match(line):
            unreadable, ui_automation = line, True
        elif found := list(_inputs(words)):
            for new in found:
                inputs[-1:] = _joined(inputs[-1], new) if inputs else [new]
        elif _UNREADABLE.match(line) and (not _is_loop(words) or "input" in script):
            unreadable = unreadable or line
    return Reading(inputs, unreadable, ui_automation)


def typed_on(first: Action, second: Action) -> Action:
    """Two runs of typing as one. Erasing counts as clearing the field."""
    if second.clear_text:
        return second
    return replace(first, text=f"{first.text}{second.text}")


def _is_loop(words: list[str]) -> bool:
    return words[0] in ("while", "until", "for")


def _joined(last: Input, new: Input) -> list[Input]:
    if last.action and new.action:
        if last.typing and new.typing:
            return [replace(last, action=typed_on(last.action, new.action))]
        if last.action == new.action and new.action.action_type == "click":
            return [replace(last, action=replace(new.action, action_type="double_tap"))]
    return [last, new]


def _commands(script: str, depth: int = 0) -> Iterator[list[str]]:
    """The words of each simple command. What a shell could not parse runs nothing."""
    try:
        shlex.split(script)
        commands = [shlex.split(text) for text in _SIMPLE_COMMAND.findall(script)]
    except ValueError:
        return
    for words in commands:
        while words and (words[0] in _WRAPPERS or re.match(r"\w+=", words[0])):
            words.pop(0)
        if not words:
            continue
        words[0] = words[0].rpartition("/")[2]
        if words[0] in ("sh", "su") and "-c" in words[:-1] and depth < 5:
            yield from _commands(words[words.index("-c") + 1], depth + 1)
        else:
            yield words


def _inputs(words: list[str]) -> Iterator[Input]:
    line = " ".join(words)

    def after(*flags: str) -> str | None:
        return next((words[i + 1] for i, word in enumerate(words[:-1]) if word in flags), None)

    match words:
        case ["input", *args] if args and "motionevent" not in args[:4]:
            try:
                yield from (Input(action, line) for action in _input(args))
            except (ValueError, OverflowError):
                yield Input(None, line, f"cannot read {line[:100]!r}")
        case ["am" | "activity", "start" | "start-activity", *args] if args:
            target = (after("-n", "-p") or "").partition("/")[0] or after("-d", "-a") or args[-1]
            yield Input(Action("open_app", app_name=target), line)
        case ["monkey", *_] if "1" in words and (package := after("-p")):
            yield Input(Action("open_app", app_name=package), line)
        case ["am", "broadcast", *_] if (kind := after("-a") or "").startswith("ADB_"):
            # ADBKeyBoard and its relatives, through which agents type what is not ASCII.
            text = after("msg", "text") or ""
            if "B64" in kind or kind.startswith("ADB_KEYBOARD"):
                with suppress(binascii.Error, ValueError):
                    text = base64.b64decode(text).decode()
            if "CLEAR" in kind or text:
                yield Input(_typing(text) if text else _CLEAR, line)


def _input(args: list[str]) -> list[Action | None]:
    args = args[args[0] in _SOURCES :]
    match args[2:] if args[:1] == ["-d"] else args:
        case ["tap", x, y, *_]:
            return [Action("click", x=int(float(x)), y=int(float(y)))]
        case ["swipe" | "draganddrop", x1, y1, x2, y2, *rest]:
            held = rest[0] if rest and rest[0].isdecimal() else "300"
            return [_swipe(*(int(float(number)) for number in (x1, y1, x2, y2, held)))]
        case ["text", text, *_]:
            return [_typing(text.replace("%s", " "))]
        case ["keyevent", *codes] if codes:
            return [_key(_key_name(code)) for code in codes if re.fullmatch(r"\w+", code)]
        case ["keycombination", *codes]:
            return [_CLEAR if list(map(_key_name, codes)) == ["CTRL_LEFT", "A"] else None]
        case ["press" | "roll" | "scroll", *_]:
            return [None]
    raise ValueError


def _swipe(x1: int, y1: int, x2: int, y2: int, milliseconds: int) -> Action:
    """A scroll goes against the finger."""
    across, down = x2 - x1, y2 - y1
    if max(abs(across), abs(down)) <= _SLOP:
        return Action("long_press" if milliseconds >= _LONG_PRESS else "click", x=x1, y=y1)
    if abs(down) >= abs(across):
        return Action("scroll", x=x1, y=y1, direction="up" if down > 0 else "down")
    return Action("scroll", x=x1, y=y1, direction="left" if across > 0 else "right")


def _key_name(code: str) -> str:
    return _KEY_NAMES.get(code, f"#{code}") if code.isdecimal() else code.removeprefix("KEYCODE_")


def _key(name: str) -> Action | None:
    if name in _KEYS:
        return Action(_KEYS[name])
    if name in _ERASING:
        return _CLEAR if "DEL" in name else _typing("")
    if name == "SPACE" or len(name) == 1:
        return _typing(" " if name == "SPACE" else name.lower())
    return None


def _typing(text: str) -> Action:
    return Action("input_text", text=text, press_enter=False)
