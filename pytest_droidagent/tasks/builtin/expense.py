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
#: 1 October 2023, and an hour, in milliseconds.
_OCTOBER, _HOUR = 1_696_118_400_000, 3_600_000


class _Expenses(Task):
    """The log holds eight others. ``chosen`` are the expenses that the goal is about."""

    apps = ("pro expense",)
    difficulty = "easy"
    count = 1

    def make_params(self, rng: Random) -> dict[str, str]:
        kinds = [(name, category) for category, names in _NAMES.items() for name in names]
        hours = rng.sample(range(14 * 24), 8 + self.count)
        expenses = [
            Expense(name, rng.randrange(300, 30000), kind, rng.choice(_NOTES), _OCTOBER + h * _HOUR)
            for (name, kind), h in zip(rng.sample(kinds, len(hours)), hours, strict=True)
        ]
        self.chosen, self.others = expenses[: self.count], expenses[self.count :]
        suffixes = [str(n + 1) for n in range(self.count)] if self.count > 1 else [""]
        return {
            key + suffix: value
            for suffix, expense in zip(suffixes, self.chosen, strict=True)
            for key, value in self.describe(expense).items()
        }

    def describe(self, expense: Expense) -> dict[str, str]:
        return {"name": expense.name}

    def teardown(self, device: Device) -> None:
        ledger.fill(device, [])


class _Add(_Expenses):
    tags = ("data_entry",)

    def describe(self, expense: Expense) -> dict[str, str]:
        name, cents, category, note, _ = expense
        return {"name": name, "amount": f"{cents / 100:.2f}", "category": category, "note": note}

    def setup(self, device: Device) -> None:
        ledger.fill(device, self.others)

    def check(self, device: Device) -> bool:
        found, others = Counter(ledger.read(device)), Counter(self.others)
        new = sorted(expense[:4] for expense in (found - others).elements())
        return others <= found and new == sorted(expense[:4] for expense in self.chosen)

    def solution(self) -> list[Step]:
        entries = (routes.add_expense(*expense[:4]) for expense in self.chosen)
        return [open_app("Pro Expense"), *(move for entry in entries for move in entry)]


class ExpenseAddSingle(_Add):
    goal = (
        'In Pro Expense, add the expense "{name}" of ${amount}, in the category {category}, '
        'with the note "{note}".'
    )
    max_steps, optimal_steps = 16, 7


class ExpenseAddMultiple(_Add):
    goal = (
        "In Pro Expense, add these expenses, given as name, amount, category and note:\n"
        "{name1}, ${amount1}, {category1}, {note1}\n"
        "{name2}, ${amount2}, {category2}, {note2}\n"
        "{name3}, ${amount3}, {category3}, {note3}"
    )
    difficulty = "medium"
    count, max_steps, optimal_steps = 3, 48, 19


class _Delete(_Expenses):
    tags = ("data_edit",)

    def setup(self, device: Device) -> None:
        ledger.fill(device, [*self.others, *self.chosen])

    def check(self, device: Device) -> bool:
        return sorted(ledger.read(device)) == sorted(self.others)

    def solution(self) -> list[Step]:
        return routes.delete_expenses([(expense.name, expense.cents) for expense in self.chosen])


class ExpenseDeleteSingle(_Delete):
    goal = 'In Pro Expense, delete the expense "{name}".'
    max_steps, optimal_steps = 12, 5


class ExpenseDeleteMultiple(_Delete):
    goal = 'In Pro Expense, delete the expenses "{name1}", "{name2}" and "{name3}".'
    count, max_steps, optimal_steps = 3, 24, 11


class ExpenseDeleteDuplicates(_Delete):
    goal = "In Pro Expense, one expense was entered twice, exactly the same. Delete one of the two."
    difficulty = "medium"
    max_steps, optimal_steps = 16, 5

    def make_params(self, rng: Random) -> dict[str, str]:
        params, lookalike = super().make_params(rng), self.others[0]
        # The twin stays, as does a pair that differs only in the amount.
        self.others += [*self.chosen, lookalike._replace(cents=lookalike.cents + 100)]
        return params
