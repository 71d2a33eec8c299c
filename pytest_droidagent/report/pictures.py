"""Screenshots side by side in one picture, with the changed areas and the actions marked."""

from __future__ import annotations

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from ..core.element import Bounds
from ..core.files import write_bytes
from ..core.screen import Screen
from ..core.secrets import mask
from .moments import Moment

WIDTH, GAP, HEAD = 432, 24, 72
PAPER, INK, MUTED, LINE = "#f6f6f4", "#1b1c1f", "#64676f", "#cfd0cc"
CHANGED, TOUCH = (225, 29, 72), (79, 70, 229)


@dataclass(frozen=True)
class Panel:
    title: str
    screen: Screen
    #: As shares of the screen's width and height.
    areas: Sequence[Sequence[float]] = ()
    moment: Moment | None = None


def shares(areas: Sequence[Bounds], screen: Screen) -> list[tuple[float, float, float, float]]:
    """Areas in a form that fits the other screen too, whatever its size."""
    width, height = (side or 1 for side in screen.size)
    return [(a.left / width, a.top / height, a.right / width, a.bottom / height) for a in areas]


def write_picture(path: Path, panels: Sequence[Panel]) -> None:
    images = [_draw(panel) for panel in panels]
    size = GAP + len(images) * (WIDTH + GAP), HEAD + max(image.height for image in images) + GAP
    picture = Image.new("RGB", size, PAPER)
    draw = ImageDraw.Draw(picture)
    for number, (panel, image) in enumerate(zip(panels, images, strict=True)):
        x = GAP + number * (WIDTH + GAP)
        _write(draw, (x, 16), panel.title, 19, INK)
        _write(draw, (x, 42), panel.moment.deed if panel.moment else "", 16, MUTED)
        picture.paste(image, (x, HEAD))
        draw.rectangle((x - 1, HEAD - 1, x + WIDTH, HEAD + image.height), outline=LINE)
    picture.save(data := io.BytesIO(), "PNG", compress_level=3)
    write_bytes(path, data.getvalue())


def _write(
    draw: ImageDraw.ImageDraw, at: tuple[float, float], text: str, size: int, ink: str
) -> None:
    font, text = ImageFont.load_default(size), " ".join(mask(text).split())[:100]
    while draw.textlength(text, font) > WIDTH:
        text = f"{text[:-2]}…"
    draw.text(at, text, ink, font)


def _draw(panel: Panel) -> Image.Image:
    """At twice the size, as pillow smooths no edges."""
    width, height = panel.screen.size if all(panel.screen.size) else (9, 20)
    scale = 2 * WIDTH / width
    size = 2 * WIDTH, min(max(2, round(height * scale)), 16 * WIDTH)
    shot = panel.screen.image
    image = (
        shot.resize(size, Image.Resampling.BILINEAR) if shot else Image.new("RGB", size, "white")
    )
    draw = ImageDraw.Draw(image, "RGBA")
    for element in () if shot else panel.screen.elements:
        left, top, right, bottom = (side * scale for side in element.bounds)
        draw.rectangle((left, top, right, bottom), outline=LINE, width=2)
        _write(draw, (left + 6, top + 4), element.label, 24, MUTED)
    for area in panel.areas:
        left, top, right, bottom = (share * size[i % 2] for i, share in enumerate(area))
        draw.rectangle((left - 8, top - 8, right + 8, bottom + 8), (*CHANGED, 28), CHANGED, 4)
    if panel.moment and (point := panel.moment.point):
        centre = point[0] * scale, point[1] * scale
        draw.circle(centre, 44, (*TOUCH, 70), "white", 12)
        draw.circle(centre, 41, None, TOUCH, 6)
    if panel.moment and (arrow := panel.moment.arrow):
        (x0, y0), (x1, y1) = ((x * scale, y * scale) for x, y in arrow)
        draw.line((x0, y0, x1, y1), TOUCH, 12)
        turn = math.degrees(math.atan2(x0 - x1, y0 - y1))
        draw.regular_polygon((x1, y1, 36), 3, turn, TOUCH)
    return image.reduce(2)
