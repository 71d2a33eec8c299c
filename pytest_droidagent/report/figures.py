"""Formats numbers for people to read. What was not measured is a dash, never 0."""

import math
from collections.abc import Iterable
from datetime import UTC, datetime
from statistics import NormalDist, fmean

from ..core.result import Result

#: The dash that is shown for a figure which was not measured.
NONE = "\N{EN DASH}"


def mean(values: Iterable[float | None]) -> float | None:
    """The mean of the values that were measured; ``None`` if none was."""
    measured = [value for value in values if value is not None]
    return fmean(measured) if measured else None


def interval(successes: int, trials: int) -> tuple[float, float] | None:
    """Wilson's 95% interval for a success rate; ``None`` with no trials."""
    if not trials:
        return None
    z = NormalDist().inv_cdf(0.975)
    failures = trials - successes
    centre = (successes + z**2 / 2) / (trials + z**2)
    margin = z * math.sqrt(successes * failures / trials + z**2 / 4) / (trials + z**2)
    return max(0, centre - margin), min(1, centre + margin)


def tenths(value: float | None) -> str:
    """A number with one decimal, as ``90.0``."""
    return NONE if value is None else f"{value:.1f}"


def number(value: float | None) -> str:
    """A number with at most one decimal, as ``90`` or ``47.5``."""
    return tenths(value).removesuffix(".0")


def signed(value: float | None) -> str:
    """A change, as ``+2.5``. One that rounds to 0 has no sign."""
    if value is None:
        return NONE
    if round(value, 1) == 0:
        return "0"
    sign = "+" if value > 0 else "\N{MINUS SIGN}"
    return sign + number(abs(value))


def percent(share: float | None) -> str:
    """A share in whole percent, which is never rounded up to 100% or down to 0%."""
    if share is None:
        return NONE
    if 0 < share < 1:
        share = min(max(share, 0.01), 0.99)
    return f"{share:.0%}"


def compact(count: float | None) -> str:
    """A count in few characters, as ``999``, ``1.5k`` or ``2M``."""
    if count is None:
        return NONE
    for unit, size in (("M", 1e6), ("k", 1e3)):
        if count >= size * 0.99995:  # so that 999,990 is 1M and not 1000k
            return f"{number(count / size)}{unit}"
    return f"{count:.0f}"


def money(dollars: float | None) -> str:
    """An amount in dollars, with four decimals if it is under ten cents."""
    if dollars is None:
        return NONE
    return f"${dollars:.4f}" if 0 < dollars < 0.1 else f"${dollars:,.2f}"


def duration(seconds: float | None) -> str:
    """A time in at most two units, as ``0.5 s``, ``10 min 1 s`` or ``1 h``."""
    if seconds is None:
        return NONE
    if seconds < 10 and isinstance(seconds, float):
        return f"{seconds:.1f} s"
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours} h {minutes} min" if minutes else f"{hours} h"
    if minutes:
        return f"{minutes} min {seconds} s" if seconds else f"{minutes} min"
    return f"{seconds} s"


def sentence(text: str) -> str:
    """The text with a capital first letter, and the rest as it is."""
    return text[:1].upper() + text[1:]


def date(stamp: str | None, form: str = "%d %b %Y, %H:%M UTC") -> str:
    """An ISO 8601 time in UTC, as ``5 Mar 2026, 12:00 UTC``; empty if there is none."""
    if not stamp:
        return ""
    moment = datetime.fromisoformat(stamp).astimezone(UTC)
    return moment.strftime(form).lstrip("0")


def attempt_name(result: Result) -> str:
    """Which of its task's episodes a result is, as ``Trial 0`` or ``Trial 0, rerun 2``."""
    name = f"Trial {result.trial}"
    if result.round:
        name += f", round {result.round}"
    if result.rerun:
        name += f", rerun {result.rerun}"
    return name
