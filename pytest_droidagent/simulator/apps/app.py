"""What every app has in common, and the system that installs and starts apps."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from ..state import PhoneState
from ..ui.page import Page
from ..ui.windows import Windows

Row = dict[str, object]


@dataclass
class Intent:
    """A request to open a page, or a broadcast."""

    action: str = ""
    data: str = ""
    type: str = ""
    package: str = ""
    component: str = ""
    category: str = ""
    extras: dict[str, str] = field(default_factory=dict)

    @property
    def is_launch(self) -> bool:
        """Whether it asks for an app, as the launcher does, and not for something to be done."""
        return bool(self.package) and self.action in ("", "android.intent.action.MAIN")

    def __str__(self) -> str:
        parts = {"act": self.action, "dat": self.data, "cmp": self.component or self.package}
        given = " ".join(f"{key}={value}" for key, value in parts.items() if value)
        return f"Intent {{ {given} }}"


class App:
    """An installed package. Its state is in its files, or in the pages that are open."""

    package = ""
    #: The name on the launcher, and the activity that it opens; a mere service has neither.
    label = ""
    activity = ""
    icon = "apps"
    accent = "#0b57d0"
    #: A hidden app works and opens by name, but has no icon and is in no list of packages.
    #: ``pm unhide`` and ``pm hide`` change that.
    hidden = False

    def __init__(self, phone: System, package: str = "") -> None:
        self.phone = phone
        self.package = package or self.package
        self.data = f"/data/data/{self.package}"
        #: The modes that ``appops`` has set.
        self.operations: dict[str, str] = {}

    @property
    def windows(self) -> Windows:
        return self.phone.windows

    def prepare(self) -> None:
        """Make the files that its first launch would."""

    def main(self) -> Page | None:
        """Return the page that the launcher opens, if there is one."""
        return None

    def open(self, intent: Intent) -> Page | None:
        """Return the page for an intent, if this app takes it."""
        name = intent.component.partition("/")[2].removeprefix(self.package)
        return self.main() if intent.is_launch and name in ("", self.activity) else None

    def receive(self, intent: Intent) -> str | None:
        """Return the result of a broadcast, as ``am`` prints it, if this app answers it."""
        return None

    def query(self, uri: str) -> list[Row] | None:
        """Return the rows at a content address, if this app provides it."""
        return None

    def insert(self, uri: str, values: Row) -> int | None:
        """Add a row and return its id, if this app provides the address."""
        return None

    def delete(self, uri: str, matches: Callable[[Row], bool]) -> int | None:
        """Delete rows and return their number, if this app provides the address."""
        return None

    def killed(self) -> None:
        """Called when the app is force-stopped."""

    def clear(self) -> None:
        """Stop the app and delete its data."""
        self.phone.force_stop(self.package)
        if self.phone.files.get(self.data):
            self.phone.files.remove(self.data)
        self.phone.files.mkdir(self.data, parents=True)


class System(PhoneState):
    """A phone's data with its apps and their windows. The first app is the launcher."""

    def __init__(self, apps: list[type[App]], *, realistic: bool, time_scale: float | None) -> None:
        super().__init__(realistic=realistic, time_scale=time_scale)
        self.apps: dict[str, App] = {}
        for app in apps:
            self.install(app(self))
        home = apps[0].package
        self.windows = Windows(self, home, lambda: self.apps[home].open(Intent(package=home)))
        self.windows.go_home()

    def install(self, app: App) -> None:
        """Add an app, with the snapshot that android_world's one-time set-up would leave."""
        self.apps[app.package] = app
        snapshot = f"/data/data/android_world/snapshots/{app.package}"
        for folder in (app.data, snapshot):
            self.files.mkdir(folder, parents=True)
        app.prepare()
        self.files.copy(app.data, snapshot)

    def start(self, intent: Intent) -> bool:
        """Open the first app that takes the intent, and tell whether there was one."""
        for app in self.apps.values():
            page = app.open(intent) if intent.package in ("", app.package) else None
            if page:
                self.write_log("I", "ActivityTaskManager", f"START {intent}")
                with self.windows.transition():
                    self.windows.show(page, resume=intent.is_launch)
                return True
        return False

    def force_stop(self, package: str) -> None:
        """Kill an app. Only a realistic phone takes time to show what was behind it."""
        if package in self.apps:
            self.apps[package].killed()
        if not self.realistic:
            self.windows.stop(package)
            return
        with self.windows.transition():
            self.windows.stop(package)
