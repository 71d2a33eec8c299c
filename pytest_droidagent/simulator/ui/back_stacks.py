"""The open apps, each with its stack of pages."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

from .dialogs import EditMenu
from .page import Page
from .shade import Shade


@dataclass
class AppTask:
    """An open app. Android calls it a task."""

    id: int
    package: str
    pages: list[Page]


class BackStacks:
    """Knows which page is in front, and where Back and Home lead."""

    def __init__(self, home: str, home_page: Callable[[], Page | None]) -> None:
        #: The launcher's package.
        self.home = home
        #: The one in front is last.
        self.tasks: list[AppTask] = []
        self._home_page = home_page
        self._ids = itertools.count(1)

    @property
    def pages(self) -> list[Page]:
        """The pages of the app in front."""
        return self.tasks[-1].pages

    @property
    def top(self) -> Page:
        return self.pages[-1]

    def go_home(self) -> None:
        self.tasks = [task for task in self.tasks if task.package != self.home]
        page = self._home_page()
        if page:
            self.tasks.append(AppTask(next(self._ids), self.home, [page]))

    def show(self, page: Page, *, resume: bool) -> None:
        """Bring the page's app to the front: as it was left if ``resume``, else with this page."""
        self.leave()
        package = page.app.package
        task = next((task for task in self.tasks if task.package == package), None)
        if task is None:
            task = AppTask(next(self._ids), package, [page])
        else:
            self.tasks.remove(task)
            if not resume:
                task.pages.append(page)
        self.tasks.append(task)

    def close(self, page: Page) -> None:
        """Close a dialog, or a page of the app in front."""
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
        """Kill an app, which gets no chance to save anything."""
        in_front = self.tasks[-1].package == package
        self.tasks = [task for task in self.tasks if task.package != package]
        if in_front:
            self.go_home()

    def leave(self) -> None:
        """Prepare the page in front for another app to cover it."""
        if isinstance(self.top.front, Shade):
            self.top.front.close()
        self.top.front.wants_keyboard = False
        self.top.pause()

    def pull_shade(self) -> None:
        if not isinstance(self.top.front, Shade):
            Shade(self.top.front)

    def show_edit_menu(self, page: Page, y: int) -> None:
        EditMenu(page, y)
