"""Markor: a notebook of text files in shared storage, and an editor."""

import posixpath
from collections.abc import Callable
from functools import partial

from ..files import SHARED, Node
from ..ui import widgets as kit
from ..ui.dialogs import Alert, Menu, Prompt
from ..ui.page import Context, Page
from ..ui.text import LINE, Field, wrap
from ..ui.view import BOTTOM, MUTED, WIDTH, Handler, View
from .app import App
from .folders import Folder, listing

NOTEBOOK = f"{SHARED}/Documents/Markor"
_IDS = ("opoc_filesystem_item__title", "opoc_filesystem_item__description", "")


class Markor(App):
    package = "net.gsantner.markor"
    label = "Markor"
    activity = ".activity.MainActivity"
    icon = "edit"
    accent = "#3949ab"

    def prepare(self) -> None:
        self.phone.files.mkdir(NOTEBOOK, parents=True)

    def main(self) -> Page:
        return Notebook(self, NOTEBOOK)


class Notebook(Folder):
    """The list of notes and folders."""

    def open_file(self, path: str) -> None:
        with self.changing():
            self.open(Editor(self.app, path))

    def make_note(self, name: str) -> None:
        with self.changing():
            path = self.new_path(name)
            self.phone.files.write(path, b"", parents=True)
            self.open_file(path)

    def ask_to_delete(self) -> None:
        names = "\n".join(self.selected[:5])
        if len(self.selected) > 5:
            names += "\n..."
        Alert(self, "Confirm Delete", {"CANCEL": None, "OK": self.delete}, names)

    def ask_to_rename(self) -> None:
        Prompt(self, "Rename", Field(self.selected[0]), self.rename, "new_name")

    def more(self) -> None:
        items: dict[str, Handler] = {"Select all": self.select_all}
        if self.selected:
            items["Move"] = partial(Destination, self, "Move", partial(self.transfer, False))
            items["Copy"] = partial(Destination, self, "Copy", partial(self.transfer, True))
        Menu(self, items)

    def bar(self) -> View:
        more = kit.icon_button("more", "More options", self.more)
        if not self.selected:
            order = partial(Menu, self, self.sorts("Name", "Date"))
            title = "Markor" if self.path == self.root else posixpath.basename(self.path)
            sort = kit.icon_button("sort", "Sort by", order, "action_sort")
            return kit.toolbar(title, None, sort, more)
        rename = kit.icon_button(
            "edit", "Rename", self.ask_to_rename, "action_rename_selected_item"
        )
        delete = kit.icon_button(
            "delete", "Delete", self.ask_to_delete, "action_delete_selected_items"
        )
        actions = [rename, delete] if len(self.selected) == 1 else [delete]
        return kit.toolbar(f"{len(self.selected)} selected", None, *actions, more)

    def item(self, name: str, node: Node) -> View:
        row = kit.entry(
            name,
            partial(self.tap, name),
            f"{node.modified:%m/%d/%Y, %H:%M}",
            icon="folder" if node.is_dir else "file",
            on_long_click=partial(self.toggle, name),
            selected=name in self.selected,
            ids=_IDS,
        )
        row.description = f"{'Folder' if node.is_dir else 'File'} {name}"
        return row

    def render(self) -> View:
        rows = [self.item(*entry) for entry in self.entries()]
        if self.path != self.root:
            rows.insert(0, _parent(partial(self.go, f"{self.path}/..")))
        empty = kit.label("This directory is empty", (0, 1100, WIDTH, 80), align="center")
        return kit.window(
            self.bar(),
            kit.scroller(rows, "ui__filesystem_dialog__list") if rows else empty,
            kit.action_button(
                "Create a new file or folder", partial(New, self), "fab_add_new_item"
            ),
        )


def _parent(go_up: Handler, width: int = WIDTH) -> View:
    return kit.entry("..", go_up, "Parent folder", icon="folder", width=width, ids=_IDS)


class New(Alert):
    """Asks for a name. OK makes a note with the extension, and FOLDER a folder without."""

    def __init__(self, owner: Notebook) -> None:
        self.name = Field()
        self.extension = Field(".md")
        buttons: dict[str, Handler | None] = {
            "FOLDER": lambda: owner.make_folder(self.name.text.strip()),
            "CANCEL": None,
            "OK": lambda: owner.make_note(self.name.text.strip() + self.extension.text.strip()),
        }
        super().__init__(owner, "New file or folder", buttons)
        self.give_focus(self.name)

    def body(self) -> list[View]:
        hint = "" if self.name.text else "my_note"
        boxes = [
            kit.text_box(self.name, hint, (63, 0, 600, 149), "new_file_dialog__name"),
            kit.text_box(self.extension, "", (683, 0, 194, 149), "new_file_dialog__ext"),
        ]
        caption = kit.label("Name", (63, 10, 400, 60), size=36, color=MUTED)
        return [caption, View("LinearLayout", (0, 10, 940, 149), boxes)]


class Destination(Alert):
    """Asks for the folder to which a selection should go."""

    top = 400

    def __init__(self, owner: Notebook, verb: str, on_pick: Callable[[str], None]) -> None:
        self.path = NOTEBOOK
        pick = {"CANCEL": None, "SELECT THIS FOLDER": lambda: on_pick(self.path)}
        super().__init__(owner, verb, pick)

    def go(self, name: str) -> None:
        self.path = posixpath.normpath(f"{self.path}/{name}")
        self.offsets.clear()

    def body(self) -> list[View]:
        rows = []
        if self.path != NOTEBOOK:
            rows.append(_parent(partial(self.go, ".."), 940))
        rows += [
            kit.entry(name, partial(self.go, name), icon="folder", width=940, ids=_IDS)
            for name, node in listing(self.phone.files, self.path)
            if node.is_dir
        ]
        where = kit.label(self.path.removeprefix(SHARED), (63, 0, 814, 70), size=36, color=MUTED)
        folders = View("RecyclerView", (0, 10, 940, 1100), kit.stack(rows), scrolls=True)
        folders.id = "ui__filesystem_dialog__list"
        return [where, folders]


class Editor(Page):
    """Edits a note. Like the real editor, it also saves whenever it leaves the screen."""

    activity = ".activity.DocumentActivity"

    def __init__(self, app: Context, path: str) -> None:
        super().__init__(app)
        self.path = path
        self.saved = self.phone.files.read(path).decode(errors="replace")
        self.note = Field(self.saved, multiline=True)

    def save(self) -> None:
        if self.note.text != self.saved and not self.phone.files.is_dir(self.path):
            self.phone.files.write(self.path, self.note.text.encode(), parents=True)
            self.saved = self.note.text

    def pause(self) -> None:
        self.save()

    def render(self) -> View:
        save = kit.icon_button("save", "Save", self.save, "action_save")
        save.enabled = self.note.text != self.saved
        title = posixpath.splitext(posixpath.basename(self.path))[0]
        bar = kit.toolbar(title, kit.icon_button("back", "Navigate up", self.close), save)
        needed = round(len(wrap(self.note.text, WIDTH - 80, 44)) * 44 * LINE) + 80
        box = (0, 0, WIDTH, max(needed, BOTTOM - kit.BELOW_TOOLBAR))
        editor = kit.text_box(self.note, "", box, "document__fragment__edit__highlighting_editor")
        return kit.window(bar, kit.scroller([editor], "editor_scroller", kind="ScrollView"))
