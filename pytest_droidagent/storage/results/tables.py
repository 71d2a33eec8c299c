"""Reads results from files that hold tables, in any of the forms that other tools write.

``text_tables`` and ``json_tables`` find a file's tables, ``columns`` tells what each column holds,
and ``rows`` makes the trials.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from ...core.errors import UsageError
from .columns import Row, Table, TableError, rows_of
from .json_tables import json_tables
from .result_set import ResultSet
from .rows import is_count, read_rows
from .text_tables import text_tables

MAX_MEGABYTES = 100
_JSON_START = re.compile(r"\s*(\[\s*)*\{\s*\"")


def read_tables(paths: Sequence[Path]) -> ResultSet:
    """Read the tables in one file, or in several, such as a file for each episode."""
    rows = []
    for path in paths:
        try:
            own_rows = _rows_in(path)
        except TableError as error:
            place, reason = error.args
            raise UsageError(f"{path}, {place}: {reason}") from None
        rows += [Row(f"{path}, {row.place}", row.cells) for row in own_rows]
    try:
        return read_rows(", ".join(map(str, paths)), rows)
    except TableError as error:
        place, reason = error.args
        if len(paths) == 1:  # the reason may name a second place
            reason = reason.replace(f"{paths[0]}, ", "")
        raise UsageError(f"{place}: {reason}") from None


def _rows_in(path: Path) -> list[Row]:
    """Return the rows of a file's tables, of which no two may report on the same task."""
    rows = []
    first_report: dict[tuple[str, ...], tuple[Table, Row]] = {}
    for table in _tables_in(path):
        for row in rows_of(table):
            subject = tuple(row[name] for name in ("task", "trial", "variant", "agent", "model"))
            first_table, first_row = first_report.setdefault(subject, (table, row))
            counted_twice = first_row is not row and is_count(row) and row["trials"] != ""
            if row["task"] and (first_table is not table or counted_twice):
                raise TableError(
                    row.place,
                    f"{row['task']} is on {first_row.place} too, which may be of another run or "
                    "agent. Keep one, or put each in a file of its own.",
                )
            rows.append(row)
    if not rows:
        raise UsageError(f"{path} has no results under its heading")
    return rows


def _tables_in(path: Path) -> list[Table]:
    if path.stat().st_size > MAX_MEGABYTES * 2**20:
        raise UsageError(f"{path} is over the limit of {MAX_MEGABYTES} MB for a table")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    is_log = "= Average =" in text  # which may start with JSON too
    if path.suffix.lower() in (".json", ".jsonl") or (_JSON_START.match(text) and not is_log):
        tables = json_tables(text)
    else:
        tables = text_tables(text)
    if not tables:
        raise UsageError(
            f"{path} has no heading with the columns task and success. Expected a baseline, a CSV "
            "in UTF-8, a Markdown table, JSON with those fields, or the summary table that "
            "android_world prints."
        )
    return tables
