"""The phone's file system, all in memory."""

from __future__ import annotations

import copy
import errno
import os
import posixpath
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

SHARED = "/storage/emulated/0"
#: Further names of the same folders.
_LINKS = {
    "/sdcard": SHARED,
    "/data/media/0": SHARED,
    "/storage/self/primary": SHARED,
    "/data/user/0": "/data/data",
}
_STANDARD = "Alarms Audiobooks DCIM Documents Download Movies Music Notifications Pictures"
_STANDARD += " Podcasts Recordings Ringtones Android/data"


def fail(code: int, path: str) -> OSError:
    """Return the error that has this ``errno`` code."""
    return OSError(code, os.strerror(code), path)


@dataclass(eq=False)
class Node:
    """A file or a folder."""

    modified: datetime
    #: ``None`` for a folder.
    data: bytes | None = None
    children: dict[str, Node] = field(default_factory=dict)

    @property
    def is_dir(self) -> bool:
        return self.data is None

    @property
    def mode(self) -> int:
        return stat.S_IFDIR | 0o770 if self.is_dir else stat.S_IFREG | 0o660

    @property
    def size(self) -> int:
        return 4096 if self.data is None else len(self.data)


class FileSystem:
    """A tree of files. Paths are absolute. Failures are the ``OSError`` that Linux would give."""

    def __init__(self, clock: Callable[[], datetime]) -> None:
        self._clock = clock
        self._root = Node(clock())
        for folder in ("/data/data", "/data/local/tmp", "/system/bin"):
            self.mkdir(folder, parents=True)
        for folder in _STANDARD.split():
            self.mkdir(f"{SHARED}/{folder}", parents=True)
        for link, target in _LINKS.items():
            self.mkdir(link, parents=True)
            parent, name = self._parent_and_name(link)
            parent.children[name] = self.node(target)

    def get(self, path: str) -> Node | None:
        """Return what is at the path, or ``None``."""
        node = self._root
        for name in filter(None, posixpath.normpath(path).split("/")):
            if name not in node.children:
                return None
            node = node.children[name]
        return node

    def node(self, path: str) -> Node:
        """Return what is at the path, which must exist."""
        node = self.get(path)
        if node is None:
            raise fail(errno.ENOENT, path)
        return node

    def is_dir(self, path: str) -> bool:
        node = self.get(path)
        return node is not None and node.is_dir

    def _parent_and_name(self, path: str) -> tuple[Node, str]:
        """Return the folder that holds or would hold the path, and the name in it."""
        folder, name = posixpath.split(posixpath.normpath(path))
        if not name:
            raise fail(errno.EBUSY, path)
        parent = self.get(folder)
        if parent is None:
            raise fail(errno.ENOENT, path)
        if not parent.is_dir:
            raise fail(errno.ENOTDIR, path)
        return parent, name

    def read(self, path: str) -> bytes:
        data = self.node(path).data
        if data is None:
            raise fail(errno.EISDIR, path)
        return data

    def write(self, path: str, data: bytes, *, parents: bool = False) -> None:
        if parents:
            self.mkdir(posixpath.dirname(path), parents=True)
        if self.is_dir(path):
            raise fail(errno.EISDIR, path)
        parent, name = self._parent_and_name(path)
        parent.children[name] = Node(self._clock(), data)

    def mkdir(self, path: str, *, parents: bool = False) -> None:
        if parents and self.is_dir(path):
            return
        if self.get(path):
            raise fail(errno.EEXIST, path)
        if parents:
            self.mkdir(posixpath.dirname(posixpath.normpath(path)), parents=True)
        parent, name = self._parent_and_name(path)
        parent.children[name] = Node(self._clock())

    def listdir(self, path: str) -> list[str]:
        return sorted(self.node(path).children)

    def walk(self, path: str, depth: int = 0) -> Iterator[tuple[str, Node, int]]:
        """Yield ``path`` and all below it, each with its depth."""
        yield path, self.node(path), depth
        for name in self.listdir(path):
            yield from self.walk(posixpath.join(path, name), depth + 1)

    def remove(self, path: str) -> None:
        self.node(path)
        parent, name = self._parent_and_name(path)
        del parent.children[name]

    def copy(self, source: str, target: str) -> None:
        """Copy a file, or merge a folder into ``target``. Times are kept."""
        node = self.node(source)
        if node.is_dir and self.is_dir(target):
            for name in self.listdir(source):
                self.copy(f"{source}/{name}", f"{target}/{name}")
        elif self.is_dir(target):
            raise fail(errno.EISDIR, target)
        else:
            parent, name = self._parent_and_name(target)
            parent.children[name] = copy.deepcopy(node)

    def move(self, source: str, target: str) -> None:
        node = self.node(source)
        parent, name = self._parent_and_name(target)
        if any(below is parent for _, below, _ in self.walk(source)):
            raise fail(errno.EINVAL, target)
        if self.is_dir(target) and self.node(target) is not node and self.listdir(target):
            raise fail(errno.ENOTEMPTY, target)
        self.remove(source)
        parent.children[name] = node
