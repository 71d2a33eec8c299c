"""Tells by their headings what a table's columns hold, and files each row's cells under that."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from .cells import is_blank, to_number, to_outcome

#: The headings of each column, the preferred one first.
_HEADINGS = {
    "task": ("task", "taskname", "tasktemplate", "taskid"),
    "trial": ("trial", "attempt", "instanceid"),
    "score": ("score",),
    "steps": ("steps", "episodelength", "stepstaken", "numsteps"),
    "tokens": ("tokens", "totaltokens"),
    "exception": ("exceptioninfo",),
    "variant": ("variant",),
    "agent": ("agent", "agentname"),
    "model": ("model", "modelname"),
    "suite": ("suite",),
    "run": ("run",),
    "rerun": ("rerun",),
    # These stand beside a count of passes, or a rate.
    "trials": (
        *("numcompletetrials", "trials", "numtrials", "ntrials", "totaltrials"),
        *("runs", "numruns", "totalruns", "episodes", "numepisodes", "totalepisodes"),
        *("attempts", "total", "count", "n"),
    ),
    "failures": ("failed", "failures", "fails", "fail"),
    "exceptions": ("numfailtrials",),
    "errors": ("errors", "errored"),
}
_OUTCOME_HEADINGS = ("success", "issuccessful", "passed", "outcome", "result")
_COUNT_HEADINGS = ("passes", "successes", "successcount", "numpassed")
_RATE_HEADINGS = ("meansuccessrate", "successrate", "passrate")
#: The headings under which success stands. A group is used only if those before it are absent.
_SUCCESS_HEADINGS = (
    _OUTCOME_HEADINGS,
    _COUNT_HEADINGS,
    _RATE_HEADINGS,
    ("pass", "successful", "reward", "status"),
)
_TOTAL = re.compile(
    r"""
    [\W_]*
    ( (grand\s|sub)?totals?(\spassed)? | sum | average | mean | overall | all\stasks
    | ((overall|mean|average)\s)?(success|pass)\srate )
    [\W_]* (\(.*\))?
    """,
    re.IGNORECASE | re.VERBOSE,
)

#: The place of a row in its file, and its cells.
_PlacedCells = tuple[str, list[str]]


class TableError(Exception):
    """A table cannot be read for certain. The arguments are the place in its file, and why."""


@dataclass
class Table:
    """A table as it stands in a file, whatever the file's form."""

    #: Where its heading is, such as "line 3".
    place: str
    heading: list[str]
    rows: list[_PlacedCells] = field(default_factory=list)


@dataclass
class Row:
    """One trial of a task, or a count of its trials."""

    place: str
    #: By the keys of ``_HEADINGS``, and one of ``success``, ``reward``, ``passes`` and ``rate``.
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


def holds_results(heading: Iterable[str]) -> bool:
    """Tell whether a heading has a column for the task and one for its success."""
    heading = list(heading)
    return has_task_column(heading) and has_success_column(heading)


def has_task_column(heading: Iterable[str]) -> bool:
    """Tell whether a heading has a column for the task."""
    return bool(_positions(list(heading), _HEADINGS["task"]))


def has_success_column(heading: Iterable[str]) -> bool:
    """Tell whether a heading has a column for success."""
    return bool(_success_positions(list(heading)))


def rows_of(table: Table) -> Iterator[Row]:
    """Yield a table's rows but for totals and remarks, once for each variant's success column."""
    positions = _column_positions(table)
    rows = []
    for place, raw_cells in table.rows:
        cells = [_plain(cell) for cell in raw_cells]
        cells += [""] * (len(table.heading) - len(cells))
        if not _is_total(cells, positions):
            rows.append((place, cells))
    rows = _without_remarks(rows, positions["task"])
    table = Table(table.place, table.heading, rows)
    for label, success_at in _success_columns(table).items():
        meaning = _meaning_of_success(table, success_at, positions)
        for place, cells in rows:
            named = {column: cells[at] for column, at in positions.items()}
            named[meaning] = cells[success_at]
            if meaning == "rate" and "%" in table.heading[success_at]:
                named[meaning] += "%"
            if label:
                named["variant"] = f"{named.get('variant', '')} {label}".strip()
            yield Row(place, named)


def _column_positions(table: Table) -> dict[str, int]:
    """Return the position of each column of ``_HEADINGS`` that the table has."""
    positions = {}
    for column, names in _HEADINGS.items():
        found = _positions(table.heading, names)
        _refuse_twins(table, found)
        if found:
            positions[column] = found[0]
    return positions


def _plain(cell: str) -> str:
    """Return a cell with such things as full-width digits in their plain form."""
    return unicodedata.normalize("NFKC", cell).strip().strip("\ufeff\u200b")


@lru_cache(maxsize=1024)  # JSON repeats its keys in every row
def _word(heading: str) -> str:
    """Return a heading without brackets, spaces and punctuation: "Score (0-100)" is "score"."""
    return re.sub(r"\([^()]*\)|[\W_]", "", _plain(heading).lower())


def _positions(heading: list[str], names: tuple[str, ...]) -> list[int]:
    """Return the positions of the columns that have one of these names, the preferred one first."""
    words = [_word(cell) for cell in heading]
    found = [at for at, word in enumerate(words) if word in names]
    return sorted(found, key=lambda at: names.index(words[at]))


def _success_positions(heading: list[str]) -> list[int]:
    for names in _SUCCESS_HEADINGS:
        found = _positions(heading, names)
        if found:
            return found
    return []


def _refuse_twins(table: Table, positions: list[int]) -> None:
    """Refuse two columns of one heading, unless they hold the same."""
    first_with_heading: dict[str, int] = {}
    for at in positions:
        first = first_with_heading.setdefault(table.heading[at].casefold(), at)
        if any(cells[first : first + 1] != cells[at : at + 1] for _, cells in table.rows):
            raise TableError(
                table.place,
                f"columns {first + 1} and {at + 1} are both headed {table.heading[at]!r}. "
                "Rename one.",
            )


def _is_total(cells: list[str], positions: dict[str, int]) -> bool:
    if "suite" in positions and cells[positions["suite"]] and cells[positions["task"]]:
        return False  # a task of ours may have any name
    name = cells[positions["task"]] or next(filter(None, cells), "")
    return _TOTAL.fullmatch(name) is not None


def _without_remarks(rows: list[_PlacedCells], task_at: int) -> list[_PlacedCells]:
    """Drop the rows whose only filled cell has several words, unless tasks have such names."""
    names_have_spaces = any(" " in cells[task_at] and _filled(cells) > 1 for _, cells in rows)
    kept = []
    for place, cells in rows:
        is_remark = _filled(cells) == 1 and " " in "".join(cells)
        if not is_remark or (names_have_spaces and cells[task_at]):
            kept.append((place, cells))
    return kept


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _success_columns(table: Table) -> dict[str, int]:
    """Return the position of the success column, or of each variant's, by the variant's name.

    "Success (main)" beside "Success (PR)" are two variants. Any other two columns must agree.
    """
    positions = _success_positions(table.heading)
    _refuse_twins(table, positions)
    first, *others = positions
    labelled = {}
    for at in _positions(table.heading, (_word(table.heading[first]),)):
        label = re.search(r"\((.+)\)", _plain(table.heading[at]))
        labelled[label[1] if label else table.heading[at]] = at
    if len(labelled) > 1:
        return labelled
    for other in others + _namesakes(table.heading, first):
        _refuse_disagreement(table, first, other)
    return {"": first}


def _namesakes(heading: list[str], first: int) -> list[int]:
    """Return the positions of columns such as "success_new" beside "success"."""
    pattern = re.escape(_word(heading[first])) + "(?!rate|score|threshold).+"
    return [at for at, cell in enumerate(heading) if re.fullmatch(pattern, _word(cell))]


def _refuse_disagreement(table: Table, first: int, other: int) -> None:
    """Refuse a second column of outcomes that has other successes than the first."""
    if any(to_outcome(cells[other]) is None for _, cells in table.rows):
        return  # it holds something else, such as the agent's answer
    for place, cells in table.rows:
        successes = [to_outcome(cells[at]) == "success" for at in (first, other)]
        if cells[other] and successes[0] != successes[1]:
            raise TableError(
                place,
                f"the columns {table.heading[first]!r} and {table.heading[other]!r} disagree. "
                "Rename the one that does not say whether the task succeeded.",
            )


def _meaning_of_success(table: Table, success_at: int, positions: dict[str, int]) -> str:
    """Tell what a success column holds: ``success`` or ``reward``, or ``passes`` or a ``rate``."""
    word = _word(table.heading[success_at])
    if word in _RATE_HEADINGS:
        return "rate"
    if word in _COUNT_HEADINGS:
        return "passes"
    of_one_trial = "reward" if word in ("issuccessful", "reward") else "success"
    texts = [cells[success_at] for _, cells in table.rows if not is_blank(cells[success_at])]
    numbers = [to_number(text) for text in texts]
    if "trial" in positions or not all(number >= 0 for number in numbers):
        return of_one_trial
    if "failures" in positions and word in ("passed", "pass"):
        return "passes"
    if "trials" not in positions:
        return of_one_trial
    if not any(to_number(cells[positions["trials"]]) > 1 for _, cells in table.rows):
        return of_one_trial
    if any("%" in text for text in [table.heading[success_at], *texts]):
        return "rate"
    if not all(number.is_integer() for number in numbers):
        return "rate"
    trials_heading = table.heading[positions["trials"]]
    counts_trials = _word(trials_heading) in ("trials", "runs", "total")
    if any(number > 1 for number in numbers) or (word == "passed" and counts_trials):
        return "passes"
    raise TableError(
        table.place,
        f"beside {trials_heading!r}, the column {table.heading[success_at]!r} may be a count, a "
        f"rate or one trial's outcome. Head it 'passes' or 'success rate', or rename "
        f"{trials_heading!r} if each row is one trial.",
    )
