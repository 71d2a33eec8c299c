"""Draws the two views of a touch that a model describes it from."""

import io

from PIL import Image, ImageDraw, ImageFont, ImageOps

from ..core.element import Bounds, Point
from .regions import Regions, grow, union

NAMES = ("close-up", "overview")
#: The longest side of each picture, in pixels.
CLOSE_UP = 640
OVERVIEW = 1024
#: The white border that leaves room for marks, the width of a frame, and the side of its tag.
BORDER = 30
LINE = 4
TAG = 24

#: What the close-up shows around the control, as a share of the screen's shorter side.
MARGIN_SHARE = 0.18
#: How far up and down it follows the group, likewise. In a whole list the control would be lost.
VERTICAL_REACH = 0.5
#: How far it follows the group sideways, in widths of the control: from a switch to its label.
SIDEWAYS_REACH = 8

PURPLE = (160, 32, 240)
GREEN = (0, 160, 60)
RED = (255, 0, 0)


def draw_lenses(screenshot: Image.Image, regions: Regions) -> tuple[bytes, bytes]:
    """Return the close-up of the control and the overview of the screen, as JPEGs."""
    whole = Bounds(0, 0, *screenshot.size)
    control = regions.control

    close_up = _Lens(screenshot, _close_up_area(regions, whole), CLOSE_UP)
    close_up.draw_frame(control, "1", PURPLE)
    close_up.draw_dot(regions.point, control_side=min(control.width, control.height))

    overview = _Lens(screenshot, whole, OVERVIEW)
    overview.draw_frame(regions.group, "2", GREEN)
    return close_up.to_jpeg(), overview.to_jpeg()


def _close_up_area(regions: Regions, whole: Bounds) -> Bounds:
    """Return the control with some room around it, and the part of its group that is near it."""
    control = regions.control
    shorter_side = min(whole.width, whole.height)
    with_context = grow(control, round(MARGIN_SHARE * shorter_side))
    across = SIDEWAYS_REACH * control.width
    down = round(VERTICAL_REACH * shorter_side)
    within_reach = Bounds(
        control.left - across, control.top - down, control.right + across, control.bottom + down
    )
    return union(with_context, regions.group.clip(within_reach)).clip(whole)


class _Lens:
    """A scaled part of a screenshot. Marks are drawn after scaling, so they have one size."""

    def __init__(self, screenshot: Image.Image, part: Bounds, longest_side: int) -> None:
        self._part = part
        self._scale = (longest_side - 2 * BORDER) / max(part.width, part.height)
        width = max(1, round(part.width * self._scale))
        height = max(1, round(part.height * self._scale))
        scaled = screenshot.resize((width, height), Image.Resampling.BICUBIC, box=part)
        self._image = ImageOps.expand(scaled, BORDER, "white")
        self._draw = ImageDraw.Draw(self._image, "RGBA")

    def _in_picture(self, x: int, y: int) -> Point:
        """Convert a point of the screen to one of the picture."""
        from_left = round((x - self._part.left) * self._scale)
        from_top = round((y - self._part.top) * self._scale)
        return BORDER + from_left, BORDER + from_top

    def draw_frame(self, box: Bounds, tag: str, color: tuple[int, int, int]) -> None:
        """Draw a frame with its tag just outside a box, so that nothing in the box is hidden."""
        left, top = self._in_picture(box.left, box.top)
        right, bottom = self._in_picture(box.right, box.bottom)
        frame = grow(Bounds(left, top, right, bottom), LINE)
        # The white line sets the frame off from a background of its own color.
        self._draw.rectangle(grow(frame, 1), outline="white")
        self._draw.rectangle(frame, outline=color, width=LINE)
        label = Bounds(frame.left, frame.top - TAG, frame.left + TAG, frame.top)
        self._draw.rectangle(label, fill=color)
        self._draw.text(label.center, tag, "white", ImageFont.load_default(TAG - 4), anchor="mm")

    def draw_dot(self, point: Point, control_side: int) -> None:
        """Draw a dot at the point. It covers what is to be read, so it is small and translucent."""
        radius = min(4, max(2, control_side * self._scale / 12))
        centre = self._in_picture(*point)
        self._draw.circle(centre, 3 * radius, fill=(*RED, 50))
        self._draw.circle(centre, radius, fill=(*RED, 170))

    def to_jpeg(self) -> bytes:
        file = io.BytesIO()
        self._image.save(file, "JPEG", quality=88, subsampling=0)
        return file.getvalue()
