"""Reads episodes for showing. Artifacts are often pruned, so what is left has to do."""

from __future__ import annotations

from dataclasses import fields
from pathlib import Path

from ..core.episode import Episode, EpisodeFacts
from ..core.errors import UsageError
from ..core.result import Result
from ..storage.episodes import read_episode


def folder_of(run: Path, result: Result) -> Path | None:
    """The episode's folder, if it is there and inside the run."""
    folder = (run / (result.trace or "")).resolve()
    return folder if run.resolve() in folder.parents and folder.is_dir() else None


def load(run: Path, result: Result) -> Episode:
    """With no screenshots that have been deleted."""
    if not (folder := folder_of(run, result)):
        raise UsageError(f"the folder of {result.task}-{result.trial} is missing from {run.name}")
    episode = read_episode(folder)
    for screen in episode.screens:
        if isinstance(screen.screenshot, Path) and not screen.screenshot.exists():
            screen.screenshot = None
    return episode


def facts_only(result: Result) -> Episode:
    return Episode(**{field.name: getattr(result, field.name) for field in fields(EpisodeFacts)})


def logs(run: Path, result: Result) -> list[Path]:
    """What the device had to say, which is kept with failures and errors."""
    folder = folder_of(run, result)
    return sorted(p for p in folder.iterdir() if p.suffix in (".log", ".txt")) if folder else []
