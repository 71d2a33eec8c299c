"""Writes HTML pages that need no server, and that can be moved with their folder.

A page at the top of the folder carries its style and script. Those under ``report/`` share them.
"""

from __future__ import annotations

import hashlib
import os
import re
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ..core.episode import ENDINGS
from ..core.files import write_bytes
from ..core.screen import Screen, encoded_screenshot
from ..core.secrets import mask
from ..core.words import plural
from . import figures
from .pictures import marks_of
from .terminal import SIMULATED

#: The folder, beside the first page, of all the other pages and of what they share.
PARTS = "report"
REPORT = "report.html"
#: The address and the text of the link to the first page, as the reader left it.
BACK_TO_TASKS = (f"{REPORT}#back", "All tasks")
_JPEG_START = b"\xff\xd8"
#: A page shows at most this many characters of one message of a prompt, or of a reply.
_LONGEST_TEXT = 20_000


def breakable(name: str) -> Markup:
    """A name such as ``WifiTurnOn`` as HTML in which a line can break between its words."""
    words = re.split(r"(?<=[a-z0-9])(?=[A-Z])|(?<=_)", mask(name))
    return Markup("<wbr>").join(words)


def shortened(text: str) -> str:
    """A model's text or, if it is very long, its start and its end."""
    text = mask(text)
    left_out = len(text) - _LONGEST_TEXT
    if left_out <= 0:
        return text
    half = _LONGEST_TEXT // 2
    return f"{text[:half]}\n[{left_out:,} more characters are in calls.jsonl]\n{text[-half:]}"


_FILTERS = (
    figures.attempt_name,
    figures.compact,
    figures.date,
    figures.duration,
    figures.money,
    figures.number,
    figures.percent,
    figures.sentence,
    figures.signed,
    figures.tenths,
    breakable,
    marks_of,
    plural,
    shortened,
)


@cache
def _static(name: str) -> Markup:
    """The text of one of our style sheets or scripts."""
    return Markup((files(__package__) / "static" / name).read_text("utf-8"))


def _masked(value: object) -> object:
    """Mask the secrets in a text that a template prints. Finished HTML is left as it is."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return mask(value)
    return value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_masked,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {function.__name__: function for function in _FILTERS}
    environment.globals |= {"ENDINGS": ENDINGS, "SIMULATED": SIMULATED}
    return environment


class Pages:
    """A folder of pages, with the images, styles and scripts that they use."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._shared: set[str] = set()

    def render(self, template: str, up: str = "", **context: Any) -> Markup:
        """Fill in a template. ``up`` is the relative path from the page to the folder's top."""
        page = _environment().get_template(template)
        return Markup(page.render(context, up=up, pages=self, static=_static))

    def write(self, name: str, template: str, **context: Any) -> Path:
        """Write the page ``name`` from a template, and return its path."""
        depth = name.count("/")
        text = self.render(template, "../" * depth, **context)
        write_bytes(self.root / name, text.encode(errors="backslashreplace"))
        return self.root / name

    def share(self, name: str) -> str:
        """Copy in a style sheet or script, and return its address for a page under ``report/``."""
        if name not in self._shared:
            write_bytes(self.root / PARTS / "static" / name, _static(name).encode())
            self._shared.add(name)
        return f"static/{name}"

    def link(self, path: Path) -> str:
        """The address of a file, from the folder's top."""
        return quote(Path(os.path.relpath(path, self.root)).as_posix())

    def image(self, screen: Screen) -> str | None:
        """The address of a screenshot. One from outside the folder is copied in."""
        if isinstance(screen.screenshot, Path) and screen.screenshot.is_relative_to(self.root):
            return self.link(screen.screenshot)
        data = encoded_screenshot(screen)
        if data is None:
            return None
        suffix = ".jpg" if data.startswith(_JPEG_START) else ".png"
        copy = self.root / PARTS / "screens" / (hashlib.sha256(data).hexdigest()[:20] + suffix)
        if not copy.exists():
            write_bytes(copy, data)
        return self.link(copy)
