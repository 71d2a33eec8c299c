"""The commands that reach the apps' data: ``content`` and ``sqlite3``."""

import re
import sqlite3
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TypeVar

from ..apps.app import App, Row
from ..database import database
from .call import Call, Command, Failure, lines

T = TypeVar("T")
#: The letters of ``--bind``, and how each reads its value.
_TYPES: dict[str, Callable[[str], object]] = {
    "i": int,
    "l": int,
    "f": float,
    "d": float,
    "b": lambda text: int(text == "true"),
    "n": lambda text: None,
    "s": str,
}


def content(call: Call) -> str | None:
    options, verbs = call.options("", "uri=", "projection=", "where=", "bind=", "user=")
    uri = options.get("uri", "").rstrip("/")

    def provided(ask: Callable[[App], T | None]) -> T:
        """Return the answer of the first app that provides the address."""
        for app in call.phone.apps.values():
            answer = ask(app)
            if answer is not None:
                return answer
        raise Failure(f"Error while accessing provider: no provider for {uri}", 0)

    matches = _condition(options.get("where", ""))
    if not uri:
        raise call.unsupported()
    match verbs:
        case ["query"]:
            rows = filter(matches, provided(lambda app: app.query(uri)))
            return _table(list(rows), options.get("projection"))
        case ["insert"]:
            provided(lambda app: app.insert(uri, dict(_bindings(call.args))))
        case ["delete"]:
            provided(lambda app: app.delete(uri, matches))
        case _:
            raise call.unsupported()
    return None


def _cell(row: Row, column: str) -> str:
    if column not in row:
        raise Failure(f"java.lang.IllegalArgumentException: Invalid column {column}", 0)
    return "NULL" if row[column] is None else str(row[column])


def _table(rows: list[Row], projection: str | None) -> str:
    if not rows:
        return "No result found.\n"
    printed = []
    for number, row in enumerate(rows):
        columns = projection.split(":") if projection else list(row)
        cells = ", ".join(f"{name}={_cell(row, name)}" for name in columns)
        printed.append(f"Row: {number} {cells}")
    return lines(printed)


def _condition(where: str) -> Callable[[Row], bool]:
    if not where:
        return lambda row: True
    found = re.fullmatch(r"\s*(\w+)\s*=\s*(?:'([^']*)'|(\d+))\s*", where)
    if not found:
        raise Failure("content: this phone reads only --where \"column='value'\"")
    return lambda row: _cell(row, found[1]) == (found[3] or found[2])


def _bindings(args: list[str]) -> Iterator[tuple[str, object]]:
    for flag, binding in pairwise(args):
        if flag == "--bind":
            column, kind, value = binding.split(":", 2)
            if kind not in _TYPES:
                raise Failure(f"[ERROR] Unsupported type: {kind}")
            yield column, _TYPES[kind](value.replace("\\:", ":"))


def _statements(script: str) -> Iterator[str]:
    statement = ""
    for piece in script.split(";"):
        statement += f"{piece};"
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    yield statement


def sqlite(call: Call) -> None:
    path, *scripts = call.args
    script = ";".join(scripts) or call.stdin.decode(errors="replace")
    with database(call.phone.files, call.path(path, write=True)) as connection:
        for statement in _statements(script):
            for row in connection.execute(statement):
                call.print("|".join("" if cell is None else str(cell) for cell in row) + "\n")


COMMANDS: dict[str, Command] = {"content": content, "sqlite3": sqlite}
