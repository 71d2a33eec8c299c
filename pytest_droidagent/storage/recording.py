"""Stored runs or other tools' traces, as the episodes that an agent can be played on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from ..core.episode import Episode, Key
from ..core.errors import UsageError
from ..core.files import inside
from ..core.result import Result, final
from .episodes import EPISODE, is_episode, read_episode
from .run import METRICS, SUMMARY, RunFolder, folder_of
from .traces import each_trace, is_trace, read_trace

#: The suite of a trace that names none.
IMPORTED = "recorded"
#: Why a screen is partial, if its file was deleted, as to make an artifact smaller.
NOT_KEPT = "its screenshot was not kept"


class Recording:
    """Knows the result of each recorded episode. An episode is read only when it is asked for.

    The ``trace`` of these results is a whole path.
    """

    def __init__(self, results: Sequence[Result]) -> None:
        #: Each recorded trial. The gate's reruns are not among them.
        self.results: list[Result] = []
        self._by_task: dict[str, list[Result]] = {}
        #: The trials that broke when they were recorded, and so cannot be played.
        self.errored = [each for each in results if each.outcome == "error" and not each.is_extra]
        judged = [result for result in results if result.outcome != "error"]
        for result in sorted(judged, key=lambda result: result.is_extra):
            self._by_task.setdefault(result.task, []).append(result)
            if not result.is_extra:
                self.results.append(result)

    def result_for(self, key: Key) -> Result | None:
        """Return the result of this trial, from the same test if there is one."""
        of_trial = [each for each in self._by_task.get(key.task, []) if each.trial == key.trial]
        of_test = [each for each in of_trial if each.variant == key.variant]
        return next(iter(of_test or of_trial), None)

    def kin_of(self, result: Result) -> list[Result]:
        """Return the other results of the task with the same goal, which may be of its instance."""
        others = [each for each in self._by_task[result.task] if each is not result]
        return [each for each in others if each.goal == result.goal]

    def folder_of(self, result: Result) -> Path | None:
        """Return the folder of an episode that we stored, or ``None`` if there is none."""
        folder = Path(str(result.trace))
        return folder if is_episode(folder) else None

    def episode(self, result: Result) -> Episode:
        """Read the episode behind a result, or raise ``UsageError``."""
        folder = self.folder_of(result)
        if folder is None:
            return read_trace(Path(str(result.trace)))
        episode = read_episode(folder)
        for screen in episode.screens:
            if isinstance(screen.screenshot, Path) and not screen.screenshot.exists():
                screen.screenshot = None
                screen.partial = NOT_KEPT
        return episode


def open_recording(*paths: Path) -> Recording:
    """Open run folders, traces or folders of traces as one recording, or raise ``UsageError``."""
    return _open(tuple(_with_time(path) for path in paths))


def _with_time(path: Path) -> tuple[Path, int]:
    """Return the whole path of the run or trace that a user means, and when it last changed."""
    path = path.parent if path.name == EPISODE else folder_of(path)
    try:
        return path.absolute(), max(each.stat().st_mtime_ns for each in (path, *path.glob(METRICS)))
    except OSError as error:
        raise UsageError(f"cannot read the recording {path}: {error.strerror}") from None


@lru_cache(maxsize=1)
def _open(paths_with_times: tuple[tuple[Path, int], ...]) -> Recording:
    """Read the results once, and again only if they have changed."""
    results = []
    for path, _ in paths_with_times:
        holds_runs = any(path.glob(f"*/{SUMMARY}"))
        found = _of_run(path) if holds_runs or (path / SUMMARY).exists() else _of_traces(path)
        if any(result.device.kind == "recorded" for result in found):
            raise UsageError(f"{path} was itself played on a recording. Name a run on a device.")
        judged = [result for result in found if result.outcome != "error" and not result.is_extra]
        if not judged:
            raise UsageError(f"{path} has no episode that was played to a result")
        if not any(Path(str(result.trace)).exists() for result in judged):
            raise UsageError(f"{path} has no screens: its folder episodes is missing or empty")
        results += found
    return Recording(results)


def _of_run(path: Path) -> list[Result]:
    """Return the results of each test's first episode. A second one began in another state."""
    results = final(RunFolder(path).results(), reruns=True)
    results = [each for each in results if each.task_key == each.task_key.of_test]
    return [replace(each, trace=str(inside(path, each.trace))) for each in results if each.trace]


def _of_traces(path: Path) -> list[Result]:
    results: list[Result] = []
    for trace in _traces_in(path):
        result = Result.of(read_trace(trace), trace=str(trace))
        if not result.suite:
            result.suite = IMPORTED
            result.trial = sum(earlier.task == result.task for earlier in results)
        results.append(result)
    return results


def _traces_in(path: Path) -> list[Path]:
    """Return the traces in a folder, or else the path itself."""
    if not path.is_dir() or is_trace(path):
        return [path]
    folders = [folder for folder in sorted(path.iterdir()) if folder.is_dir() and is_trace(folder)]
    return folders or each_trace([path])
