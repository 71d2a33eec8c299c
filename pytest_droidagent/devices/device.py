"""The one device class, for emulators, phones and the simulated phone alike."""

from __future__ import annotations

import re
import shlex
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from ..core.action import Action
from ..core.episode import DeviceInfo, DeviceKind
from ..core.errors import DeviceError, InvalidAction
from ..core.screen import Screen
from ..core.secrets import mask
from . import apps, gestures
from .capture import NEVER_IDLE, AdbCamera, BadCapture, Camera
from .link import DeviceCommandError, Link
from .settle import Settling

_STAGED_APK = "/data/local/tmp/droidagent.apk"
MOVES_THE_SCREEN = re.compile(r"(^|[;&|]\s*)\s*(input|monkey|am start)\b")


class Device:
    """An Android device. A call that cannot reach it in time raises ``DeviceError``."""

    def __init__(self, link: Link, settling: Settling | None = None, slot: int = 0) -> None:
        self.link = link
        #: Its number among the devices of the run, from 0. It stays the same after a relaunch.
        self.slot = slot
        self.camera: Camera = AdbCamera(link)
        self.settling = settling or Settling()
        #: Does the next actions instead, as android_world's stock environment does its agents'.
        self.actuator: Callable[[], None] | None = None
        self._last: Screen | None = None
        self._acted = False

    @property
    def serial(self) -> str:
        return self.link.serial

    @cached_property
    def properties(self) -> dict[str, str]:
        return dict(re.findall(r"^\[(.+?)\]: \[(.*)\]", self.shell("getprop"), re.MULTILINE))

    @property
    def info(self) -> DeviceInfo:
        """How results from this device are labelled."""
        get = self.properties.get
        kind: DeviceKind = "physical"
        if get("ro.hardware") == "droidagent":
            kind = "simulated"
        elif "1" in (get("ro.kernel.qemu"), get("ro.boot.qemu")):
            kind = "emulator"
        return DeviceInfo(kind, self.serial, get("ro.build.fingerprint", ""), self.camera.method)

    def observe(self) -> Screen:
        """The screen, once it has settled."""
        try:
            self._last = self._settled()
        except BadCapture:  # it has had its retries
            raise
        except DeviceError:  # looking changes nothing, so a lost connection costs only time
            time.sleep(self.settling.patience)
            self._last = self._settled()
        self._acted = False
        return self._last

    def _settled(self) -> Screen:
        """A failed dump gets two more tries, unless this screen is known never to be idle."""
        last = self._last
        restless = last.activity if last and NEVER_IDLE in (last.partial or "") else None
        for _ in range(3):
            screen = self.settling.settled(self.camera, last, expect_change=self._acted)
            if NEVER_IDLE not in (screen.partial or "") or screen.activity == restless:
                break
        return screen

    def wait_for(self, condition: str | Callable[[Screen], object], timeout: float = 10) -> Screen:
        """The first screen that shows this text or passes this test; else ``TimeoutError``."""
        deadline = time.monotonic() + timeout
        while True:
            screen = self.observe()
            if callable(condition):
                if condition(screen):
                    return screen
            elif any(condition in e.text or condition in e.description for e in screen.elements):
                return screen
            if time.monotonic() > deadline:
                raise TimeoutError(f"{condition!r} did not appear on {screen} in {timeout:g} s")
            time.sleep(self.settling.gap)

    def act(self, action: Action | Mapping[str, Any]) -> None:
        """Do an action, or raise ``InvalidAction``. Indices refer to the screen last observed."""
        action = Action.parse(action)
        kind = action.action_type
        if kind in ("status", "answer"):
            return
        screen = self._current()
        if self.actuator:
            self.actuator()
        elif kind == "wait":
            time.sleep(1)
        elif kind == "open_app":
            self.launch(str(action.app_name))
        elif kind == "input_text":
            self._type(action, screen)
        elif kind == "scroll":
            self._input(gestures.scroll(action, screen))
        elif kind == "swipe":
            self._input(gestures.swipe(action, screen))
        elif point := action.point(screen):
            self._input(gestures.tap(kind, *point))
        else:
            self._input(gestures.KEYS[kind])

    def _current(self) -> Screen:
        """The screen from just before an action, by which settling knows its effect."""
        return self.observe() if self._acted or self._last is None else self._last

    def expect_change(self) -> None:
        """Have the next ``observe`` wait for the effect of something done outside ``act``."""
        self._acted = True

    def _input(self, command: str) -> None:
        self.shell(command, check=True)

    def _type(self, action: Action, screen: Screen) -> None:
        commands = gestures.typing(str(action.text))
        if point := action.point(screen):
            self._input(gestures.tap("click", *point))
            field = screen.find(editable=True, focused=True)
            self._acted = not (field and field.bounds.contains(*point))
            screen = self.observe()
        if action.clear_text:
            commands.insert(0, gestures.CLEAR)
        if action.press_enter is not False:
            commands.append(gestures.ENTER)
        for start in range(0, len(commands), 5):  # few round trips, each well within its deadline
            self._input(" && ".join(commands[start : start + 5]))
        # Some apps take keys with no field in focus, so only the screen can tell.
        unfocused = not screen.partial and not any(n.editable and n.focused for n in screen.nodes)
        if unfocused and self.observe().same_as(screen):
            raise InvalidAction("the text went nowhere: no text field had the focus")

    def go_home(self) -> None:
        at_home = "launcher" in self.observe().activity.lower()
        self._input(gestures.HOME)
        self._acted = not at_home

    def shell(
        self, command: str | Sequence[str], *, check: bool = False, timeout: float | None = None
    ) -> str:
        """What a command printed. A list is quoted for you; ``check`` raises if it failed."""
        line = command if isinstance(command, str) else shlex.join(command)
        self._acted = self._acted or bool(MOVES_THE_SCREEN.search(line))
        reply = self.link.run(line, timeout)
        if check and reply.status:
            said = mask(reply.text).strip()[-500:]
            raise DeviceCommandError(
                f"{self.serial}: {mask(line)[:200]} exited {reply.status}: {said}"
            )
        return reply.text

    def push(self, source: bytes | str | PathLike[str], path: str) -> None:
        """Copy a local file, or bytes, to ``path`` on the device."""
        if not isinstance(source, bytes):
            path += Path(source).name if path.endswith("/") else ""
            source = Path(source).read_bytes()
        self.link.write(path, source)

    def pull(self, path: str, destination: str | PathLike[str] | None = None) -> bytes:
        """The content of a file on the device, also saved to ``destination`` if given."""
        data = self.link.read(path)
        if destination is not None:
            Path(destination).write_bytes(data)
        return data

    def install(self, apk: str | PathLike[str]) -> None:
        """Install or replace an app, with its permissions granted."""
        self.push(apk, _STAGED_APK)
        said = self.shell(f"pm install -r -t -g {_STAGED_APK}; rm {_STAGED_APK}", timeout=300)
        if "Success" not in said:
            raise DeviceCommandError(f"{self.serial}: could not install {apk}: {said.strip()}")

    def launch(self, app: str) -> None:
        """Open an app by its android_world name, its package or a component."""
        if (command := apps.launch_command(app)) is None:
            raise InvalidAction(f"no app is known as {app!r}; a package name also works")
        self._current()
        said = self.shell(command)
        if re.search(r"^Error|monkey aborted", said, re.MULTILINE):
            self._acted = False
            raise InvalidAction(f"{app!r} could not be opened: {said.strip().splitlines()[-1]}")

    def clear_app(self, app: str) -> None:
        """Stop an app and delete its data."""
        self.shell(["pm", "clear", apps.package_of(app) or app], check=True)

    def packages(self) -> list[str]:
        listing = self.shell("pm list packages", check=True)
        return sorted(re.findall(r"^package:(\S+)", listing, re.MULTILINE))

    def root(self) -> None:
        """Restart adbd as root if need be, and wait until the device is back."""
        if self.shell("whoami").strip() == "root":
            return
        said = ""
        with suppress(DeviceError):  # adbd may drop the connection before it replies
            said = self.link.service("root:").strip()
        deadline = time.monotonic() + self.link.timeout
        while "cannot run as root" not in said and time.monotonic() < deadline:
            with suppress(DeviceError):
                if self.shell("whoami").strip() == "root":
                    return
            time.sleep(0.1)
        if "cannot run as root" not in said:
            raise DeviceError(f"{self.serial}: adbd did not come back as root")
        raise DeviceCommandError(
            f"{self.serial}: no root ({said}). "
            "Use a Google APIs system image, not a Google Play one."
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.serial}>"
