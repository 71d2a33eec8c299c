"""Turns a stored episode into lessons."""

from __future__ import annotations

from pydantic import BaseModel, Field

from ...core.episode import ENDINGS, Episode, Step
from ...models.client import Client
from . import prompts
from .asking import ask
from .memory import Lesson, Lessons


class SubtaskSummary(BaseModel):
    # What the model learned of one subtask.
    name: str
    lesson: str


class Summary(BaseModel):
    # What the model learned of an episode.
    lesson: str = Field(min_length=1)
    subtasks: list[SubtaskSummary] = []


def is_new(lessons: Lessons, goal: str, success: bool) -> bool:
    """Whether an episode has something to teach: its goal has no lesson, or only a failure's."""
    known = [lesson for lesson in lessons.narrative if lesson.about == goal]
    if not known:
        return True
    return success and not any(lesson.success for lesson in known)


def learn(client: Client, lessons: Lessons, episode: Episode) -> None:
    """Add an episode's lesson, and those of its subtasks if the task's check passed."""
    result = f"{episode.outcome}; {ENDINGS[episode.ending]}"
    prompt = prompts.layout(goal=episode.goal, result=result, steps=map(_line, episode.steps))
    summary = ask(client, "learner", prompts.LEARNER, prompt, Summary)
    of_goal = Lesson(about=episode.goal, lesson=summary.lesson, success=episode.success)
    lessons.narrative = _merged(lessons.narrative, [of_goal])
    if episode.success:
        played = {step.subtask for step in episode.steps} - {""}
        of_subtasks = [
            Lesson(about=subtask.name, lesson=subtask.lesson)
            for subtask in summary.subtasks
            if subtask.name in played
        ]
        lessons.episodic = _merged(lessons.episodic, of_subtasks)


def _merged(old: list[Lesson], new: list[Lesson]) -> list[Lesson]:
    """Return one lesson for each subject, the new in place of the old."""
    by_subject = {lesson.about: lesson for lesson in old + new}
    return list(by_subject.values())


def _line(step: Step) -> str:
    """Return a step as the model is shown it."""
    line = f"{step} (subtask: {step.subtask})" if step.subtask else str(step)
    if step.verification and step.verification.passed is False:
        line += f" It failed: {step.verification.reason}"
    return line
