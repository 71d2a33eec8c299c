"""Turns a stored episode into lessons."""

from __future__ import annotations

from pydantic import BaseModel, Field

from ...core.episode import ENDINGS, Episode, Step
from ...models.client import Client
from . import prompts
from .asking import ask
from .memory import Lesson, Lessons


class SubtaskSummary(BaseModel):
    name: str
    lesson: str


class Summary(BaseModel):
    lesson: str = Field(min_length=1)
    subtasks: list[SubtaskSummary] = []


def is_new(lessons: Lessons, goal: str, success: bool) -> bool:
    """A goal has one lesson. A success replaces a failure's, and nothing else is replaced."""
    return all(one.about != goal or success > one.success for one in lessons.narrative)


def learn(client: Client, lessons: Lessons, episode: Episode) -> None:
    """Subtasks are learned only where the task's check confirmed the whole."""
    result = f"{episode.outcome}; {ENDINGS[episode.ending]}"
    prompt = prompts.layout(goal=episode.goal, result=result, steps=map(_line, episode.steps))
    summary = ask(client, "learner", prompts.LEARNER, prompt, Summary)
    told = Lesson(about=episode.goal, lesson=summary.lesson, success=episode.success)
    lessons.narrative = _merged(lessons.narrative, [told])
    if episode.success:
        played = {step.subtask for step in episode.steps} - {""}
        new = [Lesson(about=s.name, lesson=s.lesson) for s in summary.subtasks if s.name in played]
        lessons.episodic = _merged(lessons.episodic, new)


def _merged(old: list[Lesson], new: list[Lesson]) -> list[Lesson]:
    return list({one.about: one for one in (*old, *new)}.values())


def _line(step: Step) -> str:
    line = f"{step} (subtask: {step.subtask})" if step.subtask else str(step)
    if (verdict := step.verification) and verdict.passed is False:
        line += f" It failed: {verdict.reason}"
    return line
