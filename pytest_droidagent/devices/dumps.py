"""Observes a device over plain adb, with ``uiautomator dump`` and ``screencap``."""

import re
import secrets
import time

from ..core import hierarchy
from ..core.errors import HierarchyError
from ..core.screen import Screen, same_pixels
from . import capture, dumpsys
from .capture import NEVER_IDLE, BadCapture
from .link import Link

#: Outside shared storage, which tasks list and score.
_FILE = "/data/local/tmp/droidagent-dump.xml"
_SCREENCAP = "screencap -p"
_GAVE_UP = b"could not get idle state"
_UI_AUTOMATION_TAKEN = re.compile(rb"\bKilled\b|already registered")
#: How many dumps must find no idle state before a screen is held never to rest.
_IDLE_ATTEMPTS = 3
#: How long a dump is given on such a screen, as a multiple of the time of the last good one.
_BRIEF_DUMP_FACTOR = 1.5


class AdbObserver:
    """Takes the tree, the screenshot and the activity in one round trip.

    The dump comes first, since it is what waits for the screen to rest.
    """

    method = "adb"

    def __init__(self, link: Link) -> None:
        self._link = link
        self._divider = secrets.token_hex(8)  # no screen can show it
        #: How long the last look that gave a tree took.
        self.seconds: float | None = None
        #: Whether dumps have the attribute ``hint``, which API 33's lack; ``None`` before any.
        self.has_hints: bool | None = None
        #: The activity in front, while its screen is known never to be idle.
        self.restless_activity: str | None = None

    def look(self, *, screenshot: bool) -> Screen:
        """Return the screen. One that is known never to be idle gets a single, brief dump."""
        if self.restless_activity is not None:
            brief = max(_BRIEF_DUMP_FACTOR * (self.seconds or 3), 0.2)
            restless = self.restless_activity
            self.restless_activity = None
            screen = self._capture(screenshot, brief)
            if not capture.is_flagged(screen, NEVER_IDLE):
                return screen
            if screen.activity == restless:
                self.restless_activity = restless
                return screen
        for _ in range(_IDLE_ATTEMPTS):
            screen = self._capture(screenshot)
            if not capture.is_flagged(screen, NEVER_IDLE):
                return screen
        self.restless_activity = screen.activity
        return screen

    def still_shows(self, screen: Screen) -> bool:
        """Whether the activity and the pixels are still those of this screen. It takes no dump."""
        png, windows = self._run(_SCREENCAP, dumpsys.WINDOWS)
        now = capture.screen_from((), windows.decode(errors="replace"))
        try:
            now.screenshot = capture.whole_png(png)
        except BadCapture:
            return False
        return now.activity == screen.activity and same_pixels(screen, now)

    def _capture(self, screenshot: bool, time_limit: float | None = None) -> Screen:
        """Take one dump, and return its screen or raise ``BadCapture``."""
        dump_command = f"uiautomator dump {_FILE} 2>&1"
        if time_limit:
            dump_command = f"timeout {time_limit:.1f} {dump_command} || echo {_GAVE_UP.decode()}"
        start = time.monotonic()
        dump, png, listing = self._run(
            # A failed dump exits 0 and leaves the last one in place.
            f"rm -f {_FILE}; {dump_command}; cat {_FILE} 2>/dev/null",
            _SCREENCAP if screenshot else "true",
            dumpsys.WINDOWS,
        )
        seconds = time.monotonic() - start
        windows = listing.decode(errors="replace")
        if b"<hierarchy" not in dump and _UI_AUTOMATION_TAKEN.search(dump):
            raise BadCapture(
                f"{self._link.serial}: uiautomator was killed, as it is when another client of "
                "UiAutomation, such as Appium, is already registered"
            )
        try:
            if _GAVE_UP in dump and b"<hierarchy" not in dump:
                screen = capture.screen_from((), windows)
                capture.flag(screen, NEVER_IDLE)
            else:
                screen = capture.screen_from(hierarchy.parse(dump), windows)
            if screenshot:
                capture.add_screencap(screen, png, windows)
        except (HierarchyError, BadCapture) as error:
            raise BadCapture(f"{self._link.serial}: {error}") from None
        if screen.roots:
            self.seconds = seconds
            self.has_hints = b' hint="' in dump
        return screen

    def _run(self, *commands: str) -> list[bytes]:
        """Run commands in one round trip, and return the output of each."""
        reply = self._link.run(f"; echo -n {self._divider}; ".join(commands))
        outputs = reply.stdout.split(self._divider.encode())
        if len(outputs) != len(commands):
            raise BadCapture(f"{self._link.serial}: the capture was cut short")
        return outputs
