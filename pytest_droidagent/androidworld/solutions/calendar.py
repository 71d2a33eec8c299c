"""Solutions to the tasks that add and delete events in Simple Calendar Pro."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Any

from ...core.screen import Element, Screen
from ...tasks.moves import Finder, Step, long_press, open_app, replace, tap
from .solver import Params, Solver

if TYPE_CHECKING:
    from ...tasks.task import Move

#: The time to which android_world sets the clock.
NOW = datetime(2023, 10, 15, 15, 34)
OPEN_CALENDAR = open_app("Simple Calendar Pro")

#: A new event starts and ends at the next full hour.
_DEFAULT_START = NOW.replace(hour=16, minute=0)
#: The month's grid begins on the Sunday before its first day, or on that day.
_FIRST_IN_GRID = date(2023, 10, 1)
_DELETE = [tap(description="Delete"), tap("Yes")]


def with_id(screen: Screen, id: str) -> list[Element]:
    return [node for node in screen.nodes if node.resource_id.endswith(f"/{id}")]


def open_day(day: date) -> list[Step]:
    """Open the app and tap a day. The grid's cells have no labels, so they are counted."""

    def cell_of_the_day(screen: Screen) -> Element | None:
        cells = with_id(screen, "month_view_background")
        return cells[(day - _FIRST_IN_GRID).days] if cells else None

    return [OPEN_CALENDAR, tap(cell_of_the_day)]


def _tap_on_clock(description: str) -> Step:
    """Tap a number on the clock's face, and not the large one above it."""
    return tap(description=description, class_name="android.widget.TextView")


def _set_time(id: str, hour: int, minute: int) -> Iterable[Move]:
    yield tap(resource_id=id)
    yield _tap_on_clock(f"{hour} hours")
    if minute:
        yield tap(resource_id="material_minute_tv")
        yield _tap_on_clock(f"{minute} minutes")
    yield tap("OK")


def _add_event(params: Params) -> Iterable[Move]:
    (event,) = params["row_objects"]
    yield from open_day(event.start_datetime.date())
    yield from (tap(description="New Event"), tap("Event"))
    yield replace(event.title, resource_id="event_title")
    yield replace(event.description, resource_id="event_description")
    # The end comes first. It then moves with the start, also past midnight.
    end = _DEFAULT_START + timedelta(minutes=event.duration_mins)
    yield from _set_time("event_end_time", end.hour, end.minute)
    yield from _set_time("event_start_time", event.start_datetime.hour, 0)
    if "repeat_rule" in params:
        yield from (tap(resource_id="event_repetition"), tap(params["repeat_rule"].title()))
    yield tap(description="Save")


def _unselected_row_of(event: Any) -> Finder:
    """Return a function that finds an event's title in a day's list, if it is not yet selected."""
    times = f"{event.start_datetime:%H:%M} - {event.end_datetime:%H:%M}"

    def title_of_the_event(screen: Screen) -> Element | None:
        for row in with_id(screen, "event_item_holder"):
            shown = " ".join(text.text for text in row.children)
            if not row.selected and shown.startswith(f"{event.title} {times}"):
                return row.children[0]
        return None

    return title_of_the_event


def _delete_events(params: Params) -> Iterable[Move]:
    first, *others = params["row_objects"]
    yield from open_day(first.start_datetime.date())
    yield long_press(_unselected_row_of(first))
    for event in others:
        yield tap(_unselected_row_of(event))
    yield from _DELETE


SOLUTIONS: dict[str, Solver] = {
    "SimpleCalendarAddOneEvent": _add_event,
    "SimpleCalendarAddOneEventInTwoWeeks": _add_event,
    "SimpleCalendarAddOneEventRelativeDay": _add_event,
    "SimpleCalendarAddOneEventTomorrow": _add_event,
    "SimpleCalendarAddRepeatingEvent": _add_event,
    "SimpleCalendarDeleteEvents": _delete_events,
    "SimpleCalendarDeleteEventsOnRelativeDay": _delete_events,
    "SimpleCalendarDeleteOneEvent": _delete_events,
}
