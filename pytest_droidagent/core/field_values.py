"""Converts what an agent gave for a field of an action, or raises ``InvalidAction``."""

import math
from contextlib import suppress
from typing import Any

from .errors import InvalidAction, short_repr

#: The limits of any field. Python cannot even print a number of over 4,300 digits.
MAX_DIGITS = 100
MAX_TEXT_LENGTH = 1_000_000
#: The longest wait, long press or drag.
MAX_SECONDS = 60
#: The two values of ``goal_status``, each with the words that agents use for it.
_GOAL_STATUSES = {
    "complete": (
        "complete", "completed", "task_complete", "success", "successful", "succeeded", "done",
        "finish", "finished",
    ),
    "infeasible": (
        "infeasible", "task_infeasible", "impossible", "task_impossible", "fail", "failed",
        "failure",
    ),
}  # fmt: skip


def to_flag(key: str, value: Any) -> bool:
    """Return a truth value. 0 and 1 count as such, but text does not."""
    try:
        if value in (True, False):
            return bool(value)
    except (ValueError, ArithmeticError):
        pass  # An array, for one, cannot even be compared with a truth value.
    raise InvalidAction(f"{key} must be true or false, got {short_repr(value)}")


def to_whole_number(key: str, value: Any) -> int:
    """Return an ``int``. A fraction is cut off."""
    try:
        number = int(value)
    except (TypeError, ValueError, OverflowError):
        raise InvalidAction(f"{key} must be a number, got {short_repr(value)}") from None
    _check_digits(key, number)
    return number


def to_number(key: str, value: Any) -> float:
    """Return a finite number, which is an ``int`` if it is whole."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = float(value)
    whole = to_whole_number(key, value)
    if isinstance(value, bytes) or whole == value:
        return whole
    return float(value)


def to_seconds(value: Any) -> float:
    """Return a duration from 0 to ``MAX_SECONDS``."""
    seconds = to_number("seconds", value)
    if not 0 <= seconds <= MAX_SECONDS:
        raise InvalidAction(f"seconds must be from 0 to {MAX_SECONDS}, got {short_repr(value)}")
    return seconds


def to_goal_status(text: str) -> str:
    """Return ``complete`` or ``infeasible``, for any of the words that agents use for them."""
    word = text.strip().lower().replace(" ", "_")
    for status, words in _GOAL_STATUSES.items():
        if word in words:
            return status
    raise InvalidAction(f"goal_status must be complete or infeasible, got {short_repr(text)}")


def to_text(key: str, value: Any) -> str:
    """Return text, or a finite number as text, in a form that can be stored."""
    is_finite_float = isinstance(value, float) and math.isfinite(value)
    if not (isinstance(value, str | int) or is_finite_float):
        raise InvalidAction(f"{key} must be text, got {short_repr(value)}")
    if isinstance(value, int):
        _check_digits(key, value)
    text = str(value)
    if len(text) > MAX_TEXT_LENGTH:
        raise InvalidAction(
            f"{key} has {len(text):,} characters, over the limit of {MAX_TEXT_LENGTH:,}"
        )
    # A model's JSON can hold half a surrogate pair, which no file or socket would take.
    return text.encode(errors="backslashreplace").decode()


def _check_digits(key: str, number: int) -> None:
    if abs(number) >= 10**MAX_DIGITS:
        raise InvalidAction(f"{key} is a number of over {MAX_DIGITS} digits")
