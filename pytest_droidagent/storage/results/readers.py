"""Reads one side of a comparison from the paths that a user names, whatever they hold."""

from __future__ import annotations

import glob
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...core.errors import UsageError
from ..reader import Reader
from ..run import SUMMARY, folder_of
from .baseline import is_baseline, read_baseline
from .checkpoints import holds_checkpoints, read_checkpoints
from .joining import join
from .result_set import ResultSet
from .runs import of_folder
from .tables import MAX_MEGABYTES, read_tables


def _holds_run(path: Path) -> bool:
    return (path / SUMMARY).exists()


def _is_our_file(path: Path) -> bool:
    """Tell a baseline, or another file in a format of ours, from another tool's JSON."""
    if not is_baseline(path):
        return False
    with path.open("rb") as file:
        content = file.read(MAX_MEGABYTES * 2**20)
    return re.search(rb'"format"\s*:\s*"droidagent-', content) is not None


#: Any other file is read as a table.
READERS: tuple[Reader[ResultSet], ...] = (
    Reader(holds_checkpoints, read_checkpoints),
    Reader(_holds_run, of_folder),
    Reader(_is_our_file, read_baseline),
)


def read_side(names: Sequence[str]) -> ResultSet:
    """Read and join all that is named by paths, patterns, or lists of either with commas."""
    source = ", ".join(names)
    parts = []
    tables: dict[Path, Path] = {}  # by their real path, so that none counts twice
    for name in names:
        for path in _expand(name):
            if _is_table(path):
                tables.setdefault(path.resolve(), path)
            else:
                parts += _read_parts(path)
    if tables:
        parts.append(replace(read_tables(list(tables.values())), source=source))
    return join(source, parts)


def _is_table(path: Path) -> bool:
    if not path.is_file() or _holds_run(folder_of(path)):
        return False
    return not any(reader.recognises(path) for reader in READERS)


def _expand(name: str) -> list[Path]:
    """Return the paths that a name stands for. A piece that matches nothing stands for itself."""
    if Path(name).exists():
        return [Path(name)]
    paths = []
    for piece in name.split(","):
        pattern = piece.strip()
        matches = sorted(glob.glob(pattern))  # noqa: PTH207 (Path.glob takes no absolute pattern)
        paths += matches or [pattern or name]
    return [Path(path) for path in paths]


def _read_parts(path: Path) -> list[ResultSet]:
    """Read what a path holds: one set of results, or each of the run folders below it."""
    if not path.exists():
        raise UsageError(f"{path} does not exist")
    if _holds_run(folder_of(path)):
        path = folder_of(path)
    for reader in READERS:
        if reader.recognises(path):
            return [reader.read(path)]
    for pattern in (f"*/{SUMMARY}", f"*/*/{SUMMARY}"):  # as CI services unpack artifacts
        summaries = sorted(path.glob(pattern))
        if summaries:
            return [of_folder(summary.parent) for summary in summaries]
    raise UsageError(
        f"{path} holds no run folder (run.json) and no checkpoints (*.pkl.gz). To read other "
        f"files in it, name them with a pattern in quotes, such as '{path / '*.json'}'."
    )
