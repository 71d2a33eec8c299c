"""The run folder."""

from __future__ import annotations

import hashlib
import itertools
import json
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from ..core.episode import Episode, Key
from ..core.errors import UsageError
from ..core.files import check_version, read_as, read_json, to_json, write_json
from ..core.result import Result
from .summary import RunSummary

VERSION = 1
_INSTEAD = "Name another folder, remove it, or finish it with --droid-resume."


def _new_folder(parent: Path, name: str) -> Path:
    """Make a folder that no other process has, with a number after its name if need be."""
    for number in itertools.count(1):
        folder = parent / (name if number == 1 else f"{name}.{number}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        return folder
    raise AssertionError


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._summary, self._metrics = path / "run.json", path / "metrics.jsonl"

    @classmethod
    def create(cls, path: Path | None, root: Path) -> RunFolder:
        """A folder for a new run: ``path``, or a timestamped one under ``root``."""
        try:
            if path is None:
                path = _new_folder(root / "droid-runs", f"{datetime.now():%Y%m%d-%H%M%S}")
            path.mkdir(parents=True, exist_ok=True)
            folder = cls(path)
            if folder._metrics.exists() and folder._metrics.stat().st_size:
                raise UsageError(f"{path} already holds a run. {_INSTEAD}")
            folder._metrics.touch()
        except OSError as error:
            raise UsageError(
                f"cannot make the run folder {error.filename}: {error.strerror}"
            ) from None
        return folder

    def new_episode(self, key: Key) -> Path:
        name = re.sub(r"[^\w-]", "_", f"{key.task[:80]}-{key.trial}")
        digest = hashlib.sha256(f"{key.suite} {key.variant}".encode()).hexdigest()[:6]
        return _new_folder(self.path / "episodes", f"{name}-{digest}")

    def result_of(self, episode: Episode, **more: Any) -> Result:
        """The line for an episode that has been written into this folder."""
        trace = episode.trace and episode.trace.relative_to(self.path).as_posix()
        return Result.of(episode, trace=trace, **more)

    def write_summary(self, summary: RunSummary | dict[str, Any]) -> None:
        data = summary.to_dict() if isinstance(summary, RunSummary) else summary
        write_json(self._summary, "run", VERSION, data)

    def read_summary(self) -> RunSummary:
        """Return the content of ``run.json``."""
        self.summary()
        return read_as(RunSummary, self._summary, "run", VERSION)

    def summary(self) -> dict[str, Any]:
        if not self._summary.exists():
            raise UsageError(f"{self.path} is not a run folder: it has no run.json")
        return read_json(self._summary, "run", VERSION)

    def append(self, result: Result) -> None:
        with self._metrics.open("ab") as metrics:
            metrics.write(to_json({"version": VERSION, **result.to_dict()}))

    def mend(self) -> None:
        """Drop a last line that a kill cut short, so that more can be appended."""
        with self._metrics.open("a+b") as metrics:
            metrics.seek(0)
            tail = b"".join(line for line in metrics if not line.endswith(b"\n"))
            try:
                json.loads(tail)
            except ValueError:
                metrics.truncate(metrics.tell() - len(tail))
            else:
                metrics.write(b"\n")

    def results(self) -> Iterator[Result]:
        """Every attempt, in the order of their ending; without a line that a kill cut short."""
        self.summary()
        if not self._metrics.exists():
            raise UsageError(f"{self.path} has no metrics.jsonl")
        with self._metrics.open("rb") as metrics:
            for number, line in enumerate(metrics, 1):
                try:
                    if line.strip():
                        data = json.loads(line)
                        check_version(self._metrics, data["version"], VERSION)
                        yield Result.from_dict(data)
                except (ValueError, KeyError, TypeError) as error:
                    if line.endswith(b"\n"):
                        raise UsageError(f"{self._metrics}, line {number}: {error}") from None
