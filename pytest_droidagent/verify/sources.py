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

#: A user may name one of these files in place of its folder.
_MAIN_FILES = (EPISODE, "run.json", treeoflens.INDEX_FILE, *treeoflens.STATUS_FILES)


def trace_folders(paths: Iterable[Path]) -> list[Path]:
    """Return the folder of each trace, once. A path is a trace, a run or a data set."""
    folders = {}
    for path in paths:
        for folder in _traces_in(path):
            folders[folder.resolve()] = folder
    return list(folders.values())


def _traces_in(path: Path) -> Iterator[Path]:
    if path.name in _MAIN_FILES and path.is_file():
        path = path.parent
    if (path / "run.json").exists():
        for result in final(RunFolder(path).results(), reruns=True):
            if result.trace and result.outcome != "error":
                yield inside(path, result.trace)
    elif _is_data_set(path):
        for name in treeoflens.read_index(path / treeoflens.INDEX_FILE):
            yield inside(path, name)
    else:
        yield path


def _is_data_set(folder: Path) -> bool:
    """Whether a folder has Tree-of-Lens's ``trajectory.json``, and not DroidRun's of that name."""
    return (folder / treeoflens.INDEX_FILE).exists() and not (folder / "ui_states").exists()


def load(folder: Path) -> Trace:
    """Read a trace in any known format, with a detector's boxes if they lie beside it."""
    status = treeoflens.status_file(folder)
    trace = treeoflens.read_trajectory(status) if status else Trace(read_trace(folder), folder)
    if (folder / treeoflens.BOXES_FILE).exists():
        boxes = treeoflens.read_boxes(folder / treeoflens.BOXES_FILE)
        for index, screen in enumerate(trace.episode.screens):
            if isinstance(screen.screenshot, Path) and screen.screenshot.name in boxes:
                trace.detected[index] = boxes[screen.screenshot.name]
    return trace
