"""The one reader of rows: it turns them into trials, whatever form their table had."""

from __future__ import annotations

import math
import re
from collections import defaultdict

from ...core.result import TaskKey, Trial
from .cells import is_blank, to_number, to_outcome, to_whole_number, without_markup
from .columns import Row, TableError
from .result_set import ResultSet, TaskResults

MAX_TRIALS = 1000
_FRACTION = re.compile(r"(\d+) ?(?:/|of) ?(\d+)")
#: The apostrophe with which ``droidagent report --csv`` keeps a name from being a formula.
_FORMULA_GUARD = re.compile(r"(?:^|(?<=;))'(?=\s*[-=+@])")


def read_rows(source: str, rows: list[Row]) -> ResultSet:
    """Return the results that rows hold, or raise ``TableError``."""
    rows = [row for row in rows if not to_number(row["rerun"]) > 0]  # the gate's are no trials
    rows = _without_rewards_as_scores(rows)
    tasks = {key: _task_results(own) for key, own in sorted(_by_task(rows).items())}
    counted = any(is_count(row) for row in rows)
    return ResultSet(source, tasks, "table" if counted else "csv")


def _without_rewards_as_scores(rows: list[Row]) -> list[Row]:
    """Drop a column of scores that are only rewards, and refuse any other that ends at 1."""
    scored = [row for row in rows if to_number(row["score"]) > 0]
    if not scored or any(to_number(row["score"]) > 1 for row in scored):
        return rows
    successes = [row for row in scored if to_outcome(row["success"] or row["reward"]) == "success"]
    for row in successes:
        if to_number(row["score"]) < 1:
            raise TableError(
                row.place,
                "no success scores over 1, but scores run from 0 to 100. Multiply the column by "
                "100, or rename it to leave it out.",
            )
    if not successes:
        return rows
    return [Row(row.place, row.cells | {"score": ""}) for row in rows]


def _by_task(rows: list[Row]) -> dict[TaskKey, list[Row]]:
    """Group rows by their task, in any letter case, and by their variant."""
    variant_column = _variant_column(rows)
    names_run = _runs_overlap(rows)
    first_spelling: dict[str, str] = {}
    groups = defaultdict(list)
    for row in rows:
        name = _task_name(row)
        variant = _FORMULA_GUARD.sub("", row[variant_column])
        if names_run:
            variant = f"{row['run']} {variant}".strip()
        spelling = first_spelling.setdefault(name.casefold(), name)
        groups[TaskKey(row["suite"], variant, spelling)].append(row)
    return groups


def _variant_column(rows: list[Row]) -> str:
    """Return the column that tells apart results that must not be pooled."""
    if any(row["variant"] for row in rows):
        return "variant"
    agents = {row["agent"] for row in rows} - {""}
    models = {row["model"] for row in rows} - {""}
    if len(agents) <= 1 and len(models) > 1:
        return "model"
    return "agent"


def _runs_overlap(rows: list[Row]) -> bool:
    """Tell whether two runs hold the same trial, which the shards of one run never do."""
    variant_column = _variant_column(rows)
    run_of_trial: dict[tuple[str, ...], str] = {}
    for row in rows:
        trial = (row["suite"], row[variant_column], row["task"], row["trial"])
        if row["trial"] and run_of_trial.setdefault(trial, row["run"]) != row["run"]:
            return True
    return False


def _task_name(row: Row) -> str:
    name = _FORMULA_GUARD.sub("", row["task"]).rstrip(".")
    if name.startswith(("**", "`", "<")):  # copied from a document
        name = without_markup(name)
    if not name:
        raise TableError(row.place, "the task is empty")
    if "\ufffd" in name or "\0" in name:
        raise TableError(row.place, "the task is not in UTF-8")
    return name


def _task_results(rows: list[Row]) -> TaskResults:
    """Return the trials and errors in the rows of one task."""
    task = TaskResults([])
    place_of_trial: dict[int, str] = {}
    errored_trials = []
    for row in rows:
        try:
            if is_count(row):
                _add_counted_trials(task, row)
                continue
            trial = _trial(row, default_number=len(task.trials) + task.errors)
            if trial is None:
                task.errors += 1
                errored_trials.append(to_number(row["trial"]))
                continue
            if trial.trial in place_of_trial:
                first_place = place_of_trial[trial.trial]
                raise ValueError(f"trial {trial.trial} of {row['task']} is on {first_place} too")
            _check_trial_count(row, len(task.trials) + 1)
            place_of_trial[trial.trial] = row.place
            task.trials.append(trial)
        except ValueError as error:
            raise TableError(row.place, str(error)) from None
    # A trial that was repeated after an error stands in its place.
    task.errors -= sum(number in place_of_trial for number in errored_trials)
    task.trials.sort(key=lambda each: each.trial)
    return task


def _check_trial_count(row: Row, count: int) -> None:
    if count > MAX_TRIALS:
        raise ValueError(f"{row['task']} has {count} trials, and the limit is {MAX_TRIALS}")


def _trial(row: Row, default_number: int) -> Trial | None:
    """Return the row's trial, or ``None`` if it errored."""
    text = row["success"] or row["reward"]
    outcome = to_outcome(text)
    if outcome == "error" or not is_blank(row["exception"]):
        return None
    may_be_a_rate = 0 < to_number(row["success"]) < 1 and to_number(text) != 0.5
    if outcome is None or may_be_a_rate:
        raise ValueError(
            f"success is {text!r}; expected 1 or 0, true or false, pass or fail, a tick or a "
            "cross, error, or nothing. A count or a rate needs a column 'trials' beside it, and "
            "rewards from 0 to 1 need the heading 'reward'."
        )
    number = to_whole_number(row["trial"], "trial")
    return Trial(
        trial=default_number if number is None else number,
        passed=outcome == "success",
        success=outcome == "success",
        score=_score(row["score"]),
        steps=to_whole_number(row["steps"], "steps"),
        tokens=to_whole_number(row["tokens"], "tokens"),
    )


def _score(text: str) -> float | None:
    if is_blank(text):
        return None
    score = to_number(text)
    if not 0 <= score <= 100:
        raise ValueError(f"score is {text!r}; expected a number from 0 to 100")
    return score


def is_count(row: Row) -> bool:
    """Tell whether a row sums up trials of its task, instead of being one."""
    return "passes" in row.cells or "rate" in row.cells or _fraction(row) is not None


def _fraction(row: Row) -> re.Match[str] | None:
    return _FRACTION.fullmatch(row["success"] or row["passes"] or row["rate"])


def _add_counted_trials(task: TaskResults, row: Row) -> None:
    """Add trials that have the row's number of passes. It does not say which ones passed."""
    passes, count, errors = _counts(row)
    if passes > count:
        raise ValueError(f"{row['task']} has {passes} passes in {count} trials")
    first_number = len(task.trials)
    _check_trial_count(row, first_number + count)
    for index in range(count):
        passed = index < passes
        task.trials.append(Trial(first_number + index, passed=passed, success=passed))
    task.errors += errors


def _counts(row: Row) -> tuple[int, int, int]:
    """Return a row's passes, its trials that finished, and its errors."""
    errors = to_whole_number(row["errors"], "errors") or 0
    exceptions = to_whole_number(row["exceptions"], "num_fail_trials") or 0
    count = to_whole_number(row["trials"], "the number of trials")
    fraction = _fraction(row)
    if fraction:
        return int(fraction[1]), int(fraction[2]), errors
    passes = to_whole_number(row["passes"], "the number of passes")
    if passes is not None and row["failures"]:
        finished = passes + (to_whole_number(row["failures"], "the number of failures") or 0)
        return passes, finished, max(errors, (count or 0) - finished)
    if count is None:
        raise ValueError("a count or a rate of success needs the number of 'trials' beside it")
    if errors and "exceptions" not in row.cells:
        raise ValueError(
            "the trials may or may not include the errors; give 'passed', 'failed' and 'errors'"
        )
    if count == 0:
        return passes or 0, 0, exceptions
    if "rate" in row.cells:
        return _passes_at_rate(row, count), count, exceptions
    if passes is None:
        raise ValueError(f"the number of passes of {row['task']} is missing")
    return passes, count, exceptions


def _passes_at_rate(row: Row, count: int) -> int:
    rate = to_number(row["rate"])
    if row["rate"].endswith("%"):
        rate /= 100
    if not 0 <= rate <= 1:
        raise ValueError(
            f"the success rate of {row['task']} is {row['rate']!r}; expected 0 to 1, or a % sign"
        )
    # The rate is rounded to two places, and a half reward is no success.
    rounding = min(0.49, count * 0.005 + 1e-9)
    return math.floor(count * rate + rounding)
