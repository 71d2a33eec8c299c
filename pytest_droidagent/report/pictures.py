"""Draws screenshots side by side in one picture, with the changed areas and the actions marked."""

from __future__ import annotations

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from ..core.alignment import Pair
from ..core.comparison import compared_elements
from ..core.element import Bounds, Point
from ..core.files import write_bytes
from ..core.screen import Screen
from ..core.secrets import mask
from .moments import CaptionedMoment

PANEL_WIDTH = 432
GAP = 24
HEADER_HEIGHT = 72

BACKGROUND = "#f6f6f4"
TEXT = "#1b1c1f"
MUTED_TEXT = "#64676f"
OUTLINE = "#cfd0cc"
CHANGED = (225, 29, 72)
TOUCH = (79, 70, 229)

#: A panel is drawn this many times too large and then reduced, as pillow smooths no edges.
_OVERSAMPLING = 2
#: The proportions of a panel for a screen of unknown size.
_USUAL_SHAPE = (9, 20)

#: Boxes help up to this number, and while at most this share of a screen has changed.
_MOST_MARKS = 8
_MOST_CHANGED = 0.5

#: The left, top, right and bottom of an area, as shares of the screen's width and height.
Shares = tuple[float, float, float, float]


@dataclass(frozen=True)
class Panel:
    """One screen in the picture, with the areas and the action to mark on it."""

    title: str
    screen: Screen
    areas: Sequence[Shares] = ()
    moment: CaptionedMoment | None = None


def shares(areas: Sequence[Bounds], screen: Screen) -> list[Shares]:
    """Convert a screen's areas to shares, which also fit another screen of any size."""
    width = screen.size[0] or 1
    height = screen.size[1] or 1
    return [
        (area.left / width, area.top / height, area.right / width, area.bottom / height)
        for area in areas
    ]


def marks_of(pair: Pair[CaptionedMoment]) -> list[Shares]:
    """Return the areas to mark on a pair's screens, or none if they are altogether different."""
    if pair.a is None or pair.b is None:
        return []
    change = pair.change
    marks = shares(change.areas, pair.a.screen)
    covered = sum((right - left) * (bottom - top) for left, top, right, bottom in marks)
    if change.activities or len(marks) > _MOST_MARKS or covered > _MOST_CHANGED:
        return []
    old_labels = _labels(pair.a.screen)
    new_labels = _labels(pair.b.screen)
    changed_labels = len(old_labels ^ new_labels)
    is_mostly_new = changed_labels > _MOST_CHANGED * (len(old_labels) + len(new_labels))
    return [] if is_mostly_new and len(marks) > 1 else marks


def _labels(screen: Screen) -> set[str]:
    return {element.label for element in compared_elements(screen) if element.label}


def write_picture(path: Path, panels: Sequence[Panel]) -> None:
    """Write the panels from left to right as one PNG file."""
    images = [_draw_panel(panel) for panel in panels]
    width = GAP + len(images) * (PANEL_WIDTH + GAP)
    height = HEADER_HEIGHT + max(image.height for image in images) + GAP
    picture = Image.new("RGB", (width, height), BACKGROUND)
    draw = ImageDraw.Draw(picture)
    for number, (panel, image) in enumerate(zip(panels, images, strict=True)):
        x = GAP + number * (PANEL_WIDTH + GAP)
        _draw_text(draw, (x, 16), panel.title, size=19, colour=TEXT)
        if panel.moment:
            _draw_text(draw, (x, 42), panel.moment.what_was_done, size=16, colour=MUTED_TEXT)
        picture.paste(image, (x, HEADER_HEIGHT))
        frame = (x - 1, HEADER_HEIGHT - 1, x + PANEL_WIDTH, HEADER_HEIGHT + image.height)
        draw.rectangle(frame, outline=OUTLINE)
    png = io.BytesIO()
    picture.save(png, "PNG", compress_level=3)
    write_bytes(path, png.getvalue())


def _draw_panel(panel: Panel) -> Image.Image:
    screen_width, screen_height = panel.screen.size if all(panel.screen.size) else _USUAL_SHAPE
    width = _OVERSAMPLING * PANEL_WIDTH
    scale = width / screen_width
    height = min(max(_OVERSAMPLING, round(screen_height * scale)), 8 * width)

    screenshot = panel.screen.image
    if screenshot:
        image = screenshot.resize((width, height), Image.Resampling.BILINEAR)
    else:
        image = Image.new("RGB", (width, height), "white")
    draw = ImageDraw.Draw(image, "RGBA")
    if not screenshot:
        _draw_elements(draw, panel.screen, scale)

    for left, top, right, bottom in panel.areas:
        box = (left * width - 8, top * height - 8, right * width + 8, bottom * height + 8)
        draw.rectangle(box, fill=(*CHANGED, 28), outline=CHANGED, width=4)
    if panel.moment and panel.moment.point:
        _draw_ring(draw, panel.moment.point, scale)
    if panel.moment and panel.moment.arrow:
        _draw_arrow(draw, panel.moment.arrow, scale)
    return image.reduce(_OVERSAMPLING)


def _draw_elements(draw: ImageDraw.ImageDraw, screen: Screen, scale: float) -> None:
    """Draw the outline and the label of each element, in place of a missing screenshot."""
    for element in screen.elements:
        left, top, right, bottom = (side * scale for side in element.bounds)
        draw.rectangle((left, top, right, bottom), outline=OUTLINE, width=2)
        _draw_text(draw, (left + 6, top + 4), element.label, size=24, colour=MUTED_TEXT)


def _draw_ring(draw: ImageDraw.ImageDraw, point: Point, scale: float) -> None:
    centre = _scaled(point, scale)
    draw.circle(centre, 44, fill=(*TOUCH, 70), outline="white", width=12)
    draw.circle(centre, 41, outline=TOUCH, width=6)


def _draw_arrow(draw: ImageDraw.ImageDraw, arrow: tuple[Point, Point], scale: float) -> None:
    tail_x, tail_y = _scaled(arrow[0], scale)
    tip_x, tip_y = _scaled(arrow[1], scale)
    draw.line((tail_x, tail_y, tip_x, tip_y), fill=TOUCH, width=12)
    rotation = math.degrees(math.atan2(tail_x - tip_x, tail_y - tip_y))
    draw.regular_polygon((tip_x, tip_y, 36), n_sides=3, rotation=rotation, fill=TOUCH)


def _scaled(point: Point, scale: float) -> tuple[float, float]:
    x, y = point
    return x * scale, y * scale


def _draw_text(
    draw: ImageDraw.ImageDraw, at: tuple[float, float], text: str, *, size: int, colour: str
) -> None:
    """Draw text on one line with its secrets masked, cut to the width of a panel."""
    font = ImageFont.load_default(size)
    line = " ".join(mask(text).split())[:100]
    while draw.textlength(line, font) > PANEL_WIDTH:
        line = f"{line[:-2]}…"
    draw.text(at, line, colour, font)
