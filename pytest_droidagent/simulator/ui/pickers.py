"""The dialogs that ask for a date and for a time of day."""

from calendar import monthrange
from collections.abc import Callable
from dataclasses import replace
from datetime import date, time, timedelta
from functools import partial
from math import cos, sin, tau
from string import digits

from .dialogs import Alert, Popup
from .page import Page
from .text import Field
from .view import ACCENT, FAINT, INK, MUTED, PAPER, TINT, Style, View
from .widgets import button, icon_button, label

_WEEKDAYS = "SMTWTFS"
#: The width and height of a day in the date picker.
_DAY = 120

#: The width and height of the clock's face, and of each number on it.
_FACE = 672
_NUMBER = 120
#: How far the numbers lie from the middle. The inner ring has the hours from 12 on.
_OUTER_RING = 262
_INNER_RING = 172


def days_since_sunday(day: date) -> int:
    return day.isoweekday() % 7


def add_months(day: date, months: int) -> date:
    """Return the first day of the month that lies so many months after that of ``day``."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, 1)


class DatePicker(Alert):
    """Android's own date dialog, which shows a month at a time."""

    top = 520

    def __init__(self, owner: Page, chosen: date, on_ok: Callable[[date], object]) -> None:
        super().__init__(owner, "", {"Cancel": None, "OK": lambda: on_ok(self.chosen)})
        self.chosen = chosen
        self.month = chosen.replace(day=1)

    def turn(self, months: int) -> None:
        self.month = add_months(self.month, months)

    def body(self) -> list[View]:
        year = str(self.chosen.year)
        day = f"{self.chosen:%a, %b} {self.chosen.day}"
        header = [
            label(year, (63, 40, 300, 70), "android:id/date_picker_header_year"),
            label(day, (63, 110, 800, 120), "android:id/date_picker_header_date", size=84),
        ]
        earlier = partial(self.turn, -1)
        later = partial(self.turn, 1)
        navigation = [
            icon_button("back", "Previous month", earlier, "android:id/prev", 50),
            label(f"{self.month:%B %Y}", (180, 10, 580, 147), align="center"),
            icon_button("forward", "Next month", later, "android:id/next", 763),
        ]
        return [
            View("LinearLayout", (0, 0, 940, 260), header, style=Style(fill=TINT, radius=32)),
            View("ViewGroup", (0, 0, 940, 160), navigation),
            View("View", (50, 0, 7 * _DAY, 7 * _DAY), self._days(), id="android:id/month_view"),
        ]

    def _days(self) -> list[View]:
        views = [
            label(letter, (column * _DAY, 0, _DAY, _DAY), size=34, color=MUTED, align="center")
            for column, letter in enumerate(_WEEKDAYS)
        ]
        _, length = monthrange(self.month.year, self.month.month)
        for offset in range(length):
            day = self.month + timedelta(days=offset)
            row, column = divmod(days_since_sunday(self.month) + offset, 7)
            view = View(
                "View",
                (column * _DAY, (row + 1) * _DAY, _DAY, _DAY),
                text=str(day.day),
                description=f"{day:%d %B %Y}",
                checked=day == self.chosen,
                on_click=partial(setattr, self, "chosen", day),
                style=_round(chosen=day == self.chosen),
            )
            views.append(view)
        return views


class TimePicker(Popup):
    """Material's 24-hour time dialog: a clock's face, or two text boxes."""

    def __init__(self, owner: Page, chosen: time, on_ok: Callable[[time], object]) -> None:
        super().__init__(owner)
        self.on_ok = on_ok
        self.hour = Field(f"{chosen:%H}", accepts=digits)
        self.minute = Field(f"{chosen:%M}", accepts=digits)
        #: Which of the two the clock's face sets.
        self.on_face = self.hour
        self.typing = False

    @property
    def chosen(self) -> time:
        return time(int(self.hour.text or 0), int(self.minute.text or 0))

    def pick(self, number: int) -> None:
        """Take a tap on the face. As on a real phone, only a new hour leads on to the minutes."""
        changed = number != int(self.on_face.text or 0)
        self.on_face.text = f"{number:02}"
        if changed:
            self.on_face = self.minute

    def switch_mode(self) -> None:
        self.typing = not self.typing
        self.focus = None
        self.wants_keyboard = False
        if self.typing:
            self.give_focus(self.on_face)

    def type(self, text: str) -> None:
        """Type over a box that is full. A digit that would make no time of day is refused."""
        box = self.focus
        if box is None:
            return
        limit = 24 if box is self.hour else 60
        for character in text:
            kept = box.text if len(box.text) < 2 and not box.selected else ""
            if character in digits and int(kept + character) < limit:
                box.text = kept + character
                box.selection = None

    def render(self) -> View:
        heading = View("TextView", (63, 42, 400, 53), id="header_title", text="Select time")
        heading.style = Style(32, MUTED)
        parts = [
            self._part(self.hour, "hour", self.chosen.hour, 0),
            label(":", (252, 0, 63, 210), size=120, align="center"),
            self._part(self.minute, "minute", self.chosen.minute, 315),
        ]
        display = View("LinearLayout", (116, 42, 567, 210), parts, id="material_clock_display")
        faces = [] if self.typing else [self._face()]
        return self.panel(141, 576, 798, [heading, display, *faces, self._buttons()])

    def _part(self, field: Field, unit: str, number: int, left: int) -> View:
        """Return the large hour or minute: a text box, or a button that puts it on the face."""
        view = View("View", (left, 0, 252, 210), id=f"material_{unit}_tv", text=f"{number:02}")
        if self.typing:
            view = replace(view, kind="EditText", id=f"material_{unit}_text_input", field=field)
            return replace(view, text=field.text, style=Style(130, fill=FAINT, padding=50))
        active = field is self.on_face
        view.description = f"{number} {unit}s"
        view.checked = active
        view.on_click = partial(setattr, self, "on_face", field)
        view.style = Style(130, align="center", fill=TINT if active else FAINT, radius=21)
        return view

    def _face(self) -> View:
        if self.on_face is self.hour:
            numbers = [self._hour(hour) for hour in range(24)]
        else:
            numbers = [self._minute(minute) for minute in range(0, 60, 5)]
        face = View("ViewGroup", (63, 95, _FACE, _FACE), numbers, id="material_clock_face")
        return replace(face, style=Style(fill=FAINT, radius=_FACE // 2))

    def _hour(self, hour: int) -> View:
        ring = _OUTER_RING if hour < 12 else _INNER_RING
        view = self._number(hour, hour / 12, ring)
        return replace(view, text=str(hour or "00"), description=f"{hour} hours")

    def _minute(self, minute: int) -> View:
        view = self._number(minute, minute / 60, _OUTER_RING)
        return replace(view, text=f"{minute:02}", description=f"{minute} minutes")

    def _number(self, number: int, turns: float, ring: int) -> View:
        """Return a number's place on the face, so many turns clockwise from the top."""
        corner = (_FACE - _NUMBER) // 2
        left = corner + round(ring * sin(tau * turns))
        top = corner - round(ring * cos(tau * turns))
        chosen = number == int(self.on_face.text or 0)
        view = View("TextView", (left, top, _NUMBER, _NUMBER), selected=chosen)
        return replace(view, on_click=partial(self.pick, number), style=_round(chosen=chosen))

    def _buttons(self) -> View:
        other_mode = "clock" if self.typing else "text input"
        mode = View(
            "Button",
            (32, 0, 127, 126),
            id="material_timepicker_mode_button",
            description=f"Switch to {other_mode} mode for the time input.",
            on_click=self.switch_mode,
            style=Style(icon="keyboard"),
        )
        accept = partial(self.choose, lambda: self.on_ok(self.chosen))
        buttons = [
            mode,
            button("Cancel", (399, 0, 189, 126), self.close, "material_timepicker_cancel_button"),
            button("OK", (609, 0, 168, 126), accept, "material_timepicker_ok_button"),
        ]
        return View("ViewGroup", (0, 68, 798, 131), buttons)


def _round(*, chosen: bool) -> Style:
    """Return the look of a number. The chosen one is on a disc."""
    if chosen:
        return Style(40, PAPER, "center", ACCENT, radius=60)
    return Style(40, INK, "center")
