"""Views, and their layout. A page builds its views anew for every frame."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from ...core.element import Bounds
from .text import Field

WIDTH, HEIGHT = 1080, 2400
WHOLE_SCREEN = Bounds(0, 0, WIDTH, HEIGHT)
STATUS_BAR = 128
NAVIGATION_BAR = 63
BOTTOM = HEIGHT - NAVIGATION_BAR

# Colours are places on one ramp, from black through the paper to the app's accent.
INK = 8
MUTED = 45
OUTLINE = 80
FAINT = 116
PAPER = 128
TINT = 150
ACCENT = 255

Handler = Callable[[], object]


class Style(NamedTuple):
    """How a view is drawn."""

    size: int = 44
    color: int = INK
    align: Literal["left", "center", "right", "top", "below"] = "left"
    fill: int | None = None
    outline: int | None = None
    radius: int = 0
    icon: str = ""
    padding: int = 0


PLAIN = Style()


@dataclass(eq=False)
class View:
    """One element of a page: what it shows, and what it does when it is touched."""

    #: The class, without its package.
    kind: str
    #: Left, top, width and height, within the parent.
    box: tuple[int, int, int, int]
    children: Sequence[View] = ()
    #: An id with no package belongs to the page's.
    id: str = ""
    text: str = ""
    description: str = ""
    hint: str = ""
    #: Text that is drawn, but that the hierarchy does not hold.
    caption: str = ""
    #: ``None`` for a view that cannot be checked.
    checked: bool | None = None
    selected: bool = False
    enabled: bool = True
    scrolls: bool = False
    #: Whether it scrolls from side to side, and not up and down.
    sideways: bool = False
    field: Field | None = None
    #: How far along a slider is, from 0 to 1.
    progress: float | None = None
    on_click: Handler | None = None
    on_long_click: Handler | None = None
    on_slide: Callable[[float], object] | None = None
    style: Style = PLAIN

    @property
    def width(self) -> int:
        return self.box[2]

    @property
    def height(self) -> int:
        return self.box[3]

    @property
    def overflow(self) -> int:
        """How far the content can scroll."""
        if not self.scrolls or not self.children:
            return 0
        if self.sideways:
            return max(0, max(child.box[0] + child.width for child in self.children) - self.width)
        return max(0, max(child.box[1] + child.height for child in self.children) - self.height)


class Placed(NamedTuple):
    """A view where it lies on the screen. ``visible`` is the part that its parents leave."""

    view: View
    bounds: Bounds
    visible: Bounds
    children: list[Placed]

    def walk(self) -> Iterator[Placed]:
        yield self
        for child in self.children:
            yield from child.walk()


def place(view: View, offsets: dict[str, int], x: int, y: int, clip: Bounds) -> Placed:
    """Lay out ``view``, scrolled by ``offsets``. What is out of sight is left out."""
    left, top, width, height = view.box
    left += x
    top += y
    if view.scrolls and not view.sideways and top < clip.bottom < top + height:
        height = clip.bottom - top  # a list shrinks to the room that the keyboard leaves
        view = replace(view, box=(*view.box[:3], height))
    bounds = Bounds(left, top, left + width, top + height)
    visible = bounds.clip(clip)
    if not visible.area:
        return Placed(view, bounds, visible, [])
    offset = min(offsets.get(view.id, 0), view.overflow)
    if view.sideways:
        left -= offset
    else:
        top -= offset
    children = [place(child, offsets, left, top, visible) for child in view.children]
    return Placed(view, bounds, visible, [child for child in children if child.visible.area])


def shift(placed: Placed, pixels: int) -> Placed:
    """Return the view and its children moved to the right, without those that leave the screen."""

    def moved(bounds: Bounds) -> Bounds:
        return bounds._replace(left=bounds.left + pixels, right=bounds.right + pixels)

    children = [shift(child, pixels) for child in placed.children]
    in_sight = [child for child in children if child.visible.area]
    visible = moved(placed.visible).clip(WHOLE_SCREEN)
    return Placed(placed.view, moved(placed.bounds), visible, in_sight)
