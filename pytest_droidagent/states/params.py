"""A task's parameters, as placeholders reach them."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any

from ..core.errors import UsageError, did_you_mean

Params = Mapping[str, Any]

#: The item that a ``for_each`` is at.
EACH = "each"
_DURATIONS = ("duration_mins", "duration_minutes", "duration")
#: Values that screens show and that tasks give in parts, with those parts.
DERIVED = {
    "date": ("year", "month", "day"),
    "start_time": ("hour", "minute"),
    "end_time": _DURATIONS,
}
_DAY = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_TIME = re.compile(r"(\d\d?):(\d\d)(?::\d\d)?")
_UNIX_TIME = re.compile(r"[12]\d{9}(\d{3})?")


def with_derived(params: Params) -> dict[str, Any]:
    """Return the parameters with those of ``DERIVED`` whose parts they hold."""
    derived: dict[str, Any] = {}
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        day = date(int(params["year"]), int(params["month"]), int(params["day"]))
        derived["date"] = day.isoformat()
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        start = datetime(2000, 1, 1, int(params["hour"]), int(params.get("minute", 0)))
        derived["start_time"] = f"{start:%H:%M}"
        durations = [params[name] for name in _DURATIONS if name in params]
        if durations:
            end = start + timedelta(minutes=int(durations[0]))
            derived["end_time"] = f"{end:%H:%M}"
    return derived | dict(params)


def look_up(params: Params, path: str) -> Any:
    """Return a parameter. A path such as ``rows.0.name`` reaches into lists and mappings."""
    value: Any = params
    for part in path.split("."):
        if isinstance(value, Mapping) and part in value:
            value = value[part]
        elif isinstance(value, list | tuple) and part.isdecimal() and int(part) < len(value):
            value = value[int(part)]
        else:
            known = [str(key) for key in value] if isinstance(value, Mapping) else []
            advice = did_you_mean(part, known) or f" There are: {', '.join(known) or 'none'}."
            raise UsageError(f"no parameter {path!r}.{advice}")
    return value


def as_datetime(value: object) -> datetime | None:
    """Read a date that is written year first, a time, or a Unix time in seconds or milliseconds."""
    text = str(value).strip()
    day = _DAY.fullmatch(text)
    time = _TIME.fullmatch(text)
    with suppress(ValueError):
        if day:
            return datetime(int(day[1]), int(day[2]), int(day[3]))
        if time:
            return datetime(2000, 1, 1, hour=int(time[1]), minute=int(time[2]))
        if _UNIX_TIME.fullmatch(text):
            return datetime.fromtimestamp(int(text[:10]), UTC)
        if _DAY.match(text):
            return datetime.fromisoformat(text)
    return None
