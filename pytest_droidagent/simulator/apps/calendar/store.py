"""The calendar's database, with the real app's table of events."""

import json
import re
from dataclasses import asdict, fields, replace
from enum import Enum, auto

from ...database import AppDatabase
from ...ui.page import Context
from .event import Event, midnight

_TABLE = """CREATE TABLE IF NOT EXISTS events (
    id INTEGER PRIMARY KEY AUTOINCREMENT, start_ts INTEGER NOT NULL, end_ts INTEGER NOT NULL,
    title TEXT NOT NULL, location TEXT NOT NULL DEFAULT '', description TEXT NOT NULL DEFAULT '',
    reminder_1_minutes INTEGER NOT NULL DEFAULT -1, reminder_2_minutes INTEGER NOT NULL DEFAULT -1,
    reminder_3_minutes INTEGER NOT NULL DEFAULT -1, reminder_1_type INTEGER NOT NULL DEFAULT 0,
    reminder_2_type INTEGER NOT NULL DEFAULT 0, reminder_3_type INTEGER NOT NULL DEFAULT 0,
    repeat_interval INTEGER NOT NULL DEFAULT 0, repeat_rule INTEGER NOT NULL DEFAULT 0,
    repeat_limit INTEGER NOT NULL DEFAULT 0, repetition_exceptions TEXT NOT NULL DEFAULT '[]',
    attendees TEXT NOT NULL DEFAULT '[]', import_id TEXT NOT NULL DEFAULT '',
    time_zone TEXT NOT NULL DEFAULT 'UTC', flags INTEGER NOT NULL DEFAULT 0,
    event_type INTEGER NOT NULL DEFAULT 1, parent_id INTEGER NOT NULL DEFAULT 0,
    last_updated INTEGER NOT NULL DEFAULT 0, source TEXT NOT NULL DEFAULT 'simple-calendar',
    availability INTEGER NOT NULL DEFAULT 0, color INTEGER NOT NULL DEFAULT 0,
    type INTEGER NOT NULL DEFAULT 0
)"""
#: The start of the year 3000. A row with a later time, such as one in milliseconds, is not shown.
_LATEST = 32_503_680_000
_COLUMNS = ", ".join(
    f"CAST({field.name} AS {'TEXT' if field.type is str else 'INTEGER'})" for field in fields(Event)
)
_ALL = f"""SELECT {_COLUMNS} FROM events
    WHERE start_ts BETWEEN 1 AND {_LATEST} AND end_ts BETWEEN 1 AND {_LATEST}
    AND repeat_limit <= {_LATEST}"""


class Scope(Enum):
    """Which occurrences of a repeating event a change is for."""

    ONE = auto()
    FUTURE = auto()
    ALL = auto()


class EventStore:
    """The events, in the database below the app's data folder."""

    def __init__(self, app: Context) -> None:
        self._phone = app.phone
        self._database = AppDatabase(app.phone, f"{app.data}/databases/events.db", _TABLE)

    def all(self) -> list[Event]:
        return [Event(*row) for row in self._database.run(_ALL)]

    def between(self, since: int, until: int) -> list[Event]:
        """Return the occurrences that touch this span of time, in the order of the app's lists."""
        found = [each for event in self.all() for each in event.occurrences(since, until)]
        return sorted(found, key=lambda event: (event.start_ts, event.end_ts, event.title))

    def save(self, event: Event) -> None:
        """Add an event, or change the row that has its id."""
        values = asdict(event) | {"last_updated": int(self._phone.now.timestamp() * 1000)}
        names = ", ".join(values)
        marks = ", ".join("?" for _ in values)
        changes = ", ".join(f"{name} = excluded.{name}" for name in values)
        insert = f"INSERT INTO events ({names}) VALUES ({marks})"
        self._database.run(f"{insert} ON CONFLICT (id) DO UPDATE SET {changes}", [*values.values()])

    def delete(self, occurrence: Event, scope: Scope) -> None:
        series = self._series_of(occurrence)
        is_first = occurrence.start_ts == series.start_ts
        if scope is Scope.ALL or not series.repeat_interval or (scope is Scope.FUTURE and is_first):
            self._database.run("DELETE FROM events WHERE ? IN (id, parent_id)", [series.id])
        elif scope is Scope.FUTURE:
            self._end_before(series, occurrence)
        else:
            days = re.findall(r"\d{8}", series.repetition_exceptions)
            days.append(f"{occurrence.start:%Y%m%d}")
            self.save(replace(series, repetition_exceptions=json.dumps(days)))

    def update(self, occurrence: Event, edited: Event, scope: Scope) -> None:
        """Store what was made of an occurrence in the editor."""
        series = self._series_of(occurrence)
        if scope is Scope.ALL:
            self.save(edited.moved_to(series.start_ts + edited.start_ts - occurrence.start_ts))
            return
        self.delete(occurrence, scope)
        if scope is Scope.ONE:
            once = replace(edited, repeat_interval=0, repeat_rule=0, repeat_limit=0)
            self.save(replace(once, id=None, repetition_exceptions="[]", parent_id=series.id or 0))
            return
        if edited.repeat_limit == series.repeat_limit < 0:
            past = len(series.starts(until=occurrence.start_ts - 1))
            edited = replace(edited, repeat_limit=series.repeat_limit + past)
        self.save(replace(edited, id=None))

    def _series_of(self, occurrence: Event) -> Event:
        """Return the stored event, or the occurrence itself if that is no longer there."""
        return next((event for event in self.all() if event.id == occurrence.id), occurrence)

    def _end_before(self, series: Event, occurrence: Event) -> None:
        """End the series on the day before this occurrence, unless it already ends earlier."""
        if occurrence.start_ts in series.starts(until=occurrence.start_ts):
            self.save(replace(series, repeat_limit=midnight(occurrence.start.date()) - 1))
