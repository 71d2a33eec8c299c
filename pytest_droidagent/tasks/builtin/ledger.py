"""Fills and reads Pro Expense's database, with the emulator's own ``sqlite3``."""

from collections.abc import Sequence
from typing import NamedTuple

from ...devices.device import Device
from ..waiting import wait_until

_PACKAGE = "com.arduia.expense"
_DATABASE = f"/data/data/{_PACKAGE}/databases/accounting.db"
#: The app numbers them from 1.
CATEGORIES = (
    "Others",
    "Income",
    "Food",
    "Housing",
    "Social",
    "Entertainment",
    "Transportation",
    "Clothes",
    "Health Care",
    "Education",
    "Donation",
)


class Expense(NamedTuple):
    """A row of the app's log."""

    name: str
    cents: int
    category: str
    note: str
    #: In milliseconds since 1970.
    created: int = 0


def _sql(device: Device, script: str) -> str:
    return device.shell(["sqlite3", _DATABASE, script], check=True)


def _literal(text: str) -> str:
    """A text as SQL writes it."""
    return "'{}'".format(text.replace("'", "''"))


def _has_table(device: Device) -> bool:
    """Whether the app has made its table. The file is tested first, or sqlite3 would create it."""
    count = device.shell(
        f"[ -f {_DATABASE} ] && sqlite3 {_DATABASE} 'SELECT count(*) FROM expense;'"
    )
    return count.strip().isdecimal()


def _make_database(device: Device) -> None:
    """Have the app make its database, which it does some time after it has opened."""
    device.launch("pro expense")
    if not wait_until(lambda: _has_table(device)):
        raise TimeoutError(
            "Pro Expense has no database that sqlite3 can read. "
            "`droidagent setup --suite builtin` takes the app through its first screens."
        )


def fill(device: Device, expenses: Sequence[Expense]) -> None:
    """Make these the only expenses."""
    device.root()
    if not _has_table(device):
        _make_database(device)
    device.shell(["am", "force-stop", _PACKAGE], check=True)
    inserts = (
        "INSERT INTO expense (name, amount, category, note, created_date, modified_date) VALUES "
        f"({_literal(name)}, {cents}, {CATEGORIES.index(category) + 1}, {_literal(note)}, "
        f"{created}, {created});"
        for name, cents, category, note, created in expenses
    )
    _sql(device, f"DELETE FROM expense; {' '.join(inserts)}")


def read(device: Device) -> list[Expense]:
    """All expenses. Their texts travel in hexadecimal, as they may hold the separator."""

    def text(cell: str) -> str:
        return bytes.fromhex(cell).decode(errors="replace").strip()

    query = "SELECT hex(name), amount, category, hex(note), created_date FROM expense;"
    names = {str(number): name for number, name in enumerate(CATEGORIES, 1)}
    rows = (line.split("|") for line in _sql(device, query).split())
    return [
        Expense(text(name), int(cents), names.get(category, category), text(note), int(created))
        for name, cents, category, note, created in rows
    ]
