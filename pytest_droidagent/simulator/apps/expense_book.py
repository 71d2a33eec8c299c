"""Pro Expense's database, with the real app's table."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from typing import Any

from ..database import database
from ..state import PhoneState

CATEGORIES = {
    1: "Others",
    2: "Income",
    3: "Food",
    4: "Housing",
    5: "Social",
    6: "Entertainment",
    7: "Transportation",
    8: "Clothes",
    9: "Health Care",
    10: "Education",
    11: "Donation",
}
_TABLE = """CREATE TABLE IF NOT EXISTS expense (
    expense_id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, name TEXT, amount INTEGER NOT NULL,
    category INTEGER NOT NULL, note TEXT,
    created_date INTEGER NOT NULL, modified_date INTEGER NOT NULL
)"""
_NEWEST_FIRST = """SELECT expense_id, ifnull(name, '') || '', CAST(amount AS INTEGER), category,
    ifnull(note, '') || '', created_date, CAST(modified_date AS INTEGER)
    FROM expense ORDER BY modified_date DESC, expense_id DESC"""


@dataclass(frozen=True)
class Expense:
    id: int | None = None
    name: str = ""
    cents: int = 0
    category: int = 3
    note: str = ""
    #: In milliseconds since 1970.
    created: int = 0
    modified: int = 0


class ExpenseBook:
    """The expenses, in the database below an app's ``data`` folder."""

    def __init__(self, phone: PhoneState, data: str) -> None:
        self.phone = phone
        self.folder = f"{data}/databases"

    def _run(self, statement: str, values: Sequence[object] = ()) -> list[Any]:
        """Run a statement and return its rows. As on Android, a damaged database starts afresh."""
        path = f"{self.folder}/accounting.db"

        def run() -> list[Any]:
            self.phone.files.mkdir(self.folder, parents=True)
            with database(self.phone.app_files, path) as connection:
                connection.execute(_TABLE)
                return connection.execute(statement, values).fetchall()

        with suppress(OSError):
            return run()
        self.phone.files.remove(self.folder)
        return run()

    def all(self) -> list[Expense]:
        return [Expense(*row) for row in self._run(_NEWEST_FIRST)]

    def save(self, expense: Expense) -> None:
        self._run("REPLACE INTO expense VALUES (?, ?, ?, ?, ?, ?, ?)", astuple(expense))

    def delete(self, expense: Expense) -> None:
        self._run("DELETE FROM expense WHERE expense_id = ?", [expense.id])
