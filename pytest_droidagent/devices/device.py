"""The one device class, for emulators, phones and the simulated phone alike."""

from __future__ import annotations

import re
import shlex
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from ..core.action import Action
from ..core.element import Element
from ..core.episode import DeviceInfo, DeviceKind
from ..core.errors import DeviceError, InvalidAction
from ..core.screen import Screen
from ..core.secrets import mask
from . import apps, capture, clipboard, dumpsys, gestures, launching
from .capture import BadCapture, Observer, Releasable, UnreadScreen
from .dumps import AdbObserver
from .link import Completed, DeviceCommandError, Link, for_message
from .resident_server import ResidentServer
from .settle import Settling

_STAGED_APK = "/data/local/tmp/droidagent.apk"
MOVES_THE_SCREEN = re.compile(r"(^|[;&|]\s*)\s*(input|monkey|am start)\b")
_NEEDS_UI_AUTOMATION = re.compile(r"\buiautomator +(dump|events|runtest)\b|\bam +instrument\b")
#: How many settle times a tree that is needed is waited for, beyond the limit of settling.
_TREE_PATIENCE = 9
#: How many typing commands are sent at once: round trips are few, and each is within its deadline.
_COMMANDS_PER_TRIP = 5


class Device:
    """An Android device. A call that cannot reach it in time raises ``DeviceError``."""

    def __init__(self, link: Link, settling: Settling | None = None, slot: int = 0) -> None:
        self.link = link
        #: Its number among the devices of the run, from 0. It stays the same after a relaunch.
        self.slot = slot
        self._dumps = AdbObserver(link)
        #: How the screen is seen.
        self.observer: Observer = self._dumps
        self.settling = settling or Settling()
        #: If set, ``act`` calls this in place of its own commands. android_world's stock
        #: environment sets it, so that its agents' actions are done by its own code.
        self.actuator: Callable[[], None] | None = None
        self._last: Screen | None = None
        #: What ``go_home`` saw of the screen, which is only its activity.
        self._home: Screen | None = None
        #: Whether something was done since ``_last`` was seen.
        self._acted = False
        #: When ``_last`` was seen, unless a command has been sent since.
        self._seen_at: float | None = None
        #: Whether UiAutomation is left to another client, so that plain dumps are used.
        self._released = False
        #: Whether a ``requiring_trees`` block is open.
        self._requires_trees = False
        #: Why the latest ``read_screen`` failed, if it did.
        self._unread: UnreadScreen | None = None

    @property
    def camera(self) -> Observer:
        """Another name for ``observer``."""
        return self.observer

    @camera.setter
    def camera(self, observer: Observer) -> None:
        self.observer = observer

    @property
    def serial(self) -> str:
        return self.link.serial

    @cached_property
    def properties(self) -> dict[str, str]:
        """The system properties, as ``getprop`` gave them on first use."""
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
        return DeviceInfo(kind, self.serial, get("ro.build.fingerprint", ""), self.observer.method)

    @property
    def has_hints(self) -> bool:
        """Whether trees give the hints of text fields. API 33's plain dump does not."""
        if self._observer_in_use() is not self._dumps:
            return True
        if self._dumps.has_hints is None:
            self.read_screen()
        return bool(self._dumps.has_hints)

    @property
    def dumps_have_hints(self) -> bool | None:
        """Whether plain dumps have the attribute ``hint``; ``None`` if none has been taken."""
        return self._dumps.has_hints

    def observe(self) -> Screen:
        """Return the screen, once it has settled."""
        if self._requires_trees:
            return self.read_screen()
        return self._observe()

    def _observe(self) -> Screen:
        """Return the settled screen, with or without a tree, and remember it as the last seen."""
        try:
            self._last = self._settled()
        except BadCapture:  # it has had its retries
            raise
        except DeviceError:  # looking changes nothing, so a lost connection costs only time
            time.sleep(self.settling.patience)
            self._last = self._settled()
        self._acted = False
        self._seen_at = time.monotonic()
        return self._last

    def just_settled(self) -> Screen | None:
        """Return the screen last observed, if that was a moment ago and nothing was done since."""
        if self._acted or self._seen_at is None or self._last is None:
            return None
        if self._requires_trees and not capture.has_tree(self._last):
            return None
        if time.monotonic() - self._seen_at >= self.settling.patience:
            return None
        return self._last

    def _settled(self) -> Screen:
        observer = self._observer_in_use()
        last = self._last
        if last is None and self._acted:
            last = self._home
        return self.settling.settled(observer, last, expect_change=self._acted)

    def _observer_in_use(self) -> Observer:
        """Return the observer, or the one for plain dumps while UiAutomation is released."""
        if self._released and isinstance(self.observer, Releasable):
            return self._dumps
        return self.observer

    def read_screen(self) -> Screen:
        """Return a settled screen whose tree was read. After waiting, raise ``DeviceError``."""
        seconds = self.settling.limit + _TREE_PATIENCE * self.settling.patience
        deadline = time.monotonic() + seconds
        while True:
            self._dumps.restless_activity = None  # so that a dump gets its full time
            screen = self._observe()
            if capture.has_tree(screen):
                self._unread = None
                return screen
            if time.monotonic() > deadline:
                message = f"{self.serial}: the screen could not be read: {screen.partial}"
                self._unread = UnreadScreen(message)
                raise self._unread
            time.sleep(self.settling.limit / 20)

    @contextmanager
    def requiring_trees(self) -> Iterator[None]:
        """Make ``observe`` act as ``read_screen`` inside the block, as a task's check needs.

        If the block swallows the error of its last read, that is raised again as the block ends.
        """
        self._unread = None
        before = self._requires_trees
        self._requires_trees = True
        try:
            yield
        finally:
            self._requires_trees = before
        if self._unread:
            raise self._unread

    def release_ui_automation(self) -> None:
        """Stop the resident server or the forwarder, and use plain dumps until reclaimed.

        Android admits one client of UiAutomation at a time, and an agent may need to be that one.
        """
        self._released = True
        if isinstance(self.observer, Releasable):
            self.observer.release()

    def reclaim_ui_automation(self) -> None:
        """Let the resident server or the forwarder start again at the next look."""
        self._released = False

    @contextmanager
    def ui_automation_released(self) -> Iterator[None]:
        """Release UiAutomation for the length of the block."""
        before = self._released
        self.release_ui_automation()
        try:
            yield
        finally:
            self._released = before

    def wait_for(self, condition: str | Callable[[Screen], object], timeout: float = 10) -> Screen:
        """Return the first screen with this text or that passes this test, or ``TimeoutError``."""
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
        screen = self._screen_before_action()
        self._seen_at = None
        if self.actuator:
            self.actuator()
        elif kind == "wait":
            time.sleep(gestures.duration(action))
        elif kind == "open_app":
            self.launch(str(action.app_name))
        elif kind == "input_text":
            self._type(action, screen)
        else:
            # The command returns only when the finger is lifted.
            timeout = self.link.timeout + (action.seconds or 0)
            self.shell(gestures.command(action, screen), check=True, timeout=timeout)

    def _screen_before_action(self) -> Screen:
        """Return the screen from just before an action, by which settling knows its effect."""
        if self._acted or self._last is None:
            return self._observe()
        return self._last

    def expect_change(self) -> None:
        """Have the next ``observe`` wait for the effect of something done outside ``act``."""
        self._acted = True

    def _input(self, command: str) -> None:
        self.shell(command, check=True)

    def _type(self, action: Action, screen: Screen) -> None:
        """Focus the field, if one is named, and enter the text by keys or by pasting it."""
        text = action.text or ""
        if len(text) > gestures.MAX_TEXT:
            raise InvalidAction(
                f"the text has {len(text)} characters; the limit is {gestures.MAX_TEXT}"
            )
        point = action.point(screen)
        focused_screen = self._focus(point, screen) if point else screen
        has_focus = focused_screen is None or _has_focused_field(focused_screen)
        before = focused_screen or screen
        clear = [gestures.CLEAR] if action.clear_text else []
        enter = [gestures.ENTER] if action.ends_with_enter else []

        if not gestures.keyless_character(text):
            self._send([*clear, *gestures.typing(text), *enter])
            # Some apps take keys with no field in focus, so only the screen can tell.
            if not has_focus and self._still_shows(before):
                raise InvalidAction("the text went nowhere: no text field had the focus")
            return

        # Agents end a text with a new line to submit it, which only the key does.
        pasted = text.rstrip("\n")
        with self._on_clipboard(pasted):
            self._send([*clear, gestures.PASTE])
        self._send([*gestures.typing(text.removeprefix(pasted)), *enter])
        may_end_as_it_was = has_focus and action.clear_text
        if not may_end_as_it_was and self._still_shows(before):
            raise InvalidAction("the text went nowhere: it was pasted, and no text field took it")

    def _send(self, commands: list[str]) -> None:
        """Run commands in order, several in each round trip, and raise if one fails."""
        for start in range(0, len(commands), _COMMANDS_PER_TRIP):
            self._input(" && ".join(commands[start : start + _COMMANDS_PER_TRIP]))

    def _still_shows(self, before: Screen) -> bool:
        """Whether the screen is known to be as it was."""
        return not before.partial and self._observe().same_as(before)

    @contextmanager
    def _on_clipboard(self, text: str) -> Iterator[None]:
        """Put text on the clipboard for the length of the block, or raise ``InvalidAction``."""
        refusal = (
            f"nothing was typed: adb types only printable ASCII, so text with "
            f"{gestures.keyless_character(text)!r} is pasted through uiautomator2's resident server"
        )
        if self.info.kind == "physical" and self.observer.method != "resident":
            raise InvalidAction(
                f"{refusal}. Its port is open to the network, so a physical phone runs it only "
                "with --droid-observe resident"
            )
        is_running = ResidentServer(self.link).answers()
        try:
            with (
                nullcontext() if is_running else self.ui_automation_released(),
                clipboard.holding(self.link, text),
            ):
                yield
        except clipboard.NoClipboard as lack:
            raise InvalidAction(f"{refusal}, but {lack}") from None

    def _focus(self, point: tuple[int, int], screen: Screen) -> Screen | None:
        """Tap a field and wait until it takes keys. Return the screen then, if it was looked at."""
        self._input(gestures.tap(point))
        fields = [node for node in screen.nodes if node.editable and node.bounds.contains(*point)]
        if fields and self._field_takes_keys(fields[-1], screen.activity):
            return None
        self._acted = not any(field.focused for field in fields)
        return self._observe()

    def _field_takes_keys(self, field: Element, activity: str) -> bool:
        """Wait for a field that was just tapped, in less time than settling takes.

        Return ``False`` if the tap may have led elsewhere, or the field has no focus yet.
        """
        observer = self._observer_in_use()
        if self.settling.one_dump_is_enough(observer):
            time.sleep(self.settling.patience)  # android_world's pause costs less than a dump
        elif not self.settling.await_focus(observer, field):
            return False
        return dumpsys.foreground_activity(self.shell(dumpsys.WINDOWS)) == activity

    def go_home(self) -> None:
        """Press Home, and wait for the home screen to take the focus. It reads no tree."""
        self._input(gestures.HOME)
        self._home = None
        deadline = time.monotonic() + 2 * self.settling.patience
        while time.monotonic() < deadline:
            focus = dumpsys.focused_window(self.shell(dumpsys.FOCUS))
            if launching.is_home_window(self.run, focus):
                self._home = Screen((), dumpsys.full_component(focus), partial=capture.NO_TREE)
                break
            time.sleep(self.settling.gap)
        # The effect has shown, so the next look need not wait for one.
        self._last = None
        self._acted = False

    def run(self, command: str, timeout: float | None = None) -> Completed:
        """Run a shell command, and return its exit status and output."""
        self._seen_at = None
        if MOVES_THE_SCREEN.search(command):
            self._acted = True
        if _NEEDS_UI_AUTOMATION.search(command):
            with self.ui_automation_released():
                return self.link.run(command, timeout)
        return self.link.run(command, timeout)

    def shell(
        self, command: str | Sequence[str], *, check: bool = False, timeout: float | None = None
    ) -> str:
        """Return what a command printed. A list is quoted; ``check`` raises if it failed."""
        line = command if isinstance(command, str) else shlex.join(command)
        reply = self.run(line, timeout)
        if check and reply.status:
            said = mask(reply.text).strip()[-500:]
            raise DeviceCommandError(
                f"{self.serial}: {for_message(line)[:200]} exited {reply.status}: {said}"
            )
        return reply.text

    def push(self, source: bytes | str | PathLike[str], path: str) -> None:
        """Copy a local file, or bytes, to ``path`` on the device."""
        if not isinstance(source, bytes):
            if path.endswith("/"):
                path += Path(source).name
            source = Path(source).read_bytes()
        self.link.write(path, source)

    def pull(self, path: str, destination: str | PathLike[str] | None = None) -> bytes:
        """Return the content of a file on the device, and save it to ``destination`` if given."""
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
        self._screen_before_action()
        try:
            launching.launch(self.run, app)
        except InvalidAction:
            self._acted = False
            raise
        except DeviceCommandError as error:
            raise DeviceCommandError(f"{self.serial}: {error}") from None

    def clear_app(self, app: str) -> None:
        """Stop an app and delete its data."""
        self.shell(["pm", "clear", apps.package_of(app) or app], check=True)

    def packages(self) -> list[str]:
        """Return the names of the installed packages, sorted."""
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


def _has_focused_field(screen: Screen) -> bool:
    return any(node.editable and node.focused for node in screen.nodes)
