"""One screen of an app, and how it takes touches and keys."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...core.element import Bounds
from .text import Field, position_at
from .view import HEIGHT, WIDTH, Placed, View, place

if TYPE_CHECKING:
    from ..apps.app import App

TOUCH_SLOP = 21
LONG_PRESS_MS = 400


class Page:
    """Subclasses hold their state in attributes, and describe it in :meth:`render`."""

    #: The activity's class; by default the one that the launcher opens.
    activity = ""

    def __init__(self, app: App) -> None:
        self.app, self.phone = app, app.phone
        self.dialog: Page | None = None
        self.focus: Field | None = None
        self.offsets: dict[str, int] = {}

    def render(self) -> View:
        raise NotImplementedError

    @property
    def component(self) -> str:
        name = self.activity or self.app.activity
        return f"{self.app.package}/{self.app.package if name[0] == '.' else ''}{name}"

    @property
    def front(self) -> Page:
        """The page that takes the input: this one, or a dialog over it."""
        return self.dialog.front if self.dialog else self

    def open(self, page: Page) -> None:
        self.phone.windows.tasks[-1].pages.append(page)

    def close(self) -> None:
        self.phone.windows.close(self)

    def back(self) -> None:
        self.close()

    def pause(self) -> None:
        """Called as the page leaves the screen, unless its app is killed."""

    def layout(self) -> Placed:
        return place(self.render(), self.offsets, 0, 0, Bounds(0, 0, WIDTH, HEIGHT))

    def swipe(self, x: int, y: int, to_x: int, to_y: int, milliseconds: int) -> None:
        """Any gesture of one finger. It goes to the topmost view that has a use for it."""
        touched = [placed for placed in self.layout().walk() if placed.visible.contains(x, y)]
        moved = max(abs(to_x - x), abs(to_y - y)) > TOUCH_SLOP
        sideways = abs(to_x - x) > abs(to_y - y)
        if not touched and not moved:
            self.back()  # a touch beside a dialog dismisses it
        for view, bounds, *_ in reversed(touched):
            if view.on_slide:
                inset = bounds.height // 2
                share = (to_x - bounds.left - inset) / (bounds.width - 2 * inset)
                view.on_slide(min(1, max(0, share)))
            elif moved and view.overflow and view.sideways == sideways:
                distance = x - to_x if sideways else y - to_y
                offset = min(self.offsets.get(view.id, 0), view.overflow) + distance
                self.offsets[view.id] = min(view.overflow, max(0, offset))
            elif moved:
                continue
            elif milliseconds >= LONG_PRESS_MS and view.on_long_click:
                view.on_long_click()
            elif view.field:
                self._touch_text(view, view.field, x - bounds.left, y - bounds.top)
                if milliseconds >= LONG_PRESS_MS:
                    from .dialogs import EditMenu  # which is a page itself

                    EditMenu(self, y)
            elif not view.on_click:
                continue
            elif view.enabled:
                view.on_click()
            return

    def _touch_text(self, view: View, field: Field, x: int, y: int) -> None:
        self.focus, field.selection = field, None
        if field.multiline:
            size, inset = view.style.size, view.style.padding
            width = view.box[2] - 2 * inset
            field.move_to(position_at(field.text, width, size, x - inset, y - inset))

    def type(self, text: str) -> None:
        if self.focus:
            self.focus.replace_selection(text)

    def press(self, key: str) -> None:
        if key == "BACK":
            self.back()
        elif not (field := self.focus):
            return
        elif key in ("DEL", "FORWARD_DEL"):
            field.replace_selection("", or_before=key == "DEL", or_after=key != "DEL")
        elif key in ("COPY", "CTRL_LEFT+C", "CUT", "CTRL_LEFT+X"):
            self.phone.clipboard = field.selected or self.phone.clipboard
            if key in ("CUT", "CTRL_LEFT+X"):
                field.replace_selection("")
        elif key in ("PASTE", "CTRL_LEFT+V"):
            self.type(self.phone.clipboard)
        elif key in ("DPAD_LEFT", "DPAD_RIGHT"):
            field.move_to(field.span[0] - 1 if key == "DPAD_LEFT" else field.span[1] + 1)
        elif key == "CTRL_LEFT+A":
            field.selection = (0, len(field.text))
        elif key in ("MOVE_HOME", "MOVE_END"):
            field.selection = (0, 0) if key == "MOVE_HOME" else None
        elif key == "SPACE" or (key == "ENTER" and field.multiline):
            self.type(" " if key == "SPACE" else "\n")
        elif key == "ENTER" and field.on_enter:
            field.on_enter()
        elif key in ("ENTER", "TAB"):
            fields = [placed.view.field for placed in self.layout().walk() if placed.view.field]
            if field in fields[:-1]:
                self.focus = fields[fields.index(field) + 1]
