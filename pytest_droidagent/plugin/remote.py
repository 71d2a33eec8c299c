"""The run folder as a worker on another machine sees it."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.episode import Key
from ..core.files import inside, write_bytes
from ..storage.run import RunFolder

if TYPE_CHECKING:
    from .run import Run


def is_remote(spec: Any) -> bool:
    """Whether the worker of this ``--tx`` may have another disk, and other devices."""
    return not spec.popen or bool(spec.via)


class Mirror(RunFolder):
    """A temporary folder. The controller names each episode, and is then sent its files."""

    def __init__(self, run: Run) -> None:
        super().__init__(Path(tempfile.mkdtemp(prefix="droidagent-")))
        self._run = run
        run.config.add_cleanup(lambda: shutil.rmtree(self.path, ignore_errors=True))

    def new_episode(self, key: Key) -> Path:
        folder = self.path / str(self._run.ask("name an episode", tuple(key)))
        folder.mkdir(parents=True)
        return folder

    def ship(self) -> None:
        for folder in self.path.glob("episodes/*"):
            files = (path for path in folder.rglob("*") if path.is_file())
            contents = {
                path.relative_to(folder.parent).as_posix(): path.read_bytes() for path in files
            }
            self._run.ask("store files", contents)
            shutil.rmtree(folder)

    def as_on_controller(self, text: str) -> str:
        return text.replace(str(self.path), self._run.brief["folder"])


def serve(run: Run) -> None:
    """Controller: answer the mirrors."""

    def name(key: tuple[str, str, str, int]) -> str:
        return run.folder.new_episode(Key(*key)).relative_to(run.folder.path).as_posix()

    def store(contents: dict[str, bytes]) -> None:
        for name, data in contents.items():
            write_bytes(inside(run.folder.path / "episodes", name), data)

    run.services |= {"name an episode": name, "store files": store}
