"""Recognises a task's parameters in the text of a screen."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ...core.secrets import MASK, mask
from .. import text
from ..params import DERIVED, Params, as_moment

_DATES = ("%B %-d", "%b %-d", "%B %d", "%b %d", "%-d %B", "%-d %b", "%m/%d/%Y", "%-m/%-d/%y")
_TIMES = ("%H:%M", "%-H:%M", "%-I:%M %p", "%I:%M %p")
_VOLATILE = re.compile(
    r"\d|\b(today|tomorrow|yesterday|now|ago|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?"
    r"|january|february|march|april|may|june|july|august|september|october|november|december)\b",
    re.IGNORECASE,
)


def is_stable(words: str) -> bool:
    """Whether a text can be written down as it is: no clock, date, count or secret."""
    return bool(words) and not _VOLATILE.search(words) and not is_secret(words)


def is_secret(words: str) -> bool:
    return MASK in mask(words)


def item_of(path: str) -> tuple[str, ...]:
    """What ``name2`` shares with ``amount2``, and ``rows.1.name`` with ``rows.1.amount``."""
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


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping | list | tuple):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _leaves(item, f"{path}.{key}")
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield path[1:], value


def _formats(path: str, value: object) -> list[str]:
    words = str(value)
    if re.fullmatch(r"\+?[\d ().-]{7,}", words) and not re.fullmatch(r"\d+\.\d+", words):
        if not isinstance(value, str) or not as_moment(value):
            return ["digits", "cents"] if isinstance(value, int) else ["digits"]
    elif re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", words):
        month = ["%B", "%b"] * path.endswith("month")
        return ["number", *["cents"] * (len(words) > 2 and words.isdecimal()), *month]
    if as_moment(value):
        return [*_DATES * (len(words) > 8 or ":" not in words), *_TIMES * (":" in words), ""]
    return ["", "stem"] if re.search(r"\w\.[A-Za-z]\w{0,3}$", words) else [""]


def _spellings(path: str, value: object) -> Iterator[Spelling]:
    for spec in _formats(path, value):
        placeholder = f"{{{path}:{spec}}}" if spec else f"{{{path}}}"
        with suppress(ValueError):
            if (source := text.render(value, spec)[1]) and text.PLACEHOLDER.fullmatch(placeholder):
                pattern = re.compile(f"{text.EDGE}{source}{text.EDGE}", re.IGNORECASE)
                yield Spelling(path, placeholder, pattern)


class Vocabulary:
    def __init__(self, params: Params, said: str, given: Collection[str]) -> None:
        """A parameter *matters* if it was ``given`` by name, or occurs in what was ``said``.

        That is the goal and what the agent typed or tapped. The rest describe distractors.
        """
        parts = {part for name, names in DERIVED.items() if name in params for part in names}
        leaves = [pair for pair in _leaves(params, "") if not is_secret(str(pair[1]))]
        self.is_empty = not params
        self._spellings = [
            spelling
            for path, value in sorted(leaves, key=lambda pair: (pair[0].count("."), pair[0]))
            if path not in parts
            for spelling in _spellings(path, value)
        ]
        said = text.normalise(said)
        heard = {s.path for s in self._spellings if s.pattern.search(said)}
        self.matters = {
            path
            for path, _ in leaves
            if path.partition(".")[0] in (*given, *DERIVED) or path in heard
            if path not in parts
        }
        # A field of a list matters only if it does in every item: a distractor may share a word.
        fields = {_field(path) for path, _ in leaves if path not in self.matters}
        self.matters = {path for path in self.matters if _field(path) not in fields}
        self._cache: dict[tuple[str, tuple[str, ...]], Phrase | None] = {}

    def phrase(self, words: str, item: tuple[str, ...] = ()) -> Phrase | None:
        """``item`` decides between parameters that happen to have the same value."""
        if (words, item) not in self._cache:
            self._cache[words, item] = self._phrase(text.normalise(words), item)
        return self._cache[words, item]

    def _phrase(self, words: str, item: tuple[str, ...]) -> Phrase | None:
        hits = [(m.span(), s) for s in self._spellings for m in s.pattern.finditer(words)]
        hits.sort(
            key=lambda hit: (
                hit[0][0] - hit[0][1],
                hit[1].path not in self.matters,
                item_of(hit[1].path) not in ((), item),
            )
        )
        chosen: list[tuple[tuple[int, int], Spelling]] = []
        for (start, end), spelling in hits:
            if all(end <= other[0] or other[1] <= start for other, _ in chosen):
                chosen.append(((start, end), spelling))
        wanted = [spelling for _, spelling in chosen if spelling.path in self.matters]
        if not wanted:
            return None
        template, rest, position = "", "", 0
        for (start, end), spelling in sorted(chosen, key=lambda hit: hit[0]):
            template += text.escape(words[position:start]) + spelling.placeholder
            rest, position = rest + words[position:start], end
        if re.search(r"\w", rest := rest + words[position:]) or is_secret(rest):
            return Phrase(wanted[0].placeholder, frozenset([wanted[0].path]), whole=False)
        paths = frozenset(spelling.path for spelling in wanted)
        return Phrase(template + text.escape(words[position:]), paths, whole=True)


def _field(path: str) -> str:
    return re.sub(r"\.\d+(?=\.|$)", ".*", path)
