"""Reads a recorded episode, whichever tool recorded it.

Another tool's trace has no suite, and seldom a reward. Its actions are given by coordinates, never
by index, and the screen after its last step can be missing.
"""

from collections.abc import Iterable
from pathlib import Path

from ...core.episode import Episode
from ...core.errors import UsageError
from ..episodes import EPISODE, is_episode, read_episode
from ..pickles import checkpoint_files
from ..reader import Reader
from . import androidworld, appagent, droidbot, droidrun, dumps, llamatouch

FILE_READERS: tuple[Reader[Episode], ...] = (
    Reader(androidworld.is_checkpoint, androidworld.read_checkpoint),
    Reader(androidworld.is_history, androidworld.read_history),
)
FOLDER_READERS: tuple[Reader[Episode], ...] = (
    Reader(is_episode, read_episode),
    Reader(droidrun.is_trajectory, droidrun.read_trajectory),
    Reader(droidbot.is_output, droidbot.read_output),
    Reader(appagent.is_run, appagent.read_run),
    Reader(llamatouch.is_agent_trace, llamatouch.read_agent_trace),
    Reader(llamatouch.is_reference, llamatouch.read_reference),
    Reader(dumps.holds_dumps, dumps.read_dumps),
)


def each_trace(paths: Iterable[Path]) -> list[Path]:
    """Return the paths, with android_world's checkpoints in place of a folder of them."""
    traces = []
    for path in paths:
        traces += checkpoint_files(path) or [path]
    return traces


def is_trace(folder: Path) -> bool:
    """Tell whether a folder holds one trace, in a known format."""
    return any(reader.recognises(folder) for reader in FOLDER_READERS)


def read_trace(path: Path) -> Episode:
    """Read the trace in a folder or a file, in whichever of the known formats it is."""
    if path.name == EPISODE:
        path = path.parent
    if not path.exists():
        raise UsageError(f"cannot read the trace {path}: there is no such folder or file")
    readers = FOLDER_READERS if path.is_dir() else FILE_READERS
    for reader in readers:
        if reader.recognises(path):
            return reader.read(path)

    if not path.is_dir():
        raise UsageError(
            f"cannot read the trace {path}: a trace is a folder, or a checkpoint of android_world"
        )
    if (path / "episodes").is_dir():
        raise UsageError(f"{path} is a whole run. Name the folders under {path / 'episodes'}.")
    if checkpoint_files(path):
        raise UsageError(f"{path} is a whole run of android_world. Name one of its checkpoints.")
    raise UsageError(
        f"{path} is no trace: expected an episode's folder, numbered uiautomator dumps, or one "
        "run of DroidRun, mobilerun, AppAgent, DroidBot or LlamaTouch"
    )
