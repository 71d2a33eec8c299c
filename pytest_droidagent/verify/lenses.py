"""Draws the two views of a touch that a model describes it from."""

import io

from PIL import Image, ImageDraw, ImageFont, ImageOps

from ..core.element import Bounds
from .regions import Regions, grow, union

NAMES = ("close-up", "overview")
#: The longest sides of the two pictures, and the white border that leaves room for marks.
CLOSE_UP, OVERVIEW, BORDER = 640, 1024, 30
#: What the close-up shows around the control, and how far up and down it follows the group, as
#: shares of the screen's shorter side. In a whole list the control would be lost; but the group's
#: width is never cut, as a switch's label is at the other end of its row.
CONTEXT, REACH = 0.18, 0.5
PURPLE, GREEN, RED = (160, 32, 240), (0, 160, 60), (255, 0, 0)
LINE, TAG = 4, 24


def draw_lenses(screenshot: Image.Image, regions: Regions) -> tuple[bytes, bytes]:
    """The close-up and the overview, as JPEGs."""
    whole = Bounds(0, 0, *screenshot.size)
    context, reach = (round(share * min(screenshot.size)) for share in (CONTEXT, REACH))
    band = grow(regions.control, reach)._replace(left=0, right=whole.right)
    shown = union(grow(regions.control, context), regions.group.clip(band))
    close_up = _View(screenshot, shown.clip(whole), CLOSE_UP)
    close_up.outline(regions.control, "1", PURPLE)
    close_up.dot(regions.point)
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

    def dot(self, point: tuple[int, int]) -> None:
        """Translucent, as it covers the very text or icon that is to be read."""
        self.draw.circle(self.place(*point), 11, fill=(*RED, 50))
        self.draw.circle(self.place(*point), 4, fill=(*RED, 170))

    def encode(self) -> bytes:
        file = io.BytesIO()
        self.image.save(file, "JPEG", quality=88, subsampling=0)
        return file.getvalue()
