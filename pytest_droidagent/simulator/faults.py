"""What real emulators do wrong, on demand or at random."""

import io
import random
import re
import threading
from dataclasses import dataclass

from PIL import Image

from . import daemon
from .commands.call import Call, Command
from .phone import Phone
from .streams import Service, Stream, drain
from .ui.view import HEIGHT, WIDTH

KINDS = {
    "drop": "the command runs, and the connection drops halfway through its reply",
    "silence": "the connection stays open, and nothing comes",
    "death": "the phone is gone for good",
    "restart": "the phone forgets root and what is not persistent, as after a boot",
    "idle": "uiautomator gives up on a screen that never becomes idle, and exits 0",
    "warning": "screencap prints a warning before the PNG",
    "secure": "screencap gives a black image",
    "dialog": "System UI isn't responding, and its dialog holds the focus until it is dismissed",
    "empty-tree": "the resident server gives a hierarchy with no window",
    "shallow-tree": "the resident server leaves out most of the tree, with no sign",
    "deep-tree": "the resident server answers a dump with a StackOverflowError",
    "server-disconnect": "the resident server has lost UiAutomation until it is started again",
    "server-crash": "the resident server ends in the middle of a call",
}
_WARNING = b"[Warning] Multiple displays were found, but no display id was specified!\n"
_DIALOG = "mCurrentFocus=Window{2 u0 Application Not Responding: com.android.systemui}"


@dataclass
class _Injection:
    """A fault that is to happen to so many more of the commands that hold ``text``."""

    kind: str
    times: int
    text: str


class _BreakingStream:
    """A stream that breaks in the middle of the first thing sent."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    def recv(self, size: int) -> bytes:
        return self._stream.recv(size)

    def sendall(self, data: bytes) -> None:
        self._stream.sendall(data[: len(data) // 2])
        raise EOFError


class Faults:
    """Stands between a phone and its clients, and makes the faults of ``KINDS`` happen."""

    def __init__(self, phone: Phone) -> None:
        self.phone = phone
        self.dead = False
        #: Whether "System UI isn't responding" is showing.
        self.dialog = False
        #: The kind of each fault so far.
        self.history: list[str] = []
        self._injections: list[_Injection] = []
        self._rates: dict[str, float] = {}
        self._random = random.Random(0)
        self._lock = threading.Lock()
        phone.is_fault_due = self._due
        for name in ("am", "dumpsys", "input", "screencap", "uiautomator"):
            phone.commands[name] = self._faulty(phone.commands[name])

    def inject(self, kind: str, times: int = 1, text: str = "") -> None:
        """Have it happen to the next ``times`` commands that it suits and that hold ``text``."""
        self._injections.append(_Injection(kind, times, text))

    def at_random(self, seed: int, **rates: float) -> None:
        """Have each named kind happen to that share of the commands that it suits."""
        self._random = random.Random(seed)
        self._rates = rates

    def _due(self, kind: str, command: str = "") -> bool:
        """Tell whether this fault happens now, and if so record it."""
        with self._lock:
            due = self._take_injection(kind, command)
            if not due and kind in self._rates:
                due = self._random.random() < self._rates[kind]
            if due:
                self.history.append(kind)
            return due

    def _take_injection(self, kind: str, command: str) -> bool:
        for injection in self._injections:
            if injection.kind == kind and injection.times and injection.text in command:
                injection.times -= 1
                return True
        return False

    def service(self, request: str) -> Service | None:
        """Return what :func:`daemon.service` does, spoiled by any fault that is due."""
        self.dead = self.dead or self._due("death", request)
        self.dialog = self.dialog or self._due("dialog", request)
        if self._due("restart", request):
            self.phone.restart_adbd(as_root=False)
            self.phone.properties.pop("debug.droidagent.prepared", None)
        if self.dead:
            return None
        serve = daemon.service(self.phone, request)
        if serve is None:
            return None
        if self._due("silence", request):
            return drain
        if self._due("drop", request):
            return lambda stream: serve(_BreakingStream(stream))
        return serve

    def _faulty(self, command: Command) -> Command:
        def run(call: Call) -> str | bytes | None:
            if call.name == "am" and "android.intent.action.CLOSE_SYSTEM_DIALOGS" in call.args:
                self.dialog = False
            if call.name == "input" and self.dialog:
                return None
            if call.name == "uiautomator" and self._due("idle"):
                call.stderr += b"ERROR: could not get idle state.\n"
                return None
            if call.name == "screencap" and self._due("warning"):
                call.print(_WARNING)
            if call.name == "screencap" and self._due("secure"):
                return _black_png()
            output = command(call)
            if self.dialog and isinstance(output, str):
                return re.sub(r"mCurrentFocus=.*", _DIALOG, output)
            return output

        return run


def _black_png() -> bytes:
    png = io.BytesIO()
    Image.new("RGB", (WIDTH, HEIGHT)).save(png, "PNG")
    return png.getvalue()
