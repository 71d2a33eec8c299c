"""Numbers as people read them. What was not measured is a dash, never 0."""

import math
from collections.abc import Iterable
from datetime import UTC, datetime
from statistics import NormalDist, fmean

NONE = "\N{EN DASH}"


def mean(values: Iterable[float | None]) -> float | None:
    measured = [value for value in values if value is not None]
    return fmean(measured) if measured else None


def interval(successes: int, trials: int) -> tuple[float, float] | None:
    """Wilson's 95% interval. SciPy has it, but would add a second to every run."""
    if not trials:
        return None
    z = NormalDist().inv_cdf(0.975)
    centre = (successes + z**2 / 2) / (trials + z**2)
    half = z * math.sqrt(successes * (trials - successes) / trials + z**2 / 4) / (trials + z**2)
    return max(0, centre - half), min(1, centre + half)


def tenths(value: float | None) -> str:
    return NONE if value is None else f"{value:.1f}"


def number(value: float | None) -> str:
    return tenths(value).removesuffix(".0")


def signed(value: float | None) -> str:
    if value is None:
        return NONE
    sign = "" if round(value, 1) == 0 else "+" if value > 0 else "\N{MINUS SIGN}"
    return sign + number(abs(value))


def percent(share: float | None) -> str:
    """Only all is 100%, and only none is 0%."""
    if share is None:
        return NONE
    return f"{share:.0%}" if share in (0, 1) else f"{min(max(share, 0.01), 0.99):.0%}"


def compact(count: float | None) -> str:
    if count is None:
        return NONE
    for unit, size in (("M", 1e6), ("k", 1e3)):
        if count >= size * 0.99995:
            return f"{number(count / size)}{unit}"
    return f"{count:.0f}"


def money(dollars: float | None) -> str:
    if dollars is None:
        return NONE
    return f"${dollars:.4f}" if 0 < dollars < 0.1 else f"${dollars:,.2f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return NONE
    if seconds < 10:
        return f"{seconds:.1f} s" if isinstance(seconds, float) else f"{seconds} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes} min {rest} s".removeprefix("0 min ").removesuffix(" 0 s")
    return "{} h {} min".format(*divmod(minutes, 60)).removesuffix(" 0 min")


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def date(stamp: str | None, form: str = "%d %b %Y, %H:%M UTC") -> str:
    return f"{datetime.fromisoformat(stamp).astimezone(UTC):{form}}".lstrip("0") if stamp else ""
