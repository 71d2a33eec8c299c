"""A folder of numbered ``uiautomator`` dumps, with screenshots of the same names if any."""

from pathlib import Path

from ...core.episode import Episode
from .parts import IMAGES, assemble, numbered, read_screen


def holds_dumps(folder: Path) -> bool:
    """Tell whether a folder has any XML file."""
    return any(path.suffix.lower() == ".xml" for path in folder.iterdir())


def read_dumps(folder: Path) -> Episode:
    """Read the dumps as an episode whose actions are unknown."""
    images = {path.stem: path for path in folder.iterdir() if path.suffix.lower() in IMAGES}
    dumps = numbered(folder, ".xml", bare=False).values()
    screens = [read_screen(dump, images.get(dump.stem)) for dump in dumps]
    return assemble(folder, screens, steps=None)
