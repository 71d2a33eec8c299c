"""Reads a recorded episode, whichever tool recorded it.

Another tool's trace has no reward. Its actions are given by coordinates, never by index, and the
screen after its last step can be missing.
"""

from pathlib import Path

from ...core.episode import Episode
from ...core.errors import UsageError
from ..episodes import EPISODE, is_episode, read_episode
from ..reader import Reader
from . import droidrun, dumps, llamatouch

READERS: tuple[Reader[Episode], ...] = (
    Reader(is_episode, read_episode),
    Reader(droidrun.is_trajectory, droidrun.read_trajectory),
    Reader(llamatouch.is_agent_trace, llamatouch.read_agent_trace),
    Reader(llamatouch.is_reference, llamatouch.read_reference),
    Reader(dumps.holds_dumps, dumps.read_dumps),
)


def read_trace(path: Path) -> Episode:
    """Read the trace in a folder, in whichever of the known formats it is."""
    if path.name == EPISODE:
        path = path.parent
    if not path.is_dir():
        cause = "a trace is a folder" if path.exists() else "there is no such folder"
        raise UsageError(f"cannot read the trace {path}: {cause}")
    for reader in READERS:
        if reader.recognises(path):
            return reader.read(path)
    if (path / "episodes").is_dir():
        raise UsageError(f"{path} is a whole run. Name the folders under {path / 'episodes'}.")
    raise UsageError(
        f"{path} is no trace: expected an episode's folder, numbered uiautomator dumps, "
        "a DroidRun trajectory, or a LlamaTouch reference or agent trace"
    )
