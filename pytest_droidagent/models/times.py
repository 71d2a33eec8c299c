"""Finds the times and dates in a request, and tells a clock's from those of the task."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from ..core.clocks import find_ticking
from ..core.screen import Screen

_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)"
)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_WEEKDAY = r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)(?:day|sday|nesday|rsday|urday)?,? "
#: A time of day or a date, in the forms that Android shows.
TIME = re.compile(
    r"(?<!\d)\d{1,2}:\d\d(?::\d\d)?(?:\.\d+)?(?!\d)(?:(?:\s|\\u202f)?[AaPp][Mm]\b)?"
    r"|\b\d{4}-\d\d-\d\d(?!\d)"
    rf"|\b(?:{_WEEKDAY})?(?:{_MONTH} +\d{{1,2}}|\d{{1,2}} {_MONTH})\b(?:,? \d{{4}}\b)?"
)
_MINUTE = timedelta(minutes=1)
#: How long before an episode its set-up may have stamped a file or a message with the time.
_SET_UP = timedelta(minutes=10)


class Change(NamedTuple):
    """A place where a request has another time or date than the recorded one."""

    recorded: str
    sent: str
    #: All the times and dates of the recorded request.
    all_recorded: Collection[str]


#: Says whether a change is only that of a clock, so that the recorded answer still serves.
TimeRule = Callable[[Change], bool]


def times_in(text: str) -> list[str]:
    """Return the times and dates in a text, with a plain space for Android's narrow one."""
    return [re.sub(r"\s|\\u202f", " ", time) for time in TIME.findall(text)]


@dataclass(frozen=True)
class Period:
    """What a clock showed during an episode and its set-up."""

    end: datetime
    #: The episode's length.
    seconds: float

    @classmethod
    def on_this_machine(cls, end: datetime, seconds: float) -> list[Period]:
        """Return the period in local time and in UTC, since an agent may print either."""
        return [cls(end.astimezone(), seconds), cls(end.astimezone(UTC), seconds)]

    def holds(self, time: str) -> bool:
        """Say whether the clock showed this time or date at some moment."""
        moment = self.end - timedelta(seconds=self.seconds) - _SET_UP
        while moment <= self.end + _MINUTE:
            if _denotes(time, moment):
                return True
            moment += _MINUTE
        return False


def _denotes(time: str, moment: datetime) -> bool:
    """Say whether a match of ``TIME`` is a way to write this moment's minute or its day."""
    numbers = [int(digits) for digits in re.findall(r"\d+", time)]
    if "-" in time:
        return numbers == [moment.year, moment.month, moment.day]
    if ":" not in time:
        return _MONTHS[moment.month - 1] in time and numbers[0] == moment.day
    half = time[-2:].upper()
    if half in ("AM", "PM") and (half == "PM") != (moment.hour >= 12):
        return False
    return numbers[0] in (moment.hour, moment.hour % 12 or 12) and numbers[1] == moment.minute


def _ticking_times(screens: Iterable[Screen]) -> set[str]:
    """Return what the clocks and timers of these screens show."""
    texts = []
    for screen in screens:
        for node in find_ticking(screen.nodes):
            texts += [node.text, node.description]
    return set(times_in("\n".join(texts)))


def _steady_times(screens: Iterable[Screen]) -> set[str]:
    """Return the times and dates that these screens show outside their clocks and timers."""
    screens = list(screens)
    texts = []
    for screen in screens:
        for node in screen.nodes:
            texts += [node.text, node.description]
    return set(times_in("\n".join(texts))) - _ticking_times(screens)


@dataclass(frozen=True)
class AnyButTheTasks:
    """A cassette's rule: a time may change, unless it is one of the task's own values.

    The functions are called only once a time has changed, since one of them asks the device.
    """

    #: The goal and the parameters.
    task_text: str
    #: Gives the screens whose times count as the task's own.
    screens: Callable[[], Iterable[Screen]]
    #: Gives what the device's clock and this machine's have shown in the episode.
    periods: Callable[[], Sequence[Period]]

    def __call__(self, change: Change) -> bool:
        if change.sent in times_in(self.task_text):
            # A clock may happen to show the task's time. The recording then has that time too.
            return change.sent in change.all_recorded and self._is_present(change.sent)
        if change.sent in _steady_times(self.screens()):
            return self._is_present(change.sent)
        return True

    def _is_present(self, time: str) -> bool:
        return any(period.holds(time) for period in self.periods())


@dataclass(frozen=True)
class ClocksAlone:
    """A stored run's rule: a time may change only where it is shown to come from a clock.

    The agent sees the recorded screens, so any other change is the agent's own.
    """

    #: Gives the recorded screens.
    screens: Callable[[], Iterable[Screen]]
    #: What this machine's clock showed in the recording, and a function that gives it for now.
    recorded_periods: Sequence[Period]
    periods: Callable[[], Sequence[Period]]

    def __call__(self, change: Change) -> bool:
        was_then = any(period.holds(change.recorded) for period in self.recorded_periods)
        is_now = any(period.holds(change.sent) for period in self.periods())
        if was_then and is_now:
            return True
        # An agent that looks by itself may have seen a clock a moment before we stored the screen.
        return change.sent in _ticking_times(self.screens())
