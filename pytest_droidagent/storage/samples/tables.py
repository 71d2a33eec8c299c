"""Results as text: a spreadsheet's CSV, and the summary table that android_world prints."""

from __future__ import annotations

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from ...core.errors import UsageError
from .sample import Record, Sample, TaskKey, Trial

MAX_MEGABYTES = 100
MAX_TRIALS = 1000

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
_VERDICTS: dict[str, bool | None] = {
    **dict.fromkeys(("1", "true", "pass", "passed", "success", "yes"), True),
    **dict.fromkeys(("0", "false", "fail", "failed", "failure", "no"), False),
    **dict.fromkeys(("error", ""), None),
}
_BLANK = ("", "-", "na", "n/a", "#n/a", "nan", "null", "none", "error")
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum|average|mean|overall", re.IGNORECASE)
_GROUPED = re.compile(r"\d{1,3}([,. '\u2019]\d{3})+")

_TABLE_HEADING = re.compile(r"num_complete_trials\s+mean_success_rate\s+mean_episode_length.*")
_TABLE_ROW = re.compile(
    r"(\S+)\s+(?:\d+\s+)?(\d+)(?:\.0*)?\s+(nan|[01](?:\.\d*)?)\s+\S+\s+\S+\s+(\d+)(?:\.0*)?\s*$",
    re.IGNORECASE,
)


def read_table(path: Path) -> Sample:
    if path.stat().st_size > MAX_MEGABYTES * 2**20:
        raise UsageError(f"{path} is over the limit of {MAX_MEGABYTES} MB for a table")
    text = unicodedata.normalize("NFKC", path.read_text(encoding="utf-8-sig", errors="replace"))
    if "\0" in text:
        raise UsageError(f"{path} is not text in UTF-8. Save a spreadsheet as CSV in UTF-8.")
    sample = _summary(path, text) if _TABLE_HEADING.search(text) else _spreadsheet(path, text)
    if not sample.tasks:
        raise UsageError(f"{path} has no results under its heading")
    for key, record in sample.tasks.items():
        _check_count(path, key.task, len(record.trials))
    sample.tasks = dict(sorted(sample.tasks.items()))
    return sample


def _check_count(path: Path, task: str, trials: int) -> None:
    if trials > MAX_TRIALS:
        raise UsageError(f"{path}: {task} has {trials} trials, and the limit is {MAX_TRIALS}")


def _summary(path: Path, text: str) -> Sample:
    """android_world prints the table again after each episode, so the last one counts."""
    tasks = {}
    for line in _TABLE_HEADING.split(text)[-1].splitlines():
        if "= Average =" in line:
            break
        if len(line) < 1000 and (row := _TABLE_ROW.search(line)):
            name, count, rate = row[1], int(row[2]), float(row[3]) if int(row[2]) else 0
            _check_count(path, name, count)
            if not rate <= 1:
                raise UsageError(f"{path}: the success rate of {name} is {row[3]}")
            # The mean is rounded to two places, and a half reward is no success.
            passes = math.floor(count * rate + min(0.49, count * 0.005 + 1e-9))
            trials = [Trial(index, index < passes, index < passes) for index in range(count)]
            tasks[TaskKey("", "", name)] = Record(trials, errors=int(row[4]))
    return Sample(str(path), tasks, "table")


def _columns(cells: list[str]) -> dict[str, int]:
    headings = [re.sub(r"\(.*\)|[\W_]", "", cell.lower()) for cell in cells]
    columns = {}
    for column, names in _HEADINGS.items():
        if name := next((name for name in names if name in headings), None):
            columns[column] = headings.index(name)
    return columns if {"task", "success"} <= columns.keys() else {}


def _rows(path: Path, text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows under the heading, with their line numbers. The heading shows the separator."""
    lines = io.StringIO(text)
    for above, line in enumerate(lines, 1):  # noqa: B007
        splits = ((mark, line[:10_000].split(mark)) for mark in ",;\t|")
        if separator := next((mark for mark, cells in splits if _columns(cells)), None):
            break
    else:
        raise UsageError(
            f"{path} has no heading with the columns task and success. Expected a baseline, a CSV "
            "in UTF-8, or the summary table that android_world prints."
        )
    heading = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    columns = _columns(heading)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            filled = [cell for cell in cells if cell.strip("-:` \x1a")]
            remark = len(filled) == 1 and (" " in filled[0] or filled[0].startswith("#"))
            if any(cells[len(heading) :]) and not remark:
                raise csv.Error(f"more cells than headings; quote any that holds {separator!r}")
            row = {name: "".join(cells[at : at + 1]) for name, at in columns.items()}
            total = _TOTAL.fullmatch(row["task"] or "".join(filled[:1]))
            if filled and not (remark or total or [*map(str.strip, heading)] == cells):
                yield above + reader.line_num, row
    except csv.Error as error:
        raise UsageError(f"{path}, line {above + reader.line_num}: {error}") from None


def _number(row: dict[str, str], column: str, most: float = math.inf) -> float | None:
    if (text := row.get(column, "")).lower() in _BLANK:
        return None
    counted = column != "score" and _GROUPED.fullmatch(text)
    try:
        value = float(re.sub(r"\D", "", text) if counted else text.replace(",", ".").rstrip("%"))
    except ValueError:
        value = math.nan
    if not (0 <= value <= most and (column == "score" or value.is_integer())):
        wanted = "a number from 0 to 100" if column == "score" else "a whole number"
        raise ValueError(f"{column} is {text!r}; expected {wanted}")
    return value


def _count(row: dict[str, str], column: str) -> int | None:
    return None if (value := _number(row, column)) is None else int(value)


def _verdict(text: str) -> bool | None:
    try:
        return _VERDICTS[re.sub(r"(?<=^[01])[.,]0*$", "", text.lower())]
    except KeyError:
        raise ValueError(
            f"success is {text!r}; expected 1 or 0, true or false, pass or fail, error, or nothing"
        ) from None


def _spreadsheet(path: Path, text: str) -> Sample:
    tasks: dict[TaskKey, Record] = {}
    spellings: dict[str, str] = {}
    lines: dict[tuple[TaskKey, int], int] = {}
    for line, row in _rows(path, text):
        try:
            if not (name := row["task"].rstrip(".")) or "\ufffd" in name:
                raise ValueError("the task is not in UTF-8" if name else "the task is empty")
            key = TaskKey("", row.get("variant", ""), spellings.setdefault(name.casefold(), name))
            record = tasks.setdefault(key, Record())
            if (passed := _verdict(row["success"])) is None:
                record.errors += 1
                continue
            if (number := _count(row, "trial")) is None:
                number = len(record.trials) + record.errors
            if (first := lines.setdefault((key, number), line)) != line:
                raise ValueError(f"trial {number} of {name} is on line {first} too")
            measures = _number(row, "score", 100), _count(row, "steps"), _count(row, "tokens")
            record.trials.append(Trial(number, passed, passed, *measures))
        except ValueError as error:
            raise UsageError(f"{path}, line {line}: {error}") from None
    for record in tasks.values():
        record.trials.sort(key=lambda trial: trial.trial)
    scores = [t.score for record in tasks.values() for t in record.trials if t.success and t.score]
    if scores and max(scores) <= 1:
        raise UsageError(
            f"{path}: no success scores over 1, but scores run from 0 to 100. Multiply the column "
            "by 100, or rename it to leave it out."
        )
    return Sample(str(path), tasks, "csv")
