"""Finds the tables in text: CSV, Markdown, and the summary that android_world prints."""

from __future__ import annotations

import csv
import re
from itertools import pairwise

from ...core.words import listed
from .cells import to_outcome, without_markup
from .columns import Table, TableError, has_task_column, holds_results

_SEPARATORS = ",;\t|\N{FULLWIDTH COMMA}"
#: What an empty cell may hold: a ruled line, a code fence, and DOS's end of file.
_FILLER = "-:+=` \x1a"
_MARKDOWN_RULE = re.compile(r"(?=.*\|)(?=.*-)[-:|+>\s]+")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_LOG_PREFIX = re.compile(r"[\W\d].*|.*[]:]|INFO|DEBUG|WARNING")
_PRINTED_NUMBER = re.compile(r"-?\d[\d.,]*(e[-+]\d+)?|nan", re.IGNORECASE)
#: A longer line is no heading, and would be slow to search.
_MAX_HEADING_LENGTH = 10_000


def text_tables(text: str) -> list[Table]:
    """Return the tables of results in a text.

    android_world's summary comes first, since an agent may have written any table into its log.
    """
    lines = _COLOUR_CODE.sub("", text).split("\n")
    starts_as_table = _separator_of_heading(lines[0]) is not None
    if not starts_as_table and any(_is_printed_heading(line) for line in lines):
        return [_last_printed_table(lines)]
    for index, line in enumerate(lines):
        separator = _separator_of_heading(line)
        if separator == "|" and _is_markdown_heading(lines, index):
            return _markdown_tables(lines)
        if separator:
            return [_csv_table(lines, index, separator)]
    _refuse_heading_without_success(lines)
    return []


def _separator_of_heading(line: str) -> str | None:
    """Return the separator with which a line is a heading of results, if there is one."""
    if len(line) > _MAX_HEADING_LENGTH or "task" not in line.lower():
        return None
    for separator in _SEPARATORS:
        if separator in line and holds_results(_split(line, separator)):
            return separator
    return None


def _split(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _refuse_heading_without_success(lines: list[str]) -> None:
    """Name the columns of a heading that has the task, but nothing that we know as success."""
    for number, line in enumerate(lines[:1000], 1):
        for separator in _SEPARATORS:
            cells = line[:_MAX_HEADING_LENGTH].strip("| ").split(separator)
            if len(cells) > 1 and "\0" not in line and has_task_column(cells):
                raise TableError(
                    f"line {number}",
                    f"no column is headed 'success', among {listed(map(str.strip, cells), 30)}. "
                    "Rename the one that says whether the task succeeded.",
                )


def _csv_table(lines: list[str], start: int, separator: str) -> Table:
    """Return the table whose heading is ``lines[start]``, without its remarks and empty rows."""
    csv.field_size_limit(2**31 - 1)  # an error's text may be of any length
    table = Table(f"line {start + 1}", _split(lines[start], separator))
    body = (line + "\n" for line in lines[start + 1 :])
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            _add_row(table, f"line {start + 1 + reader.line_num}", cells, separator)
    except csv.Error as error:
        raise TableError(f"line {start + 1 + reader.line_num}", str(error)) from None
    return table


def _add_row(table: Table, place: str, cells: list[str], separator: str) -> None:
    """Add a line's cells to a table, unless they are a remark, a ruled line or the heading."""
    cells = [cell.strip() for cell in cells]
    filled = [cell for cell in cells if cell.strip(_FILLER)]
    if not filled or [cell.lstrip("\ufeff") for cell in cells] == table.heading:
        return
    if filled[0].startswith("#") and (len(filled) == 1 or has_task_column(table.heading[:1])):
        return
    if len(filled) == 1:
        _refuse_unsplit_row(table, place, filled[0], separator)
        if " " in filled[0] and len(cells) != len(table.heading):
            return
    if any(cells[len(table.heading) :]):
        raise TableError(place, f"more cells than headings; quote any that holds {separator!r}")
    if 1 < len(cells) < len(table.heading) and not holds_results(table.heading[: len(cells)]):
        raise TableError(place, f"only {len(cells)} cells under {len(table.heading)} headings")
    table.rows.append((place, cells))


def _refuse_unsplit_row(table: Table, place: str, text: str, separator: str) -> None:
    """Refuse text that is no remark, but a result with another separator than its table's."""
    parts = re.split(f"[{_SEPARATORS}]", text)
    if len(parts) == 1 and len(text.split()) <= len(table.heading):
        parts = text.split()
    if any(to_outcome(part.strip(' "')) in ("success", "failure") for part in parts[1:]):
        raise TableError(
            place,
            f"{text[:80]!r} looks like a result, but its cells are not separated by "
            f"{separator!r}. If it is a remark, start it with #.",
        )


def _is_markdown_heading(lines: list[str], index: int) -> bool:
    below = lines[index + 1] if index + 1 < len(lines) else ""
    return "|" in lines[index] and _MARKDOWN_RULE.fullmatch(below) is not None


def _markdown_tables(lines: list[str]) -> list[Table]:
    """Return a document's tables of results.

    They are split by line, as a Markdown parser drops surplus cells and rows after an empty line.
    """
    tables: list[Table] = []
    table = None
    for index, (above, line) in enumerate(pairwise(["", *lines])):
        place = f"line {index + 1}"
        if _is_markdown_heading(lines, index):
            table = Table(place, _markdown_cells(line))
            if holds_results(table.heading):
                tables.append(table)
            else:
                table = None
        elif table:
            has_all_cells = line.count("|") == len(table.heading) - 1
            if "|" in above or line.lstrip("> ").startswith("|") or has_all_cells:
                _add_markdown_line(table, place, line)
    return tables


def _add_markdown_line(table: Table, place: str, line: str) -> None:
    """Add a row, or make sure that a line right below the table is not meant as one."""
    if "|" in line:
        _add_row(table, place, _markdown_cells(line), "|")
    elif not line.startswith("#"):
        _refuse_unsplit_row(table, place, line, "|")


def _markdown_cells(line: str) -> list[str]:
    """Return the text of a line's cells."""
    inner = line.lstrip("> \t").rstrip().removeprefix("|").removesuffix("|")
    return [without_markup(cell) for cell in re.split(r"(?<!\\)\|", inner)]


def _is_printed_heading(line: str) -> bool:
    words = line.split()
    if "num_complete_trials" not in words or "mean_success_rate" not in words:
        return False
    return _separator_of_heading(line) is None


def _last_printed_table(lines: list[str]) -> Table:
    """Return the last summary table, as android_world prints it again after each episode.

    Its columns are counted from the right, since a log may put anything before each line.
    """
    start = max(index for index, line in enumerate(lines) if _is_printed_heading(line))
    table = Table(f"line {start + 1}", ["task", *_printed_headings(lines[start], start + 1)])
    width = len(table.heading) - 1
    prefix_length = None
    for number, line in enumerate(lines[start + 1 :], start + 2):
        words = line.split()
        if "= Average =" in line:
            return table
        if "mean_success_rate" in words:  # the table by tag and difficulty
            break
        if words[-1:] == ["task"] and not table.rows:
            prefix_length = len(words) - 1
        if words[-2:] == ["...", "..."]:
            raise TableError(f"line {number}", "pandas left rows out here; print the whole table")
        if sum(bool(_PRINTED_NUMBER.fullmatch(word)) for word in words[prefix_length:]) < 2:
            continue  # something else in the log
        name = words[prefix_length:-width]
        if not name or _PRINTED_NUMBER.fullmatch(name[-1]):
            raise TableError(f"line {number}", f"expected a task and then {width} values")
        if prefix_length is None:
            name = name[-1:]
        table.rows.append((f"line {number}", [" ".join(name), *words[-width:]]))
    if any("= Average =" in line for line in lines[:start]):
        raise TableError(
            table.place, "the last table is cut short. Delete it to use the one before."
        )
    return table


def _printed_headings(line: str, number: int) -> list[str]:
    """Return the headings of the values, without what a log has put before them."""
    words = line.split()
    if "..." in words or words[-1] == "\\":
        raise TableError(f"line {number}", "pandas left columns out here; print the whole table")
    start = min(words.index("num_complete_trials"), words.index("mean_success_rate"))
    while start and words[start - 1] != "task" and not _LOG_PREFIX.fullmatch(words[start - 1]):
        start -= 1
    return words[start:]
