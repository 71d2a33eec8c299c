"""What the two readers of results in text share: the limits, and how the text is read."""

import unicodedata
from pathlib import Path

from ...core.errors import UsageError
from ...core.result import TaskKey
from .result_set import TaskResults

MAX_MEGABYTES = 100
MAX_TRIALS = 1000


def read_table_text(path: Path) -> str:
    """Return a file's text, with such things as full-width digits in their plain form."""
    if path.stat().st_size > MAX_MEGABYTES * 2**20:
        raise UsageError(f"{path} is over the limit of {MAX_MEGABYTES} MB for a table")
    text = unicodedata.normalize("NFKC", path.read_text(encoding="utf-8-sig", errors="replace"))
    if "\0" in text:
        raise UsageError(f"{path} is not text in UTF-8. Save a spreadsheet as CSV in UTF-8.")
    return text


def check_trial_count(path: Path, task: str, trials: int) -> None:
    """Refuse a task with more trials than the limit."""
    if trials > MAX_TRIALS:
        raise UsageError(f"{path}: {task} has {trials} trials, and the limit is {MAX_TRIALS}")


def checked_tasks(path: Path, tasks: dict[TaskKey, TaskResults]) -> dict[TaskKey, TaskResults]:
    """Return a table's tasks in order, or refuse them if there are none or one is too large."""
    if not tasks:
        raise UsageError(f"{path} has no results under its heading")
    for key, task in tasks.items():
        check_trial_count(path, key.task, len(task.trials))
    return dict(sorted(tasks.items()))
