"""The run folder as a worker on another machine sees it."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path

from ..core.episode import Key
from ..storage.run import RunFolder
from .messages import Ask, NameEpisode, StoreFiles


class MirroredFolder(RunFolder):
    """A temporary folder. The controller names each episode, and is then sent its files."""

    def __init__(self, ask: Ask, path_on_controller: str) -> None:
        super().__init__(Path(tempfile.mkdtemp(prefix="droidagent-")))
        self._ask = ask
        self._path_on_controller = path_on_controller

    def new_episode(self, key: Key) -> Path:
        folder = self.path / self._ask(NameEpisode(*key))
        folder.mkdir(parents=True)
        return folder

    def send_episodes(self) -> None:
        """Send the controller the files of every episode that is here."""
        for folder in self.path.glob("episodes/*"):
            contents = {}
            for path in folder.rglob("*"):
                if path.is_file():
                    contents[path.relative_to(folder.parent).as_posix()] = path.read_bytes()
            self._ask(StoreFiles(contents))

    def remove_episodes(self) -> None:
        shutil.rmtree(self.path / "episodes", ignore_errors=True)

    def as_on_controller(self, text: str) -> str:
        """Rewrite the paths in a text to those that its reader can open."""
        return text.replace(str(self.path), self._path_on_controller)

    def close(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
