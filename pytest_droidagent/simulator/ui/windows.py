"""The back stacks of the open apps, and the frame on the display."""

from __future__ import annotations

import itertools
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from ..apps.app import Intent
from .page import Page
from .shade import Shade
from .text import Field
from .view import STATUS_BAR, Placed

if TYPE_CHECKING:
    from ..phone import Phone


@dataclass
class AppTask:
    id: int
    package: str
    pages: list[Page]


class Frame(NamedTuple):
    component: str
    #: The page, then each dialog over it.
    layers: list[Placed]
    focus: Field | None
    accent: str
    clock: str
    #: The names of the status bar's icons.
    status: tuple[str, ...]


class Windows:
    def __init__(self, phone: Phone, home: str, delay: float) -> None:
        self.phone, self.home = phone, home
        #: How many seconds the display lags behind an input.
        self.delay = delay
        #: The one in front is last.
        self.tasks: list[AppTask] = []
        self._ids = itertools.count(1)
        self._held: tuple[float, Frame] | None = None
        self.go_home()

    @property
    def top(self) -> Page:
        return self.tasks[-1].pages[-1]

    def go_home(self) -> None:
        self.tasks = [task for task in self.tasks if task.package != self.home]
        if page := self.phone.apps[self.home].open(Intent(package=self.home)):
            self.tasks.append(AppTask(next(self._ids), self.home, [page]))

    def show(self, page: Page, *, resume: bool) -> None:
        """Bring the page's app to the front: as it was left if ``resume``, else with this page."""
        with self.transition():
            self._leave()
            package = page.app.package
            task = next((task for task in self.tasks if task.package == package), None)
            task = task or AppTask(next(self._ids), package, [])
            if not (resume and task.pages):
                task.pages.append(page)
            self.tasks = [*(other for other in self.tasks if other is not task), task]

    def close(self, page: Page) -> None:
        owner: Page | None = self.top
        while owner:
            if owner.dialog is page:
                owner.dialog = None
                return
            owner = owner.dialog
        page.pause()
        task = self.tasks[-1]
        task.pages = [other for other in task.pages if other is not page]
        if not task.pages:
            self.tasks.pop()
            self.go_home()

    def stop(self, package: str) -> None:
        in_front = self.tasks[-1].package == package
        self.tasks = [task for task in self.tasks if task.package != package]
        if in_front:
            self.go_home()

    def swipe(self, *path: int) -> None:
        _, y, _, to_y, _ = path
        if y < STATUS_BAR < to_y - y:
            self.pull_shade()
        else:
            self.top.front.swipe(*path)

    def pull_shade(self) -> None:
        if not isinstance(self.top.front, Shade):
            Shade(self.top.front)

    def press(self, key: str) -> None:
        if key == "HOME":
            self._leave()
            self.go_home()
        else:
            self.top.front.press(key)

    def _leave(self) -> None:
        if isinstance(front := self.top.front, Shade):
            front.close()
        self.top.pause()

    @contextmanager
    def transition(self) -> Iterator[None]:
        """Keep showing the present frame for ``delay`` seconds after what is done inside."""
        before = self.frame() if self.delay else None
        yield
        if before:
            self._held = (time.monotonic() + self.delay, before)

    def frame(self) -> Frame:
        if self._held and time.monotonic() < self._held[0]:
            return self._held[1]
        top = self.top
        layers, page = [top.layout()], top
        while page.dialog:
            page = page.dialog
            layers.append(page.layout())
        status = tuple(filter(self.phone.is_on, ("wifi", "airplane_mode")))
        clock = f"{self.phone.now:%H:%M}"
        return Frame(top.component, layers, page.focus, top.app.accent, clock, status)
