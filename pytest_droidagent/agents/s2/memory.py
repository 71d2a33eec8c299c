"""Standing advice, and lessons from past goals (narrative) and past subtasks (episodic)."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from ...core.errors import UsageError
from ...core.files import read_as, write_json
from .prompts import ADVICE

VERSION = 1
#: Advice goes into most prompts.
MAX_ADVICE = 20_000
#: How many lessons are recalled, and how alike their subject has to be.
RECALLED, THRESHOLD = 2, 0.35
#: Android's labels in Chinese and Japanese have no spaces, so there a character is a word.
_WORD = re.compile(r"[\u2e80-\ud7ff]|[^\W\d_\u2e80-\ud7ff]+")
_FILLER = frozenset(["a", "an", "and", "for", "in", "is", "it", "of", "the", "to", "with"])


class Lesson(BaseModel):
    model_config = ConfigDict(extra="forbid")

    #: The goal or the subtask.
    about: str
    lesson: str
    success: bool = True


class Lessons(BaseModel):
    """The memory file."""

    model_config = ConfigDict(extra="forbid")

    narrative: list[Lesson] = []
    episodic: list[Lesson] = []

    @classmethod
    def read(cls, path: Path) -> Lessons:
        return read_as(cls, path, "memory", VERSION)

    def write(self, path: Path) -> None:
        data = {name: sorted(lessons, key=lambda one: one.about) for name, lessons in self}
        write_json(path, "memory", VERSION, Lessons(**data).model_dump())


@dataclass(frozen=True)
class Memory:
    """What an episode reads. It never writes, so that no test depends on an earlier one."""

    advice: str = ADVICE
    lessons: Lessons = field(default_factory=Lessons)

    @classmethod
    def load(cls, advice: Path | None, lessons: Path | None) -> Memory:
        own = _read_advice(advice) if advice else ""
        return cls(f"{ADVICE}\n{own}".strip(), Lessons.read(lessons) if lessons else Lessons())

    def narratives(self, goal: str) -> list[str]:
        return [
            f"{one.about} ({'succeeded' if one.success else 'failed'}): {one.lesson}"
            for one in recall(goal, self.lessons.narrative)
        ]

    def episodes(self, subtask: str) -> list[str]:
        return [f"{one.about}: {one.lesson}" for one in recall(subtask, self.lessons.episodic)]


def _read_advice(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"cannot read the advice in {path}: {error.strerror}") from None
    except UnicodeError:
        raise UsageError(f"{path} is not UTF-8 text; save it as that") from None
    if len(text) > MAX_ADVICE:
        raise UsageError(f"{path} has {len(text)} characters of advice; the limit is {MAX_ADVICE}")
    return "\n".join(line.rstrip() for line in text.splitlines() if line.strip())


def recall(subject: str, lessons: Sequence[Lesson]) -> list[Lesson]:
    """The lessons whose subjects share most words with this one, by the cosine of their counts."""

    def words(text: str) -> Counter[str]:
        return Counter(w for w in _WORD.findall(text.casefold()) if w not in _FILLER)

    def likeness(other: Counter[str]) -> float:
        shared = sum(count * other[word] for word, count in wanted.items())
        return shared and shared / math.hypot(*wanted.values()) / math.hypot(*other.values())

    wanted = words(subject)
    scored = [(likeness(words(one.about)), one) for one in lessons]
    scored.sort(key=lambda pair: (-pair[0], not pair[1].success))
    return [one for score, one in scored[:RECALLED] if score >= THRESHOLD]
