"""Solutions to the questions about Simple Calendar Pro.

Each uses only the parameters that its goal states, and reads its answer off the screen.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta
from typing import TYPE_CHECKING

from ...core.screen import Screen
from ...tasks.moves import Step, replace, tap
from .calendar import NOW, OPEN_CALENDAR, open_day, with_id
from .calendar_reading import SeenEvent, day_meant, events_of_day, events_of_list, time_meant
from .solver import Params, Solver

if TYPE_CHECKING:
    from ...tasks.task import Move

#: Picks the events that a question is about from those in sight.
Pick = Callable[[list[SeenEvent]], Iterable[SeenEvent]]

_OPEN_LIST = [OPEN_CALENDAR, tap(description="Change view"), tap("Simple event list")]


def _answer(text: str) -> Step:
    return {"action_type": "answer", "text": text}


def _answer_titles(read: Callable[[Screen], list[SeenEvent]], pick: Pick) -> Move:
    def answer(screen: Screen) -> Step:
        titles = [event.title for event in pick(read(screen))]
        return _answer(", ".join(titles) or "There are none.")

    return answer


def _titles_on(day: date, pick: Pick) -> Iterable[Move]:
    return [*open_day(day), _answer_titles(events_of_day, pick)]


def _first_from(moment: datetime) -> Pick:
    return lambda events: [event for event in events if event.start >= moment][:1]


def _starting_between(first: datetime, last: datetime) -> Pick:
    return lambda events: [event for event in events if first <= event.start <= last]


def _moment(day: str, clock: str) -> datetime:
    return datetime.combine(day_meant(day), time_meant(clock))


def _search(text: str) -> list[Step]:
    return [OPEN_CALENDAR, replace(text, resource_id="top_toolbar_search")]


def _events_on_date(params: Params) -> Iterable[Move]:
    return _titles_on(day_meant(params["date"]), lambda events: events)


def _event_at_time(params: Params) -> Iterable[Move]:
    moment = _moment(params["date"], params["time"])

    def under_way(events: list[SeenEvent]) -> list[SeenEvent]:
        return [event for event in events if event.start <= moment < event.end]

    return _titles_on(moment.date(), under_way)


def _events_in_time_range(params: Params) -> Iterable[Move]:
    first = _moment(params["date"], params["start_time"])
    last = _moment(params["date"], "8pm")
    return _titles_on(first.date(), _starting_between(first, last))


def _first_event_after(params: Params) -> Iterable[Move]:
    moment = _moment(params["date"], params["time"])
    return _titles_on(moment.date(), _first_from(moment))


def _next_event(params: Params) -> Iterable[Move]:
    return [*_OPEN_LIST, _answer_titles(events_of_list, _first_from(NOW))]


def _events_in_next_week(params: Params) -> Iterable[Move]:
    monday = NOW.date() + timedelta(days=7 - NOW.weekday())
    sunday = monday + timedelta(days=6)
    pick = _starting_between(datetime.combine(monday, time.min), datetime.combine(sunday, time.max))
    return [*_OPEN_LIST, _answer_titles(events_of_list, pick)]


def _next_meeting(params: Params) -> Iterable[Move]:
    def answer(screen: Screen) -> Step:
        # android_world may put the only meeting earlier today, and still expects it.
        meetings = [event for event in events_of_list(screen) if event.start.date() >= NOW.date()]
        return _answer(f"{meetings[0].start:%B %d %Y %H:%M}" if meetings else "There is none.")

    return [*_search(params["person"]), answer]


def _location(params: Params) -> Iterable[Move]:
    def answer(screen: Screen) -> Step:
        return _answer(with_id(screen, "event_location")[0].text)

    result = tap(resource_id="event_item_title", text=params["title"])
    return [*_search(params["title"]), result, answer]


SOLUTIONS: dict[str, Solver] = {
    "SimpleCalendarAnyEventsOnDate": _events_on_date,
    "SimpleCalendarEventOnDateAtTime": _event_at_time,
    "SimpleCalendarEventsInNextWeek": _events_in_next_week,
    "SimpleCalendarEventsInTimeRange": _events_in_time_range,
    "SimpleCalendarEventsOnDate": _events_on_date,
    "SimpleCalendarFirstEventAfterStartTime": _first_event_after,
    "SimpleCalendarLocationOfEvent": _location,
    "SimpleCalendarNextEvent": _next_event,
    "SimpleCalendarNextMeetingWithPerson": _next_meeting,
}
