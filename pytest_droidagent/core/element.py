"""A node of a screen's hierarchy."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

FLAGS = (
    "checkable",
    "checked",
    "clickable",
    "editable",
    "enabled",
    "focusable",
    "focused",
    "long_clickable",
    "password",
    "scrollable",
    "selected",
    "visible",
)


#: A place on the screen, in pixels from its top left corner.
Point = tuple[int, int]


class Bounds(NamedTuple):
    """A rectangle in pixels. Its right and bottom edges lie just outside it."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return max(0, self.right - self.left)

    @property
    def height(self) -> int:
        return max(0, self.bottom - self.top)

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def center(self) -> Point:
        return (self.left + self.right) // 2, (self.top + self.bottom) // 2

    def contains(self, x: float, y: float) -> bool:
        return self.left <= x < self.right and self.top <= y < self.bottom

    def encloses(self, other: Bounds) -> bool:
        """Whether ``other`` lies wholly inside this rectangle."""
        return other.clip(self) == other

    def clip(self, other: Bounds) -> Bounds:
        """Return the part of this rectangle that lies inside ``other``."""
        return Bounds(
            max(self.left, other.left),
            max(self.top, other.top),
            min(self.right, other.right),
            min(self.bottom, other.bottom),
        )


@dataclass(eq=False, repr=False, slots=True)
class Element:
    """A view. ``index`` is its place in ``Screen.elements``, or ``None`` for a mere container."""

    bounds: Bounds
    class_name: str = ""
    package: str = ""
    resource_id: str = ""
    text: str = ""
    description: str = ""
    hint: str = ""
    checkable: bool = False
    checked: bool = False
    clickable: bool = False
    editable: bool = False
    enabled: bool = True
    focusable: bool = False
    focused: bool = False
    long_clickable: bool = False
    password: bool = False
    scrollable: bool = False
    selected: bool = False
    visible: bool = True
    index: int | None = None
    parent: Element | None = None
    children: list[Element] = field(default_factory=list)
    #: The flags that another tool's trace does not record, whose values above say nothing.
    #: A screen from a device has none.
    unrecorded: frozenset[str] = frozenset()

    @property
    def label(self) -> str:
        """The text, or else the description, or else the hint."""
        return self.text or self.description or self.hint

    def walk(self) -> Iterator[Element]:
        """Yield this element and all below it, in document order."""
        pending = [self]
        while pending:
            element = pending.pop()
            yield element
            pending.extend(reversed(element.children))

    def ancestors(self) -> Iterator[Element]:
        """Yield the parent, its parent, and so on up to the root."""
        element = self.parent
        while element:
            yield element
            element = element.parent

    def __repr__(self) -> str:
        return f"<{short_class(self)} {name_of(self)!r} index={self.index}>"


def short_id(element: Element) -> str:
    """Return the resource id without its package."""
    return element.resource_id.rpartition(":id/")[2]


def short_class(element: Element) -> str:
    """Return the class name without its package."""
    return element.class_name.rpartition(".")[2]


def hint_of(element: Element) -> str:
    """Return the hint or, for a text field that has none, its text.

    A dump of API 33 or earlier holds no hints, but gives an empty field's hint as its text.
    """
    if element.editable and not element.hint:
        return element.text
    return element.hint


def name_of(element: Element) -> str:
    """Return what a person would call the element: its label, or else its id."""
    return element.label or short_id(element)
