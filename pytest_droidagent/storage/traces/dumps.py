"""A folder of numbered ``uiautomator`` dumps, with screenshots of the same names if any."""

from pathlib import Path

from ...core.episode import Episode
from .parts import IMAGES, assemble, numbered, read_screen


def read(folder: Path) -> Episode:
    images = {path.stem: path for path in folder.iterdir() if path.suffix.lower() in IMAGES}
    dumps = numbered(folder, ".xml", bare=False).values()
    return assemble(folder, [read_screen(dump, images.get(dump.stem)) for dump in dumps], None)
