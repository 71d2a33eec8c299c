"""Reads an agent's shell commands as actions."""

from __future__ import annotations

import base64
import dataclasses
import re
from contextlib import suppress
from dataclasses import dataclass, replace

from ...core.action import Action
from ...core.errors import InvalidAction
from ...core.keys import keycode
from . import moves
from .shell import commands, value_after

#: How long ``input swipe`` takes if it is not told, in milliseconds.
_DEFAULT_SWIPE = 300
_SOURCES = {"touchscreen", "keyboard", "mouse", "stylus", "touchpad", "dpad", "trackball"}
#: Programs that keep the device's one UiAutomation connection, and act through it.
_UI_AUTOMATION = re.compile(r"uiautomator runtest|am instrument|app_process.*(?:uia|u2)")
#: Other programs that act on the screen, or let others do so, with no command for each action.
_UNREADABLE = re.compile(
    r"app_process|sendevent|input motionevent|(?:ba)?sh\b|monkey"
    r"|content (?:insert|call) .*portal/"
)
_LOOP = re.compile(r"(?:while|until|for) ")
#: Commands that may change the screen, and are no step.
_CHANGES_THE_SCREEN = re.compile(
    r"(?:am|activity) |svc |statusbar |connectivity |settings put|(?:pm|package) clear|wm \w+ "
)
#: Commands that leave alone all that a task's check can read.
_HARMLESS = re.compile(
    r"(?:toybox |timeout \S+ )?"
    r"(?:\[|base64|cat|cd|cut|dumpsys|echo|exit|export|false|fi|getprop|grep|head|id|ime|logcat|ls"
    r"|md5sum|pidof|printf|ps|pwd|sleep|sort|stat|tail|test|tr|true|wc|which|whoami"
    r"|(?:pm|package) (?:list|path|resolve-activity)|settings (?:get|list)|content query"
    r"|settings put system (?:pointer_location|show_touches))(?: |$)"
    r"|(?:date(?: \+\S+)?|wm size|wm density)$"
)
_FILE_COMMANDS = ("chmod", "cp", "mkdir", "mv", "rm")
#: Where an agent keeps its own screenshots, dumps and tools.
_SCRATCH = re.compile(
    r"/dev/|/data/local/tmp|/(?:sdcard|storage/emulated/0)/[\w.*-]+\.(?:png|xml)$"
)
_TOP_OF_STORAGE = re.compile(r"/(?:sdcard|storage/emulated/0)/[\w.-]+")
_DEFAULT_DUMP_FILE = "/sdcard/window_dump.xml"
#: The ends of the broadcasts that make a keyboard press its Enter key, whatever its label.
_EDITOR_ACTION = re.compile(r"(?:EDITOR_CODE|SMART_ENTER|ADB_ACTION_\w+)$")


@dataclass(frozen=True)
class Input:
    """One action of a command or a call."""

    #: ``None`` for what no action stands for, such as a pinch.
    action: Action | None
    command: str
    error: str | None = None
    #: For a swipe that reads as a scroll, the drag that it is if it begins on a slider.
    drag: Action | None = None
    #: The text field that it names. ``None`` if it types wherever the focus is.
    field: str | None = None

    @classmethod
    def of_swipe(cls, stroke: Action, command: str) -> Input:
        """Return a swipe, which is a scroll if it keeps to one axis."""
        scroll = moves.as_scroll(stroke)
        return cls(scroll, command, drag=stroke) if scroll else cls(stroke, command)

    def joined_to(self, earlier: Action | None) -> Action | None:
        """Return the one action for this and the earlier one, if this continues its typing."""
        if earlier is None or self.action is None or self.field is not None:
            return None
        return moves.join_typing(earlier, self.action)


@dataclass
class Reading:
    """What a script or a call does, as far as its text tells."""

    inputs: list[Input] = dataclasses.field(default_factory=list)
    #: A command of the script through which the agent may act unseen.
    unreadable: str | None = None
    #: Whether it keeps the device's one UiAutomation connection, which a dump of ours needs.
    takes_ui_automation: bool = False
    #: Whether it needs that connection only while it runs, as ``uiautomator dump`` does.
    dumps: bool = False
    #: The accessibility services that it enables, as Android's setting lists them.
    enabled_services: str = ""
    #: Whether it shows the screen to the agent.
    looks: bool = False
    #: Whether it may change the screen, apart from its inputs.
    changes_screen: bool = False
    #: The files at the top of shared storage in which it saves a screenshot or a dump.
    scratch_files: list[str] = dataclasses.field(default_factory=list)
    #: Its commands that are no input, and are not known to leave the device as it is.
    other_commands: list[str] = dataclasses.field(default_factory=list)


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
            reading.looks = True
            reading.scratch_files += _scratch_files(words)
            if words[-1] in ("dump", "--compressed"):
                reading.scratch_files.append(_DEFAULT_DUMP_FILE)
        elif words[0] == "screencap":
            reading.looks = True
            reading.scratch_files += _scratch_files(words)
        else:
            if _CHANGES_THE_SCREEN.match(line):
                reading.changes_screen = True
            if not _is_harmless(words):
                reading.other_commands.append(line)
    return reading


def _is_harmless(words: list[str]) -> bool:
    """Whether a command only reads, or writes only the agent's own files."""
    line = " ".join(words)
    written = re.findall(r">\s*([^\s>]+)", line)
    if words[0] in _FILE_COMMANDS:
        written += [word for word in words[1:] if not re.match(r"-|\d*>|\d+$", word)]
    elif not _HARMLESS.match(line) and not line.isdecimal():  # as is left of ``2>&1``
        return False
    return all(_SCRATCH.match(path) for path in written)


def _scratch_files(words: list[str]) -> list[str]:
    paths = (word.lstrip(">") for word in words)
    return [path for path in paths if _TOP_OF_STORAGE.fullmatch(path)]


def _append(inputs: list[Input], new: Input) -> None:
    """Add an input, or join it to the last: typing continues, and two like taps are a double."""
    last = inputs[-1] if inputs else None
    joined = new.joined_to(last.action) if last else None
    if not (last and last.action and new.action):
        inputs.append(new)
    elif joined:
        inputs[-1] = replace(last, action=joined, command=f"{last.command}; {new.command}")
    elif last.action == new.action and new.action.action_type == "click":
        inputs[-1] = replace(last, action=replace(new.action, action_type="double_tap"))
    else:
        inputs.append(new)


def _inputs_of(words: list[str]) -> list[Input]:
    """Return the inputs of one simple command. Most commands have none."""
    line = " ".join(words)
    try:
        actions = _actions_of(words)
    except InvalidAction as error:
        return [Input(None, line, str(error))]
    except (ValueError, OverflowError):
        return [Input(None, line, f"cannot read {line[:100]!r}")]
    if "swipe" in words:
        return [Input.of_swipe(action, line) for action in actions if action]
    return [Input(action, line) for action in actions]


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
    if kind == "ADB_INPUT_CHARS":
        text = "".join(chr(int(code)) for code in value_after(words, "chars").split(","))
    if "SET_TEXT" in kind:
        return [replace(moves.CLEAR, text=text)]
    if text:
        return [moves.typing(text)]
    if "CLEAR" in kind:
        return [moves.CLEAR]
    if kind.endswith(("INPUT_CODE", "INPUT_KEYCODE")):
        return [moves.key(value_after(words, "code"))]
    if _EDITOR_ACTION.search(kind):
        return [Action("keyboard_enter")]
    return []


def _input_actions(arguments: list[str]) -> list[Action | None]:
    """Read the arguments of ``input``. Raises ``ValueError`` if they are malformed."""
    if arguments[0] in _SOURCES:
        arguments = arguments[1:]
    if arguments[:1] == ["-d"]:  # and the display's number
        arguments = arguments[2:]
    match arguments:
        case ["tap", x, y, *_]:
            return [Action("click", x=moves.whole(x), y=moves.whole(y))]
        case ["swipe" | "draganddrop", x1, y1, x2, y2, *rest]:
            milliseconds = rest[0] if rest and rest[0].isdecimal() else _DEFAULT_SWIPE
            return [moves.drag(*map(moves.whole, (x1, y1, x2, y2, milliseconds)))]
        case ["text", text, *_]:
            return [moves.typing(text.replace("%s", " "))]
        case ["keyevent", *codes] if codes:
            return [moves.key(code) for code in _key_codes(codes)]
        case ["keycombination", *codes]:
            keys = [keycode(code) for code in _key_codes(codes)]
            return [moves.CLEAR if keys == ["KEYCODE_CTRL_LEFT", "KEYCODE_A"] else None]
        case ["press" | "roll" | "scroll", *_]:
            return [None]
    raise ValueError("no command of input")


def _key_codes(arguments: list[str]) -> list[str]:
    """Return the arguments that are keys: neither options, their milliseconds, nor redirections."""
    codes = []
    for before, word in zip(["", *arguments], arguments, strict=False):
        if re.fullmatch(r"\w+", word) and before not in ("-t", "--duration", "--delay"):
            codes.append(word)
    return codes
