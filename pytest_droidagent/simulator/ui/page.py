"""One screen of an app, and how it takes touches and keys."""

from __future__ import annotations

import time
from typing import Protocol

from ..state import PhoneState
from . import keyboard
from .text import Field, position_at
from .view import WHOLE_SCREEN, Placed, View, place

TOUCH_SLOP = 21
LONG_PRESS_MS = 400


class WindowManager(Protocol):
    """What a page asks of the phone's windows."""

    @property
    def pages(self) -> list[Page]: ...

    def close(self, page: Page) -> None: ...

    def show_edit_menu(self, page: Page, y: int) -> None: ...


class Context(Protocol):
    """What a page knows of its app."""

    package: str
    label: str
    activity: str
    accent: str
    data: str

    @property
    def phone(self) -> PhoneState: ...

    @property
    def windows(self) -> WindowManager: ...


class Page:
    """A screen. Subclasses hold their state in attributes, and describe it in :meth:`render`."""

    #: The activity's class; by default the one that the launcher opens.
    activity = ""

    def __init__(self, app: Context) -> None:
        self.app = app
        self.phone = app.phone
        self.dialog: Page | None = None
        #: How far each list is scrolled, by its id.
        self.offsets: dict[str, int] = {}
        self.focus: Field | None = None
        #: When the focus last moved, on the host's monotonic clock.
        self.focused_at = 0.0
        self.wants_keyboard = False

    def render(self) -> View:
        raise NotImplementedError

    @property
    def component(self) -> str:
        """The activity's full name, such as ``com.android.settings/com.android.settings.Foo``."""
        name = self.activity or self.app.activity
        if name.startswith("."):
            name = self.app.package + name
        return f"{self.app.package}/{name}"

    @property
    def front(self) -> Page:
        """The page that takes the input: this one, or a dialog over it."""
        return self.dialog.front if self.dialog else self

    @property
    def keyboard_shown(self) -> bool:
        return self.phone.realistic and self.wants_keyboard and not self.dialog

    def open(self, page: Page) -> None:
        self.app.windows.pages.append(page)

    def close(self) -> None:
        self.app.windows.close(self)

    def back(self) -> None:
        self.close()

    def pause(self) -> None:
        """Called as the page leaves the screen, unless its app is killed."""

    def give_focus(self, field: Field) -> None:
        """Send keys to this text box from now on, and ask for the keyboard."""
        if field is not self.focus:
            self.focus = field
            self.focused_at = time.monotonic()
        self.wants_keyboard = True

    def layout(self) -> Placed:
        """Place the page's views in the room that the keyboard leaves."""
        if not self.keyboard_shown:
            return place(self.render(), self.offsets, 0, 0, WHOLE_SCREEN)
        room = WHOLE_SCREEN._replace(bottom=keyboard.TOP)
        window = place(self.render(), self.offsets, 0, 0, room)
        # As on Android, the content shrinks and the window keeps its size.
        return window._replace(visible=window.bounds.clip(WHOLE_SCREEN))

    def swipe(self, x: int, y: int, to_x: int, to_y: int, milliseconds: int) -> None:
        """Take any gesture of one finger. It goes to the topmost view that has a use for it."""
        touched = [placed for placed in self.layout().walk() if placed.visible.contains(x, y)]
        moved = max(abs(to_x - x), abs(to_y - y)) > TOUCH_SLOP
        if not touched and not moved:
            self.back()  # a touch beside a dialog dismisses it
        for placed in reversed(touched):
            if placed.view.on_slide:
                placed.view.on_slide(_slider_share(placed, to_x))
                return
            if moved and self._scroll(placed.view, x - to_x, y - to_y):
                return
            if not moved and self._tap(placed, x, y, long=milliseconds >= LONG_PRESS_MS):
                return

    def _scroll(self, view: View, right: int, down: int) -> bool:
        """Scroll the view, if it scrolls in this direction, and tell whether it does."""
        sideways = abs(right) > abs(down)
        if not view.overflow or view.sideways != sideways:
            return False
        offset = min(self.offsets.get(view.id, 0), view.overflow)
        offset += right if sideways else down
        self.offsets[view.id] = min(view.overflow, max(0, offset))
        return True

    def _tap(self, placed: Placed, x: int, y: int, *, long: bool) -> bool:
        """Tap or long-press the view, and tell whether it takes the touch."""
        view = placed.view
        if long and view.on_long_click:
            view.on_long_click()
        elif view.field:
            self._touch_text(view, view.field, x - placed.bounds.left, y - placed.bounds.top)
            if long:
                self.app.windows.show_edit_menu(self, y)
        elif not view.on_click:
            return False
        elif view.enabled:
            view.on_click()
        return True

    def _touch_text(self, view: View, field: Field, x: int, y: int) -> None:
        self.give_focus(field)
        field.selection = None
        if field.multiline:
            inset = view.style.padding
            width = view.width - 2 * inset
            field.move_to(position_at(field.text, width, view.style.size, x - inset, y - inset))

    def type(self, text: str) -> None:
        if self.focus:
            self.focus.replace_selection(text)

    def press(self, key: str) -> None:
        if key == "BACK":
            self.back()
        elif self.focus:
            self._edit(self.focus, key)

    def _edit(self, field: Field, key: str) -> None:
        match key:
            case "DEL":
                field.replace_selection("", or_before=1)
            case "FORWARD_DEL":
                field.replace_selection("", or_after=1)
            case "COPY" | "CTRL_LEFT+C":
                self.phone.clipboard = field.selected or self.phone.clipboard
            case "CUT" | "CTRL_LEFT+X":
                self._edit(field, "COPY")
                field.replace_selection("")
            case "PASTE" | "CTRL_LEFT+V":
                self.type(self.phone.clipboard)
            case "DPAD_LEFT":
                field.move_to(field.span[0] - 1)
            case "DPAD_RIGHT":
                field.move_to(field.span[1] + 1)
            case "CTRL_LEFT+A":
                field.selection = (0, len(field.text))
            case "MOVE_HOME":
                field.move_to(0)
            case "MOVE_END":
                field.selection = None
            case "SPACE":
                self.type(" ")
            case "ENTER" if field.multiline:
                self.type("\n")
            case "ENTER" if field.on_enter:
                field.on_enter()
            case "ENTER" | "TAB":
                self._focus_next(field)

    def _focus_next(self, field: Field) -> None:
        whole_page = place(self.render(), self.offsets, 0, 0, WHOLE_SCREEN)
        fields = [placed.view.field for placed in whole_page.walk() if placed.view.field]
        if field in fields[:-1]:
            self.give_focus(fields[fields.index(field) + 1])


def _slider_share(slider: Placed, x: int) -> float:
    """Return how far along the slider a finger at ``x`` is, from 0 to 1."""
    inset = slider.bounds.height // 2
    share = (x - slider.bounds.left - inset) / (slider.bounds.width - 2 * inset)
    return min(1, max(0, share))
