"""The calendar's dialogs: choices, deleting, and how an event repeats."""

from collections.abc import Callable, Collection, Mapping
from datetime import date
from functools import partial
from string import digits
from typing import Generic, TypeVar

from ...ui import widgets as kit
from ...ui.dialogs import Alert, Popup
from ...ui.page import Page
from ...ui.pickers import DatePicker
from ...ui.text import Field
from ...ui.view import Handler, Style, View
from . import wording
from .event import DAY, Event, midnight, moment
from .store import Scope
from .widgets import link

T = TypeVar("T")


def _option(
    text: str, on_click: Handler, *, checked: bool, id: str = "", kind: str = "RadioButton"
) -> View:
    view = View(kind, (63, 0, 814, 116), id=id, text=text, checked=checked, on_click=on_click)
    view.style = Style(42, padding=110)
    return view


def _count(box: Field) -> int:
    """Return the number in a box of digits, of which the real app takes three."""
    return int(box.text[:3] or 0)


class Choice(Popup, Generic[T]):
    """A list of radio buttons, each for a value. A tap on one closes it."""

    def __init__(
        self,
        owner: Page,
        options: Mapping[T, str],
        current: T,
        on_choice: Callable[[T], object],
        disabled: Collection[T] = (),
    ) -> None:
        super().__init__(owner)
        self.options = options
        self.current = current
        self.on_choice = on_choice
        self.disabled = disabled

    def render(self) -> View:
        buttons = []
        for value, text in self.options.items():
            choose = partial(self.choose, partial(self.on_choice, value))
            buttons.append(_option(text, choose, checked=value == self.current))
            buttons[-1].enabled = value not in self.disabled
        group = View("RadioGroup", (0, 32, 940, 116 * len(buttons)), kit.stack(buttons))
        group.id = "dialog_radio_group"
        box = (0, 0, 940, group.height + 64)
        return self.panel(70, 852, 940, [View("ScrollView", box, [group], "dialog_radio_holder")])


class _ScopeQuestion(Alert):
    """A question that may ask which occurrences of a repeating event are meant."""

    scope = Scope.ONE

    def scopes(self, verb: str, ids: tuple[str, str, str]) -> list[View]:
        texts = (
            f"{verb} the selected occurrence only",
            f"{verb} this and all future occurrences",
            f"{verb} all occurrences",
        )
        return [
            _option(
                text, partial(setattr, self, "scope", scope), checked=scope is self.scope, id=id
            )
            for scope, text, id in zip(Scope, texts, ids, strict=True)
        ]


class ConfirmDeletion(_ScopeQuestion):
    def __init__(
        self, owner: Page, events: Collection[Event], on_yes: Callable[[Scope], object]
    ) -> None:
        super().__init__(owner, "", {"No": None, "Yes": lambda: on_yes(self.scope)})
        self.any_repeats = any(event.repeat_interval for event in events)

    def body(self) -> list[View]:
        question = "Are you sure you want to proceed with the deletion?"
        views = [kit.label(question, (63, 63, 814, 106), "delete_event_description")]
        if self.any_repeats:
            note = "The event is repeatable"
            views.append(kit.label(note, (63, 0, 814, 106), "delete_event_repeat_description"))
            ids = ("delete_event_one_only", "delete_event_future", "delete_event_all")
            views += self.scopes("Delete", ids)
        return views


class ConfirmUpdate(_ScopeQuestion):
    def __init__(self, owner: Page, on_ok: Callable[[Scope], object]) -> None:
        buttons = {"Cancel": None, "OK": lambda: on_ok(self.scope)}
        super().__init__(owner, "The event is repeatable", buttons)

    def body(self) -> list[View]:
        ids = (
            "edit_repeating_event_one_only",
            "edit_repeating_event_this_and_future_occurences",  # as the real app spells it
            "edit_repeating_event_all_occurrences",
        )
        return self.scopes("Update", ids)


class CustomInterval(Alert):
    """Asks for a number of days, weeks, months or years."""

    top = 560

    def __init__(self, owner: Page, on_ok: Callable[[int], object]) -> None:
        self.count = Field(accepts=digits)
        self.unit = DAY
        buttons = {"Cancel": None, "OK": lambda: on_ok(_count(self.count) * self.unit)}
        super().__init__(owner, "", buttons)
        self.give_focus(self.count)

    def body(self) -> list[View]:
        box = (63, 63, 814, 149)
        views = [kit.text_box(self.count, "Value", box, "dialog_custom_repeat_interval_value")]
        for unit, name in wording.UNITS.items():
            choose = partial(setattr, self, "unit", unit)
            views.append(
                _option(name, choose, checked=unit == self.unit, id=f"dialog_radio_{name}")
            )
        return views


class Weekdays(Alert):
    """Asks on which days a weekly event takes place."""

    top = 660

    def __init__(self, owner: Page, rule: int, on_ok: Callable[[int], object]) -> None:
        super().__init__(owner, "", {"Cancel": None, "OK": lambda: on_ok(self.rule)})
        self.rule = rule

    def toggle(self, bit: int) -> None:
        self.rule ^= bit

    def body(self) -> list[View]:
        boxes = []
        for position, name in enumerate(wording.WEEKDAYS):
            bit = 1 << position
            toggle = partial(self.toggle, bit)
            boxes.append(_option(name, toggle, checked=bool(self.rule & bit), kind="CheckBox"))
        *others, sunday = boxes
        return [sunday, *others]


class RepeatLimit(Alert):
    """Asks when a repeating event ends, and gives that as its ``repeat_limit``."""

    top = 560

    def __init__(self, owner: Page, event: Event, on_ok: Callable[[int], object]) -> None:
        super().__init__(owner, "", {"Cancel": None, "OK": lambda: on_ok(self.limit)})
        limit = event.repeat_limit
        self.last_day = moment(max(limit, event.start_ts)).date()
        self.count = Field(str(-limit) if limit < 0 else "", accepts=digits)
        self.ending = "forever"
        if limit:
            self.ending = "till_date" if limit > 0 else "x_times"

    @property
    def limit(self) -> int:
        if self.ending == "till_date":
            return midnight(self.last_day) + DAY - 1
        if self.ending == "x_times":
            return -_count(self.count)
        return 0

    def give_focus(self, field: Field) -> None:
        super().give_focus(field)
        self.ending = "x_times"

    def set_last_day(self, day: date) -> None:
        self.last_day = day
        self.ending = "till_date"

    def body(self) -> list[View]:
        def option(ending: str, text: str) -> View:
            choose = partial(setattr, self, "ending", ending)
            return _option(text, choose, checked=ending == self.ending, id=f"repeat_type_{ending}")

        pick_day = partial(DatePicker, self, self.last_day, self.set_last_day)
        return [
            option("till_date", "Repeat till a date"),
            link(
                wording.full_date(self.last_day), (173, 0, 704, 116), pick_day, "repeat_type_date"
            ),
            option("x_times", "Stop repeating after x occurrences"),
            kit.text_box(self.count, "times", (173, 0, 704, 149), "repeat_type_count"),
            option("forever", "Repeat forever"),
        ]
