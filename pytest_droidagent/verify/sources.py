"""Turns the paths that a user names into traces."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ..core.files import inside
from ..core.result import final
from ..storage.episodes import EPISODE
from ..storage.run import RunFolder
from ..storage.traces import read_trace
from . import treeoflens
from .trace import Trace


def trace_folders(paths: Iterable[Path]) -> list[Path]:
    """The traces of runs and data sets, and those that are named themselves; each once."""
    found = {folder.resolve(): folder for path in paths for folder in _expand(path)}
    return list(found.values())


def _expand(path: Path) -> Iterator[Path]:
    if path.name in (EPISODE, "run.json", treeoflens.INDEX, *treeoflens.STATUS) and path.is_file():
        path = path.parent
    if (path / "run.json").exists():
        for result in final(RunFolder(path).results(), reruns=True):
            if result.trace and result.outcome != "error":
                yield inside(path, result.trace)
    elif (path / treeoflens.INDEX).exists() and not (path / "ui_states").exists():  # not DroidRun's
        yield from (inside(path, name) for name in treeoflens.read_index(path / treeoflens.INDEX))
    else:
        yield path


def load(folder: Path) -> Trace:
    status = treeoflens.status_file(folder)
    trace = treeoflens.read_trajectory(status) if status else Trace(read_trace(folder), folder)
    if (folder / treeoflens.BOXES).exists():
        boxes = treeoflens.read_boxes(folder / treeoflens.BOXES)
        for index, screen in enumerate(trace.episode.screens):
            if isinstance(screen.screenshot, Path) and screen.screenshot.name in boxes:
                trace.detected[index] = boxes[screen.screenshot.name]
    return trace
