"""Pro Expense's database, with the real app's table."""

from dataclasses import astuple, dataclass

from ..database import AppDatabase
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
        self._database = AppDatabase(phone, f"{data}/databases/accounting.db", _TABLE)

    def all(self) -> list[Expense]:
        return [Expense(*row) for row in self._database.run(_NEWEST_FIRST)]

    def save(self, expense: Expense) -> None:
        self._database.run("REPLACE INTO expense VALUES (?, ?, ?, ?, ?, ?, ?)", astuple(expense))

    def delete(self, expense: Expense) -> None:
        self._database.run("DELETE FROM expense WHERE expense_id = ?", [expense.id])
