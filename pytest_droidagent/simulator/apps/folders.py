"""What Files and Markor share: a folder on the screen, and what can be done to its entries."""

import posixpath
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from ..files import FileSystem, Node
from ..ui.dialogs import Alert
from ..ui.page import Context, Page


class Folder(Page):
    """Shows ``path``, which Back walks up as far as ``root``. A long press starts a selection."""

    def __init__(self, app: Context, root: str) -> None:
        super().__init__(app)
        self.root = root
        self.path = root
        self.selected: list[str] = []
        self.by_date = False

    def entries(self) -> list[tuple[str, Node]]:
        return listing(self.phone.files, self.path, by_date=self.by_date)

    def go(self, path: str) -> None:
        self.path = posixpath.normpath(path)
        self.selected = []
        self.offsets.clear()

    def back(self) -> None:
        if self.selected:
            self.selected = []
        elif self.path != self.root:
            self.go(posixpath.dirname(self.path))
        else:
            self.close()

    def tap(self, name: str) -> None:
        path = f"{self.path}/{name}"
        if self.selected:
            self.toggle(name)
        elif self.phone.files.is_dir(path):
            self.go(path)
        else:
            self.open_file(path)

    def open_file(self, path: str) -> None:
        Alert(self, "Can't open file", {"OK": None})

    def toggle(self, name: str) -> None:
        self.selected = sorted({*self.selected} ^ {name})

    def select_all(self) -> None:
        self.selected = sorted(name for name, _ in self.entries())

    def sorts(self, name: str, date: str) -> dict[str, Callable[[], None]]:
        """Return the menu of the two orders, with these titles."""
        return {
            name: partial(setattr, self, "by_date", False),
            date: partial(setattr, self, "by_date", True),
        }

    @contextmanager
    def changing(self) -> Iterator[None]:
        """End the selection, and show what the file system refuses."""
        try:
            yield
        except OSError as error:
            Alert(self, "That did not work", {"OK": None}, error.strerror or str(error))
        self.selected = []

    def new_path(self, name: str, folder: str = "") -> str:
        """Return the path for a new entry, which may not replace another."""
        if name in ("", ".", "..") or "/" in name:
            raise OSError("This is not a valid name.")
        path = f"{folder or self.path}/{name}"
        if self.phone.files.get(path):
            raise OSError(f"{name} already exists.")
        return path

    def make_folder(self, name: str) -> None:
        with self.changing():
            self.phone.files.mkdir(self.new_path(name), parents=True)

    def delete(self) -> None:
        with self.changing():
            for name in self.selected:
                self.phone.files.remove(f"{self.path}/{name}")

    def rename(self, name: str) -> None:
        with self.changing():
            if name != self.selected[0]:
                self.phone.files.move(f"{self.path}/{self.selected[0]}", self.new_path(name))

    def transfer(self, keep: bool, folder: str) -> None:
        """Copy the selection to ``folder`` if ``keep``, else move it."""
        carry = self.phone.files.copy if keep else self.phone.files.move
        with self.changing():
            for name in self.selected:
                carry(f"{self.path}/{name}", self.new_path(name, folder))


def listing(files: FileSystem, path: str, *, by_date: bool = False) -> list[tuple[str, Node]]:
    """Return a folder's visible entries: folders first, then by name or with the newest first."""
    folder = files.get(path)
    children = folder.children if folder else {}
    shown = [(name, children[name]) for name in sorted(children, key=str.lower) if name[0] != "."]
    if by_date:
        shown.sort(key=lambda entry: entry[1].modified, reverse=True)
    return sorted(shown, key=lambda entry: not entry[1].is_dir)
