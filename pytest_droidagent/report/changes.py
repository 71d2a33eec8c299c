"""What differs between two screens of different runs. The status bar and clocks do not count."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from operator import attrgetter
from pathlib import Path

from PIL import Image, ImageChops

from ..core.element import Bounds, Element, name_of, short_id
from ..core.screen import STATUS_BAR, Screen

#: A colour channel has to move by more than this, which JPEG's noise does not.
NOISE = 32
#: Changed pixels are gathered in squares of this side; squares that nearly touch are one area.
CELL = 12
#: Between equal trees, an area narrower than this share of the width is a caret or a scroll bar.
THIN = 0.012

_STATES = ("checked", "selected", "enabled")
_SHOWN = attrgetter("bounds", "class_name", "resource_id", "text", "description", *_STATES)
_TIME = re.compile(r"\d{1,2}[:.]\d\d(:\d\d)?\s*([AP]M)?", re.IGNORECASE)
_SYSTEM = re.compile(r"launcher|systemui|\.home\b")


@dataclass(frozen=True)
class Change:
    """It is false if nothing changed. ``areas`` are in the first screen's pixels."""

    areas: list[Bounds] = field(default_factory=list)
    #: The labels that only the first screen shows, and only the second.
    gone: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    activities: tuple[str, str] | None = None

    def __bool__(self) -> bool:
        return bool(self.areas or self.activities)


def compare(a: Screen, b: Screen) -> Change:
    """By the trees and the screenshots, whichever both have."""
    both = a.activity and b.activity
    activities = (a.activity, b.activity) if both and a.activity != b.activity else None
    gone, new = (_only(a, b), _only(b, a)) if a.roots and b.roots else ([], [])
    areas = _pixel_areas(a, b)
    if a.roots and b.roots and not (gone or new):
        areas = [area for area in areas if area.width > THIN * a.size[0]]
    if not areas:
        areas = list(dict.fromkeys(element.bounds for element in (*gone, *new)))
    before, after = _labels(gone), _labels(new)
    return Change(
        areas,
        [label for label in before if label not in after],
        [label for label in after if label not in before],
        activities,
    )


def is_clock(element: Element) -> bool:
    """A view of the present time or date, as against a time that the task is about."""
    name = f"{short_id(element)} {element.class_name}".lower()
    if _SYSTEM.search(element.package) and not element.children:
        return bool(re.search(r"clock|(\b|_)date(\b|_)", name) or _TIME.fullmatch(element.text))
    return "clock" in name and bool(_TIME.fullmatch(element.text))


def counted(screen: Screen) -> list[Element]:
    bar = screen.size[1] * STATUS_BAR + 1
    return [e for e in screen.elements if e.bounds.bottom > bar and not is_clock(e)]


def _only(screen: Screen, other: Screen) -> list[Element]:
    extra = Counter(map(_SHOWN, counted(screen))) - Counter(map(_SHOWN, counted(other)))
    return [element for element in counted(screen) if _SHOWN(element) in extra]


def _labels(elements: Iterable[Element]) -> dict[str, None]:
    def words(element: Element) -> tuple[str, ...]:
        if not element.checkable:
            return element.label, element.description
        name = name_of(element) or "switch"
        return (f"{name} ({'on' if element.checked else 'off'})",)

    return dict.fromkeys(label for element in elements for label in words(element) if label)


def encoded(screen: Screen) -> bytes | None:
    source = screen.screenshot
    return source.read_bytes() if isinstance(source, Path) else source


def _pixel_areas(a: Screen, b: Screen) -> list[Bounds]:
    if encoded(a) == encoded(b) or not (first := a.image) or not (second := b.image):
        return []
    channels = ImageChops.difference(first, second.resize(first.size)).split()
    mask = reduce(ImageChops.lighter, channels).point(lambda value: 255 * (value > NOISE))
    mask.paste(0, (0, 0, mask.width, round(mask.height * STATUS_BAR)))
    for clock in filter(is_clock, (*a.nodes, *b.nodes)):
        mask.paste(0, clock.bounds)
    return _areas(mask) if mask.getbbox() else []


def _areas(mask: Image.Image) -> list[Bounds]:
    """The boxes around the groups of set pixels, without those that lie inside another."""
    import numpy as np
    from scipy import ndimage

    cells = ndimage.binary_dilation(np.asarray(mask.reduce(CELL)) > 0, iterations=2)
    boxes = []
    for rows, columns in ndimage.find_objects(ndimage.label(cells)[0]):
        x, y = columns.start * CELL, rows.start * CELL
        if box := mask.crop((x, y, columns.stop * CELL, rows.stop * CELL)).getbbox():
            boxes.append(Bounds(x + box[0], y + box[1], x + box[2], y + box[3]))
    return [box for box in boxes if not any(box.clip(o) == box != o for o in boxes)]
