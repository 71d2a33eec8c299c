"""An event, and the days on which it repeats."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta

#: The real app's units for ``repeat_interval``. The last two only name the unit.
DAY = 86_400
WEEK = 604_800
MONTH = 2_592_001
YEAR = 31_536_000
#: The ``repeat_rule`` of a monthly or yearly event that keeps its date.
SAME_DAY = 1
#: A bit of ``flags``.
ALL_DAY = 1
NO_REMINDER = -1


def moment(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def midnight(day: date) -> int:
    """Return when the day begins, in seconds since 1970."""
    return (day - date(1970, 1, 1)).days * DAY


def weekday_bit(day: date) -> int:
    """Return the day's bit in the ``repeat_rule`` of a weekly event. Monday's is the lowest."""
    return 1 << day.weekday()


@dataclass(frozen=True)
class Event:
    """A row of the table ``events``, or one occurrence of a row that repeats.

    The fields are the columns that the screens show or change, by the real app's names.
    """

    id: int | None = None
    #: In seconds since 1970.
    start_ts: int = 0
    end_ts: int = 0
    title: str = ""
    location: str = ""
    description: str = ""
    reminder_1_minutes: int = NO_REMINDER
    reminder_2_minutes: int = NO_REMINDER
    reminder_3_minutes: int = NO_REMINDER
    #: A multiple of ``DAY``, ``WEEK``, ``MONTH`` or ``YEAR``; 0 for an event that happens once.
    repeat_interval: int = 0
    repeat_rule: int = 0
    #: The time of its last possible start, or minus the number of occurrences, or 0 for no end.
    repeat_limit: int = 0
    #: The days that are left out, as a JSON list such as ``["20231019"]``.
    repetition_exceptions: str = "[]"
    flags: int = 0
    #: The repeating event of which this was an occurrence until it was edited.
    parent_id: int = 0

    @property
    def start(self) -> datetime:
        return moment(self.start_ts)

    @property
    def end(self) -> datetime:
        return moment(self.end_ts)

    @property
    def is_all_day(self) -> bool:
        return bool(self.flags & ALL_DAY)

    @property
    def repeat_unit(self) -> int:
        """The largest of the four units that divides the interval, or 0 if it does not repeat."""
        if not self.repeat_interval:
            return 0
        units = (unit for unit in (YEAR, MONTH, WEEK) if self.repeat_interval % unit == 0)
        return next(units, DAY)

    def moved_to(self, start_ts: int) -> "Event":
        """Return the event with another start and the same length."""
        return replace(self, start_ts=start_ts, end_ts=start_ts + self.end_ts - self.start_ts)

    def occurrences(self, since: int, until: int) -> Iterator["Event"]:
        """Yield the occurrences that touch this span of time, each with its own start and end."""
        length = self.end_ts - self.start_ts
        for start_ts in self.starts(until):
            is_in_span = start_ts + length >= since
            if is_in_span and f"{moment(start_ts):%Y%m%d}" not in self.repetition_exceptions:
                yield self.moved_to(start_ts)

    def starts(self, until: int) -> list[int]:
        """Return the start of each occurrence up to a time, with those that are left out."""
        if not self.repeat_interval:
            return [self.start_ts] if self.start_ts <= until else []
        if self.repeat_limit > 0:
            until = min(until, self.repeat_limit)
        each_day = range(self.start_ts, until + 1, DAY)
        starts = [start for start in each_day if self._repeats_on(moment(start).date())]
        return starts[: -self.repeat_limit] if self.repeat_limit < 0 else starts

    def _repeats_on(self, day: date) -> bool:
        first = self.start.date()
        every = max(1, self.repeat_interval // self.repeat_unit)
        if self.repeat_unit == DAY:
            return (day - first).days % every == 0
        if self.repeat_unit == WEEK:
            first_monday = first - timedelta(days=first.weekday())
            weeks = (day - first_monday).days // 7
            return weeks % every == 0 and bool(self.repeat_rule & weekday_bit(day))
        months = (day.year - first.year) * 12 + day.month - first.month
        months_apart = every * 12 if self.repeat_unit == YEAR else every
        return day.day == first.day and months % months_apart == 0
