"""What a device showed at one moment."""

from __future__ import annotations

import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from . import hierarchy
from .element import FLAGS, Element

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = ["Element", "Screen"]

#: The share of a screenshot's height that the status bar can take (128 of 2400 on a Pixel 6).
STATUS_BAR = 0.055
_SHOWN = attrgetter("bounds", "class_name", "resource_id", "text", "description", *FLAGS)


@dataclass(eq=False, repr=False)
class Screen:
    """A hierarchy, the activity in front and a screenshot; any of them can be missing."""

    roots: Sequence[Element] = ()
    activity: str = ""
    #: The encoded screenshot, or its file: long episodes keep no pixels in memory.
    screenshot: bytes | Path | None = None
    #: Why this is not the whole truth, as with a secure or never-idle screen.
    partial: str | None = None

    def __post_init__(self) -> None:
        #: The whole tree, in document order.
        self.nodes = [node for root in self.roots for node in root.walk()]
        #: What an agent chooses from, filtered as android_world's forwarder filters.
        self.elements = [
            node
            for node in self.nodes
            if node.visible and (not node.children or node.description or node.scrollable)
        ]
        for index, element in enumerate(self.elements):
            element.index = index

    @classmethod
    def from_xml(cls, data: bytes | str, activity: str = "") -> Screen:
        """Read a ``uiautomator`` or Appium dump."""
        return cls(hierarchy.parse(data), activity)

    @property
    def image(self) -> Image | None:
        """The screenshot, in RGB. Each use decodes a new copy, which is yours to draw on."""
        if self.screenshot is None:
            return None
        with self._open() as image:
            return image.convert("RGB")

    def _open(self) -> Image:
        from PIL import Image

        source = self.screenshot
        return Image.open(source if isinstance(source, Path) else io.BytesIO(source or b""))

    @cached_property
    def size(self) -> tuple[int, int]:
        """Width and height in pixels, as the screen is now rotated."""
        if self.screenshot is not None:
            with self._open() as image:
                return image.size
        boxes = [root.bounds for root in self.roots]
        return max((b.right for b in boxes), default=0), max((b.bottom for b in boxes), default=0)

    def find(self, **attributes: object) -> Element | None:
        """The first of ``elements`` with these attributes; an id's package may be left out."""

        def has(element: Element, name: str, wanted: object) -> bool:
            value = getattr(element, name)
            return value == wanted or (name == "resource_id" and value.endswith(f"/{wanted}"))

        matches = (e for e in self.elements if all(has(e, *pair) for pair in attributes.items()))
        return next(matches, None)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the activity and the tree, the status bar aside."""
        bar = self.size[1] * STATUS_BAR + 1
        shown = [
            _SHOWN(node)
            for node in self.nodes
            if node.package not in ("", "com.android.systemui") or node.bounds.bottom > bar
        ]
        return hashlib.sha256(repr((self.activity, shown)).encode()).hexdigest()

    @cached_property
    def pixel_fingerprint(self) -> str | None:
        """A digest of the pixels below the status bar."""
        if (image := self.image) is None:
            return None
        return hashlib.sha256(below_status_bar(image).tobytes()).hexdigest()

    def same_as(self, other: Screen) -> bool:
        """Whether nothing changed: neither the tree nor, where both have them, the pixels."""
        if self.fingerprint != other.fingerprint:
            return False
        if None in (self.screenshot, other.screenshot) or self.screenshot == other.screenshot:
            return True
        return self.pixel_fingerprint == other.pixel_fingerprint

    def __repr__(self) -> str:
        return f"<Screen {self.activity or '?'}, {len(self.elements)} elements>"


def below_status_bar(image: Image) -> Image:
    return image.crop((0, round(image.height * STATUS_BAR), image.width, image.height))


def is_blank(image: Image) -> bool:
    """Whether it is black between the system bars, as a secure window's screenshot is."""
    body = below_status_bar(image)
    return body.crop((0, 0, body.width, round(body.height * 0.94))).getbbox() is None
