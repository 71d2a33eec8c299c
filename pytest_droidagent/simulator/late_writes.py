"""Writes that the screen shows at once, and that reach storage a little later."""

import itertools
import threading
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TypeVar, cast

from .files import FileSystem, Node

T = TypeVar("T")
#: The delays of successive writes, as shares of the longest.
_DELAYS = (1, 0.25, 0.6)


@dataclass
class _Write:
    value: object
    store: Callable[[], None]


class LateWrites:
    """The writes that are on their way to storage. With no delay, each is stored at once."""

    def __init__(self, lock: AbstractContextManager[object], longest_delay: float) -> None:
        self._lock = lock
        self._delays = itertools.cycle([longest_delay * share for share in _DELAYS])
        self._waiting: dict[Hashable, _Write] = {}

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, key: Hashable, value: object, store: Callable[[], None]) -> None:
        """Call ``store`` after the next delay, unless another write to ``key`` comes first."""
        delay = next(self._delays)
        if not delay:
            store()
            return
        write = _Write(value, store)
        self._waiting[key] = write
        timer = threading.Timer(delay, self._finish, (key, write))
        timer.daemon = True
        timer.start()

    def latest(self, key: Hashable, stored: T) -> T:
        """Return the value that is on its way to ``key``, or else the stored one."""
        write = self._waiting.get(key)
        return cast(T, write.value) if write else stored

    def cancel(self, key: Hashable) -> None:
        self._waiting.pop(key, None)

    def flush(self) -> None:
        """Store everything now."""
        for key, write in list(self._waiting.items()):
            self._finish(key, write)

    def _finish(self, key: Hashable, write: _Write) -> None:
        with self._lock:
            if self._waiting.get(key) is write:
                del self._waiting[key]
                write.store()


class AppFiles:
    """The files as an app sees them: with its own writes, stored yet or not."""

    def __init__(self, files: FileSystem, late_writes: LateWrites) -> None:
        self._files = files
        self._late_writes = late_writes

    def get(self, path: str) -> Node | None:
        return self._files.get(path)

    def read(self, path: str) -> bytes:
        return self._late_writes.latest(self._files.node(path), self._files.read(path))

    def write(self, path: str, data: bytes) -> None:
        """Make a new file at once, or change an existing one late."""
        node = self._files.get(path)
        if node is None or not node.data:
            self._files.write(path, data, parents=True)
            return

        def store() -> None:
            if self._files.get(path) is node:  # or else the file was replaced in the meantime
                self._files.write(path, data)

        self._late_writes.add(node, data, store)
