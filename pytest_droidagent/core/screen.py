"""What a device showed at one moment."""

from __future__ import annotations

import hashlib
import io
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from . import clocks, hierarchy
from .element import FLAGS, Bounds, Element, hint_of

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = ["Element", "Screen"]

#: The share of a screenshot's height that the status bar can take (128 of 2400 on a Pixel 6).
STATUS_BAR = 0.055
#: The share of what lies below the status bar that is clear of the navigation bar.
_ABOVE_NAVIGATION_BAR = 0.94
SYSTEM_UI = "com.android.systemui"
_APPEARANCE = attrgetter("bounds", "class_name", "resource_id", "text", "description", *FLAGS)
#: The same without what a tick alters. "10:00" is wider than "9:59", so that includes the bounds.
_APPEARANCE_OF_CLOCK = attrgetter("class_name", "resource_id", *FLAGS)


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
        self.elements = [node for node in self.nodes if _is_offered_to_agents(node)]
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

        if isinstance(self.screenshot, Path):
            return Image.open(self.screenshot)
        return Image.open(io.BytesIO(self.screenshot or b""))

    @cached_property
    def size(self) -> tuple[int, int]:
        """Width and height in pixels, as the screen is now rotated."""
        if self.screenshot is not None:
            with self._open() as image:
                return image.size
        width = max((root.bounds.right for root in self.roots), default=0)
        height = max((root.bounds.bottom for root in self.roots), default=0)
        return width, height

    def find(self, **attributes: object) -> Element | None:
        """Return the first of ``elements`` with these attributes. An id may lack its package."""
        for element in self.elements:
            if all(_has(element, name, wanted) for name, wanted in attributes.items()):
                return element
        return None

    @cached_property
    def ticking(self) -> list[Element]:
        """The clocks and running timers, which change without anybody's doing."""
        return clocks.find_ticking(self.nodes)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the activity and the tree, without the status bar."""
        return tree_digest(self)

    @cached_property
    def fingerprint_without_ticks(self) -> str:
        """The same digest, without the time that the ``ticking`` views show."""
        if not self.ticking:
            return self.fingerprint
        return tree_digest(self, ignoring_time_of=set(self.ticking))

    @cached_property
    def pixel_fingerprint(self) -> str | None:
        """A digest of the pixels below the status bar."""
        return _pixel_digest(self)

    def same_as(self, other: Screen) -> bool:
        """Whether nothing changed in the tree or, where both screens have them, in the pixels.

        The status bar does not count, nor does a clock or a timer that has ticked.
        """
        if self.fingerprint_without_ticks != other.fingerprint_without_ticks:
            return False
        if self.screenshot is None or other.screenshot is None:
            return True
        return same_pixels(self, other)

    def __repr__(self) -> str:
        return f"<Screen {self.activity or '?'}, {len(self.elements)} elements>"


def same_pixels(a: Screen, b: Screen) -> bool:
    """Whether two screenshots agree, but for the status bar and what ticks in either tree."""
    if a.screenshot == b.screenshot or a.pixel_fingerprint == b.pixel_fingerprint:
        return True
    ticking = [node.bounds for node in a.ticking + b.ticking]
    if not ticking:
        return False
    return _pixel_digest(a, ticking) == _pixel_digest(b, ticking)


def is_in_status_bar(element: Element, screen: Screen) -> bool:
    """Whether the element lies wholly within the height that the status bar can take."""
    return element.bounds.bottom <= screen.size[1] * STATUS_BAR + 1


def below_status_bar(image: Image) -> Image:
    """Return a screenshot without the rows that the status bar can take."""
    return image.crop((0, round(image.height * STATUS_BAR), image.width, image.height))


def is_blank(image: Image) -> bool:
    """Whether a screenshot is black between the system bars, as that of a secure window is."""
    body = below_status_bar(image)
    body = body.crop((0, 0, body.width, round(body.height * _ABOVE_NAVIGATION_BAR)))
    return body.getbbox() is None


def encoded_screenshot(screen: Screen) -> bytes | None:
    """Return the screenshot as the bytes of its file, wherever the screen keeps it."""
    if isinstance(screen.screenshot, Path):
        return screen.screenshot.read_bytes()
    return screen.screenshot


def tree_digest(screen: Screen, ignoring_time_of: Collection[Element] = ()) -> str:
    """Return a digest of the activity and the tree, without the status bar."""
    appearances = []
    for node in screen.nodes:
        if node.package in ("", SYSTEM_UI) and is_in_status_bar(node, screen):
            continue
        if node in ignoring_time_of:
            appearances.append((_APPEARANCE_OF_CLOCK(node), clocks.without_time(node)))
        else:
            appearances.append(_APPEARANCE(node))
    return hashlib.sha256(repr((screen.activity, appearances)).encode()).hexdigest()


def _pixel_digest(screen: Screen, blacked_out: Iterable[Bounds] = ()) -> str | None:
    """Return a digest of the pixels below the status bar, or ``None`` with no screenshot."""
    image = screen.image
    if image is None:
        return None
    for bounds in blacked_out:
        if bounds.area:
            image.paste(0, bounds)
    return hashlib.sha256(below_status_bar(image).tobytes()).hexdigest()


def _is_offered_to_agents(node: Element) -> bool:
    """Whether the node is visible, and is a leaf, has a description or scrolls."""
    if not node.visible:
        return False
    return not node.children or bool(node.description) or node.scrollable


def _has(element: Element, name: str, wanted: object) -> bool:
    """Whether an element's attribute has the wanted value, as ``Screen.find`` compares them."""
    value = getattr(element, name)
    if value == wanted:
        return True
    if name == "hint":
        return hint_of(element) == wanted
    return name == "resource_id" and bool(value.endswith(f"/{wanted}"))
