"""Recognises a task's parameters in the text of a screen."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...core.secrets import MASK, mask
from .. import text
from ..params import DERIVED, Params, as_datetime

_DATES = ("%B %-d", "%b %-d", "%B %d", "%b %d", "%-d %B", "%-d %b", "%m/%d/%Y", "%-m/%-d/%y")
_TIMES = ("%H:%M", "%-H:%M", "%-I:%M %p", "%I:%M %p")
_PHONE_NUMBER = re.compile(r"\+?[\d ().-]{7,}")
_DECIMAL_FRACTION = re.compile(r"\d+\.\d+")
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")
_FILE_NAME = re.compile(r"\w\.[A-Za-z]\w{0,3}$")
#: What differs from day to day or from run to run.
_VOLATILE = re.compile(
    r"\d|\b(today|tomorrow|yesterday|now|ago|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?"
    r"|january|february|march|april|may|june|july|august|september|october|november|december)\b",
    re.IGNORECASE,
)


def is_stable(words: str) -> bool:
    """Whether a text can be written down as it is: no clock, date, count or secret."""
    return bool(words) and not _VOLATILE.search(words) and not is_secret(words)


def is_secret(words: str) -> bool:
    """Whether a text holds a secret, or the mask in place of one."""
    return MASK in mask(words)


def item_numbers(path: str) -> tuple[str, ...]:
    """Return the numbers in a parameter's path, which say what item of a list it belongs to.

    ``name2`` shares them with ``amount2``, and ``rows.1.name`` with ``rows.1.amount``.
    """
    return tuple(re.findall(r"\d+", path))


@dataclass(frozen=True)
class Spelling:
    """One way in which a parameter can be shown."""

    path: str
    placeholder: str
    pattern: re.Pattern[str]


@dataclass(frozen=True)
class Phrase:
    """A text with placeholders. If it is not ``whole``, other words stood around it."""

    template: str
    paths: frozenset[str]
    whole: bool


class _Occurrence(NamedTuple):
    """The place in a text at which a parameter is spelt."""

    start: int
    end: int
    spelling: Spelling


class Vocabulary:
    """The spellings of a task's parameters.

    A parameter *matters* if it was ``given`` by name, or occurs in what was ``said``: the goal,
    and what the agent typed or tapped. The others describe distractors.
    """

    def __init__(self, params: Params, said: str, given: Collection[str]) -> None:
        self.is_empty = not params
        values = [(path, value) for path, value in _flatten(params) if not is_secret(str(value))]
        values.sort(key=_shallowest_first)
        # A date is recognised whole, and its year, month and day are not.
        parts = {part for name, names in DERIVED.items() if name in params for part in names}

        self._spellings: list[Spelling] = []
        for path, value in values:
            if path not in parts:
                self._spellings += _spellings(path, value)

        paths = {path for path, _ in values}
        named = {path for path in paths - parts if path.partition(".")[0] in (*given, *DERIVED)}
        spoken = self._paths_spelt_in(said)
        self._matters = _paths_that_matter(paths, mentioned=named | spoken)
        self._cache: dict[tuple[str, tuple[str, ...]], Phrase | None] = {}

    def _paths_spelt_in(self, words: str) -> set[str]:
        words = text.normalise(words)
        return {spelling.path for spelling in self._spellings if spelling.pattern.search(words)}

    def phrase(self, words: str, item: tuple[str, ...] = ()) -> Phrase | None:
        """Return a text with placeholders for its parameters, if it shows one that matters.

        ``item`` decides between parameters that happen to have the same value.
        """
        if (words, item) not in self._cache:
            self._cache[words, item] = self._phrase(text.normalise(words), item)
        return self._cache[words, item]

    def _phrase(self, words: str, item: tuple[str, ...]) -> Phrase | None:
        occurrences = self._occurrences(words, item)
        important = [each.spelling for each in occurrences if each.spelling.path in self._matters]
        if not important:
            return None

        template = ""
        other_words = ""
        position = 0
        for start, end, spelling in sorted(occurrences, key=lambda each: (each.start, each.end)):
            template += text.escape(words[position:start]) + spelling.placeholder
            other_words += words[position:start]
            position = end
        template += text.escape(words[position:])
        other_words += words[position:]

        if re.search(r"\w", other_words) or is_secret(other_words):
            best = important[0]
            return Phrase(best.placeholder, frozenset([best.path]), whole=False)
        return Phrase(template, frozenset(spelling.path for spelling in important), whole=True)

    def _occurrences(self, words: str, item: tuple[str, ...]) -> list[_Occurrence]:
        """Return the places at which a text spells parameters, best first and none overlapping."""

        def best_first(occurrence: _Occurrence) -> tuple[int, bool, bool]:
            length = occurrence.end - occurrence.start
            path = occurrence.spelling.path
            is_of_other_item = item_numbers(path) not in ((), item)
            return -length, path not in self._matters, is_of_other_item

        found = []
        for spelling in self._spellings:
            for place in spelling.pattern.finditer(words):
                found.append(_Occurrence(place.start(), place.end(), spelling))
        chosen: list[_Occurrence] = []
        for one in sorted(found, key=best_first):
            if all(one.end <= other.start or other.end <= one.start for other in chosen):
                chosen.append(one)
        return chosen


def _flatten(value: Any, parents: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    """Yield the path and the value of each text and number in nested lists and mappings."""
    if isinstance(value, list | tuple):
        value = dict(enumerate(value))
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _flatten(item, (*parents, str(key)))
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield ".".join(parents), value


def _shallowest_first(parameter: tuple[str, Any]) -> tuple[int, str]:
    path, _ = parameter
    return path.count("."), path


def _paths_that_matter(paths: set[str], mentioned: set[str]) -> set[str]:
    """Return the mentioned paths, but a list's field only if it is mentioned in every item.

    A distractor may share a word with the goal.
    """
    unimportant = {_in_any_item(path) for path in paths - mentioned}
    return {path for path in mentioned if _in_any_item(path) not in unimportant}


def _in_any_item(path: str) -> str:
    """Turn ``rows.1.name`` into ``rows.*.name``."""
    return re.sub(r"\.\d+(?=\.|$)", ".*", path)


def _spellings(path: str, value: object) -> Iterator[Spelling]:
    for spec in _formats(path, value):
        placeholder = "{" + (f"{path}:{spec}" if spec else path) + "}"
        try:
            expression = text.render(value, spec).expression
        except ValueError:
            continue
        if expression and text.PLACEHOLDER.fullmatch(placeholder):
            pattern = re.compile(f"{text.EDGE}{expression}{text.EDGE}", re.IGNORECASE)
            yield Spelling(path, placeholder, pattern)


def _formats(path: str, value: object) -> list[str]:
    """Return the formats in which an app might show a value. An empty one shows it as it is."""
    words = str(value)
    is_datetime = as_datetime(value) is not None
    if _PHONE_NUMBER.fullmatch(words) and not _DECIMAL_FRACTION.fullmatch(words):
        if isinstance(value, int):
            return ["digits", "cents"]
        if not (isinstance(value, str) and is_datetime):  # "2023-10-24" has that form too.
            return ["digits"]
    elif _NUMBER.fullmatch(words):
        return _number_formats(path, words)
    if is_datetime:
        return _datetime_formats(words)
    if _FILE_NAME.search(words):
        return ["", "stem"]
    return [""]


def _number_formats(path: str, words: str) -> list[str]:
    formats = ["number"]
    if len(words) > 2 and words.isdecimal():
        formats.append("cents")
    if path.endswith("month"):
        formats += ["%B", "%b"]
    return formats


def _datetime_formats(words: str) -> list[str]:
    if ":" not in words:
        return [*_DATES, ""]
    if len(words) <= len("23:59:59"):
        return [*_TIMES, ""]
    return [*_DATES, *_TIMES, ""]
