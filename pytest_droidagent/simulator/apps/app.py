"""What every app has in common."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..ui.page import Page

if TYPE_CHECKING:
    from ..phone import Phone

Row = dict[str, object]


@dataclass
class Intent:
    action: str = ""
    data: str = ""
    type: str = ""
    package: str = ""
    component: str = ""
    extras: dict[str, str] = field(default_factory=dict)

    @property
    def is_launch(self) -> bool:
        """Whether it asks for an app, as the launcher does, and not for something to be done."""
        return bool(self.package) and self.action in ("", "android.intent.action.MAIN")

    def __str__(self) -> str:
        parts = {"act": self.action, "dat": self.data, "cmp": self.component or self.package}
        return f"Intent {{ {' '.join(f'{key}={value}' for key, value in parts.items() if value)} }}"


class App:
    """An installed package. Its state is in its files, or in the pages that are open."""

    package = ""
    #: The name on the launcher, and the activity that it opens; a mere service has neither.
    label = ""
    activity = ""
    icon = "apps"
    accent = "#0b57d0"

    def __init__(self, phone: Phone, package: str = "") -> None:
        self.phone = phone
        self.package = package or self.package
        self.data = f"/data/data/{self.package}"

    def prepare(self) -> None:
        """Make the files that its first launch would."""

    def main(self) -> Page | None:
        return None

    def open(self, intent: Intent) -> Page | None:
        """The page for an intent, if this app takes it."""
        name = intent.component.partition("/")[2].removeprefix(self.package)
        return self.main() if intent.is_launch and name in ("", self.activity) else None

    def receive(self, intent: Intent) -> str | None:
        """The result of a broadcast, as ``am`` prints it, if this app answers it."""
        return None

    def query(self, uri: str) -> list[Row] | None:
        """The rows at a content address, if this app provides it."""
        return None

    def insert(self, uri: str, values: Row) -> int | None:
        """Add a row and give its id, if this app provides the address."""
        return None

    def delete(self, uri: str, matches: Callable[[Row], bool]) -> int | None:
        """Delete rows and give their number, if this app provides the address."""
        return None

    def clear(self) -> None:
        self.phone.windows.stop(self.package)
        if self.phone.files.get(self.data):
            self.phone.files.remove(self.data)
        self.phone.files.mkdir(self.data, parents=True)
