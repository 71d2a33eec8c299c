"""Draws a frame. One channel and a palette encode several times faster than RGB would."""

import io
from functools import cache, lru_cache
from typing import NamedTuple

from PIL import Image, ImageColor, ImageDraw, ImageFont

from ...core.element import Bounds
from .frame import Frame
from .icons import ICONS
from .text import LINE, Field, wrap
from .view import (
    ACCENT,
    FAINT,
    HEIGHT,
    INK,
    MUTED,
    OUTLINE,
    PAPER,
    PLAIN,
    TINT,
    WIDTH,
    Placed,
    Style,
)

_PAPER = (247, 247, 251)
_HINT = (MUTED + OUTLINE) // 2
#: Greys grow darker, and the accent turns to a middle grey.
_DIMMED = [min(level, PAPER - (level - PAPER) // 2) * 6 // 10 for level in range(256)]
#: A cursor that touches a letter reads as an "l".
_CURSOR_GAP = 10
_Pen = ImageDraw.ImageDraw


class _ViewLook(NamedTuple):
    """All that decides how a view looks."""

    kind: str
    bounds: Bounds
    visible: Bounds
    style: Style
    text: str
    hint: str
    checked: bool | None
    progress: float | None
    #: The selection of the text box that has the focus.
    selection: tuple[int, int] | None


class Appearance(NamedTuple):
    """All that decides how a frame looks. Equal ones give equal pixels."""

    layers: tuple[tuple[_ViewLook, ...], ...]
    keyboard: tuple[_ViewLook, ...]
    accent: str
    clock: str
    status: tuple[str, ...]


def screenshot(frame: Frame) -> bytes:
    """Return the frame as a PNG."""
    return _png(appearance(frame))


def appearance(frame: Frame) -> Appearance:
    layers = tuple(_view_looks(layer, frame.focus) for layer in frame.layers)
    keyboard = _view_looks(frame.keyboard, None) if frame.keyboard else ()
    return Appearance(layers, keyboard, frame.accent, frame.clock, frame.status)


def _view_looks(window: Placed, focus: Field | None) -> tuple[_ViewLook, ...]:
    looks = []
    for shown, bounds, visible, _ in window.walk():
        look = _ViewLook(
            kind=shown.kind,
            bounds=bounds,
            visible=visible,
            style=shown.style if shown.enabled else shown.style._replace(color=OUTLINE),
            text=shown.text or shown.caption,
            hint=shown.hint,
            checked=shown.checked,
            progress=shown.progress,
            selection=focus.span if focus and shown.field is focus else None,
        )
        looks.append(look)
    return tuple(looks)


def _paint_window(canvas: Image.Image, looks: tuple[_ViewLook, ...]) -> None:
    for view in looks:
        if view.text or view.hint or view.style != PLAIN or view.kind in _CONTROLS:
            tile = canvas.crop(view.visible)
            left = view.bounds.left - view.visible.left
            top = view.bounds.top - view.visible.top
            box = Bounds(left, top, left + view.bounds.width, top + view.bounds.height)
            _paint(ImageDraw.Draw(tile), view, box)
            canvas.paste(tile, view.visible[:2])


@lru_cache(maxsize=128)
def _png(look: Appearance) -> bytes:
    output = io.BytesIO()
    image(look).save(output, "PNG", compress_level=1)
    return output.getvalue()


def image(look: Appearance) -> Image.Image:
    """Draw a frame, as an image with a palette."""
    canvas = Image.new("L", (WIDTH, HEIGHT), PAPER)
    for depth, layer in enumerate(look.layers):
        if depth:  # a dialog dims what is behind it
            canvas = canvas.point(_DIMMED)
        _paint_window(canvas, layer)
    _paint_window(canvas, look.keyboard)
    pen = ImageDraw.Draw(canvas)
    pen.text((60, 64), look.clock, INK, _font(38), "lm")
    for position, name in enumerate(("battery", *look.status)):
        _icon(pen, name, (1000 - 60 * position, 64), 44, INK)
    pen.rounded_rectangle((400, HEIGHT - 36, 680, HEIGHT - 26), 5, MUTED)
    canvas.putpalette(_palette(look.accent))
    return canvas


@cache
def _palette(accent: str) -> bytes:
    """Return 256 colours: from black to the paper's, and on to the accent."""

    def blend(end: tuple[int, ...], share: float) -> bytes:
        return bytes(round(a + (b - a) * share) for a, b in zip(_PAPER, end, strict=True))

    dark = (blend((0, 0, 0), 1 - level / PAPER) for level in range(PAPER))
    tinted = (blend(ImageColor.getrgb(accent), level / 127) for level in range(128))
    return b"".join((*dark, *tinted))


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _paint(pen: _Pen, view: _ViewLook, box: Bounds) -> None:
    style = view.style
    if style.fill is not None or style.outline is not None:
        focused = view.selection and style.outline
        outline = ACCENT if focused else style.outline
        width = 6 if focused else 3
        edge = (box.left, box.top, box.right - 1, box.bottom - 1)
        pen.rounded_rectangle(edge, style.radius, style.fill, outline, width)
    elif view.kind in _CONTROLS:
        _CONTROLS[view.kind](pen, view, box)
    if style.align == "below":
        x, y = box.center[0], box.top + 90
        pen.circle((x, y), 72, ACCENT)
        _icon(pen, style.icon, (x, y), 80, PAPER)
    elif style.icon:
        _icon(
            pen, style.icon, box.center, max(60, min(box.width, box.height) * 2 // 5), style.color
        )
    if view.text and view.hint and style.align != "top":
        pen.text((box.left + style.padding, box.top + 10), view.hint, MUTED, _font(28))
    if view.text:
        _text(pen, view.text, box, style, view)
    elif view.hint or view.selection:
        _text(pen, view.hint, box, style._replace(color=_HINT), view)


def _cursor(pen: _Pen, view: _ViewLook, ends: list[float], y: float, size: int) -> None:
    """Draw a bar where typing goes, or the tint behind a selection."""
    left, right = ends
    if view.selection == (0, 0):
        left = right = left - _CURSOR_GAP
    elif view.selection == (len(view.text), len(view.text)):
        left = right = right + _CURSOR_GAP
    color = ACCENT if left == right else TINT
    pen.rectangle((left - 1, y - size * 0.6, right + 2, y + size * 0.6), color)


def _paragraph(pen: _Pen, text: str, box: Bounds, style: Style, view: _ViewLook) -> None:
    font = _font(style.size)
    left = box.left + style.padding
    pitch = style.size * LINE
    first, last = view.selection or (-1, -1)
    for row, (start, line) in enumerate(wrap(text, box.width - 2 * style.padding, style.size)):
        top = box.top + style.padding + row * pitch
        if not -pitch < top < view.visible.height:
            continue
        if first <= start + len(line) and last >= start:
            ends = [left + font.getlength(line[: max(0, at - start)]) for at in (first, last)]
            _cursor(pen, view, ends, top + pitch / 2, style.size)
        pen.text((left, top), line, style.color, font)


def _text(pen: _Pen, text: str, box: Bounds, style: Style, view: _ViewLook) -> None:
    text = text.replace("\N{NON-BREAKING HYPHEN}", "-")
    if style.align == "top":
        _paragraph(pen, text, box, style, view)
        return
    text = text[:200].replace("\n", " ").replace("…", "...")
    x, y = box.center
    left = box.left + style.padding
    right = box.right - style.padding
    # A name that is cut short would be misread, so a long one is drawn smaller.
    fit = (right - left) / max(1, _font(style.size).getlength(text))
    font = _font(max(24, int(style.size * min(1, fit))))
    at, anchor = {
        "left": ((left, y), "lm"),
        "center": ((x, y), "mm"),
        "right": ((right, y), "rm"),
        "below": ((x, box.top + 205), "mm"),
    }[style.align]
    if view.selection:
        ends = [left + font.getlength(text[:i]) for i in view.selection]
        _cursor(pen, view, ends, y, style.size)
    pen.text(at, text, style.color, font, anchor)


def _icon(pen: _Pen, name: str, center: tuple[int, int], size: int, color: int) -> None:
    for stroke in ICONS[name]:
        points = [center[i % 2] + (value - 12) * size / 24 for i, value in enumerate(stroke)]
        pen.line(points, color, max(4, size // 11), "curve")


def _switch(pen: _Pen, view: _ViewLook, box: Bounds) -> None:
    x, y = box.center
    track = (x - 68, y - 38, x + 68, y + 38)
    if view.checked:
        pen.rounded_rectangle(track, 38, ACCENT)
        pen.circle((x + 30, y), 29, PAPER)
    else:
        pen.rounded_rectangle(track, 38, FAINT, OUTLINE, 4)
        pen.circle((x - 30, y), 22, OUTLINE)


def _tick_box(pen: _Pen, view: _ViewLook, box: Bounds) -> None:
    x, y = box.left + 50, box.center[1]
    radius = 26 if view.kind == "RadioButton" else 6
    fill, outline = (ACCENT, None) if view.checked else (None, MUTED)
    pen.rounded_rectangle((x - 26, y - 26, x + 26, y + 26), radius, fill, outline, 5)
    if view.checked:
        _icon(pen, "check", (x, y), 40, PAPER)


def _slider(pen: _Pen, view: _ViewLook, box: Bounds) -> None:
    radius = box.height // 2
    thumb = box.left + radius + round((box.width - 2 * radius) * (view.progress or 0))
    pen.rounded_rectangle(box, radius, FAINT)
    pen.rounded_rectangle(box._replace(right=thumb + radius), radius, ACCENT)
    pen.circle((thumb, box.center[1]), radius // 2, PAPER)


_CONTROLS = {"Switch": _switch, "CheckBox": _tick_box, "RadioButton": _tick_box, "SeekBar": _slider}
