"""Reads one side of a comparison from the paths that a user names, whatever they hold."""

from __future__ import annotations

import glob
from collections.abc import Sequence
from pathlib import Path

from ...core.errors import UsageError
from ..reader import Reader
from ..run import SUMMARY, folder_of
from .baseline import is_baseline, read_baseline
from .checkpoints import holds_checkpoints, read_checkpoints
from .joining import join
from .result_set import ResultSet
from .runs import of_folder
from .spreadsheet import read_spreadsheet
from .summary_table import is_summary_table, read_summary_table


def _holds_run(path: Path) -> bool:
    return (path / SUMMARY).exists()


READERS: tuple[Reader[ResultSet], ...] = (
    Reader(holds_checkpoints, read_checkpoints),
    Reader(_holds_run, of_folder),
    Reader(is_baseline, read_baseline),
    Reader(is_summary_table, read_summary_table),
    Reader(Path.is_file, read_spreadsheet),
)


def read_side(names: Sequence[str]) -> ResultSet:
    """Read and join all that is named by paths, patterns, or lists of either with commas."""
    parts = []
    for name in names:
        for path in _expand(name):
            parts += _read_parts(path)
    return join(", ".join(names), parts)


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
    path = folder_of(path)
    for reader in READERS:
        if reader.recognises(path):
            return [reader.read(path)]
    for pattern in (f"*/{SUMMARY}", f"*/*/{SUMMARY}"):  # as CI services unpack artifacts
        summaries = sorted(path.glob(pattern))
        if summaries:
            return [of_folder(summary.parent) for summary in summaries]
    raise UsageError(f"{path} holds no run folder (run.json) and no checkpoints (*.pkl.gz)")
