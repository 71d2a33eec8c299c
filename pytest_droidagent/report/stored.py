"""Reads stored episodes for showing, also from a run folder of which parts were deleted."""

from __future__ import annotations

from dataclasses import dataclass, fields
from pathlib import Path

from ..core.episode import Episode, EpisodeFacts
from ..core.errors import UsageError
from ..core.result import Result
from ..storage.episodes import read_episode


@dataclass(frozen=True)
class StoredResult:
    """A result, and the run folder that holds its episode."""

    run: Path
    result: Result
    #: The name of the run that played it. That is another, if the folder holds only a copy.
    run_name: str


def episode_folder(run: Path, result: Result) -> Path | None:
    """The episode's folder, if it is there and inside the run."""
    folder = (run / (result.trace or "")).resolve()
    if run.resolve() in folder.parents and folder.is_dir():
        return folder
    return None


def existing_folder(run: Path, result: Result) -> Path:
    """The episode's folder. Raises ``UsageError`` if it is missing."""
    folder = episode_folder(run, result)
    if folder is None:
        raise UsageError(f"the folder of {result.task}-{result.trial} is missing from {run.name}")
    return folder


def load(run: Path, result: Result) -> Episode:
    """Read a result's episode. A screen whose image was deleted gets no screenshot."""
    episode = read_episode(existing_folder(run, result))
    for screen in episode.screens:
        if isinstance(screen.screenshot, Path) and not screen.screenshot.exists():
            screen.screenshot = None
    return episode


def facts_only(result: Result) -> Episode:
    """An episode with no steps or screens, to stand in for one that cannot be read."""
    return Episode(**{field.name: getattr(result, field.name) for field in fields(EpisodeFacts)})


def logs(run: Path, result: Result) -> list[Path]:
    """The log files in an episode's folder, such as the logcat of a failure."""
    folder = episode_folder(run, result)
    if folder is None:
        return []
    return sorted(path for path in folder.iterdir() if path.suffix in (".log", ".txt"))
