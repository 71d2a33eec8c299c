"""The data set's two tables: its tasks, and people's verdicts on an agent's runs."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import UsageError
from ...storage.traces.parts import read_text

_VERDICTS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


@dataclass(frozen=True)
class Entry:
    """A task. Its ``episode`` is text: many start with a zero, or overflow 64 bits."""

    episode: str
    category: str
    description: str
    app: str
    reference: Path

    @property
    def name(self) -> str:
        return re.sub(r"\W", "_", f"{self.category}_{self.episode}")


def _rows(path: Path, *columns: str) -> Iterator[tuple[str, dict[str, str]]]:
    """The rows under the header that has these columns, each with its place for messages."""
    lines = list(io.StringIO(read_text(path), newline=None))
    for start, line in enumerate(lines):
        for separator in "\t,;|":
            header = [cell.strip().strip('"').lower() for cell in line.split(separator)]
            if set(columns) <= set(header):
                yield from _body(path, lines, start + 1, header, separator)
                return
    raise UsageError(f"{path} has no header with the columns {', '.join(columns)}")


def _body(
    path: Path, lines: list[str], start: int, header: list[str], separator: str
) -> Iterator[tuple[str, dict[str, str]]]:
    while start < len(lines):
        number, line = start + 1, lines[start]
        reader = csv.reader(
            map(lines.__getitem__, range(start, len(lines))), delimiter=separator, strict=True
        )
        try:
            cells = next(reader)
            start += reader.line_num  # a quoted cell can hold line breaks
        except csv.Error:  # the published file quotes nothing, and has quotes in its text
            cells, start = line.split(separator), number
        row = dict(zip(header, map(str.strip, [*cells, *[""] * len(header)]), strict=False))
        if (
            not any(row.values())
            or line.startswith("#")
            or [*map(str.lower, row.values())] == header
        ):
            continue
        place = f"{path}, line {number}"
        if any(cell.strip() for cell in cells[len(header) :]):
            raise UsageError(f"{place}: {len(cells)} cells, but the header has {len(header)}")
        if re.fullmatch(r"\d[.,]\d+e\+?\d+", row["episode"], re.IGNORECASE):
            raise UsageError(
                f"{place}: a spreadsheet has rounded the id to {row['episode']}. "
                "Import that column as text."
            )
        yield place, row


def read_tasks(table: Path, references: Path) -> list[Entry]:
    tasks: dict[str, Entry] = {}
    columns = ("episode", "category", "path", "description")
    for place, row in _rows(table, *columns):
        if empty := [name for name in columns if not row[name]]:
            raise UsageError(f"{place}: the {empty[0]} is missing")
        if row["episode"] in tasks:
            raise UsageError(f"{place}: the episode {row['episode']} is listed twice")
        folder = references / row["path"].replace("\\", "/")
        facts = row["category"].lower(), row["description"], row.get("app", "")
        tasks[row["episode"]] = Entry(row["episode"], *facts, folder)
    if not tasks:
        raise UsageError(f"{table} lists no task")
    return list(tasks.values())


def read_verdicts(table: Path, episodes: Collection[str]) -> dict[str, bool]:
    """A row whose verdict is empty has none."""
    # A spreadsheet drops leading zeros.
    padded = {episode.lstrip("0"): episode for episode in episodes}
    verdicts: dict[str, bool] = {}
    for place, row in _rows(table, "episode", "human"):
        if not row["human"]:
            continue
        verdict = _VERDICTS.get(re.sub(r"[.,]0+$", "", row["human"].lower()))
        if verdict is None:
            raise UsageError(f"{place}: expected 0 or 1 under human, got {row['human']!r}")
        episode = row["episode"]
        episode = episode if episode in episodes else padded.get(episode, episode)
        if verdicts.setdefault(episode, verdict) != verdict:
            raise UsageError(f"{place}: the episode {episode} has two verdicts that disagree")
    if verdicts.keys().isdisjoint(episodes):
        raise UsageError(f"{table} has no verdict on any of the tasks")
    return verdicts
