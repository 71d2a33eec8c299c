"""SQLite databases in the phone's files. They are opened in memory, and reach nothing else."""

import errno
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from posixpath import dirname
from typing import Any, TypeVar

from .files import FileSystem
from .late_writes import AppFiles
from .state import PhoneState

T = TypeVar("T")
#: How much work one use may take, in SQLite's instructions: well under a second's.
_STEPS = 20_000_000
_PRAGMAS = ("table_info", "user_version")


def _authorize(action: int, name: str | None, *details: str | None) -> int:
    """Refuse what can name a file of the host: most pragmas, ``ATTACH`` and ``VACUUM INTO``."""
    pragma = action == sqlite3.SQLITE_PRAGMA and name not in _PRAGMAS
    return sqlite3.SQLITE_DENY if pragma or action == sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_OK


@contextmanager
def database(files: FileSystem | AppFiles, path: str) -> Iterator[sqlite3.Connection]:
    """Open the database at ``path``, and store any change. Its errors are ``OSError``."""
    stored = files.read(path) if files.get(path) else b""
    # These two bytes ask for a write-ahead log, which a database in memory cannot have.
    if stored:
        stored = stored[:18] + b"\1\1" + stored[20:]
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        try:
            if stored:
                connection.deserialize(stored)
            connection.execute("PRAGMA temp_store = MEMORY")
            connection.set_authorizer(_authorize)
            connection.set_progress_handler(lambda: True, _STEPS)
            yield connection
            connection.set_authorizer(None)
            if connection.execute("PRAGMA page_count").fetchone()[0] == 0:
                return
            data = connection.serialize()
            if data != stored:
                files.write(path, data)
        except sqlite3.Error as error:
            raise OSError(errno.EIO, str(error), path) from None


class AppDatabase:
    """An app's own database. ``tables`` are its ``CREATE TABLE IF NOT EXISTS`` statements.

    With ``late``, a realistic phone takes its time to store the changes.
    """

    def __init__(self, phone: PhoneState, path: str, *tables: str, late: bool = True) -> None:
        self._phone = phone
        self._files = phone.app_files if late else phone.files
        self._path = path
        self._tables = tables

    def run(self, statement: str, values: Sequence[object] = ()) -> list[Any]:
        """Run a statement, and return its rows."""
        return self._with_tables(
            lambda connection: connection.execute(statement, values).fetchall()
        )

    def insert(self, statement: str, values: Sequence[object]) -> int:
        """Run a statement that adds a row, and return the row's id."""
        cursor = self._with_tables(lambda connection: connection.execute(statement, values))
        return cursor.lastrowid or 0

    def _with_tables(self, use: Callable[[sqlite3.Connection], T]) -> T:
        """Call ``use`` on the open database. As on Android, a damaged one starts afresh."""
        folder = dirname(self._path)

        def attempt() -> T:
            self._phone.files.mkdir(folder, parents=True)
            with database(self._files, self._path) as connection:
                for table in self._tables:
                    connection.execute(table)
                return use(connection)

        with suppress(OSError):
            return attempt()
        self._phone.files.remove(folder)
        return attempt()
