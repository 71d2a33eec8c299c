"""The summary table that android_world prints, alone or in a log."""

import math
import re
from pathlib import Path

from ...core.errors import UsageError
from ...core.result import TaskKey, Trial
from .result_set import ResultSet, TaskResults
from .tables import check_trial_count, checked_tasks, read_table_text

_HEADING = re.compile(r"num_complete_trials\s+mean_success_rate\s+mean_episode_length.*")
_ROW = re.compile(
    r"""
    (?P<task>\S+) \s+
    (?:\d+\s+)?                         # the task's number
    (?P<trials>\d+) (?:\.0*)? \s+
    (?P<rate>nan|[01](?:\.\d*)?) \s+
    \S+ \s+ \S+ \s+                     # the mean length and the time
    (?P<errors>\d+) (?:\.0*)? \s*$
    """,
    re.IGNORECASE | re.VERBOSE,
)
#: A longer line is something else in the log, and would be slow to search.
_MAX_ROW_LENGTH = 1000


def is_summary_table(path: Path) -> bool:
    """Tell whether a path is a file that has the table's heading."""
    return path.is_file() and _HEADING.search(read_table_text(path)) is not None


def read_summary_table(path: Path) -> ResultSet:
    """Read the file's last table, as android_world prints it again after each episode."""
    tasks = {}
    last_table = _HEADING.split(read_table_text(path))[-1]
    for line in last_table.splitlines():
        if "= Average =" in line:
            break
        row = _ROW.search(line) if len(line) < _MAX_ROW_LENGTH else None
        if row:
            tasks[TaskKey("", "", row["task"])] = _task_of(path, row)
    return ResultSet(str(path), checked_tasks(path, tasks), "table")


def _task_of(path: Path, row: re.Match[str]) -> TaskResults:
    """Return trials that have the row's success rate. The table does not say which ones passed."""
    count = int(row["trials"])
    check_trial_count(path, row["task"], count)
    rate = float(row["rate"]) if count else 0
    if math.isnan(rate) or rate > 1:
        raise UsageError(f"{path}: the success rate of {row['task']} is {row['rate']}")
    # The rate is rounded to two places, and a half reward is no success.
    rounding = min(0.49, count * 0.005 + 1e-9)
    passes = math.floor(count * rate + rounding)
    trials = [Trial(index, passed=index < passes, success=index < passes) for index in range(count)]
    return TaskResults(trials, errors=int(row["errors"]))
