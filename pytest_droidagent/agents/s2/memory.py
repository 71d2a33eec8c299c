"""Standing advice, and lessons from past goals (narrative) and past subtasks (episodic)."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from ...core.errors import UsageError
from ...core.files import read_as, write_json
from .prompts import ADVICE

VERSION = 1
#: The most characters of advice, which goes into most prompts.
MAX_ADVICE = 20_000
#: How many lessons are recalled at most.
RECALLED = 2
#: The least similarity of a recalled lesson's subject.
THRESHOLD = 0.35
#: Android's labels in Chinese and Japanese have no spaces, so there a character is a word.
_WORD = re.compile(r"[\u2e80-\ud7ff]|[^\W\d_\u2e80-\ud7ff]+")
_FILLER = frozenset(["a", "an", "and", "for", "in", "is", "it", "of", "the", "to", "with"])


class Lesson(BaseModel):
    """What was learned of one goal or subtask."""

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
        """Store the lessons in the order of their subjects, so that a diff is small."""
        ordered = Lessons(
            narrative=sorted(self.narrative, key=attrgetter("about")),
            episodic=sorted(self.episodic, key=attrgetter("about")),
        )
        write_json(path, "memory", VERSION, ordered.model_dump())


@dataclass(frozen=True)
class Memory:
    """The advice and lessons of an episode. It only reads them, so no test depends on another."""

    advice: str = ADVICE
    lessons: Lessons = field(default_factory=Lessons)

    @classmethod
    def load(cls, advice: Path | None, lessons: Path | None) -> Memory:
        """Return the built-in advice, with the content of each file that is given."""
        own_advice = _read_advice(advice) if advice else ""
        learned = Lessons.read(lessons) if lessons else Lessons()
        return cls(f"{ADVICE}\n{own_advice}".strip(), learned)

    def narratives(self, goal: str) -> list[str]:
        """Return a line for each lesson of a similar goal."""
        lines = []
        for found in recall(goal, self.lessons.narrative):
            outcome = "succeeded" if found.success else "failed"
            lines.append(f"{found.about} ({outcome}): {found.lesson}")
        return lines

    def episodes(self, subtask: str) -> list[str]:
        """Return a line for each lesson of a similar subtask."""
        similar = recall(subtask, self.lessons.episodic)
        return [f"{found.about}: {found.lesson}" for found in similar]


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
    """Return the lessons whose subjects are most like this one, a success before a failure."""
    wanted = _word_counts(subject)
    scored = [(_cosine(wanted, _word_counts(lesson.about)), lesson) for lesson in lessons]
    scored.sort(key=lambda pair: (pair[0], pair[1].success), reverse=True)
    return [lesson for similarity, lesson in scored[:RECALLED] if similarity >= THRESHOLD]


def _word_counts(text: str) -> Counter[str]:
    return Counter(word for word in _WORD.findall(text.casefold()) if word not in _FILLER)


def _cosine(a: Counter[str], b: Counter[str]) -> float:
    shared = sum(count * b[word] for word, count in a.items())
    if not shared:
        return 0.0
    return shared / math.hypot(*a.values()) / math.hypot(*b.values())
