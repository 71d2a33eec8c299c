"""The kit from which apps are built. Sizes are those of a Pixel 6."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from .page import Page
from .view import (
    ACCENT,
    BOTTOM,
    HEIGHT,
    INK,
    MUTED,
    OUTLINE,
    PAPER,
    STATUS_BAR,
    TINT,
    WIDTH,
    Field,
    Handler,
    Style,
    View,
)

Box = tuple[int, int, int, int]
#: Where the content starts, below a toolbar.
BELOW_TOOLBAR = 296


def window(*children: View) -> View:
    """The frames around every activity's content."""
    full = (0, 0, WIDTH, HEIGHT)
    content = View("FrameLayout", full, children, id="android:id/content")
    return View("FrameLayout", full, [View("LinearLayout", full, [content])])


def label(text: str, box: Box, id: str = "", **style: Any) -> View:
    return View("TextView", box, id=id, text=text, style=Style(**style))


def button(text: str, box: Box, on_click: Handler, id: str = "", *, filled: bool = False) -> View:
    style = Style(40, PAPER, "center", ACCENT, radius=63) if filled else Style(40, ACCENT, "center")
    return View("Button", box, id=id, text=text, on_click=on_click, style=style)


def icon_button(icon: str, description: str, on_click: Handler, id: str = "", x: int = 0) -> View:
    view = View("ImageButton", (x, 10, 127, 147), id=id, description=description)
    return replace(view, on_click=on_click, style=Style(icon=icon))


def action_button(description: str, on_click: Handler, id: str) -> View:
    """The floating "plus"."""
    view = View("ImageButton", (870, 1938, 147, 147), id=id, description=description)
    return replace(view, on_click=on_click, style=Style(fill=TINT, radius=42, icon="plus"))


def text_box(field: Field, hint: str, box: Box, id: str = "") -> View:
    align: Any = "top" if field.multiline else "left"
    style = Style(align=align, outline=OUTLINE, radius=12, padding=40)
    return View("EditText", box, id=id, text=field.text, hint=hint, field=field, style=style)


def toolbar(title: str, navigation: View | None, *actions: View, id: str = "toolbar") -> View:
    """A title, with ``actions`` lined up at the right."""
    right, placed = WIDTH, []
    for action in reversed(actions):
        right -= action.box[2]
        placed.append(replace(action, box=(right, *action.box[1:])))
    left = 157 if navigation else 42
    heading = label(title, (left, 47, right - left, 73), size=56) if title else None
    children = [view for view in (navigation, heading, *reversed(placed)) if view]
    return View("ViewGroup", (0, STATUS_BAR, WIDTH, BELOW_TOOLBAR - STATUS_BAR), children, id=id)


def stack(views: Iterable[View], gap: int = 0) -> list[View]:
    """The views one below the other."""
    top, stacked = 0, []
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
    return View(kind, (0, top, WIDTH, bottom - top), stack(views), id=id, scrolls=True)


def row(
    title: str,
    on_click: Handler | None,
    summary: str = "",
    *,
    icon: str = "",
    checked: bool | None = None,
    ids: tuple[str, str] = ("android:id/title", "android:id/summary"),
) -> View:
    """A row of a list. As in Settings, the row takes the tap and its switch has no label."""
    height, left = 215 if summary else 162, 198 if icon else 66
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


class Popup(Page):
    """A window over a page. It closes before the handler of a choice runs."""

    def __init__(self, owner: Page) -> None:
        super().__init__(owner.app)
        owner.dialog = self

    def choose(self, handler: Handler | None) -> None:
        self.close()
        if handler:
            handler()

    @staticmethod
    def panel(left: int, top: int, width: int, views: Iterable[View]) -> View:
        children = stack(views)
        height = children[-1].box[1] + children[-1].height
        box = (left, min(top, BOTTOM - height), width, height)
        return View("FrameLayout", box, children, style=Style(fill=PAPER, radius=32))


class Menu(Popup):
    def __init__(self, owner: Page, items: Mapping[str, Handler], at: tuple[int, int] = (540, 150)):
        super().__init__(owner)
        self.items, self.at = items, at

    def render(self) -> View:
        def item(title: str, handler: Handler) -> View:
            text = label(title, (42, 32, 440, 62), "title")
            choose = partial(self.choose, handler)
            return View("LinearLayout", (0, 0, 520, 126), [text], on_click=choose)

        return self.panel(*self.at, 520, (item(*pair) for pair in self.items.items()))


class Alert(Popup):
    """A question. The last of ``buttons`` is the positive one."""

    def __init__(self, owner: Page, title: str, buttons: Mapping[str, Handler | None]) -> None:
        super().__init__(owner)
        self.title, self.buttons = title, buttons

    def body(self) -> list[View]:
        """What a subclass shows between the title and the buttons."""
        return []

    def render(self) -> View:
        right, buttons = 900, []
        for number, (text, handler) in enumerate(reversed(list(self.buttons.items())), 1):
            right -= (width := 70 + 23 * len(text))
            choose = partial(self.choose, handler)
            buttons.append(
                button(text, (right, 0, width, 142), choose, f"android:id/button{number}")
            )
        title = label(self.title, (63, 50, 814, 130), "alertTitle", size=48, color=INK, align="top")
        panel = View("LinearLayout", (0, 20, 940, 160), buttons[::-1], id="buttonPanel")
        return self.panel(70, 900, 940, [title, *self.body(), panel])
