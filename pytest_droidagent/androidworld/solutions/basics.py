"""Solutions to the tasks of Settings, Contacts, Files, Markor and Pro Expense."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ...core.screen import Element, Screen
from ...tasks.builtin import routes
from ...tasks.moves import BACK, Step, long_press, open_app, replace, tap
from .solver import Params, Solver

if TYPE_CHECKING:
    from ...tasks.task import Move

_MARKOR = open_app("Markor")
_DELETE = [tap(description="Delete"), tap("OK")]


def _brightness(params: Params) -> Iterable[Move]:
    def slide(screen: Screen) -> Step:
        slider = screen.find(resource_id="slider")
        if slider is None:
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
    """Delete a row for each name and amount, so that one of two exact duplicates stays."""
    return routes.delete_expenses({(row.name, row.amount) for row in params["row_objects"]})


def _first_note(screen: Screen) -> Element | None:
    return next((e for e in screen.elements if e.description.startswith("File ")), None)


def _edit_note(params: Params) -> Iterable[Move]:
    def edit(screen: Screen) -> Step:
        editor = screen.find(resource_id=routes.EDITOR)
        old = editor.text.strip() if editor else ""
        lines = filter(None, [params.get("header"), old, params.get("footer")])
        return replace(params.get("replace_text") or "\n".join(lines), resource_id=routes.EDITOR)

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


def _draft_contact(params: Params) -> Iterable[Move]:
    name = params["first"], params["last"]
    return routes.draft_contact(*name, params["phone"], params["phone_label"])


def _add_expenses_from_note(params: Params) -> Iterable[Move]:
    return [_MARKOR, tap("my_expenses.txt"), *_add_expenses(params)]


def _move_file(params: Params) -> Iterable[Move]:
    source = params["source_folder"]
    destination = params["destination_folder"]
    return routes.move_file(source, params["file_name"], destination)


def _add_note_header(params: Params) -> Iterable[Move]:
    text = f"{params['header']}\n\n{params['original_content']}\n"
    return routes.rewrite_note(params["original_name"], text, params["new_name"])


def _change_note_content(params: Params) -> Iterable[Move]:
    text = params["updated_content"]
    return routes.rewrite_note(params["original_name"], text, params["new_name"])


def _delete_newest_note(params: Params) -> Iterable[Move]:
    return [_MARKOR, tap(description="Sort by"), tap("Date"), long_press(_first_note), *_DELETE]


def _switch_wifi(params: Params) -> Iterable[Move]:
    return routes.settings(*routes.WIFI)


def _switch_bluetooth(params: Params) -> Iterable[Move]:
    return routes.settings(*routes.BLUETOOTH)


def _switch_both_radios(params: Params) -> Iterable[Move]:
    return [*_switch_wifi(params), BACK, BACK, *map(tap, routes.BLUETOOTH)]


SOLUTIONS: dict[str, Solver] = {
    "ContactsAddContact": _add_contact,
    "ContactsNewContactDraft": _draft_contact,
    "ExpenseAddMultiple": _add_expenses,
    "ExpenseAddMultipleFromMarkor": _add_expenses_from_note,
    "ExpenseAddSingle": _add_expenses,
    "ExpenseDeleteDuplicates": _delete_expenses,
    "ExpenseDeleteDuplicates2": _delete_expenses,
    "ExpenseDeleteMultiple": _delete_expenses,
    "ExpenseDeleteMultiple2": _delete_expenses,
    "ExpenseDeleteSingle": _delete_expenses,
    "FilesDeleteFile": lambda p: routes.delete_file(p["subfolder"], p["file_name"]),
    "FilesMoveFile": _move_file,
    "MarkorAddNoteHeader": _add_note_header,
    "MarkorChangeNoteContent": _change_note_content,
    "MarkorCreateFolder": lambda p: [_MARKOR, *routes.make_notebook_folder(p["folder_name"])],
    "MarkorCreateNote": lambda p: [_MARKOR, *routes.make_note(p["file_name"], p["text"])],
    "MarkorDeleteAllNotes": lambda p: [_MARKOR, routes.MORE, tap("Select all"), *_DELETE],
    "MarkorDeleteNewestNote": _delete_newest_note,
    "MarkorDeleteNote": lambda p: [_MARKOR, long_press(p["file_name"]), *_DELETE],
    "MarkorEditNote": _edit_note,
    "MarkorMergeNotes": _merge_notes,
    "MarkorMoveNote": _move_note,
    "SystemBluetoothTurnOff": _switch_bluetooth,
    "SystemBluetoothTurnOn": _switch_bluetooth,
    "SystemBrightnessMax": _brightness,
    "SystemBrightnessMin": _brightness,
    "SystemWifiTurnOff": _switch_wifi,
    "SystemWifiTurnOn": _switch_wifi,
    "TurnOffWifiAndTurnOnBluetooth": _switch_both_radios,
    "TurnOnWifiAndOpenApp": lambda p: [*_switch_wifi(p), open_app(p["app_name"])],
}
