"""Numbered ``uiautomator`` dumps, with any screenshots beside them or in a sibling folder."""

import re
from pathlib import Path

from ...core import hierarchy
from ...core.element import FLAGS
from ...core.episode import Episode
from ...core.errors import UsageError
from ...core.screen import Screen
from .parts import IMAGES, assemble, numbered, read_bytes, read_screen

#: The name of a folder that holds the dumps of a trace, and that of one with its screenshots.
_DUMP_FOLDER = re.compile(r"xml|dump|hierarch|tree|layout|(^|_)(ui|vh|views?)($|_)", re.IGNORECASE)
_IMAGE_FOLDER = re.compile(r"screen|shot|image|img|png|jpe?g|pic", re.IGNORECASE)
#: The name of a folder whose screenshots an agent has drawn on.
_MARKED_FOLDER = re.compile(r"label|mark|annotat|som", re.IGNORECASE)


def holds_dumps(folder: Path) -> bool:
    """Tell whether a folder has XML files, itself or in a folder that is named for them."""
    return bool(_dump_folders(folder))


def read_dumps(folder: Path) -> Episode:
    """Read the dumps as an episode whose actions are unknown."""
    return assemble(folder, list(read_screens(folder).values()), steps=None)


def read_screens(folder: Path) -> dict[int, Screen]:
    """Return a trace's screens by their numbers. A flag that no dump gives is unrecorded."""
    dump_folder, *others = _dump_folders(folder)
    if others:
        raise UsageError(f"both {dump_folder} and {others[0]} hold dumps. Name one of them.")
    dumps = numbered(dump_folder, ".xml", bare=False)
    images = _screenshots(dump_folder, dumps)
    screens = {number: read_screen(dump, images.get(number)) for number, dump in dumps.items()}

    recorded = {"editable", "visible"}  # These follow from the class and the bounds.
    for dump in dumps.values():
        recorded |= hierarchy.flags_in(read_bytes(dump))
    unrecorded = frozenset(FLAGS) - recorded
    for screen in screens.values():
        for node in screen.nodes:
            node.unrecorded = unrecorded
    return screens


def _dump_folders(folder: Path) -> list[Path]:
    """Return the folder if it has dumps, or else those in it, or in its ``states``, that do."""
    if _files(folder, ".xml"):
        return [folder]
    inner = sorted([*folder.glob("*/"), *folder.glob("states/*/")])
    return [path for path in inner if _DUMP_FOLDER.search(path.name) and _files(path, ".xml")]


def _files(folder: Path, *suffixes: str) -> list[Path]:
    return [path for path in folder.iterdir() if path.suffix.lower() in suffixes]


def _screenshots(folder: Path, dumps: dict[int, Path]) -> dict[int, Path]:
    """Return the screenshots of the dumps in a folder, by the dumps' numbers."""
    if not _files(folder, *IMAGES):
        folder = _image_folder_beside(folder) or folder
    images = {path.stem: path for path in _files(folder, *IMAGES)}
    by_name = {number: images[dump.stem] for number, dump in dumps.items() if dump.stem in images}
    if by_name:
        return by_name
    try:
        return numbered(folder, *IMAGES, bare=False)
    except UsageError:  # Several pictures have one number, so none is known to be the screen.
        return {}


def _image_folder_beside(folder: Path) -> Path | None:
    """Return the sibling of a folder of dumps that has their screenshots, unmarked if possible.

    Where several could be it, as with the folders of several runs, none is taken.
    """
    folder = folder.resolve()
    if not _DUMP_FOLDER.search(folder.name):
        return None
    siblings = [path for path in sorted(folder.parent.glob("*/")) if path != folder]
    named = [path for path in siblings if _IMAGE_FOLDER.search(path.name)]
    unmarked = [path for path in named if not _MARKED_FOLDER.search(path.name)]
    candidates = unmarked or named
    return candidates[0] if len(candidates) == 1 else None
