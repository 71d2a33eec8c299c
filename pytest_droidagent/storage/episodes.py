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


@cache
def _adapter() -> TypeAdapter[Episode]:
    return TypeAdapter(Episode)


def plain(value: Any) -> Any:
    """A task's parameters as JSON data. They may hold database rows, and even images."""
    return to_jsonable_python(
        value, bytes_mode="hex", fallback=lambda other: f"<{type(other).__name__}>"
    )


class EpisodeWriter:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._names: dict[bytes, str] = {}
        self._entries: dict[Screen, dict[str, str | None]] = {}

    def _store(self, data: bytes, suffix: str) -> str:
        """A file is named for the first screen that has its content."""
        digest = hashlib.sha256(data).digest()
        if digest not in self._names:
            self._names[digest] = f"screens/{len(self._entries):03}{suffix}"
            write_bytes(self.folder / self._names[digest], data)
        return self._names[digest]

    def keep(self, screen: Screen) -> Screen:
        """Store a screen now, and give a copy whose screenshot is the file."""
        image, source = None, screen.screenshot
        if source is not None:
            data = source.read_bytes() if isinstance(source, Path) else source
            image = self._store(data, ".jpg" if data.startswith(b"\xff\xd8") else ".png")
        tree = self._store(hierarchy.to_xml(screen.roots, mask), ".xml") if screen.roots else None
        kept = replace(screen, screenshot=self.folder / image if image else None)
        facts = {"activity": screen.activity, "partial": screen.partial}
        self._entries[kept] = {**facts, "image": image, "tree": tree}
        return kept

    def write(self, episode: Episode) -> None:
        episode.trace = self.folder
        episode.screens = [s if s in self._entries else self.keep(s) for s in episode.screens]
        data = _adapter().dump_python(episode, mode="json", exclude={"screens", "trace"})
        for stored, step in zip(data["steps"], episode.steps, strict=True):
            stored["action"] = step.action and step.action.to_dict()
        data["screens"] = [self._entries[screen] for screen in episode.screens]
        write_json(self.folder / EPISODE, "episode", VERSION, data)
        questions = [
            {"step": step.turn, "subtask": step.subtask, **asdict(step.verification)}
            for step in episode.steps
            if step.verification
        ]
        result = {"outcome": episode.outcome, "reward": episode.reward, "score": episode.score}
        log = {"goal": episode.goal, "result": result, "questions": questions}
        write_json(self.folder / "qa_log.json", "qa-log", VERSION, log)


def read_episode(folder: Path, *, trees: bool = True) -> Episode:
    """Screenshots stay on disk. Without ``trees``, so do the hierarchies."""
    data = read_json(folder / EPISODE, "episode", VERSION)

    def screen(entry: dict[str, Any]) -> Screen:
        tree = trees and entry["tree"]
        roots = hierarchy.parse(inside(folder, tree).read_bytes()) if tree else []
        image = inside(folder, entry["image"]) if entry["image"] else None
        return Screen(roots, entry["activity"], image, entry["partial"])

    try:
        screens = [screen(entry) for entry in data.pop("screens")]
        episode = _adapter().validate_python(data)
    except (ValidationError, HierarchyError, OSError, KeyError, TypeError) as error:
        raise UsageError(f"the episode in {folder} is damaged: {error}") from None
    episode.screens, episode.trace = screens, folder
    return episode
