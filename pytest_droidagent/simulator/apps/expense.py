"""Pro Expense: the home page, the log, an expense's details and the form."""

import re
from datetime import UTC, datetime
from decimal import Decimal
from functools import partial

from ..ui import widgets as kit
from ..ui.dialogs import Alert, Drawer, Popup
from ..ui.page import Context, Page
from ..ui.text import Field
from ..ui.view import ACCENT, FAINT, INK, MUTED, PAPER, WIDTH, Style, View
from .app import App
from .expense_book import CATEGORIES, Expense, ExpenseBook

_INCOME = 2
#: How many expenses the home page lists.
_RECENT = 4


class ProExpense(App):
    package = "com.arduia.expense"
    label = "Pro Expense"
    activity = ".ui.MainActivity"
    icon = "wallet"
    accent = "#00796b"

    def prepare(self) -> None:
        ExpenseBook(self.phone, self.data).all()

    def main(self) -> Page:
        self.prepare()
        return Home(self)


def _book(page: Page) -> ExpenseBook:
    return ExpenseBook(page.phone, page.app.data)


def _amount(cents: int) -> str:
    return f"{cents / 100:,.2f}"


def _date(expense: Expense) -> str:
    return f"{datetime.fromtimestamp(expense.modified / 1000, UTC):%b %d, %Y %H:%M}"


class _Listing(Page):
    """A page whose rows are expenses."""

    def row(self, expense: Expense) -> View:
        details = partial(Details, self, expense)
        ids = ("tv_name", "tv_date", "tv_amount")
        amount = _amount(expense.cents)
        return kit.entry(expense.name, details, _date(expense), amount, icon="wallet", ids=ids)


class Home(_Listing):
    """The totals, and the most recent expenses."""

    def show_log(self) -> None:
        self.open(Log(self.app))

    def render(self) -> View:
        expenses = _book(self).all()
        places = [("Home", "wallet", lambda: None), ("Expense Logs", "menu", self.show_log)]
        drawer = partial(Drawer, self, places, "design_menu_item_text")
        totals = [kit.label("Totals", (42, 20, 400, 90), size=48)]
        income = sum(expense.cents for expense in expenses if expense.category == _INCOME)
        outcome = sum(expense.cents for expense in expenses) - income
        for left, name, cents in ((42, "Income", income), (520, "Outcome", outcome)):
            totals += [
                kit.label(name, (left, 120, 400, 60), size=36, color=MUTED),
                kit.label(
                    f"{_amount(cents)} USD", (left, 180, 440, 80), f"tv_{name.lower()}_value"
                ),
            ]
        card = View("CardView", (42, 20, 996, 290), totals, style=Style(fill=FAINT, radius=32))
        heading = [
            kit.label("Recent", (66, 0, 400, 126), size=48),
            kit.button("MORE", (820, 0, 220, 126), self.show_log, "btn_more_logs"),
        ]
        rows = [*map(self.row, expenses[:_RECENT])] or [
            kit.label("No expenses yet", (0, 200, WIDTH, 80), "tv_no_data", align="center")
        ]
        content = [card, View("LinearLayout", (0, 20, WIDTH, 126), heading), *rows]
        add = partial(self.open, Form(self.app, Expense()))
        return kit.window(
            kit.toolbar("Home", kit.icon_button("menu", "Open navigation drawer", drawer)),
            kit.scroller(content, "rv_home"),
            kit.action_button("Add expense", add, "fb_main_add"),
        )


class Log(_Listing):
    """All the expenses, with the newest first."""

    def render(self) -> View:
        bar = kit.toolbar("Expense Logs", kit.icon_button("back", "Navigate up", self.close))
        return kit.window(bar, kit.scroller(map(self.row, _book(self).all()), "rv_expense"))


class Details(Popup):
    """One expense, in a sheet at the bottom of the screen."""

    def __init__(self, owner: Page, expense: Expense) -> None:
        super().__init__(owner)
        self.owner = owner
        self.expense = expense

    def ask_to_delete(self) -> None:
        buttons = {"CANCEL": None, "CONFIRM": partial(_book(self).delete, self.expense)}
        Alert(self.owner, "Delete Items", buttons, "1 Item will be deleted!")

    def render(self) -> View:
        expense = self.expense
        edit = partial(self.open, Form(self.app, self.expense))
        delete = partial(self.choose, self.ask_to_delete)
        heading = [
            kit.label("Expense Detail", (63, 10, 600, 147), size=52),
            kit.icon_button("delete", "Delete", delete, "btn_delete", 670),
            kit.icon_button("edit", "Edit", partial(self.choose, edit), "btn_edit", 800),
            kit.icon_button("close", "Close", self.close, "btn_close", 930),
        ]
        facts = {
            "Name": expense.name,
            "Amount": _amount(expense.cents),
            "Category": CATEGORIES.get(expense.category, "Others"),
            "Date": _date(expense),
            "Note": expense.note,
        }
        rows = [View("LinearLayout", (0, 20, WIDTH, 167), heading)]
        for name, value in facts.items():
            cells = [
                kit.label(name, (63, 0, 230, 120), size=38, color=MUTED),
                kit.label(value, (300, 0, 740, 120), f"tv_{name.lower()}_value"),
            ]
            rows.append(View("LinearLayout", (0, 0, WIDTH, 130), cells))
        return self.panel(0, 2400, WIDTH, rows)


class Form(Page):
    """The form for a new expense, or for changing one."""

    def __init__(self, app: Context, expense: Expense) -> None:
        super().__init__(app)
        self.expense = expense
        self.category = expense.category
        self.error = ""
        amount = f"{expense.cents / 100:.2f}" if expense.id else ""
        self.name = Field(expense.name)
        self.note = Field(expense.note)
        self.amount = Field(amount, accepts="0123456789.")

    def save(self) -> None:
        if not re.fullmatch(r"\d{1,10}(\.\d*)?|\.\d+", self.amount.text):
            self.error = "Enter an amount"
            return
        now = int(self.phone.now.timestamp() * 1000)
        expense = Expense(
            id=self.expense.id,
            name=self.name.text.strip(),
            cents=int(Decimal(self.amount.text) * 100),
            category=self.category,
            note=self.note.text.strip(),
            created=self.expense.created or now,
            modified=now,
        )
        _book(self).save(expense)
        self.close()

    def chip(self, number: int, name: str) -> View:
        chosen = number == self.category
        fill = ACCENT if chosen else FAINT
        color = PAPER if chosen else INK
        chip = kit.label(name, (16, 15, 56 + 20 * len(name), 110), "tv_name")
        chip.style = Style(38, color, "center", fill, radius=55)
        chip.selected = chosen
        chip.on_click = partial(setattr, self, "category", number)
        return chip

    def render(self) -> View:
        title = "Update Data" if self.expense.id else "Expense Entry"
        error = kit.label(self.error, (82, 700, 900, 60), "textinput_error", size=36, color=ACCENT)
        errors = [error] if self.error else []
        return kit.window(
            kit.toolbar(title, kit.icon_button("back", "Navigate up", self.close)),
            kit.text_box(self.name, "Name", (42, 340, 996, 149), "edt_name"),
            kit.text_box(self.amount, "Amount", (42, 540, 996, 149), "edt_amount"),
            *errors,
            kit.strip((self.chip(*pair) for pair in CATEGORIES.items()), "rv_category", 770, 140),
            kit.text_box(self.note, "Note", (42, 960, 996, 149), "edt_note"),
            kit.button("SAVE", (42, 1190, 996, 132), self.save, "btn_save", filled=True),
        )
