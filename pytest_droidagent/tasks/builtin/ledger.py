"""Fills and reads Pro Expense's database, with the emulator's own ``sqlite3``."""

from collections.abc import Sequence
from typing import NamedTuple

from ...devices.device import Device

_PACKAGE = "com.arduia.expense"
_DATABASE = f"/data/data/{_PACKAGE}/databases/accounting.db"
#: The app numbers them from 1.
CATEGORIES = (
    *("Others", "Income", "Food", "Housing", "Social", "Entertainment"),
    *("Transportation", "Clothes", "Health Care", "Education", "Donation"),
)


class Expense(NamedTuple):
    name: str
    cents: int
    category: str
    note: str
    #: In milliseconds since 1970.
    created: int = 0


def _sql(device: Device, script: str) -> str:
    return device.shell(["sqlite3", _DATABASE, script], check=True)


def _literal(text: str) -> str:
    return "'{}'".format(text.replace("'", "''"))


def fill(device: Device, expenses: Sequence[Expense]) -> None:
    """Make these the only expenses."""
    device.root()
    if device.shell(f"[ -f {_DATABASE} ] || echo missing"):
        device.launch("pro expense")  # which makes the database
        device.observe()
    device.shell(["am", "force-stop", _PACKAGE], check=True)
    inserts = (
        "INSERT INTO expense (name, amount, category, note, created_date, modified_date) VALUES "
        f"({_literal(name)}, {cents}, {CATEGORIES.index(category) + 1}, {_literal(note)}, "
        f"{created}, {created});"
        for name, cents, category, note, created in expenses
    )
    _sql(device, f"DELETE FROM expense; {' '.join(inserts)}")


def read(device: Device) -> list[Expense]:
    """Texts travel in hexadecimal, as they may hold the separator."""

    def text(cell: str) -> str:
        return bytes.fromhex(cell).decode(errors="replace").strip()

    query = "SELECT hex(name), amount, category, hex(note), created_date FROM expense;"
    names = {str(number): name for number, name in enumerate(CATEGORIES, 1)}
    rows = (line.split("|") for line in _sql(device, query).split())
    return [
        Expense(text(name), int(cents), names.get(category, category), text(note), int(created))
        for name, cents, category, note, created in rows
    ]
