"""Tasks in Pro Expense."""

from collections import Counter
from random import Random

from ...devices.device import Device
from ..moves import Step, open_app
from ..task import Task
from . import ledger, routes
from .ledger import Expense

_NAMES = {
    "Others": ("Key cutting", "Postage"),
    "Food": ("Bakery", "Farmers' market", "Noodle bar"),
    "Housing": ("Boiler service", "Window repair"),
    "Social": ("Farewell dinner", "Wedding gift"),
    "Entertainment": ("Board game", "Cinema night"),
    "Transportation": ("Bike tyre", "Ferry ticket"),
    "Clothes": ("Rain jacket", "Wool socks"),
    "Health Care": ("Eye test", "Flu shot"),
    "Education": ("Evening class", "Grammar book"),
    "Donation": ("Animal shelter", "Library fund"),
}
_NOTES = ("Ask for a receipt", "Paid in cash", "Split with Lena", "Once a year", "On offer")
#: 1 October 2023, in milliseconds since 1970.
_OCTOBER = 1_696_118_400_000
_HOUR = 3_600_000


def _random_expenses(rng: Random, count: int) -> list[Expense]:
    """Expenses of different names, made at different hours of two weeks."""
    kinds = [(name, category) for category, names in _NAMES.items() for name in names]
    hours = rng.sample(range(14 * 24), count)
    expenses = []
    for (name, category), hour in zip(rng.sample(kinds, count), hours, strict=True):
        cents = rng.randrange(300, 30000)
        note = rng.choice(_NOTES)
        expenses.append(Expense(name, cents, category, note, _OCTOBER + hour * _HOUR))
    return expenses


class _Expenses(Task):
    """A task about the ``chosen`` expenses, in a log that holds eight others."""

    apps = ("pro expense",)
    difficulty = "easy"
    count = 1

    def make_params(self, rng: Random) -> dict[str, str]:
        expenses = _random_expenses(rng, 8 + self.count)
        self.chosen = expenses[: self.count]
        self.others = expenses[self.count :]
        if self.count == 1:
            return self.describe(self.chosen[0])
        params = {}
        for number, expense in enumerate(self.chosen, 1):
            for key, value in self.describe(expense).items():
                params[f"{key}{number}"] = value
        return params

    def describe(self, expense: Expense) -> dict[str, str]:
        """The parameters by which the goal names an expense."""
        return {"name": expense.name}

    def teardown(self, device: Device) -> None:
        ledger.fill(device, [])


class _Add(_Expenses):
    """The chosen expenses are to be entered."""

    tags = ("data_entry",)

    def describe(self, expense: Expense) -> dict[str, str]:
        name, cents, category, note, _ = expense
        return {"name": name, "amount": f"{cents / 100:.2f}", "category": category, "note": note}

    def setup(self, device: Device) -> None:
        ledger.fill(device, self.others)

    def check(self, device: Device) -> bool:
        found = Counter(ledger.read(device))
        others = Counter(self.others)
        # New rows are compared without their dates.
        new = sorted(expense[:4] for expense in (found - others).elements())
        return others <= found and new == sorted(expense[:4] for expense in self.chosen)

    def solution(self) -> list[Step]:
        moves = [open_app("Pro Expense")]
        for expense in self.chosen:
            moves += routes.add_expense(expense.name, expense.cents, expense.category, expense.note)
        return moves


class ExpenseAddSingle(_Add):
    goal = (
        'In Pro Expense, add the expense "{name}" of ${amount}, in the category {category}, '
        'with the note "{note}".'
    )
    max_steps = 16
    optimal_steps = 7


class ExpenseAddMultiple(_Add):
    goal = (
        "In Pro Expense, add these expenses, given as name, amount, category and note:\n"
        "{name1}, ${amount1}, {category1}, {note1}\n"
        "{name2}, ${amount2}, {category2}, {note2}\n"
        "{name3}, ${amount3}, {category3}, {note3}"
    )
    difficulty = "medium"
    count = 3
    max_steps = 48
    optimal_steps = 19


class _Delete(_Expenses):
    """The chosen expenses are to be deleted."""

    tags = ("data_edit",)

    def setup(self, device: Device) -> None:
        ledger.fill(device, [*self.others, *self.chosen])

    def check(self, device: Device) -> bool:
        return sorted(ledger.read(device)) == sorted(self.others)

    def solution(self) -> list[Step]:
        return routes.delete_expenses([(expense.name, expense.cents) for expense in self.chosen])


class ExpenseDeleteSingle(_Delete):
    goal = 'In Pro Expense, delete the expense "{name}".'
    max_steps = 12
    optimal_steps = 5


class ExpenseDeleteMultiple(_Delete):
    goal = 'In Pro Expense, delete the expenses "{name1}", "{name2}" and "{name3}".'
    count = 3
    max_steps = 24
    optimal_steps = 11


class ExpenseDeleteDuplicates(_Delete):
    goal = "In Pro Expense, one expense was entered twice, exactly the same. Delete one of the two."
    difficulty = "medium"
    max_steps = 16
    optimal_steps = 5

    def make_params(self, rng: Random) -> dict[str, str]:
        params = super().make_params(rng)
        lookalike = self.others[0]
        # The twin stays, as does a pair that differs only in the amount.
        self.others += [*self.chosen, lookalike._replace(cents=lookalike.cents + 100)]
        return params
