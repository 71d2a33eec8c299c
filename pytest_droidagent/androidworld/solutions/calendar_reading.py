"""Reads events off Simple Calendar Pro's lists, and dates and times out of a goal."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from ...core.screen import Element, Screen
from .calendar import NOW, with_id

#: A row's times: "23:30 - 00:15 (20 Friday)". The day is that of the end, if it is another.
_TIMES = re.compile(r"(?P<start>\d\d:\d\d) - (?P<end>\d\d:\d\d)( \((?P<last_day>\d+) \w+\))?")
_ONE_DAY = timedelta(days=1)


class SeenEvent(NamedTuple):
    title: str
    start: datetime
    end: datetime


def day_meant(words: str) -> date:
    """Return the day in a goal, such as "October 19", "this Friday" or "the Friday after next"."""
    today = NOW.date()
    meanings = {"today": today, "tomorrow": today + _ONE_DAY}
    for days in range(1, 8):
        day = today + timedelta(days=days)
        meanings[f"{day:%A}"] = day
        meanings[f"this {day:%A}"] = day
        meanings[f"the {day:%A} after next"] = day + timedelta(weeks=1)
    if words in meanings:
        return meanings[words]
    month, number, *_ = words.split()
    return _day_of(month, number)


def time_meant(words: str) -> time:
    """Return the time in a goal, such as "21:45", "1:30pm" or "4pm"."""
    for form in ("%H:%M", "%I:%M%p"):
        with suppress(ValueError):
            return datetime.strptime(words, form).time()
    return datetime.strptime(words, "%I%p").time()


def _day_of(month: str, number: str) -> date:
    return datetime.strptime(f"{month} {number} {NOW.year}", "%B %d %Y").date()


def events_of_day(screen: Screen) -> list[SeenEvent]:
    """Return the events in sight on a day's page, whose heading is like "October 19 (Thu)"."""
    month, number, _ = with_id(screen, "top_value")[-1].text.split()
    day = _day_of(month, number)
    rows = with_id(screen, "event_item_holder")
    return [event for row in rows for event in _read_row(row, day)]


def events_of_list(screen: Screen) -> list[SeenEvent]:
    """Return the events at the top of a list with headings like "October" and "19 Thursday"."""
    events: list[SeenEvent] = []
    month = ""
    number = ""
    for node in screen.nodes:
        if node.resource_id.endswith("/event_item_holder"):
            events += _read_row(node, _day_of(month, number))
        elif node.resource_id.endswith("/event_section_title"):
            word = node.text.split()[0]
            if word.isdecimal():
                number = word
            else:
                month = word
    return events


def _read_row(row: Element, day: date) -> list[SeenEvent]:
    """Return the event of a row that is listed on this day; none if the screen cuts it off."""
    texts = [child.text for child in row.children]
    times = _TIMES.fullmatch(texts[1]) if len(texts) > 1 else None
    if times is None:
        return []
    start = datetime.combine(day, time.fromisoformat(times["start"]))
    end = datetime.combine(day, time.fromisoformat(times["end"]))
    if times["last_day"] == str(day.day):
        start -= _ONE_DAY
    elif times["last_day"]:
        end += _ONE_DAY
    return [SeenEvent(texts[0], start, end)]
