"""Parsers of the values that only one option takes. Each imports what it needs when called."""

from __future__ import annotations

import math
import os
import re
import shlex
from typing import TYPE_CHECKING

from ..gate.rules import MAX_RERUNS
from .option import names, number, one_of, whole

if TYPE_CHECKING:
    from ..core.coordinates import Scale
    from ..core.score import Scoring
    from ..models.meter import Prices

MAX_TRIALS = 1000


def trials(text: str) -> int:
    count = whole(1)(text)
    if count > MAX_TRIALS:
        raise ValueError(f"the limit is {MAX_TRIALS} trials")
    return count


def rotation_key(text: str) -> str:
    if not text.strip():  # as from a variable that is not set
        raise ValueError("expected some text, such as the commit, HEAD or off")
    return text.strip()


def reruns(text: str) -> int:
    count = whole(0)(text)
    if count > MAX_RERUNS:
        raise ValueError(f"the limit is {MAX_RERUNS} reruns")
    return count


def points_or_off(text: str) -> float | None:
    if text.strip().lower() == "off":
        return None
    try:
        return number(1, 100)(text.strip().removesuffix("%"))
    except ValueError:
        raise ValueError(
            f"expected points from 1 to 100, such as 5, or off, got {text!r}"
        ) from None


def round_number(text: str) -> int:
    from ..gate.boundaries import MAX_ROUNDS

    number = whole(2)(text)
    if number > MAX_ROUNDS:
        raise ValueError(f"the limit is {MAX_ROUNDS} rounds")
    return number


def scoring(values: list[str]) -> Scoring:
    from ..core.score import Scoring

    return Scoring.parse(list(names(values)))


def coordinates(text: str) -> Scale:
    from ..core.coordinates import Scale

    return Scale.parse(text)


def shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if not (found and 1 <= int(found[1]) <= int(found[2])):
        raise ValueError(f"expected K/N, with K from 1 to N, got {text!r}")
    return int(found[1]), int(found[2])


def shell_words(values: list[str]) -> tuple[str, ...]:
    words: list[str] = []
    for value in values:
        words += shlex.split(value, posix=os.name == "posix")
    return tuple(words)


def observation_method(text: str) -> str:
    from .observation import METHODS

    return one_of("auto", *METHODS)(text)


def percent(text: str) -> float:
    return number(0)(text.strip().removesuffix("%"))


def dollars(text: str) -> float:
    amount = number(0)(text.strip().removeprefix("$"))
    if not amount:
        raise ValueError("expected more than 0 dollars; --droid-record replay spends nothing")
    return amount


def prices(entries: list[str]) -> Prices:
    from ..models.meter import parse_prices

    return parse_prices(entries)


def patterns(texts: list[str]) -> tuple[re.Pattern[str], ...]:
    try:
        return tuple(re.compile(text) for text in texts)
    except re.error as error:
        raise ValueError(f"{error.pattern!r} is not a regular expression: {error}") from None


def seconds_or_off(text: str) -> float:
    if text.strip().lower() == "off":
        return math.inf
    try:
        return number(0)(text)
    except ValueError:
        raise ValueError(f"expected a number of seconds or off, got {text!r}") from None
