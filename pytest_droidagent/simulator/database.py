"""SQLite databases in the phone's files. They are opened in memory, and reach nothing else."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from .files import FileSystem
from .late_writes import AppFiles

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
