"""What real emulators do wrong, on demand or at random."""

import io
import random
import re
import threading
from contextlib import suppress
from dataclasses import dataclass

from PIL import Image

from . import daemon
from .commands.call import Call, Command
from .phone import Phone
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
}
_WARNING = b"[Warning] Multiple displays were found, but no display id was specified!\n"
_DIALOG = "mCurrentFocus=Window{2 u0 Application Not Responding: com.android.systemui}"


@dataclass
class _Order:
    kind: str
    times: int
    text: str


class _Cut:
    """A stream that breaks in the middle of the first thing sent."""

    def __init__(self, stream: daemon.Stream) -> None:
        self.recv, self._stream = stream.recv, stream

    def sendall(self, data: bytes) -> None:
        self._stream.sendall(data[: len(data) // 2])
        raise EOFError


class Faults:
    def __init__(self, phone: Phone) -> None:
        self.phone = phone
        self.dead = self.dialog = False
        #: The kind of each fault so far.
        self.history: list[str] = []
        self._orders: list[_Order] = []
        self._rates: dict[str, float] = {}
        self._random = random.Random(0)
        self._lock = threading.Lock()
        for name in ("am", "dumpsys", "input", "screencap", "uiautomator"):
            phone.commands[name] = self._faulty(phone.commands[name])

    def inject(self, kind: str, times: int = 1, text: str = "") -> None:
        """Have it happen to the next ``times`` commands that it suits and that hold ``text``."""
        self._orders.append(_Order(kind, times, text))

    def at_random(self, seed: int, **rates: float) -> None:
        self._random, self._rates = random.Random(seed), rates

    def _due(self, kind: str, command: str = "") -> bool:
        with self._lock:
            orders = (o for o in self._orders if o.kind == kind and o.times and o.text in command)
            if order := next(orders, None):
                order.times -= 1
            elif kind not in self._rates or self._random.random() >= self._rates[kind]:
                return False
            self.history.append(kind)
            return True

    def service(self, request: str) -> daemon.Service | None:
        """As :func:`daemon.service`, unless a fault is due."""
        self.dead = self.dead or self._due("death", request)
        self.dialog = self.dialog or self._due("dialog", request)
        if self._due("restart", request):
            self.phone.rooted = False
            self.phone.properties.pop("debug.droidagent.prepared", None)
        if self.dead or not (serve := daemon.service(self.phone, request)):
            return None
        if self._due("silence", request):
            return _say_nothing
        return (lambda stream: serve(_Cut(stream))) if self._due("drop", request) else serve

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
                Image.new("RGB", (WIDTH, HEIGHT)).save(png := io.BytesIO(), "PNG")
                return png.getvalue()
            said = command(call)
            if self.dialog and isinstance(said, str):
                return re.sub(r"mCurrentFocus=.*", _DIALOG, said)
            return said

        return run


def _say_nothing(stream: daemon.Stream) -> None:
    with suppress(OSError):
        while stream.recv(4096):
            pass
