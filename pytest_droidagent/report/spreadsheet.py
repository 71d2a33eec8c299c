"""Writes results as CSV, in which no cell is a formula."""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import fields

from ..core.result import Result
from ..core.score import Scoring
from ..core.secrets import mask

#: The attributes of a result that are columns as they are.
FACTS = (
    *("suite", "variant", "task", "trial", "outcome", "verdict", "ending", "reward", "score"),
    *("steps", "actions", "state_changes", "tokens", "cost", "seconds", "goal", "difficulty"),
    *("agent", "model", "seed", "started", "error", "trace"),
)
#: The terms of the score.
TERMS = [field.name for field in fields(Scoring) if not field.name.endswith("_budget")]
COLUMNS = ("run", *FACTS, "success", "apps", "device", *(f"score_{term}" for term in TERMS))
_SUCCESS_CELLS = {"success": 1, "failure": 0, "error": None, "unknown": None}

#: Matches, with no width, each place at which a spreadsheet could start to read a formula.
_FORMULA_START = re.compile(
    r"""
    ^(?=[\t\r])                     # before a leading tab or carriage return
    |
    (?:^|(?<=[;\r\n]))              # or where a cell may start, if semicolons separate cells,
    (?=[\s"]{0,99}                  # and after any spaces and quotes
       [-=+@\uff0d\uff1d\uff0b\uff20])  # comes a formula's sign, of normal or full width
    """,
    re.VERBOSE,
)


def to_csv(results: Iterable[tuple[str, Result]]) -> str:
    """A header and a row for each result, which comes with the name of its run."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    for run, result in results:
        writer.writerow(_harmless(cell) for cell in _cells(run, result))
    return text.getvalue()


def _cells(run: str, result: Result) -> list[object]:
    return [
        run,
        *(getattr(result, name) for name in FACTS),
        _SUCCESS_CELLS[result.outcome],
        " ".join(result.apps),
        result.device.kind,
        *(result.components.get(term) for term in TERMS),
    ]


def _harmless(cell: object) -> object:
    """The cell with its secrets masked, and an apostrophe before whatever could be a formula."""
    if not isinstance(cell, str):
        return cell
    return _FORMULA_START.sub("'", mask(cell))
