"""The state of one simulated phone."""

import threading
from collections import deque
from datetime import UTC, datetime, timedelta

from .apps import APPS
from .apps.app import App, Intent
from .commands import COMMANDS
from .files import FileSystem
from .ui.windows import Windows

#: android_world's own date.
BOOT_TIME = datetime(2023, 10, 15, 15, 34, tzinfo=UTC)


class Phone:
    """Deterministic: its clock moves only so far as to tell one write from the next."""

    def __init__(self, transition: float = 0) -> None:
        #: Held while a command runs.
        self.lock = threading.RLock()
        self.now = BOOT_TIME
        self.rooted = False
        self.clipboard = ""
        self.log: deque[str] = deque(maxlen=2000)
        self.files = FileSystem(self.tick)
        #: This phone's own table, so that a test can make one command misbehave.
        self.commands = dict(COMMANDS)
        self.properties = {
            "persist.sys.timezone": "UTC",
            "ro.build.fingerprint": "droidagent/simulated/phone:13/1:userdebug/test-keys",
            "ro.build.version.release": "13",
            "ro.build.version.sdk": "33",
            "ro.hardware": "droidagent",
            "ro.product.model": "Simulated phone",
            "sys.boot_completed": "1",
        }
        self.settings = {
            "global": {
                "airplane_mode_on": "0",
                "auto_time": "1",
                "bluetooth_on": "1",
                "wifi_on": "1",
            },
            "secure": {},
            "system": {"screen_brightness": "102", "screen_brightness_mode": "0"},
        }
        self.apps: dict[str, App] = {}
        for app in APPS:
            self.install(app(self))
        self.windows = Windows(self, APPS[0].package, transition)

    def tick(self, seconds: float = 1e-6) -> datetime:
        self.now += timedelta(seconds=seconds)
        return self.now

    def install(self, app: App) -> None:
        """Add an app, with the snapshot that android_world's one-time set-up would leave."""
        self.apps[app.package] = app
        snapshot = f"/data/data/android_world/snapshots/{app.package}"
        for folder in (app.data, snapshot):
            self.files.mkdir(folder, parents=True)
        app.prepare()
        self.files.copy(app.data, snapshot)

    def is_on(self, radio: str) -> bool:
        return self.settings["global"].get(f"{radio}_on") in ("1", "2")

    def flip(self, radio: str) -> None:
        """Switch ``wifi``, ``bluetooth`` or ``airplane_mode``, as its switch on the screen does."""
        if radio == "airplane_mode":
            self.set_airplane_mode(not self.is_on(radio))
        else:
            self.settings["global"][f"{radio}_on"] = str(int(not self.is_on(radio)))

    @property
    def brightness(self) -> float:
        level = self.settings["system"].get("screen_brightness", "")
        return min(1, max(0, (int(level) - 1) / 254)) if level.isdecimal() else 0

    def set_airplane_mode(self, on: bool) -> None:
        radios = self.settings["global"]
        radios["airplane_mode_on"] = str(int(on))
        # 3 is Android's "off until airplane mode ends".
        before, after = ("1", "3") if on else ("3", "1")
        if radios.get("wifi_on") == before:
            radios["wifi_on"] = after

    def start(self, intent: Intent) -> bool:
        """Open the first app that takes the intent."""
        for app in self.apps.values():
            if intent.package in ("", app.package) and (page := app.open(intent)):
                self.log.append(f"{self.now:%m-%d %T}.000 I ActivityTaskManager: START {intent}")
                self.windows.show(page, resume=intent.is_launch)
                return True
        return False
