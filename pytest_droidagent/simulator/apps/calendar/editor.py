"""The page on which an event is made, read and changed."""

from dataclasses import replace
from datetime import date, datetime, time
from functools import partial
from typing import Any

from ...ui import widgets as kit
from ...ui.dialogs import Alert
from ...ui.page import Context, Page
from ...ui.pickers import DatePicker, TimePicker
from ...ui.text import Field, wrap
from ...ui.view import ACCENT, HEIGHT, INK, MUTED, OUTLINE, WIDTH, Handler, Style, View
from . import dialogs, wording
from .event import (
    ALL_DAY,
    DAY,
    MONTH,
    NO_REMINDER,
    SAME_DAY,
    WEEK,
    YEAR,
    Event,
    midnight,
    moment,
    weekday_bit,
)
from .store import EventStore, Scope
from .widgets import link, symbol

_REMINDER_CHOICES = (NO_REMINDER, 0, 5, 10, 30, 60)
#: The choice of a repetition that opens a further dialog.
_CUSTOM = -1


class Editor(Page):
    """The form for one event. ``original`` is a new event, or the occurrence that was tapped."""

    activity = ".activities.EventActivity"

    def __init__(self, app: Context, original: Event) -> None:
        super().__init__(app)
        self.store = EventStore(app)
        self.original = original
        #: The event as the form now has it, but for the three texts.
        self.event = original
        self.title = Field(original.title)
        self.location = Field(original.location)
        self.description = Field(original.description, multiline=True)
        if original.id is None:
            self.give_focus(self.title)

    @property
    def edited(self) -> Event:
        event = replace(
            self.event,
            title=self.title.text.strip(),
            location=self.location.text.strip(),
            description=self.description.text.strip(),
        )
        if not event.is_all_day:
            return event
        noon = midnight(event.end.date()) + DAY // 2
        return replace(event, start_ts=midnight(event.start.date()), end_ts=noon)

    def change(self, **fields: Any) -> None:
        self.event = replace(self.event, **fields)

    def save(self) -> None:
        """Store the event and leave. One with no title, or that ends before it starts, stays."""
        event = self.edited
        if not event.title:
            self.give_focus(self.title)
        elif event.end_ts < event.start_ts:
            return
        elif event.id and self.original.repeat_interval:
            dialogs.ConfirmUpdate(self, self.update)
        else:
            self.store.save(event)
            self.close()

    def update(self, scope: Scope) -> None:
        self.store.update(self.original, self.edited, scope)
        self.close()

    def delete(self, scope: Scope) -> None:
        self.store.delete(self.original, scope)
        self.close()

    def duplicate(self) -> None:
        self.open(Editor(self.app, replace(self.original, id=None, parent_id=0)))
        self.close()

    def back(self) -> None:
        if self.edited == self.original:
            self.close()
            return
        question = "You have unsaved changes. Save before exit?"
        Alert(self, "", {"Discard": self.close, "Save": self.save}, question)

    def set_start(self, start: datetime) -> None:
        """Move the start, and the end with it. A weekly event on a single day takes the new day."""
        self.event = self.event.moved_to(int(start.timestamp()))
        if self.event.repeat_unit == WEEK and self.event.repeat_rule.bit_count() == 1:
            self.change(repeat_rule=weekday_bit(start))

    def set_end(self, end: datetime) -> None:
        self.change(end_ts=int(end.timestamp()))

    def set_interval(self, interval: int) -> None:
        if interval == _CUSTOM:
            dialogs.CustomInterval(self, self.set_interval)
            return
        self.change(repeat_interval=interval)
        if self.event.repeat_unit == WEEK:
            self.change(repeat_rule=weekday_bit(self.event.start))
        elif self.event.repeat_unit in (MONTH, YEAR):
            self.change(repeat_rule=SAME_DAY)

    def set_weekdays(self, rule: int) -> None:
        self.change(repeat_rule=rule)
        if not rule:
            self.set_interval(0)

    def asking(self, open_dialog: Handler) -> Handler:
        """Return a handler that hides the keyboard and opens a dialog."""

        def ask() -> None:
            self.wants_keyboard = False
            open_dialog()

        return ask

    def render(self) -> View:
        rows = [
            *self._texts(),
            self._all_day(),
            self._moment("start", self.event.start),
            self._moment("end", self.event.end),
            *self._reminders(),
            *self._repetition(),
            link("Regular event", (159, 46, 900, 125), None, "event_type"),
            link("Event color", (159, 44, 769, 125), None, "event_color_text"),
        ]
        form = kit.scroller(rows, "event_nested_scrollview", bottom=HEIGHT, kind="ScrollView")
        return kit.window(self._toolbar(), form)

    def _toolbar(self) -> View:
        box = (0, 20, 127, 126)
        back = kit.icon_button("back", "Back", self.close)
        save = symbol("Button", box, "check", "Save", self.save, "save")
        if self.original.id is None:
            return kit.toolbar("New Event", back, save, id="event_toolbar")
        delete = partial(dialogs.ConfirmDeletion, self, [self.original], self.delete)
        actions = [
            save,
            symbol("Button", box, "delete", "Delete", delete, "delete"),
            symbol("Button", box, "copy", "Duplicate event", self.duplicate, "duplicate"),
            symbol("ImageView", (0, 20, 105, 126), "more", "More options", None),
        ]
        return kit.toolbar("Edit Event", back, *actions, id="event_toolbar")

    def _texts(self) -> list[View]:
        title = kit.text_box(self.title, "Title", (42, 42, 996, 116), "event_title")
        place = [
            kit.text_box(self.location, "Location", (0, 0, 880, 116), "event_location"),
            symbol("ImageView", (880, 0, 116, 116), "place", "", None, "event_show_on_map"),
        ]
        lines = len(wrap(self.description.text, 936, 36))
        box = (42, 42, 996, 63 + 53 * lines)
        description = kit.text_box(self.description, "Description", box, "event_description")
        description.style = Style(36, align="top", outline=OUTLINE, radius=12, padding=30)
        return [title, View("RelativeLayout", (42, 42, 996, 116), place), description]

    def _all_day(self) -> View:
        toggle = partial(self.change, flags=self.event.flags ^ ALL_DAY)
        box = View("CheckBox", (0, 21, 879, 126), id="event_all_day", text="All-day")
        box = replace(box, checked=self.event.is_all_day, style=Style(42, padding=110))
        holder = View("RelativeLayout", (159, 76, 921, 168), [box], id="event_all_day_holder")
        return replace(holder, on_click=toggle)

    def _moment(self, name: str, now: datetime) -> View:
        """Return the row of the ``start`` or the ``end``: its date, and its time of day."""
        set_moment = self.set_start if name == "start" else self.set_end

        def set_day(day: date) -> None:
            set_moment(datetime.combine(day, now.timetz()))

        def set_time(clock: time) -> None:
            set_moment(now.replace(hour=clock.hour, minute=clock.minute))

        is_too_early = now < self.event.start
        color = ACCENT if is_too_early else INK
        title = wording.day_title(now, self.phone.now)
        pick_day = self.asking(partial(DatePicker, self, now.date(), set_day))
        pick_time = self.asking(partial(TimePicker, self, now.time(), set_time))
        views = [link(title, (159, 0, 480, 145), pick_day, f"event_{name}_date", color=color)]
        if not self.event.is_all_day:
            box = (864, 0, 195, 145)
            views.append(link(f"{now:%H:%M}", box, pick_time, f"event_{name}_time", color=color))
        return View("RelativeLayout", (0, 0, WIDTH, 145), views)

    def _reminders(self) -> list[View]:
        """Return a row for each reminder that is set, and one for the next of the three."""
        has_first = self.event.reminder_1_minutes != NO_REMINDER
        has_second = self.event.reminder_2_minutes != NO_REMINDER
        has_third = self.event.reminder_3_minutes != NO_REMINDER
        rows = [replace(self._reminder(1), box=(159, 44, 921, 145))]
        if has_first or has_second:
            rows.append(self._reminder(2))
        if has_second or has_third:
            rows.append(self._reminder(3))
        return rows

    def _reminder(self, number: int) -> View:
        column = f"reminder_{number}_minutes"
        minutes = getattr(self.event, column)

        def set_minutes(chosen: int) -> None:
            self.change(**{column: chosen})

        options = {each: wording.reminder(each) for each in sorted({*_REMINDER_CHOICES, minutes})}
        ask = self.asking(partial(dialogs.Choice, self, options, minutes, set_minutes))
        row = link(options[minutes], (159, 0, 921, 145), ask, f"event_reminder_{number}")
        if number > 1 and minutes == NO_REMINDER:
            return replace(row, text="Add another reminder", style=Style(42, MUTED))
        return row

    def _repetition(self) -> list[View]:
        event = self.event
        current = wording.repetition(event)
        options = {**wording.REPETITIONS, event.repeat_interval: current, _CUSTOM: "Custom"}
        ask = partial(dialogs.Choice, self, options, event.repeat_interval, self.set_interval)
        rows = [link(current, (159, 44, 921, 125), self.asking(ask), "event_repetition")]
        if event.repeat_unit == WEEK:
            days = wording.weekdays(event.repeat_rule)
            ask_days = partial(dialogs.Weekdays, self, event.repeat_rule, self.set_weekdays)
            rows.append(self._setting("rule", "Repeat on", days, ask_days))
        if event.repeat_unit:
            rows.append(self._limit())
        return rows

    def _limit(self) -> View:
        limit = self.event.repeat_limit
        ask = partial(
            dialogs.RepeatLimit, self, self.event, lambda chosen: self.change(repeat_limit=chosen)
        )
        if limit > 0:
            return self._setting("limit", "Repeat till", wording.full_date(moment(limit)), ask)
        return self._setting("limit", "Repeat", f"{-limit} times" if limit else "Forever", ask)

    def _setting(self, name: str, title: str, value: str, ask: Handler) -> View:
        """Return a row about the repetition, with its title at the left and its value right."""
        id = f"event_repetition_{name}"
        texts = [
            kit.label(title, (0, 0, 260, 145), f"{id}_label", size=42),
            kit.label(value, (260, 0, 661, 145), id, size=42, align="right", padding=42),
        ]
        row = View("RelativeLayout", (159, 0, 921, 145), texts, id=f"{id}_holder")
        return replace(row, on_click=self.asking(ask))
