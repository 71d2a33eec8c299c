"""Chooses the next action for the current subtask, having reflected on those so far."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from ...core.action import ACTION_TYPES, TAPS, Action
from ...core.errors import InvalidAction
from ...models.client import Client
from . import prompts
from .asking import Malformed, ask
from .memory import Memory
from .progress import Progress
from .view import View


class Reflection(BaseModel):
    comment: str
    on_course: bool


class Choice(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    thought: str = ""
    action_type: Literal[
        "click", "double_tap", "long_press", "input_text", "scroll", "swipe", "open_app",
        "navigate_back", "navigate_home", "keyboard_enter", "wait", "answer", "done", "fail",
    ]  # fmt: skip
    target: str = ""
    index: int | None = None
    text: str = ""
    clear_text: bool = False
    press_enter: bool = False
    direction: str = ""
    app_name: str = ""
    expect: str = ""
    note: str = ""

    @property
    def aimed(self) -> bool:
        """Whether it names an element, and is of a kind that can."""
        named = bool(self.target) or self.index is not None
        return named and self.action_type in (*TAPS, "input_text", "scroll")

    def action(self, **place: int) -> Action:
        """With only the fields that its type takes: models fill in the others at random."""
        fields: dict[str, Any] = {"action_type": self.action_type, **place}
        if needed := ACTION_TYPES[self.action_type]:
            fields[needed] = getattr(self, needed)
        if self.action_type == "open_app":  # models take the app for the target
            fields["app_name"] = self.app_name or self.target
        elif self.action_type == "input_text":
            fields |= {"clear_text": self.clear_text or None, "press_enter": self.press_enter}
        return Action.parse(fields)


def _check(choice: Choice) -> None:
    if choice.action_type in TAPS and not choice.aimed:
        raise Malformed(f"{choice.action_type} needs a target")
    try:
        if choice.action_type not in ("done", "fail"):
            choice.action(index=0)
    except InvalidAction as error:
        raise Malformed(str(error)) from None


def reflect(client: Client, progress: Progress, view: View) -> str:
    """A second opinion, from a subtask's second action on. The worker can do without it."""
    if not progress.actions:
        return ""
    subtask, steps = str(progress.queue[0]), progress.latest
    prompt = prompts.layout(goal=progress.goal, subtask=subtask, steps=steps, screen=view.text)
    try:
        said = ask(client, "reflection", prompts.REFLECTION, prompt, Reflection, view.images)
    except Malformed:
        return ""
    return f"{'On' if said.on_course else 'Off'} course. {said.comment}"


def choose(
    client: Client, memory: Memory, progress: Progress, view: View, reflection: str
) -> Choice:
    current, *later = progress.queue
    prompt = prompts.layout(
        advice=memory.advice,
        goal=progress.goal,
        subtask=str(current),
        later_subtasks=(subtask.name for subtask in later),
        from_similar_subtasks=memory.episodes(current.name),
        notes=progress.notes,
        latest_steps=progress.latest,
        reflection=reflection,
        screen=view.text,
    )
    return ask(client, "worker", prompts.WORKER, prompt, Choice, view.images, _check)
