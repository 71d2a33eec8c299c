"""The run folder: ``RunFolder`` writes and reads its files, and ``read_run`` opens it for users."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..core.episode import Episode, Key
from ..core.errors import UsageError
from ..core.files import check_version, complaints, inside, read_as, to_json, write_json
from ..core.result import Result, final
from ..core.words import listed
from .episodes import read_episode
from .summary import RunSummary

VERSION = 1
SUMMARY = "run.json"
METRICS = "metrics.jsonl"


@dataclass(frozen=True)
class Run:
    """A stored run, as ``read_run`` gives it."""

    #: The run's folder.
    path: Path
    #: The results that stand, in order of suite, variant, task and trial. Attempts that were
    #: repeated, and the gate's reruns, are left out.
    results: list[Result] = field(repr=False)

    def episode(self, result: Result) -> Episode:
        """Read the whole episode behind one of ``results``, with its steps and screens."""
        name = f"{result.task}-{result.trial}"
        if result.trace is None:
            raise UsageError(f"{name} has no stored episode: {result.error or 'none was played'}")
        folder = inside(self.path, result.trace)
        if not folder.is_dir():
            raise UsageError(f"the episode of {name} is missing: there is no folder {folder}")
        episode = read_episode(folder)
        if (episode.key, episode.started) != (result.key, result.started):
            raise UsageError(f"this result of {name} is from another run than {self.path}")
        return episode


def read_run(path: str | os.PathLike[str]) -> Run:
    """Read the results of a run from its folder. The run may be unfinished."""
    folder = RunFolder(folder_of(Path(path)))
    return Run(folder.path, final(folder.results()))


def folder_of(path: Path) -> Path:
    """Return the run folder that a user means, who may have named one of its two main files."""
    return path.parent if path.name in (SUMMARY, METRICS) else path


class RunFolder:
    """The files of one run.

    A write that fails, as on a full disk, raises ``OSError`` and leaves what was stored before.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._summary = path / SUMMARY
        self._metrics = path / METRICS

    @classmethod
    def create(cls, path: Path | None, root: Path) -> RunFolder:
        """Make the folder for a new run: ``path``, or a timestamped one under ``root``."""
        try:
            if path is None:
                path = _new_folder(root / "droid-runs", f"{datetime.now():%Y%m%d-%H%M%S}")
            path.mkdir(parents=True, exist_ok=True)
            folder = cls(path)
            if folder._metrics.exists() and folder._metrics.stat().st_size:
                raise UsageError(
                    f"{path} already holds a run. "
                    "Name another folder, remove it, or finish it with --droid-resume."
                )
            folder._metrics.touch()
        except OSError as error:
            raise UsageError(
                f"cannot make the run folder {error.filename}: {error.strerror}"
            ) from None
        return folder

    def new_episode(self, key: Key) -> Path:
        """Make an empty folder for an episode, and return it."""
        name = re.sub(r"[^\w-]", "_", f"{key.task[:80]}-{key.trial}")
        digest = hashlib.sha256(f"{key.suite} {key.variant}".encode()).hexdigest()[:6]
        return _new_folder(self.path / "episodes", f"{name}-{digest}")

    def result_of(self, episode: Episode, **more: Any) -> Result:
        """Return the result of an episode that has been written into this folder."""
        trace = episode.trace.relative_to(self.path).as_posix() if episode.trace else None
        return Result.of(episode, trace=trace, **more)

    def write_summary(self, summary: RunSummary) -> None:
        """Replace ``run.json``."""
        write_json(self._summary, "run", VERSION, summary.to_dict())

    def read_summary(self) -> RunSummary:
        """Return the content of ``run.json``."""
        self._require_run()
        return read_as(RunSummary, self._summary, "run", VERSION)

    def _require_run(self) -> None:
        if self._summary.exists():
            return
        message = f"{self.path} is not a run folder: it has no {SUMMARY}"
        runs = sorted((path.parent.name for path in self.path.glob(f"*/{SUMMARY}")), reverse=True)
        if runs:
            message += f". Name one of the runs in it: {listed(runs, 3)}"
        elif not self.path.exists():
            message += ", as it does not exist"
        raise UsageError(message)

    def append(self, result: Result) -> None:
        """Add a line to ``metrics.jsonl``: the whole of it, or nothing."""
        line = to_json({"version": result.version, **result.to_dict()})
        self._end_with_whole_line()
        try:
            with self._metrics.open("ab") as metrics:
                metrics.write(line)
        except OSError:
            with suppress(OSError):  # readers pass over half a line, and the next append mends it
                self._end_with_whole_line()
            raise

    def _end_with_whole_line(self) -> None:
        """Make ``metrics.jsonl`` end with a whole line, after a kill or a full disk cut one."""
        with self._metrics.open("a+b") as metrics:
            size = metrics.seek(0, os.SEEK_END)
            metrics.seek(max(size - 1, 0))
            if metrics.read(1) in (b"", b"\n"):
                return
            metrics.seek(0)
            last_line = metrics.read().rpartition(b"\n")[2]
            try:
                json.loads(last_line)
            except ValueError:
                metrics.truncate(size - len(last_line))
            else:
                metrics.write(b"\n")

    def results(self) -> Iterator[Result]:
        """Yield every attempt in the order of their ending, but for a last line that was cut."""
        self.read_summary()  # refuses what is no run, or is from a later release
        try:
            metrics = self._metrics.open("rb")
        except FileNotFoundError:
            raise UsageError(f"{self.path} has no {METRICS}") from None
        except OSError as error:
            raise UsageError(f"cannot read {self._metrics}: {error.strerror}") from None
        with metrics:
            for number, line in enumerate(metrics, 1):
                if not line.strip():
                    continue
                try:
                    yield self._parse(line)
                except ValueError as error:
                    if line.endswith(b"\n"):
                        raise UsageError(f"{self._metrics}, line {number}: {error}") from None

    def _parse(self, line: bytes) -> Result:
        """Return the result on a line of ``metrics.jsonl``, or raise ``ValueError``."""
        data = json.loads(line)
        if not isinstance(data, dict) or "version" not in data:
            raise ValueError("expected a result, with its version")
        check_version(self._metrics, data["version"], Result.version)
        try:
            return Result.from_dict(data)
        except ValidationError as error:
            raise ValueError(complaints(error)) from None


def _new_folder(parent: Path, name: str) -> Path:
    """Make a folder that no other process has, with a number after its name if need be."""
    folder = parent / name
    number = 1
    while True:
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            number += 1
            folder = parent / f"{name}.{number}"
        else:
            return folder
