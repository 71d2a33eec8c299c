"""Reads a recorded run, whichever tool recorded it.

Another tool's trace has no reward. Its actions are given by coordinates, never by index, and the
screen after its last step can be missing.
"""

from pathlib import Path

from ...core.episode import Episode
from ...core.errors import UsageError
from ..episodes import EPISODE, read_episode
from . import droidrun, dumps, llamatouch


def read_trace(path: Path) -> Episode:
    if path.name == EPISODE:
        path = path.parent
    if not path.is_dir():
        cause = "a trace is a folder" if path.exists() else "there is no such folder"
        raise UsageError(f"cannot read the trace {path}: {cause}")
    if (path / EPISODE).exists():
        return read_episode(path)
    if (path / "ui_states").is_dir():
        return droidrun.read(path)
    if llamatouch.is_agent_trace(path):
        return llamatouch.read_agent_trace(path)
    if llamatouch.is_reference(path):
        return llamatouch.read_reference(path)
    if any(file.suffix.lower() == ".xml" for file in path.iterdir()):
        return dumps.read(path)
    if (path / "episodes").is_dir():
        raise UsageError(f"{path} is a whole run. Name the folders under {path / 'episodes'}.")
    raise UsageError(
        f"{path} is no trace: expected an episode's folder, numbered uiautomator dumps, "
        "a DroidRun trajectory, or a LlamaTouch reference or agent trace"
    )
