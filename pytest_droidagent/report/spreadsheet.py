"""Results as CSV, in which no cell is a formula."""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import fields

from ..core.result import Result
from ..core.score import Scoring
from ..core.secrets import mask

#: Each is an attribute of a result.
FACTS = (
    *("suite", "variant", "task", "trial", "outcome", "verdict", "ending", "reward", "score"),
    *("steps", "actions", "state_changes", "tokens", "cost", "seconds", "goal", "difficulty"),
    *("agent", "model", "seed", "started", "error", "trace"),
)
TERMS = [field.name for field in fields(Scoring) if not field.name.endswith("_budget")]
COLUMNS = ("run", *FACTS, "success", "apps", "device", *(f"score_{term}" for term in TERMS))

# Where a semicolon separates cells, a spreadsheet starts one after each, and after a line break.
_FORMULA = re.compile(
    r"""^(?=[\t\r])|(?:^|(?<=[;\r\n]))(?=[\s"]{0,99}[-=+@\uff0d\uff1d\uff0b\uff20])"""
)


def to_csv(results: Iterable[tuple[str, Result]]) -> str:
    """A row for each result, which comes with the name of its run."""
    writer = csv.writer(text := io.StringIO())
    writer.writerow(COLUMNS)
    for run, result in results:
        success = {"success": 1, "failure": 0, "error": None}[result.outcome]
        cells = [run, *(getattr(result, name) for name in FACTS), success]
        cells += [" ".join(result.apps), result.device.kind, *map(result.components.get, TERMS)]
        writer.writerow(_FORMULA.sub("'", mask(c)) if isinstance(c, str) else c for c in cells)
    return text.getvalue()
