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
_NEGATIONS = {"not", "no", "never", "cannot", "without"}
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
_DIGITS = {word: str(number) for number, word in enumerate(_NUMBER_WORDS.split())}
_WORD = re.compile(r"(?:(?<!\w)-)?\d+(?:[.,:]\d+)*|[\u2e80-\ud7ff]|[^\W\d_\u2e80-\ud7ff]+")


@lru_cache(maxsize=8192)
def _words(text: str) -> tuple[str, ...]:
    text = normalise(text).casefold().replace("n't", " not")
    return tuple(_DIGITS.get(word, word) for word in _WORD.findall(text))


def _opposed(one: Sequence[str], other: Sequence[str]) -> bool:
    ours, theirs = set(one), set(other)
    if bool(ours & _NEGATIONS) != bool(theirs & _NEGATIONS):
        return True
    for pair in _OPPOSITES:
        a, b = (
            [word in pair[0] for word in words if word in pair[0] | pair[1]]
            for words in (one, other)
        )
        if a and b and a != b:
            return True
    ours, theirs = ours - theirs, theirs - ours
    return any(
        prefix + word in others
        for words, others in ((ours, theirs), (theirs, ours))
        for word in words
        for prefix in ("un", "dis", "de", "in", "non")
    )


def _numbers(words: Sequence[str]) -> list[str]:
    return [word for word in words if word[-1].isdigit()]


def text_similarity(wanted: str, found: str, embeddings: bool = False) -> float:
    one, other = _words(wanted), _words(found)
    if not one or not other:
        return float(bool(normalise(wanted)) and normalise(wanted) == normalise(found))
    if _numbers(one) != _numbers(other) or _opposed(one, other):
        return 0
    if embeddings:
        from .embeddings import cosines

        return float(cosines([wanted], [found])[0, 0])
    if not 1 / 4 < len(wanted) / len(found) < 4:  # spares the quadratic comparison of long texts
        return 0
    return max(
        SequenceMatcher(None, "".join(a), "".join(b), autojunk=False).ratio()
        for a, b in ((one, other), (sorted(one), sorted(other)))
    )


def flipped(wanted: Sequence[str], found: Sequence[str]) -> tuple[str, str] | None:
    """A line that is missing, and the line that says its opposite in the same words."""
    ours, theirs = ({_words(line): line for line in lines} for lines in (wanted, found))
    for one in sorted(ours.keys() - theirs.keys()):
        for other in sorted(theirs.keys() - ours.keys()):
            twins = len(one) == len(other) and sum(map(str.__ne__, one, other)) == 1
            if twins and _opposed(one, other):
                return ours[one], theirs[other]
    return None


def screen_similarity(wanted: Sequence[str], found: Sequence[str], embeddings: bool) -> float:
    """Every line counts, however long the screen is."""
    if not wanted or not found or flipped(wanted, found):
        return 0
    if embeddings:
        from .embeddings import cosines

        table = cosines(wanted, found)
        return float(table.max(axis=0).mean() + table.max(axis=1).mean()) / 2
    ours, theirs = (Counter(w for line in lines for w in _words(line)) for lines in (wanted, found))
    return 2 * (ours & theirs).total() / max(1, ours.total() + theirs.total())
