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
    # The answer of the role that watches the worker.
    comment: str
    on_course: bool


class Choice(BaseModel):
    # The worker's answer: an action, or the end of its subtask.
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
    def has_target(self) -> bool:
        """Whether it names an element, and is of a kind that can."""
        named = bool(self.target) or self.index is not None
        return named and self.action_type in (*TAPS, "input_text", "scroll")

    def action(self, **place: int) -> Action:
        """Return the action with only the fields that its type takes. Models fill in the rest."""
        fields: dict[str, Any] = {"action_type": self.action_type, **place}
        needed = ACTION_TYPES[self.action_type]
        if needed:
            fields[needed] = getattr(self, needed)
        if self.action_type == "open_app":  # models take the app for the target
            fields["app_name"] = self.app_name or self.target
        elif self.action_type == "input_text":
            fields |= {"clear_text": self.clear_text or None, "press_enter": self.press_enter}
        return Action.parse(fields)


def _check(choice: Choice) -> None:
    """Raise ``Malformed`` if a choice would make no valid action, wherever its target is."""
    if choice.action_type in TAPS and not choice.has_target:
        raise Malformed(f"{choice.action_type} needs a target")
    if choice.action_type in ("done", "fail"):
        return
    if choice.action_type == "input_text" and not choice.text:
        raise Malformed("input_text needs text")
    place = {"index": 0} if choice.has_target else {}
    try:
        choice.action(**place)
    except InvalidAction as error:
        raise Malformed(str(error)) from None


def reflect(client: Client, progress: Progress, view: View) -> str:
    """Return a second opinion on the steps so far, or no text before a subtask's first action."""
    if not progress.actions:
        return ""
    prompt = prompts.layout(
        goal=progress.goal,
        subtask=str(progress.queue[0]),
        steps=progress.latest,
        screen=view.text,
    )
    try:
        said = ask(client, "reflection", prompts.REFLECTION, prompt, Reflection, view.images)
    except Malformed:  # the worker can do without it
        return ""
    course = "On course." if said.on_course else "Off course."
    return f"{course} {said.comment}"


def choose(
    client: Client, memory: Memory, progress: Progress, view: View, reflection: str
) -> Choice:
    """Return the worker's choice for the current subtask, or raise ``Malformed``."""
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
