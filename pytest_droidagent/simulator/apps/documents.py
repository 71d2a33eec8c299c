"""Files, which Android calls DocumentsUI: shared storage, a folder at a time."""

import posixpath
from collections.abc import Callable
from functools import partial
from itertools import accumulate

from ..files import SHARED, Node
from ..ui import widgets as kit
from ..ui.dialogs import Alert, Drawer, Menu, Prompt
from ..ui.page import Context, Page
from ..ui.text import Field
from ..ui.view import ACCENT, BOTTOM, MUTED, WIDTH, Style, View
from .app import App
from .folders import Folder

#: The storage goes by the name that android_world's goals use.
_ROOTS = {f"{SHARED}/Download": "Downloads", SHARED: "sdk_gphone_x86_64"}


class Documents(App):
    package = "com.google.android.documentsui"
    label = "Files"
    activity = "com.android.documentsui.files.FilesActivity"
    icon = "folder"
    accent = "#1a73e8"

    def main(self) -> Page:
        return Browser(self)


class Browser(Folder):
    """A folder's entries, below the path that leads to it."""

    bottom = BOTTOM

    def __init__(self, app: Context) -> None:
        super().__init__(app, next(iter(_ROOTS)))

    def show_roots(self) -> None:
        def switch(root: str) -> None:
            self.root = root
            self.go(root)

        places = zip(_ROOTS.items(), ("download", "phone"), strict=True)
        rows = [(name, icon, partial(switch, root)) for (root, name), icon in places]
        Drawer(self, rows, "android:id/title")

    def ask(self, title: str, text: str, on_ok: Callable[[str], None]) -> None:
        prompt = Prompt(self, title, Field(text), on_ok, "android:id/text1")
        prompt.box.on_enter = partial(prompt.choose, prompt.buttons["OK"])

    def ask_to_delete(self) -> None:
        many = len(self.selected) > 1
        what = f"{len(self.selected)} items" if many else f'"{self.selected[0]}"'
        Alert(self, f"Delete {what}?", {"CANCEL": None, "OK": self.delete})

    def pick(self, verb: str) -> None:
        self.open(Picker(self.app, verb, partial(self.transfer, verb == "COPY")))

    def more(self) -> None:
        items: dict[str, Callable[[], object]] = {
            "Sort by…": partial(Menu, self, self.sorts("File name (A to Z)", "Modified (newest)")),
            "Select all": self.select_all,
        }
        if not self.selected:
            items = {"New folder": partial(self.ask, "New folder", "", self.make_folder), **items}
        else:
            items["Copy to…"] = partial(self.pick, "COPY")
            items["Move to…"] = partial(self.pick, "MOVE")
        if len(self.selected) == 1:
            items["Rename"] = partial(self.ask, "Rename", self.selected[0], self.rename)
        Menu(self, items)

    @property
    def trail(self) -> dict[str, str]:
        """The folders from the root down to this one, with their names."""
        names = self.path.removeprefix(self.root).split("/")[1:]
        paths = accumulate(names, posixpath.join, initial=self.root)
        return dict(zip(paths, [_ROOTS[self.root], *names], strict=True))

    def bar(self) -> View:
        more = kit.icon_button("more", "More options", self.more)
        if not self.selected:
            roots = kit.icon_button("menu", "Show roots", self.show_roots)
            return kit.toolbar(self.trail[self.path], roots, more)
        delete = kit.icon_button("delete", "Delete", self.ask_to_delete, "action_menu_delete")
        cancel = kit.icon_button("close", "Cancel", self.back)
        return kit.toolbar(f"{len(self.selected)} selected", cancel, delete, more)

    def crumb(self, path: str, name: str) -> View:
        box = (20, 0, 40 + 21 * len(name), 110)
        color = ACCENT if path == self.path else MUTED
        view = kit.label(name, box, "breadcrumb_text", size=38, color=color, align="center")
        view.on_click = partial(self.go, path)
        return view

    def item(self, name: str, node: Node) -> View:
        day = f"{node.modified:%b} {node.modified.day}"
        return kit.entry(
            name,
            partial(self.tap, name),
            day if node.is_dir else f"{day}, {node.size} B",
            icon="folder" if node.is_dir else "file",
            on_long_click=partial(self.toggle, name),
            selected=name in self.selected,
            ids=("android:id/title", "date", ""),
        )

    def content(self) -> list[View]:
        arrow = View("ImageView", (0, 25, 60, 60), style=Style(color=MUTED, icon="forward"))
        crumbs: list[View] = []
        for path, name in self.trail.items():
            if crumbs:
                crumbs.append(arrow)
            crumbs.append(self.crumb(path, name))
        rows = [self.item(*entry) for entry in self.entries()]
        empty = kit.label("No items", (0, 1100, WIDTH, 80), "message", size=52, align="center")
        return [
            self.bar(),
            kit.strip(crumbs, "horizontal_breadcrumb", kit.BELOW_TOOLBAR, 110),
            kit.scroller(rows, "dir_list", 416, self.bottom) if rows else empty,
        ]

    def render(self) -> View:
        return kit.window(*self.content())


class Picker(Browser):
    """Asks where a selection should go."""

    activity = "com.android.documentsui.picker.PickActivity"
    bottom = BOTTOM - 180

    def __init__(self, app: Context, verb: str, on_pick: Callable[[str], None]) -> None:
        super().__init__(app)
        self.verb = verb
        self.on_pick = on_pick

    def toggle(self, name: str) -> None:
        """Do nothing, since a picker has no selection."""

    def more(self) -> None:
        Menu(self, {"New folder": partial(self.ask, "New folder", "", self.make_folder)})

    def confirm(self) -> None:
        self.close()
        self.on_pick(self.path)

    def render(self) -> View:
        top = self.bottom + 27
        return kit.window(
            *self.content(),
            kit.button("CANCEL", (520, top, 250, 126), self.close, "android:id/button2"),
            kit.button(
                self.verb, (790, top, 250, 126), self.confirm, "android:id/button1", filled=True
            ),
        )
