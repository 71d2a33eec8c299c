"""Results in a CSV file, as people and spreadsheets save them."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterator
from pathlib import Path

from ...core.errors import UsageError
from ...core.result import TaskKey, Trial
from .result_set import ResultSet, TaskResults
from .tables import checked_tasks, read_table_text

#: The headings of each column, the preferred one first.
_HEADINGS = {
    "task": ("task", "taskname", "tasktemplate"),
    "success": ("success", "issuccessful", "passed", "outcome", "result"),
    "trial": ("trial", "attempt"),
    "score": ("score",),
    "steps": ("steps",),
    "tokens": ("tokens",),
    "variant": ("variant", "agent"),
}
_SEPARATORS = ",;\t|"
_PASSED = ("1", "true", "pass", "passed", "success", "yes")
_FAILED = ("0", "false", "fail", "failed", "failure", "no")
_ERRORED = ("error", "")
_NOT_MEASURED = ("", "-", "na", "n/a", "#n/a", "nan", "null", "none", "error")
#: What an empty cell may hold: the rules of a Markdown table, and DOS's end of file.
_FILLER = "-:` \x1a"
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum|average|mean|overall", re.IGNORECASE)
_WITH_THOUSANDS = re.compile(r"\d{1,3}([,. '\u2019]\d{3})+")

#: The cells of one line, by the name of their column.
_Row = dict[str, str]


def read_spreadsheet(path: Path) -> ResultSet:
    """Read a CSV file that has a row for each trial."""
    tasks: dict[TaskKey, TaskResults] = {}
    first_spelling: dict[str, str] = {}
    line_of_trial: dict[tuple[TaskKey, int], int] = {}
    for line, row in _rows(path):
        try:
            name = _task_name(row)
            spelling = first_spelling.setdefault(name.casefold(), name)
            key = TaskKey("", row.get("variant", ""), spelling)
            task = tasks.setdefault(key, TaskResults([]))
            trial = _trial(row, default_number=len(task.trials) + task.errors)
            if trial is None:
                task.errors += 1
                continue
            first_line = line_of_trial.setdefault((key, trial.trial), line)
            if first_line != line:
                raise ValueError(f"trial {trial.trial} of {name} is on line {first_line} too")
            task.trials.append(trial)
        except ValueError as error:
            raise UsageError(f"{path}, line {line}: {error}") from None
    for task in tasks.values():
        task.trials.sort(key=lambda each: each.trial)
    _refuse_scores_out_of_one(path, tasks)
    return ResultSet(str(path), checked_tasks(path, tasks), "csv")


def _refuse_scores_out_of_one(path: Path, tasks: dict[TaskKey, TaskResults]) -> None:
    scores = []
    for task in tasks.values():
        scores += [trial.score for trial in task.trials if trial.success and trial.score]
    if scores and max(scores) <= 1:
        raise UsageError(
            f"{path}: no success scores over 1, but scores run from 0 to 100. Multiply the column "
            "by 100, or rename it to leave it out."
        )


def _rows(path: Path) -> Iterator[tuple[int, _Row]]:
    """Yield the rows under the heading, with their line numbers, but for remarks and totals."""
    lines = io.StringIO(read_table_text(path))
    heading_line, heading, separator = _find_heading(path, lines)
    columns = _columns(heading)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for raw_cells in reader:
            cells = [cell.strip() for cell in raw_cells]
            filled = [cell for cell in cells if cell.strip(_FILLER)]
            if _is_remark(filled):
                continue
            if any(cells[len(heading) :]):
                raise csv.Error(f"more cells than headings; quote any that holds {separator!r}")
            if not filled or cells == heading:
                continue
            row = {name: cells[at] if at < len(cells) else "" for name, at in columns.items()}
            if not _TOTAL.fullmatch(row["task"] or filled[0]):
                yield heading_line + reader.line_num, row
    except csv.Error as error:
        raise UsageError(f"{path}, line {heading_line + reader.line_num}: {error}") from None


def _find_heading(path: Path, lines: Iterator[str]) -> tuple[int, list[str], str]:
    """Read up to the heading, and return its line number, its cells and their separator."""
    for number, line in enumerate(lines, 1):
        for separator in _SEPARATORS:
            if _has_required_columns(line[:10_000].split(separator)):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                heading = [cell.strip() for cell in cells]
                if _has_required_columns(heading):
                    return number, heading, separator
    raise UsageError(
        f"{path} has no heading with the columns task and success. Expected a baseline, a CSV "
        "in UTF-8, or the summary table that android_world prints."
    )


def _has_required_columns(heading: list[str]) -> bool:
    return {"task", "success"} <= _columns(heading).keys()


def _columns(heading: list[str]) -> dict[str, int]:
    """Return the position of each column that the heading has, by the column's name."""
    # Without units in brackets, spaces and punctuation: "Task name" and "Score (0-100)" count.
    words = [re.sub(r"\(.*\)|[\W_]", "", cell.lower()) for cell in heading]
    columns = {}
    for column, names in _HEADINGS.items():
        present = [name for name in names if name in words]
        if present:
            columns[column] = words.index(present[0])
    return columns


def _is_remark(filled_cells: list[str]) -> bool:
    if len(filled_cells) != 1:
        return False
    return " " in filled_cells[0] or filled_cells[0].startswith("#")


def _task_name(row: _Row) -> str:
    name = row["task"].rstrip(".")
    if not name:
        raise ValueError("the task is empty")
    if "\ufffd" in name:
        raise ValueError("the task is not in UTF-8")
    return name


def _trial(row: _Row, default_number: int) -> Trial | None:
    """Return the row's trial, or ``None`` if it errored."""
    word = re.sub(r"(?<=^[01])[.,]0*$", "", row["success"].lower())  # 1.0 is 1
    if word in _ERRORED:
        return None
    if word not in _PASSED + _FAILED:
        raise ValueError(
            f"success is {row['success']!r}; "
            "expected 1 or 0, true or false, pass or fail, error, or nothing"
        )
    number = _whole_number(row, "trial")
    return Trial(
        trial=default_number if number is None else number,
        passed=word in _PASSED,
        success=word in _PASSED,
        score=_score(row),
        steps=_whole_number(row, "steps"),
        tokens=_whole_number(row, "tokens"),
    )


def _score(row: _Row) -> float | None:
    text = row.get("score", "")
    if text.lower() in _NOT_MEASURED:
        return None
    value = _to_float(text)
    if not 0 <= value <= 100:
        raise ValueError(f"score is {text!r}; expected a number from 0 to 100")
    return value


def _whole_number(row: _Row, column: str) -> int | None:
    text = row.get(column, "")
    if text.lower() in _NOT_MEASURED:
        return None
    value = _to_float(re.sub(r"\D", "", text) if _WITH_THOUSANDS.fullmatch(text) else text)
    if not (value >= 0 and value.is_integer()):
        raise ValueError(f"{column} is {text!r}; expected a whole number")
    return int(value)


def _to_float(text: str) -> float:
    """Return a number that may have a decimal comma or a percent sign, or NaN if it is none."""
    try:
        return float(text.replace(",", ".").rstrip("%"))
    except ValueError:
        return math.nan
