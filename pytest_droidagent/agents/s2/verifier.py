"""Judges an action on the screen after it: by code where code can tell, else by the model."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from pydantic import BaseModel

from ...core.action import Action
from ...core.element import short_id
from ...core.episode import Verification
from ...core.screen import Element, Screen
from ...devices.apps import package_of
from ...models.client import Client
from . import prompts
from .asking import Malformed, ask
from .view import View, caption, content, differences, quote


@dataclass(frozen=True)
class Deed:
    """An action, the screen that it was taken on, and what it was for."""

    action: Action
    before: Screen
    subtask: str = ""
    expect: str = ""

    def __str__(self) -> str:
        """Without the element's number, which means nothing on a later screen."""
        if (element := self.action.element(self.before)) is None:
            return str(self.action)
        name = element.hint or caption(element, self.before) or element.label or short_id(element)
        return f"{replace(self.action, index=None)} on {quote(name[:80] or element.class_name)}"


class Judgement(BaseModel):
    observed: str = ""
    reason: str = ""
    passed: bool


def by_code(deed: Deed, after: Screen, error: str | None = None) -> Verification | None:
    """``None`` if it takes understanding: a change may be the wrong change."""
    action, before = deed.action, deed.before
    if error:
        return Verification(f"Could {deed} be done?", "No.", False, error)
    if action.action_type == "answer":
        return Verification("Was the answer delivered?", "Yes.", True, "It needs no screen.")
    package = package_of(action.app_name or "")
    if package and after.activity.startswith(f"{package}/"):
        question = f"Is {action.app_name} in front?"
        return Verification(question, after.activity, True, "That is the app's own activity.")
    if action.action_type == "input_text" and (verdict := _read_back(deed, after)):
        return verdict
    if before.same_as(after) and not after.partial:
        return Verification(f"Did {deed} change the screen?", "No.", False, "It had no effect.")
    return None


def _field(screen: Screen, point: tuple[int, int] | None) -> Element | None:
    fields = (node for node in screen.nodes if node.editable and node.visible)
    return next((f for f in fields if (f.bounds.contains(*point) if point else f.focused)), None)


def _read_back(deed: Deed, after: Screen) -> Verification | None:
    typed, point = str(deed.action.text), deed.action.point(deed.before)
    old = _field(deed.before, point)
    # The keyboard moves fields about, but the one that was typed in has the focus.
    new = _field(after, None) or (old and _field(after, old.bounds.center))
    if not new or new.password:
        return None
    if old and (old.resource_id, old.hint or new.hint) != (new.resource_id, new.hint or old.hint):
        return None
    held, had = content(new), content(old) if old else ""
    if re.fullmatch(r"\+?\d[\d ()-]{6,}", typed):  # phone fields punctuate as one types
        wanted, found, had = (re.sub(r"[ ()-]", "", text) for text in (typed, held, had))
    else:
        wanted, found = typed, held
    question = f"Does the field hold {quote(typed)}?"
    if found == wanted:
        return Verification(question, quote(held), True, "The text was read back.")
    if not deed.action.clear_text and found.count(wanted) > had.count(wanted):
        return None  # there is more in it, which may or may not be meant
    if deed.action.press_enter is not False or "\n" in typed or _bare(found) == _bare(wanted):
        return None  # it was submitted, or the app reformatted it
    return Verification(question, quote(held), False, f"The field holds {quote(held)} instead.")


def _bare(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()


def verify(client: Client, deed: Deed, after: View, error: str | None) -> Verification:
    if verdict := by_code(deed, after.screen, error):
        return verdict
    question = f"Did {deed} have its effect?" + (f" Expected: {deed.expect}" if deed.expect else "")
    prompt = prompts.layout(
        subtask=deed.subtask,
        action=str(deed),
        expected=deed.expect,
        elements_that_went_and_came=differences(deed.before, after.screen) or "None.",
        screen_after=after.text,
    )
    try:
        said = ask(client, "verifier", prompts.VERIFIER, prompt, Judgement, after.images)
    except Malformed as problem:
        return Verification(question, "", None, f"No usable verdict: {problem}")
    return Verification(question, said.observed, said.passed, said.reason)
