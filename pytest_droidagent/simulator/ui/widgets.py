"""The kit from which apps are built. Sizes are those of a Pixel 6."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from .text import LINE, Field, wrap
from .view import (
    ACCENT,
    BOTTOM,
    HEIGHT,
    MUTED,
    OUTLINE,
    PAPER,
    STATUS_BAR,
    TINT,
    WIDTH,
    Handler,
    Style,
    View,
)

Box = tuple[int, int, int, int]
#: Where the content starts, below a toolbar.
BELOW_TOOLBAR = 296


def window(*children: View) -> View:
    """Return the views inside the frames that are around every activity."""
    full = (0, 0, WIDTH, HEIGHT)
    content = View("FrameLayout", full, children, id="android:id/content")
    return View("FrameLayout", full, [View("LinearLayout", full, [content])])


def label(text: str, box: Box, id: str = "", **style: Any) -> View:
    return View("TextView", box, id=id, text=text, style=Style(**style))


def paragraph(
    text: str, id: str, *, left: int = 42, width: int = 996, size: int = 42, padding: int = 0
) -> View:
    """Return a text for a stack, as high as its lines need."""
    height = _height_of(text, width, size, padding)
    return label(text, (left, 24, width, height), id, size=size, align="top", padding=padding)


def _height_of(text: str, width: int, size: int, padding: int) -> int:
    lines = wrap(text, width - 2 * padding, size)
    return round(len(lines) * size * LINE) + 2 * padding


def button(text: str, box: Box, on_click: Handler, id: str = "", *, filled: bool = False) -> View:
    style = Style(40, PAPER, "center", ACCENT, radius=63) if filled else Style(40, ACCENT, "center")
    return View("Button", box, id=id, text=text, on_click=on_click, style=style)


def icon_button(icon: str, description: str, on_click: Handler, id: str = "", x: int = 0) -> View:
    view = View("ImageButton", (x, 10, 127, 147), id=id, description=description)
    return replace(view, on_click=on_click, style=Style(icon=icon))


def action_button(description: str, on_click: Handler, id: str) -> View:
    """Return the floating "plus"."""
    view = View("ImageButton", (870, 1938, 147, 147), id=id, description=description)
    return replace(view, on_click=on_click, style=Style(fill=TINT, radius=42, icon="plus"))


def text_box(field: Field, hint: str, box: Box, id: str = "") -> View:
    align: Any = "top" if field.multiline else "left"
    style = Style(align=align, outline=None if field.multiline else OUTLINE, radius=12, padding=40)
    return View("EditText", box, id=id, text=field.text, hint=hint, field=field, style=style)


def text_area(field: Field, hint: str, place: tuple[int, int, int], id: str) -> View:
    """Return a text box that grows with its lines. ``place`` is its left, top and width."""
    left, top, width = place
    style = Style(align="top", outline=OUTLINE, radius=12, padding=40)
    height = _height_of(field.text, width, style.size, style.padding)
    return replace(text_box(field, hint, (left, top, width, height), id), style=style)


def toolbar(title: str, navigation: View | None, *actions: View, id: str = "toolbar") -> View:
    """Return a title, with ``actions`` lined up at the right."""
    right = WIDTH
    placed = []
    for action in reversed(actions):
        right -= action.width
        placed.append(replace(action, box=(right, *action.box[1:])))
    left = 157 if navigation else 42
    heading = label(title, (left, 47, right - left, 73), size=56) if title else None
    children = [view for view in (navigation, heading, *reversed(placed)) if view]
    return View("ViewGroup", (0, STATUS_BAR, WIDTH, BELOW_TOOLBAR - STATUS_BAR), children, id=id)


def stack(views: Iterable[View], gap: int = 0) -> list[View]:
    """Return the views one below the other."""
    top = 0
    stacked = []
    for view in views:
        left, margin, width, height = view.box
        stacked.append(replace(view, box=(left, top + margin, width, height)))
        top += margin + height + gap
    return stacked


def scroller(
    views: Iterable[View],
    id: str,
    top: int = BELOW_TOOLBAR,
    bottom: int = BOTTOM,
    kind: str = "RecyclerView",
) -> View:
    """Return the views one below the other, in a list that scrolls."""
    return View(kind, (0, top, WIDTH, bottom - top), stack(views), id=id, scrolls=True)


def strip(views: Iterable[View], id: str, top: int, height: int) -> View:
    """Return the views side by side, in a row that scrolls."""
    left = 0
    placed = []
    for view in views:
        margin = view.box[0]
        placed.append(replace(view, box=(left + margin, *view.box[1:])))
        left += margin + view.width
    return View("RecyclerView", (0, top, WIDTH, height), placed, id=id, scrolls=True, sideways=True)


def row(
    title: str,
    on_click: Handler | None,
    summary: str = "",
    *,
    icon: str = "",
    checked: bool | None = None,
    ids: tuple[str, str] = ("android:id/title", "android:id/summary"),
) -> View:
    """Return a row of a list. As in Settings, it takes the tap and its switch has no label."""
    height = 215 if summary else 162
    left = 198 if icon else 66
    width = (WIDTH if checked is None else 838) - left
    texts = [label(title, (0, 44, width, 74), ids[0], size=52)]
    if summary:
        texts.append(label(summary, (0, 118, width, 53), ids[1], size=38, color=MUTED))
    children = [View("RelativeLayout", (left, 0, width, height), texts)]
    if icon:
        image = View("ImageView", (0, 11, 66, 66), id="android:id/icon", style=Style(icon=icon))
        frame = View("LinearLayout", (66, height // 2 - 44, 132, 88), [image], id="icon_frame")
        children.insert(0, frame)
    if checked is not None:
        box = (44, height // 2 - 66, 154, 132)
        switch = View("Switch", box, id="android:id/switch_widget", checked=checked)
        holder = (838, 0, 198, height)
        children.append(View("LinearLayout", holder, [switch], id="android:id/widget_frame"))
    return View("LinearLayout", (0, 0, WIDTH, height), children, on_click=on_click)


def entry(
    title: str,
    on_click: Handler,
    summary: str = "",
    trailing: str = "",
    *,
    icon: str,
    ids: tuple[str, str, str],
    on_long_click: Handler | None = None,
    selected: bool = False,
    width: int = WIDTH,
) -> View:
    """Return a row of an app's own list. A selected one is tinted, with a tick for its icon."""
    room = width - 450 if trailing else width - 190
    symbol = Style(icon="check" if selected else icon, color=ACCENT)
    children = [
        View("ImageView", (42, 32, 90, 90), id="icon", style=symbol),
        label(title, (160, 22 if summary else 45, room, 64), ids[0]),
    ]
    if summary:
        children.append(label(summary, (160, 86, room, 48), ids[1], size=34, color=MUTED))
    if trailing:
        children.append(label(trailing, (width - 290, 45, 250, 64), ids[2], align="right"))
    view = View("LinearLayout", (0, 0, width, 154), children, id="item_root", selected=selected)
    view.on_click = on_click
    view.on_long_click = on_long_click
    return replace(view, style=Style(fill=TINT)) if selected else view
