"""Reads the data set's two tables: its tasks, and people's labels of an agent's runs."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from ...core.errors import UsageError
from ...storage.traces.parts import read_text

_SEPARATORS = "\t,;|"
_YES_OR_NO = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
#: What a spreadsheet makes of a long id, such as 1.23E+19.
_ROUNDED_ID = re.compile(r"\d[.,]\d+e\+?\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    """A task of the data set."""

    #: Its id. This is text, since many start with a zero or overflow 64 bits.
    episode: str
    category: str
    description: str
    app: str
    #: The folder of its annotated trace.
    reference: Path

    @property
    def name(self) -> str:
        """The name that the task has in a run."""
        return re.sub(r"\W", "_", f"{self.category}_{self.episode}")


def read_tasks(table: Path, references: Path) -> list[Entry]:
    """Read the table of tasks. The paths in it start from the folder ``references``."""
    tasks: dict[str, Entry] = {}
    columns = ("episode", "category", "path", "description")
    for place, row in _read_rows(table, columns):
        for column in columns:
            if not row[column]:
                raise UsageError(f"{place}: the {column} is missing")
        episode = row["episode"]
        if episode in tasks:
            raise UsageError(f"{place}: the episode {episode} is listed twice")
        tasks[episode] = Entry(
            episode=episode,
            category=row["category"].lower(),
            description=row["description"],
            app=row.get("app", ""),
            reference=references / row["path"].replace("\\", "/"),
        )
    if not tasks:
        raise UsageError(f"{table} lists no task")
    return list(tasks.values())


def read_human_labels(table: Path, episodes: Collection[str]) -> dict[str, bool]:
    """Read whether people found each episode complete. An empty cell gives no label."""
    # A spreadsheet drops leading zeros.
    with_zeros = {episode.lstrip("0"): episode for episode in episodes}
    labels: dict[str, bool] = {}
    for place, row in _read_rows(table, ("episode", "human")):
        if not row["human"]:
            continue
        word = re.sub(r"[.,]0+$", "", row["human"].lower())
        if word not in _YES_OR_NO:
            raise UsageError(f"{place}: expected 0 or 1 under human, got {row['human']!r}")
        is_complete = _YES_OR_NO[word]
        episode = row["episode"]
        if episode not in episodes:
            episode = with_zeros.get(episode, episode)
        if episode in labels and labels[episode] != is_complete:
            raise UsageError(f"{place}: the episode {episode} has two verdicts that disagree")
        labels[episode] = is_complete
    if labels.keys().isdisjoint(episodes):
        raise UsageError(f"{table} has no verdict on any of the tasks")
    return labels


def _read_rows(path: Path, columns: Collection[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield the rows under the header that has these columns, each after its place for messages."""
    lines = list(io.StringIO(read_text(path), newline=None))
    for header_index, line in enumerate(lines):
        for separator in _SEPARATORS:
            header = [cell.strip().strip('"').lower() for cell in line.split(separator)]
            if set(columns) <= set(header):
                rows = _split_rows(lines, header_index + 1, separator)
                return _name_cells(path, header, rows)
    raise UsageError(f"{path} has no header with the columns {', '.join(columns)}")


def _split_rows(lines: list[str], start: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the cells of each row from ``start`` on, without comments."""
    index = start
    while index < len(lines):
        remaining_lines = (lines[later] for later in range(index, len(lines)))
        reader = csv.reader(remaining_lines, delimiter=separator, strict=True)
        try:
            cells = next(reader)
            line_count = reader.line_num  # A quoted cell can hold line breaks.
        except csv.Error:  # The published file quotes nothing, and has quotes in its text.
            cells = lines[index].split(separator)
            line_count = 1
        if not lines[index].startswith("#"):
            yield index + 1, [cell.strip() for cell in cells]
        index += line_count


def _name_cells(
    path: Path, header: list[str], rows: Iterator[tuple[int, list[str]]]
) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each row as a dict, without empty rows and repeats of the header."""
    for line_number, cells in rows:
        row = dict(zip_longest(header, cells[: len(header)], fillvalue=""))
        if not any(row.values()) or [cell.lower() for cell in row.values()] == header:
            continue
        place = f"{path}, line {line_number}"
        if any(cells[len(header) :]):
            raise UsageError(f"{place}: {len(cells)} cells, but the header has {len(header)}")
        if _ROUNDED_ID.fullmatch(row["episode"]):
            raise UsageError(
                f"{place}: a spreadsheet has rounded the id to {row['episode']}. "
                "Import that column as text."
            )
        yield place, row
