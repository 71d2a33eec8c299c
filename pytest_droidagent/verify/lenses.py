"""Draws the two views of a touch that a model describes it from."""

import io

from PIL import Image, ImageDraw, ImageFont, ImageOps

from ..core.element import Bounds
from .regions import Regions, grow, union

NAMES = ("close-up", "overview")
#: The longest sides of the two pictures, and the white border that leaves room for marks.
CLOSE_UP, OVERVIEW, BORDER = 640, 1024, 30
#: What the close-up shows around the control, and how far up and down it follows the group, as
#: shares of the screen's shorter side. In a whole list the control would be lost.
CONTEXT, REACH = 0.18, 0.5
#: How far it follows the group sideways, in widths of the control: from a switch to its label.
SIDEWAYS = 8
PURPLE, GREEN, RED = (160, 32, 240), (0, 160, 60), (255, 0, 0)
LINE, TAG = 4, 24


def draw_lenses(screenshot: Image.Image, regions: Regions) -> tuple[bytes, bytes]:
    """The close-up and the overview, as JPEGs."""
    whole = Bounds(0, 0, *screenshot.size)
    context, reach = (round(share * min(screenshot.size)) for share in (CONTEXT, REACH))
    control = regions.control
    wide = grow(control, SIDEWAYS * control.width)
    band = grow(control, reach)._replace(left=wide.left, right=wide.right)
    shown = union(grow(control, context), regions.group.clip(band))
    close_up = _View(screenshot, shown.clip(whole), CLOSE_UP)
    close_up.outline(control, "1", PURPLE)
    close_up.dot(regions.point, min(control.width, control.height))
    overview = _View(screenshot, whole, OVERVIEW)
    overview.outline(regions.group, "2", GREEN)
    return close_up.encode(), overview.encode()


class _View:
    """A part of a screenshot. Marks are drawn after scaling, so they have one size everywhere."""

    def __init__(self, screenshot: Image.Image, part: Bounds, side: int) -> None:
        self.part = part
        self.scale = (side - 2 * BORDER) / max(part.width, part.height)
        size = max(1, round(part.width * self.scale)), max(1, round(part.height * self.scale))
        scaled = screenshot.resize(size, Image.Resampling.BICUBIC, part)
        self.image = ImageOps.expand(scaled, BORDER, "white")
        self.draw = ImageDraw.Draw(self.image, "RGBA")

    def place(self, x: int, y: int) -> tuple[int, int]:
        x, y = x - self.part.left, y - self.part.top
        return BORDER + round(x * self.scale), BORDER + round(y * self.scale)

    def outline(self, box: Bounds, tag: str, color: tuple[int, int, int]) -> None:
        """The line and its tag lie outside the box, and hide nothing of what is in it."""
        edge = grow(Bounds(*self.place(*box[:2]), *self.place(*box[2:])), LINE)
        self.draw.rectangle(grow(edge, 1), outline="white")  # for a background of the same color
        self.draw.rectangle(edge, outline=color, width=LINE)
        label = Bounds(edge.left, edge.top - TAG, edge.left + TAG, edge.top)
        self.draw.rectangle(label, fill=color)
        self.draw.text(label.center, tag, "white", ImageFont.load_default(TAG - 4), "mm")

    def dot(self, point: tuple[int, int], room: int) -> None:
        """Translucent, and small beside ``room``, as it covers what is to be read."""
        radius = min(4, max(2, room * self.scale / 12))
        self.draw.circle(self.place(*point), 3 * radius, fill=(*RED, 50))
        self.draw.circle(self.place(*point), radius, fill=(*RED, 170))

    def encode(self) -> bytes:
        file = io.BytesIO()
        self.image.save(file, "JPEG", quality=88, subsampling=0)
        return file.getvalue()
