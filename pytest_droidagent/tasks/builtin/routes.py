"""The ways through the five apps, from which the solutions of both suites are put together."""

import posixpath
from collections.abc import Collection

from ...core.screen import Element, Screen
from ..moves import BACK, Finder, Step, fill, fill_empty, long_press, open_app, replace, tap

WIFI = ("Network & internet", "Internet", "Wi-Fi")
BLUETOOTH = ("Connected devices", "Connection preferences", "Bluetooth", "Use Bluetooth")
EDITOR = "document__fragment__edit__highlighting_editor"
MORE = tap(description="More options")


def settings(*rows: str) -> list[Step]:
    """Open Settings, and tap these rows in turn."""
    return [open_app("Settings"), *map(tap, rows)]


def draft_contact(first: str, last: str, number: str, label: str = "Mobile") -> list[Step]:
    """Fill in a new contact's form, and leave it open."""
    moves = [
        open_app("Contacts"),
        tap(description="Create contact"),
        fill_empty(first, "First name"),
        fill_empty(last, "Last name"),
        fill_empty(number, "Phone"),
    ]
    if label != "Mobile":  # which the form starts with
        moves += [tap(description="Mobile Phone"), tap(label)]
    return moves


def add_contact(first: str, last: str, number: str) -> list[Step]:
    return [*draft_contact(first, last, number), tap("Save")]


def _storage(screen: Screen) -> Element | None:
    """The storage's row in Files, which is named after the device, as in sdk_gphone_x86_64."""
    for element in screen.elements:
        if element.text.startswith("sdk_gphone"):
            return element
    return None


def _browse(folder: str) -> list[Step]:
    """In Files: go to a folder at the top of the storage."""
    entry = tap(text=folder, resource_id="android:id/title")
    return [tap(description="Show roots"), tap(_storage), entry]


def delete_file(folder: str, name: str) -> list[Step]:
    delete = [long_press(name), tap(description="Delete"), tap("OK")]
    return [open_app("Files"), *_browse(folder), *delete]


def move_file(source: str, name: str, destination: str) -> list[Step]:
    move = [long_press(name), MORE, tap("Move to…"), *_browse(destination), tap("MOVE")]
    return [open_app("Files"), *_browse(source), *move]


def make_folder(parent: str, name: str) -> list[Step]:
    make = [MORE, tap("New folder"), fill(name, editable=True)]  # Enter confirms
    return [open_app("Files"), *_browse(parent), *make]


def _new_in_markor(name: str) -> list[Step]:
    """In Markor: open the dialog for a new file or folder, and enter its name."""
    new = tap(resource_id="fab_add_new_item")
    return [new, replace(name, resource_id="new_file_dialog__name")]


def make_notebook_folder(name: str) -> list[Step]:
    return [*_new_in_markor(name), tap("FOLDER")]


def write_note(text: str) -> list[Step]:
    """In the editor: put ``text`` in place of the note's, save it and leave."""
    return [replace(text, resource_id=EDITOR), tap(description="Save"), BACK]


def make_note(name: str, text: str) -> list[Step]:
    """In Markor: make a note, and come back to the notebook."""
    stem, extension = posixpath.splitext(name)
    if not extension:  # no action empties a text box, so the extension goes afterwards
        return [*make_note(f"{name}.md", text), *rename_note(f"{name}.md", name)]
    moves = _new_in_markor(stem)
    if extension != ".md":  # which the dialog starts with
        moves.append(replace(extension, resource_id="new_file_dialog__ext"))
    return [*moves, tap("OK"), *write_note(text)]


def rename_note(name: str, new_name: str) -> list[Step]:
    rename = [tap(description="Rename"), replace(new_name, resource_id="new_name"), tap("OK")]
    return [long_press(name), *rename]


def rewrite_note(name: str, text: str, new_name: str) -> list[Step]:
    return [open_app("Markor"), tap(name), *write_note(text), *rename_note(name, new_name)]


def add_expense(name: str, cents: int, category: str, note: str) -> list[Step]:
    """In Pro Expense: enter one expense, and save it."""
    moves = [
        tap(resource_id="fb_main_add"),
        replace(name, resource_id="edt_name"),
        replace(f"{cents / 100:.2f}", resource_id="edt_amount"),
    ]
    if category != "Food":  # which the form starts with
        chip = tap(text=category, resource_id="tv_name")
        moves.append({**chip, "within": {"resource_id": "rv_category"}})
    return [*moves, replace(note, resource_id="edt_note"), tap(resource_id="btn_save")]


def _expense_row(expenses: Collection[tuple[str, int]]) -> Finder:
    """A finder of the first row in the log that shows one of these names and amounts."""

    def expense_row(screen: Screen) -> Element | None:
        for element in screen.elements:
            if element.resource_id.endswith("/tv_name") and element.parent:
                row_texts = {cell.text.replace(",", "") for cell in element.parent.walk()}
                for name, cents in expenses:
                    amounts = {f"{cents / 100:.2f}", f"{cents / 100:g}"}
                    if element.text == name and row_texts & amounts:
                        return element
        return None

    return expense_row


def delete_expenses(expenses: Collection[tuple[str, int]]) -> list[Step]:
    """Delete a row for each name and amount in cents, in the order in which the log has them."""
    moves = [open_app("Pro Expense"), tap("MORE")]
    for _ in expenses:
        moves += [tap(_expense_row(expenses)), tap(resource_id="btn_delete"), tap("CONFIRM")]
    return moves
