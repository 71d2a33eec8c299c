"""What a phone holds apart from its apps: files, settings, properties and the clock."""

import math
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime, timedelta
from functools import partial

from .automation import UiAutomation
from .files import FileSystem
from .late_writes import AppFiles, LateWrites
from .streams import Service
from .timing import Timing, realistic_timing

#: android_world's own date.
BOOT_TIME = datetime(2023, 10, 15, 15, 34, tzinfo=UTC)
#: The input methods that every phone has. Neither is listed as a package.
GBOARD = "com.google.android.inputmethod.latin/com.android.inputmethod.latin.LatinIME"
ADB_KEYBOARD = "com.android.adbkeyboard/.AdbIME"
#: Android's value of ``wifi_on`` for "off until airplane mode ends".
_WIFI_SUSPENDED = "3"
#: When ``timeout`` ends the command that this thread runs, on the host's monotonic clock.
_deadline = ContextVar("deadline", default=math.inf)


class TimedOut(Exception):
    """A command was still waiting at the end of its :func:`time_limit`."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Have this thread's calls of :meth:`PhoneState.wait` raise :class:`TimedOut` by then."""
    token = _deadline.set(min(_deadline.get(), time.monotonic() + seconds))
    try:
        yield
    finally:
        _deadline.reset(token)


class PhoneState:
    """A phone's data. Its clock moves only so far as to tell one write from the next."""

    def __init__(self, *, realistic: bool = False, time_scale: float | None = None) -> None:
        self.realistic = realistic
        self.timing = realistic_timing(time_scale) if realistic else Timing()
        #: Held while a command runs, except while it waits.
        self.lock = threading.RLock()
        #: How many ``commands``, ``dumps``, ``screenshots`` and ``resident_trees`` were asked for.
        self.counts: Counter[str] = Counter()
        self.now = BOOT_TIME
        self.rooted = False
        self.adbd_restarts = 0
        #: The programs that listen on the phone's own TCP ports. None is a port of the host.
        self.ports: dict[int, Service] = {}
        #: Tells whether a fault of some kind happens now. ``Faults`` replaces it.
        self.is_fault_due: Callable[[str], bool] = lambda kind: False
        self.clipboard = ""
        self.log: deque[str] = deque(maxlen=2000)
        self.files = FileSystem(self.tick)
        self.late_writes = LateWrites(self.lock, self.timing.storage)
        self.app_files = AppFiles(self.files, self.late_writes)
        self.automation = UiAutomation(self.timing.service_return)
        self.properties = {
            "persist.sys.timezone": "UTC",
            "ro.build.fingerprint": "droidagent/simulated/phone:13/1:userdebug/test-keys",
            "ro.build.version.release": "13",
            "ro.build.version.sdk": "33",
            "ro.hardware": "droidagent",
            "ro.product.model": "Simulated phone",
            "sys.boot_completed": "1",
        }
        if realistic:
            self.properties["ro.droidagent.realistic"] = "1"
        else:
            # Any device may say so: it shows and stores at once, and wants no resident server.
            self.properties["debug.droidagent.instant"] = "1"
            self.properties["debug.droidagent.resident"] = "0"
        self.settings: dict[str, dict[str, str]] = {
            "global": {
                "airplane_mode_on": "0",
                "auto_time": "1",
                "bluetooth_on": "1",
                "wifi_on": "1",
            },
            "secure": {
                "default_input_method": GBOARD,
                "enabled_input_methods": f"{GBOARD}:{ADB_KEYBOARD}",
            },
            "system": {"screen_brightness": "102", "screen_brightness_mode": "0"},
        }

    def tick(self, seconds: float = 1e-6) -> datetime:
        """Move the clock on, and return its time."""
        self.now += timedelta(seconds=seconds)
        return self.now

    def wait(self, seconds: float) -> None:
        """Let real time pass. Other commands run meanwhile, even if the caller holds the lock."""
        if seconds <= 0:
            return
        allowed = _deadline.get() - time.monotonic()
        with self.lock:
            threading.Condition(self.lock).wait(min(seconds, allowed))
        if allowed < seconds:
            raise TimedOut

    @contextmanager
    def taking(self, seconds: float) -> Iterator[None]:
        """Make the block last at least this long, by waiting after it."""
        end = time.monotonic() + seconds
        yield
        self.wait(end - time.monotonic())

    def restart_adbd(self, *, as_root: bool) -> None:
        """Start adbd anew, which ends the programs that its shells were running."""
        self.rooted = as_root
        self.adbd_restarts += 1

    def write_log(self, level: str, tag: str, message: str) -> None:
        self.log.append(f"{self.now:%m-%d %T}.000 {level} {tag}: {message}")

    def setting(self, table: str, key: str) -> str:
        """Return a setting as the screen shows it, which may not be stored yet."""
        return self.late_writes.latest((table, key), self.settings[table].get(key, ""))

    def store_setting(self, table: str, key: str, value: str) -> None:
        """Store a setting at once, as ``settings put`` does."""
        self.late_writes.cancel((table, key))
        self.settings[table][key] = value

    def change_setting(self, table: str, key: str, value: str) -> None:
        """Change a setting as a system service does, which stores it late on a realistic phone."""
        self.late_writes.add((table, key), value, partial(self.store_setting, table, key, value))

    def is_on(self, radio: str) -> bool:
        return self.setting("global", f"{radio}_on") in ("1", "2")

    def switch(self, radio: str, on: bool) -> None:
        """Turn ``wifi``, ``bluetooth`` or ``airplane_mode`` on or off."""
        self.change_setting("global", f"{radio}_on", "1" if on else "0")
        if radio != "airplane_mode":
            return
        wifi = self.setting("global", "wifi_on")
        if on and wifi == "1":
            self.change_setting("global", "wifi_on", _WIFI_SUSPENDED)
        elif not on and wifi == _WIFI_SUSPENDED:
            self.change_setting("global", "wifi_on", "1")

    def flip(self, radio: str) -> None:
        """Turn a radio the other way, as its switch on the screen does."""
        self.switch(radio, not self.is_on(radio))

    @property
    def brightness(self) -> float:
        """The display's brightness, from 0 to 1."""
        level = self.setting("system", "screen_brightness")
        if not level.isdecimal():
            return 0
        return min(1, max(0, (int(level) - 1) / 254))
