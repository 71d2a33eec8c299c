"""Solutions to android_world's tasks, from their parameters."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from ..core.screen import Element, Screen
from ..tasks.builtin import routes
from ..tasks.moves import BACK, Step, long_press, open_app, tap

if TYPE_CHECKING:
    from ..tasks.task import Move

Params = dict[str, Any]
Solver = Callable[[Params], Iterable["Move"]]

_MARKOR = open_app("Markor")
_DELETE = [tap(description="Delete"), tap("OK")]


def _brightness(params: Params) -> Iterable[Move]:
    def slide(screen: Screen) -> Step:
        if (slider := screen.find(resource_id="slider")) is None:
            raise LookupError(f"the brightness slider is not on {screen}")
        box = slider.bounds
        x = box.right - 1 if params["max_or_min"] == "max" else box.left
        return {"action_type": "click", "x": x, "y": box.center[1]}

    return [*routes.settings("Display", "Brightness level"), slide]


def _add_contact(params: Params) -> Iterable[Move]:
    first, _, last = params["name"].partition(" ")
    return routes.add_contact(first, last, params["number"])


def _add_expenses(params: Params) -> Iterable[Move]:
    yield open_app("Pro Expense")
    for row in params["row_objects"]:
        yield from routes.add_expense(row.name, row.amount, row.category_name, row.note)


def _delete_expenses(params: Params) -> Iterable[Move]:
    """Of two exact duplicates, one stays."""
    return routes.delete_expenses({(row.name, row.amount) for row in params["row_objects"]})


def _first_note(screen: Screen) -> Element | None:
    return next((e for e in screen.elements if e.description.startswith("File ")), None)


def _edit_note(params: Params) -> Iterable[Move]:
    def edit(screen: Screen) -> Step:
        editor = screen.find(resource_id=routes.EDITOR)
        old = editor.text.strip() if editor else ""
        lines = [params.get("header"), old, params.get("footer")]
        return routes.write_note(params.get("replace_text") or "\n".join(filter(None, lines)))[0]

    return [_MARKOR, tap(params["file_name"]), edit, tap(description="Save")]


def _merge_notes(params: Params) -> Iterable[Move]:
    yield _MARKOR
    for number in "123":
        yield from (tap(params[f"file{number}_name"]), BACK)
    text = "\n\n".join(params[f"file{number}_content"] for number in "123")
    yield from routes.make_note(params["new_file_name"], text)


def _move_note(params: Params) -> Iterable[Move]:
    select = [tap(params["source_folder"]), long_press(params["file_name"])]
    move = [routes.MORE, tap("Move"), tap(params["destination_folder"]), tap("SELECT THIS FOLDER")]
    return [_MARKOR, *select, *move]


SOLUTIONS: dict[str, Solver] = {
    "ContactsAddContact": _add_contact,
    "ContactsNewContactDraft": lambda p: routes.draft_contact(
        p["first"], p["last"], p["phone"], p["phone_label"]
    ),
    **dict.fromkeys(("ExpenseAddSingle", "ExpenseAddMultiple"), _add_expenses),
    "ExpenseAddMultipleFromMarkor": lambda p: [_MARKOR, tap("my_expenses.txt"), *_add_expenses(p)],
    **{
        f"ExpenseDelete{kind}": _delete_expenses
        for kind in ("Single", "Multiple", "Multiple2", "Duplicates", "Duplicates2")
    },
    "FilesDeleteFile": lambda p: routes.delete_file(p["subfolder"], p["file_name"]),
    "FilesMoveFile": lambda p: routes.move_file(
        p["source_folder"], p["file_name"], p["destination_folder"]
    ),
    "MarkorAddNoteHeader": lambda p: routes.rewrite_note(
        p["original_name"], f"{p['header']}\n\n{p['original_content']}\n", p["new_name"]
    ),
    "MarkorChangeNoteContent": lambda p: routes.rewrite_note(
        p["original_name"], p["updated_content"], p["new_name"]
    ),
    "MarkorCreateFolder": lambda p: [_MARKOR, *routes.make_notebook_folder(p["folder_name"])],
    "MarkorCreateNote": lambda p: [_MARKOR, *routes.make_note(p["file_name"], p["text"])],
    "MarkorDeleteAllNotes": lambda p: [_MARKOR, routes.MORE, tap("Select all"), *_DELETE],
    "MarkorDeleteNewestNote": lambda p: [
        *(_MARKOR, tap(description="Sort by"), tap("Date"), long_press(_first_note), *_DELETE)
    ],
    "MarkorDeleteNote": lambda p: [_MARKOR, long_press(p["file_name"]), *_DELETE],
    "MarkorEditNote": _edit_note,
    "MarkorMergeNotes": _merge_notes,
    "MarkorMoveNote": _move_note,
    **{
        f"SystemBluetoothTurn{to}": lambda p: routes.settings(*routes.BLUETOOTH)
        for to in ("On", "Off")
    },
    **{f"SystemBrightness{to}": _brightness for to in ("Max", "Min")},
    **{f"SystemWifiTurn{to}": lambda p: routes.settings(*routes.WIFI) for to in ("On", "Off")},
    "TurnOffWifiAndTurnOnBluetooth": lambda p: [
        *(*routes.settings(*routes.WIFI), BACK, BACK, *map(tap, routes.BLUETOOTH))
    ],
    "TurnOnWifiAndOpenApp": lambda p: [*routes.settings(*routes.WIFI), open_app(p["app_name"])],
}
