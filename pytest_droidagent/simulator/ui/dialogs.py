"""Windows over a page: menus, questions and drawers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from .page import Page
from .text import Field, wrap
from .view import BOTTOM, HEIGHT, MUTED, PAPER, Handler, Style, View
from .widgets import button, entry, label, stack, text_box


class Popup(Page):
    """A window over a page, which opens as it is made.

    It closes before the handler of a choice runs.
    """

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
    """A list of choices, each with its handler."""

    def __init__(self, owner: Page, items: Mapping[str, Handler], at: tuple[int, int] = (540, 150)):
        super().__init__(owner)
        self.items = items
        self.at = at

    def render(self) -> View:
        def item(title: str, handler: Handler) -> View:
            text = label(title, (42, 32, 440, 62), "title")
            choose = partial(self.choose, handler)
            return View("LinearLayout", (0, 0, 520, 126), [text], on_click=choose)

        return self.panel(*self.at, 520, (item(*pair) for pair in self.items.items()))


class EditMenu(Menu):
    """What a long press on text offers. Keys still go to the text."""

    def __init__(self, owner: Page, y: int) -> None:
        def select_all() -> None:
            owner.press("CTRL_LEFT+A")
            EditMenu(owner, y)

        selected = owner.focus and owner.focus.selected
        items: dict[str, Handler] = {}
        if selected:
            items["Cut"] = partial(owner.press, "CUT")
            items["Copy"] = partial(owner.press, "COPY")
        if owner.phone.clipboard:
            items["Paste"] = partial(owner.press, "PASTE")
        if not selected:
            items["Select all"] = select_all
        super().__init__(owner, items, (280, y))
        self.owner = owner

    def type(self, text: str) -> None:
        self.choose(partial(self.owner.type, text))

    def press(self, key: str) -> None:
        self.choose(None if key == "BACK" else partial(self.owner.press, key))


class Drawer(Popup):
    """The places of an app, each with an icon, at the left edge."""

    def __init__(self, owner: Page, places: Iterable[tuple[str, str, Handler]], id: str) -> None:
        super().__init__(owner)
        self.places = list(places)
        self.title_id = id

    def render(self) -> View:
        title = label(self.app.label, (63, 170, 600, 130), size=56)
        rows = [
            entry(name, partial(self.choose, go), icon=icon, width=760, ids=(self.title_id, "", ""))
            for name, icon, go in self.places
        ]
        box = (0, 0, 760, HEIGHT)
        paper = Style(fill=PAPER)
        return View("LinearLayout", box, stack([title, *rows]), id="drawer_roots", style=paper)


class Alert(Popup):
    """A question. The last of ``buttons`` is the positive one."""

    top = 900

    def __init__(
        self, owner: Page, title: str, buttons: Mapping[str, Handler | None], message: str = ""
    ) -> None:
        super().__init__(owner)
        self.title = title
        self.buttons = buttons
        self.message = message

    def body(self) -> list[View]:
        """Return what shows between the title and the buttons."""
        message = _paragraph(self.message, "android:id/message", 40)
        message.style = message.style._replace(color=MUTED)
        return [message] if self.message else []

    def render(self) -> View:
        right = 900
        buttons = []
        for number, (text, handler) in enumerate(reversed(list(self.buttons.items())), 1):
            width = 70 + 25 * len(text)
            right -= width
            choose = partial(self.choose, handler)
            buttons.append(
                button(text, (right, 0, width, 142), choose, f"android:id/button{number}")
            )
        panel = View("LinearLayout", (0, 20, 940, 160), buttons[::-1], id="buttonPanel")
        titles = [_paragraph(self.title, "alertTitle", 50)] if self.title else []
        return self.panel(70, self.top, 940, [*titles, *self.body(), panel])


class Prompt(Alert):
    """Asks for one line of text."""

    def __init__(
        self, owner: Page, title: str, box: Field, on_ok: Callable[[str], object], id: str
    ) -> None:
        super().__init__(owner, title, {"CANCEL": None, "OK": lambda: on_ok(box.text.strip())})
        self.box = box
        self.box_id = id
        self.give_focus(box)

    def body(self) -> list[View]:
        return [text_box(self.box, "Name", (63, 20, 814, 149), self.box_id)]


def _paragraph(text: str, id: str, size: int) -> View:
    text = text[:400]
    height = round(len(wrap(text, 814, size)) * size * 1.4) + 20
    return label(text, (63, size, 814, height), id, size=size, align="top")
