"""An episode's folder: ``episode.json``, ``qa_log.json`` and each distinct screen."""

import hashlib
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from ..core import hierarchy
from ..core.episode import Episode
from ..core.errors import HierarchyError, UsageError
from ..core.files import inside, read_json, write_bytes, write_json
from ..core.screen import Screen
from ..core.secrets import mask

VERSION = 1
EPISODE = "episode.json"
_JPEG_START = b"\xff\xd8"


@cache
def _adapter() -> TypeAdapter[Episode]:
    return TypeAdapter(Episode)


def plain(value: Any) -> Any:
    """Return a task's parameters as JSON data. They may hold database rows, and even images."""
    return to_jsonable_python(
        value, bytes_mode="hex", fallback=lambda other: f"<{type(other).__name__}>"
    )


class EpisodeWriter:
    """Writes one episode: each screen as it is seen, and the rest at the end.

    A write that fails raises ``OSError``, and may be tried again.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._screens_seen = 0
        #: The name of each stored file, by the digest of its content.
        self._file_names: dict[bytes, str] = {}
        #: What ``episode.json`` says of each stored screen.
        self._entries: dict[Screen, dict[str, str | None]] = {}

    def keep(self, screen: Screen) -> Screen:
        """Store a screen now, and return a copy whose screenshot is the file."""
        stem = f"screens/{self._screens_seen:03}"
        self._screens_seen += 1
        image = None
        if screen.screenshot is not None:
            source = screen.screenshot
            data = source.read_bytes() if isinstance(source, Path) else source
            suffix = ".jpg" if data.startswith(_JPEG_START) else ".png"
            image = self._store_once(data, stem + suffix)
        tree = None
        if screen.roots:
            tree = self._store_once(hierarchy.to_xml(screen.roots, mask), f"{stem}.xml")
        kept = replace(screen, screenshot=self.folder / image if image else None)
        self._entries[kept] = {
            "activity": screen.activity,
            "partial": screen.partial,
            "image": image,
            "tree": tree,
        }
        return kept

    def _store_once(self, data: bytes, name: str) -> str:
        """Return the name of the file with this content, writing it as ``name`` if it is new."""
        digest = hashlib.sha256(data).digest()
        if digest not in self._file_names:
            write_bytes(self.folder / name, data)
            self._file_names[digest] = name
        return self._file_names[digest]

    def write(self, episode: Episode) -> None:
        """Store the episode, with any screens that are not stored yet, and set its ``trace``."""
        episode.trace = self.folder
        episode.screens = [
            screen if screen in self._entries else self.keep(screen) for screen in episode.screens
        ]
        data = _adapter().dump_python(episode, mode="json", exclude={"screens", "trace"})
        for stored, step in zip(data["steps"], episode.steps, strict=True):
            stored["action"] = step.action.to_dict() if step.action else None
        data["screens"] = [self._entries[screen] for screen in episode.screens]
        write_json(self.folder / EPISODE, "episode", VERSION, data)
        write_json(self.folder / "qa_log.json", "qa-log", VERSION, _qa_log(episode))


def _qa_log(episode: Episode) -> dict[str, Any]:
    """Return the questions that the agent's own verifier asked, beside how the episode went."""
    questions = [
        {"step": step.turn, "subtask": step.subtask, **asdict(step.verification)}
        for step in episode.steps
        if step.verification
    ]
    result = {"outcome": episode.outcome, "reward": episode.reward, "score": episode.score}
    return {"goal": episode.goal, "result": result, "questions": questions}


def is_episode(folder: Path) -> bool:
    """Tell whether a folder holds an episode that we stored."""
    return (folder / EPISODE).exists()


def read_episode(folder: Path, *, trees: bool = True) -> Episode:
    """Read a stored episode. Screenshots stay on disk; without ``trees``, so do the hierarchies."""
    data = read_json(folder / EPISODE, "episode", VERSION)
    try:
        screens = [_read_screen(folder, entry, trees) for entry in data.pop("screens")]
        episode = _adapter().validate_python(data)
    except (ValidationError, HierarchyError, OSError, KeyError, TypeError) as error:
        raise UsageError(f"the episode in {folder} is damaged: {error}") from None
    episode.screens = screens
    episode.trace = folder
    return episode


def _read_screen(folder: Path, entry: dict[str, Any], with_tree: bool) -> Screen:
    roots = []
    if with_tree and entry["tree"]:
        roots = hierarchy.parse(inside(folder, entry["tree"]).read_bytes())
    image = inside(folder, entry["image"]) if entry["image"] else None
    return Screen(roots, entry["activity"], image, entry["partial"])
