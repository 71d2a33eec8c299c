"""Tells what a path holds, and reads it."""

from __future__ import annotations

import glob
from collections.abc import Sequence
from pathlib import Path

from ...core.errors import UsageError
from .baseline import read_baseline
from .checkpoints import read_checkpoints
from .runs import join, read_run
from .sample import Sample
from .tables import read_table


def read_side(names: Sequence[str]) -> Sample:
    """One sample from paths, patterns, and lists of either separated by commas."""
    parts = [part for name in names for path in _paths(name) for part in read_parts(path)]
    return join(", ".join(names), parts)


def _paths(name: str) -> list[Path]:
    if Path(name).exists():
        return [Path(name)]
    return [
        Path(path)
        for piece in name.split(",")
        for path in sorted(glob.glob(piece.strip())) or [piece.strip() or name]  # noqa: PTH207
    ]


def read_parts(path: Path) -> list[Sample]:
    if not path.exists():
        raise UsageError(f"{path} does not exist")
    if path.name in ("run.json", "metrics.jsonl"):
        path = path.parent
    if path.is_file():
        if path.name.endswith(".pkl.gz"):
            return [read_checkpoints(path, [path])]
        with path.open("rb") as file:
            is_json = path.suffix.lower() == ".json" or b'"droidagent-' in file.read(100)
        return [read_baseline(path) if is_json else read_table(path)]
    if checkpoints := sorted(path.glob("*.pkl.gz")):
        return [read_checkpoints(path, checkpoints)]
    for pattern in ("run.json", "*/run.json", "*/*/run.json"):  # as CI services unpack artifacts
        if runs := sorted(path.glob(pattern)):
            return [read_run(run.parent) for run in runs]
    raise UsageError(f"{path} holds no run folder (run.json) and no checkpoints (*.pkl.gz)")
