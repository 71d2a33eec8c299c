"""How alike two texts or two screens are, from 0 to 1.

Opposites are spelt and embedded more alike than synonyms are, so no score decides alone: texts
that differ in a number, a negation or a word such as on and off score 0.
"""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from .text import normalise

#: The default thresholds, by whether embeddings are used. 0.85 is LlamaTouch's.
TEXT_THRESHOLD = {False: 0.8, True: 0.75}
SCREEN_THRESHOLD = {False: 0.7, True: 0.85}

#: Pairs of sets of words. Each word of one set is the opposite of each word of the other.
_OPPOSITES = [
    (set(one.split()), set(other.split()))
    for one, other in (
        ("on enable enabled activate activated", "off disable disabled deactivate deactivated"),
        ("yes allow allowed accept true", "no deny denied decline block blocked false"),
        ("show shown", "hide hidden"),
        ("open opened", "close closed"),
        ("start started", "stop stopped end"),
        ("add added", "remove removed delete deleted"),
        ("max maximum up increase", "min minimum down decrease"),
        ("in", "out"),
        ("first", "last"),
        ("am", "pm"),
        ("开 开启", "关 关闭"),
    )
]
_NEGATING_PREFIXES = ("un", "dis", "de", "in", "non")
_NEGATIONS = {"not", "no", "never", "cannot", "without"}
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
_DIGITS = {word: str(number) for number, word in enumerate(_NUMBER_WORDS.split())}
#: A number, one character of a script that has no spaces, or a run of letters.
_WORD = re.compile(r"(?:(?<!\w)-)?\d+(?:[.,:]\d+)*|[\u2e80-\ud7ff]|[^\W\d_\u2e80-\ud7ff]+")


def text_similarity(wanted: str, found: str, embeddings: bool = False) -> float:
    """Return how alike two texts are: in spelling, in any order of words, or else in meaning."""
    wanted_words = _words(wanted)
    found_words = _words(found)
    if not wanted_words or not found_words:  # Symbols alone have to be equal.
        symbols = normalise(wanted)
        return 1 if symbols and symbols == normalise(found) else 0
    if _numbers(wanted_words) != _numbers(found_words) or _are_opposed(wanted_words, found_words):
        return 0
    if embeddings:
        from .embeddings import cosines

        return float(cosines([wanted], [found])[0, 0])
    if not 1 / 4 < len(wanted) / len(found) < 4:  # This spares long texts a quadratic comparison.
        return 0
    as_written = _spelling_similarity(wanted_words, found_words)
    in_any_order = _spelling_similarity(sorted(wanted_words), sorted(found_words))
    return max(as_written, in_any_order)


def screen_similarity(wanted: Sequence[str], found: Sequence[str], embeddings: bool) -> float:
    """Return how alike the lines of two screens are. Every line counts, however many there are."""
    if not wanted or not found or opposite_lines(wanted, found):
        return 0
    if embeddings:
        from .embeddings import cosines

        table = cosines(wanted, found)
        return float(table.max(axis=0).mean() + table.max(axis=1).mean()) / 2
    wanted_words = Counter(word for line in wanted for word in _words(line))
    found_words = Counter(word for line in found for word in _words(line))
    shared = (wanted_words & found_words).total()
    return 2 * shared / max(1, wanted_words.total() + found_words.total())


def opposite_lines(wanted: Sequence[str], found: Sequence[str]) -> tuple[str, str] | None:
    """Return a wanted line that is missing, and a found one that says its opposite by one word."""
    wanted_lines = {_words(line): line for line in wanted}
    found_lines = {_words(line): line for line in found}
    missing = sorted(wanted_lines.keys() - found_lines.keys())
    unexpected = sorted(found_lines.keys() - wanted_lines.keys())
    for one in missing:
        for other in unexpected:
            if _differ_in_one_word(one, other) and _are_opposed(one, other):
                return wanted_lines[one], found_lines[other]
    return None


@lru_cache(maxsize=8192)
def _words(text: str) -> tuple[str, ...]:
    """Split a text into words in lower case, with small numbers as digits."""
    text = normalise(text).casefold().replace("n't", " not")
    return tuple(_DIGITS.get(word, word) for word in _WORD.findall(text))


def _numbers(words: Sequence[str]) -> list[str]:
    return [word for word in words if word[-1].isdigit()]


def _spelling_similarity(one: Sequence[str], other: Sequence[str]) -> float:
    return SequenceMatcher(None, "".join(one), "".join(other), autojunk=False).ratio()


def _differ_in_one_word(one: Sequence[str], other: Sequence[str]) -> bool:
    if len(one) != len(other):
        return False
    return sum(ours != theirs for ours, theirs in zip(one, other, strict=True)) == 1


def _are_opposed(one: Sequence[str], other: Sequence[str]) -> bool:
    """Whether one text negates the other, by "not", by an opposite word or by a prefix."""
    if _NEGATIONS.isdisjoint(one) != _NEGATIONS.isdisjoint(other):
        return True
    for positive, negative in _OPPOSITES:
        our_sides = _sides_taken(one, positive, negative)
        their_sides = _sides_taken(other, positive, negative)
        if our_sides and their_sides and our_sides != their_sides:
            return True
    only_ours = set(one) - set(other)
    only_theirs = set(other) - set(one)
    return _has_negated(only_ours, among=only_theirs) or _has_negated(only_theirs, among=only_ours)


def _sides_taken(words: Sequence[str], positive: set[str], negative: set[str]) -> list[bool]:
    """Return, for each word that is in either set, whether it is in the positive one."""
    return [word in positive for word in words if word in positive or word in negative]


def _has_negated(words: set[str], among: set[str]) -> bool:
    """Whether one of the words is among the others with a negating prefix."""
    return any(prefix + word in among for word in words for prefix in _NEGATING_PREFIXES)
