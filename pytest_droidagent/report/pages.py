"""Writes HTML pages that need no server, and that can be moved with their folder.

A page at the top of the folder carries its style and script. Those under ``report/`` share them.
"""

from __future__ import annotations

import hashlib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ..core.episode import ENDINGS
from ..core.files import write_bytes
from ..core.screen import Screen
from ..core.secrets import mask
from ..core.words import plural
from . import figures
from .changes import encoded
from .pictures import shares
from .terminal import SIMULATED

PARTS = "report"
_FILTERS = (
    figures.compact,
    figures.date,
    figures.duration,
    figures.money,
    figures.number,
    figures.percent,
    figures.sentence,
    figures.signed,
    figures.tenths,
    plural,
)


@cache
def _static(name: str) -> Markup:
    return Markup((files(__package__) / "static" / name).read_text("utf-8"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: mask(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {function.__name__: function for function in _FILTERS}
    environment.globals |= {"ENDINGS": ENDINGS, "SIMULATED": SIMULATED, "shares": shares}
    return environment


class Pages:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._shared: set[str] = set()

    def render(self, template: str, up: str = "", **context: Any) -> Markup:
        """``up`` is the way from the page to the top of the folder."""
        page = _environment().get_template(template)
        return Markup(page.render(context, up=up, pages=self, static=_static))

    def write(self, name: str, template: str, **context: Any) -> Path:
        text = self.render(template, "../" * name.count("/"), **context)
        write_bytes(self.root / name, text.encode(errors="backslashreplace"))
        return self.root / name

    def share(self, name: str) -> str:
        """The address of a style sheet or script, for a page under ``report/``."""
        if name not in self._shared:
            write_bytes(self.root / PARTS / "static" / name, _static(name).encode())
            self._shared.add(name)
        return f"static/{name}"

    def link(self, path: Path) -> str:
        """The address of a file in the folder, from the folder's top."""
        return quote(path.relative_to(self.root).as_posix())

    def image(self, screen: Screen) -> str | None:
        """The address of a screenshot. One from outside the folder is copied in."""
        if isinstance(screen.screenshot, Path) and screen.screenshot.is_relative_to(self.root):
            return self.link(screen.screenshot)
        if (data := encoded(screen)) is None:
            return None
        suffix = ".jpg" if data.startswith(b"\xff\xd8") else ".png"
        copy = self.root / PARTS / "screens" / (hashlib.sha256(data).hexdigest()[:20] + suffix)
        if not copy.exists():
            write_bytes(copy, data)
        return self.link(copy)
