"""Judges an action on the screen after it: by code where code can tell, else by the model."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from pydantic import BaseModel

from ...core.action import Action
from ...core.element import Point, short_id
from ...core.episode import Verification
from ...core.screen import Element, Screen
from ...devices.apps import package_of
from ...models.client import Client
from . import prompts
from .asking import Malformed, ask
from .view import View, caption, content, differences, quote

_PHONE_NUMBER = re.compile(r"\+?\d[\d ()-]{6,}")


@dataclass(frozen=True)
class TakenAction:
    """An action, the screen that it was taken on, and what it was for."""

    action: Action
    before: Screen
    subtask: str = ""
    expect: str = ""

    def __str__(self) -> str:
        """Name the element in place of its number, which means nothing on a later screen."""
        element = self.action.element(self.before)
        if element is None:
            return str(self.action)
        name = element.hint or caption(element, self.before) or element.label or short_id(element)
        return f"{replace(self.action, index=None)} on {quote(name[:80] or element.class_name)}"


class Judgement(BaseModel):
    # The model's answer.
    observed: str = ""
    reason: str = ""
    passed: bool


def by_code(taken: TakenAction, after: Screen, error: str | None = None) -> Verification | None:
    """Judge an action where code can. Returns ``None`` where a change may be the wrong change."""
    action = taken.action
    if error:
        return Verification(f"Could {taken} be done?", "No.", False, error)
    if action.action_type == "answer":
        return Verification("Was the answer delivered?", "Yes.", True, "It needs no screen.")
    package = package_of(action.app_name or "")
    if package and after.activity.startswith(f"{package}/"):
        question = f"Is {action.app_name} in front?"
        return Verification(question, after.activity, True, "That is the app's own activity.")
    if action.action_type == "input_text":
        verification = _read_back(taken, after)
        if verification:
            return verification
    if taken.before.same_as(after) and not after.partial:
        return Verification(f"Did {taken} change the screen?", "No.", False, "It had no effect.")
    return None


def _field_at(screen: Screen, point: Point | None) -> Element | None:
    """Return the text field at a point, or with no point the one that has the focus."""
    for node in screen.nodes:
        if node.editable and node.visible:
            is_meant = node.bounds.contains(*point) if point else node.focused
            if is_meant:
                return node
    return None


def _same_field(old: Element, new: Element) -> bool:
    """Whether two fields have one id and, where both have a hint, one hint."""
    if old.hint and new.hint and old.hint != new.hint:
        return False
    return old.resource_id == new.resource_id


def _read_back(taken: TakenAction, after: Screen) -> Verification | None:
    """Judge typing by what its field now holds. Returns ``None`` if that does not settle it."""
    action = taken.action
    old = _field_at(taken.before, action.point(taken.before))
    # The keyboard moves fields about, but the one that was typed in has the focus.
    new = _field_at(after, None)
    if old and not new:
        new = _field_at(after, old.bounds.center)
    if not new or new.password or (old and not _same_field(old, new)):
        return None

    typed = str(action.text)
    held = content(new)
    wanted = typed
    found = held
    found_before = content(old) if old else ""
    if _PHONE_NUMBER.fullmatch(typed):  # phone fields punctuate as one types
        wanted = _without_phone_punctuation(wanted)
        found = _without_phone_punctuation(found)
        found_before = _without_phone_punctuation(found_before)

    question = f"Does the field hold {quote(typed)}?"
    if found == wanted:
        return Verification(question, quote(held), True, "The text was read back.")
    if not action.clear_text and found.count(wanted) > found_before.count(wanted):
        return None  # there is more in it, which may or may not be meant
    if action.press_enter is not False or "\n" in typed:
        return None  # it was submitted
    if _letters_and_digits(found) == _letters_and_digits(wanted):
        return None  # the app reformatted it
    return Verification(question, quote(held), False, f"The field holds {quote(held)} instead.")


def _without_phone_punctuation(text: str) -> str:
    return re.sub(r"[ ()-]", "", text)


def _letters_and_digits(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()


def verify(client: Client, taken: TakenAction, after: View, error: str | None) -> Verification:
    """Judge an action by the screen after it. ``error`` says why it could not be done."""
    verification = by_code(taken, after.screen, error)
    if verification:
        return verification
    question = f"Did {taken} have its effect?"
    if taken.expect:
        question += f" Expected: {taken.expect}"
    prompt = prompts.layout(
        subtask=taken.subtask,
        action=str(taken),
        expected=taken.expect,
        elements_that_went_and_came=differences(taken.before, after.screen) or "None.",
        screen_after=after.text,
    )
    try:
        said = ask(client, "verifier", prompts.VERIFIER, prompt, Judgement, after.images)
    except Malformed as problem:
        return Verification(question, "", None, f"No usable verdict: {problem}")
    return Verification(question, said.observed, said.passed, said.reason)
