"""Finds the tables in JSON and JSON Lines. An object is a row, and its keys are the headings."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from .cells import to_outcome
from .columns import Table, TableError, has_success_column, has_task_column, holds_results

#: A value with its place in the file, such as "line 3" or "results[2]".
_Placed = tuple[str, Any]
_VALUE_START = re.compile(r"\S")


def json_tables(text: str) -> list[Table]:
    """Return the tables of results in one JSON value, or in a series of them."""
    values = list(_values(text))
    try:
        if len(values) == 1:
            _, document = values[0]
            if not _is_result(document):
                return list(_tables_in("", document))
        return list(_tables_among(values))
    except RecursionError:
        raise TableError("line 1", "the JSON is nested too deeply") from None


def _values(text: str) -> Iterator[_Placed]:
    """Yield each JSON value in a text, with the line on which it starts."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeated_keys)
    line = 1
    previous_start = 0
    start = _VALUE_START.search(text)
    while start:
        line += text.count("\n", previous_start, start.start())
        previous_start = start.start()
        try:
            value, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise TableError(f"line {error.lineno}", f"not valid JSON: {error.msg}") from None
        except (ValueError, RecursionError) as error:
            raise TableError(f"line {line}", f"not valid JSON: {error}") from None
        yield f"line {line}", value
        start = _VALUE_START.search(text, end)


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise ValueError(f"an object has the key {key!r} twice")
        fields[key] = value
    return fields


def _is_result(value: Any) -> bool:
    return isinstance(value, dict) and holds_results(value)


def _tables_in(place: str, value: Any) -> Iterator[Table]:
    """Yield the tables at any depth of a value, such as a list under the key "results"."""
    if isinstance(value, list):
        yield from _tables_among([(f"{place}[{at}]", item) for at, item in enumerate(value)])
    elif isinstance(value, dict):
        if place in ("", ".results", ".tasks") and _is_keyed_by_task(value):
            yield _table(list(_named_by_key(place, value)))
            return
        results = []
        for key, item in value.items():
            if _is_result(item):
                results.append((f"{place}.{key}", item))
            else:
                yield from _tables_in(f"{place}.{key}", item)
        if results:
            yield _table(results)


def _tables_among(values: list[_Placed]) -> Iterator[Table]:
    """Yield the table of which these values are the rows, or else the tables inside them."""
    if any(_is_result(value) for _, value in values):
        yield _table(values)
        return
    for place, value in values:
        yield from _tables_in(place, value)


def _is_keyed_by_task(fields: dict[str, Any]) -> bool:
    """Tell whether an object maps the names of tasks to their trials."""
    if not fields or has_task_column(fields) or has_success_column(fields):
        return False
    for value in fields.values():
        for trial in value if isinstance(value, list) else [value]:
            if isinstance(trial, dict):
                if has_task_column(trial) or not has_success_column(trial):
                    return False
            elif to_outcome(_cell(trial)) is None:
                return False
    return True


def _named_by_key(place: str, fields: dict[str, Any]) -> Iterator[_Placed]:
    """Yield the trials of an object that is keyed by task, each as an object that names it."""
    for name, value in fields.items():
        for trial in value if isinstance(value, list) else [value]:
            result = trial if isinstance(trial, dict) else {"success": trial}
            yield f"{place}.{name}", {"task": name, **result}


def _table(values: list[_Placed]) -> Table:
    """Return the table of the objects that name a task or a success. Others are remarks."""
    records = []
    for place, value in values:
        if not isinstance(value, dict):
            raise TableError(place, "expected an object, like the results beside it")
        if has_task_column(value) or has_success_column(value):
            _check_record(place, value)
            records.append((place, value))
    heading = list({key: None for _, record in records for key in record})
    rows = [(place, [_cell(record.get(key)) for key in heading]) for place, record in records]
    return Table(records[0][0], heading, rows)


def _check_record(place: str, record: dict[str, Any]) -> None:
    """Refuse a task that is not plain text, or that has neither a success nor an error."""
    for key, value in record.items():
        if isinstance(value, dict | list) and has_task_column([key]):
            raise TableError(place, f"{key!r} is not a task's name")
    errored = any(record.get(key) for key in ("error", "exception", "exception_info"))
    if not (errored or has_success_column(record)):
        raise TableError(place, "it names a task, but has neither 'success' nor 'error'")


def _cell(value: Any) -> str:
    """Return a value as a cell's text. Of a list or an object, the start is enough to name it."""
    if value is None:
        return ""
    if isinstance(value, dict | list):
        return str(value)[:80] if value else ""
    return str(value)
