"""Finds what a described target means: by id, text and hint first, and by the model last."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator

from pydantic import BaseModel, Field

from ...core.element import short_id
from ...core.screen import Element, Screen
from ...models.client import Client
from . import prompts
from .asking import Malformed, ask
from .view import View, caption, is_switch, quote

_SWITCHES = ("switch", "toggle", "checkbox", "check box")
_KINDS = (*_SWITCHES, "button", "text field", "field", "box", "tab", "icon", "option", "row", "app")
#: A target such as "the Wi-Fi switch": a name, and perhaps a kind.
_PHRASE = re.compile(rf"(?:the )?(.+?)(?: ({'|'.join(_KINDS)}))?", re.IGNORECASE | re.DOTALL)
#: The model gives a point on a scale from 0 to this.
_GRID = 1000
#: The flag that an element must have to be the target of an action.
_NEEDED_FLAGS = {"input_text": "editable", "scroll": "scrollable"}


class Place(BaseModel):
    # The model's answer: an element, a point, or neither.
    index: int | None = None
    x: int | None = Field(None, ge=0, le=_GRID)
    y: int | None = Field(None, ge=0, le=_GRID)


def _normalised(text: str) -> str:
    """Return a text in one case, with one kind of hyphen, apostrophe and space.

    Android spells Wi-Fi with two different hyphens on one screen. Signs stay, as + is a button.
    """
    text = unicodedata.normalize("NFKC", text).casefold()
    text = re.sub("[\u2010-\u2015]", "-", text).replace("\u2019", "'")
    return " ".join(text.split())


def _name_and_kind(target: str) -> tuple[str, str]:
    """Split a target such as ``the "Save" button`` into ``Save`` and ``button``."""
    phrase = _PHRASE.fullmatch(target)
    if not phrase:
        return "", ""
    return phrase[1].strip("\"'“”"), _normalised(phrase[2] or "")


def _matches(target: str, screen: Screen, candidates: list[Element]) -> Iterator[list[Element]]:
    """Yield the elements that each rule finds, the strictest rule first."""
    yield [e for e in candidates if target in (e.resource_id, short_id(e))]
    yield [e for e in candidates if target in (e.text, e.description)]
    name, kind = _name_and_kind(target)
    for wanted in (_normalised(target), _normalised(name)):
        if not wanted:
            continue
        switches = [
            e for e in candidates if is_switch(e) and _is_among(wanted, e.text, caption(e, screen))
        ]
        if kind in _SWITCHES:
            yield switches
        yield [e for e in candidates if _is_among(wanted, e.text, e.description)]
        yield [e for e in candidates if _is_among(wanted, e.hint)]
        yield switches


def _is_among(wanted: str, *texts: str) -> bool:
    return any(wanted == _normalised(text) for text in texts)


def match(
    target: str, screen: Screen, index: int | None = None, needs: str | None = None
) -> Element | None:
    """Return the one element that code can tell is meant. ``needs`` is a flag that it must have.

    The worker's ``index`` picks among namesakes and reaches the nameless, but a name overrules it.
    """
    indexed = next((e for e in screen.elements if e.index == index), None)
    target = target.strip()
    if not target:
        return indexed
    candidates = [e for e in screen.elements if not needs or getattr(e, needs)]
    groups = [group for group in _matches(target, screen, candidates) if group]
    if not groups or any(indexed in group for group in groups):
        return indexed
    strictest = groups[0]
    return strictest[0] if len(strictest) == 1 else None


def ground(
    client: Client, view: View, action_type: str, target: str, index: int | None
) -> dict[str, int] | None:
    """Return an action's ``index``, or its ``x`` and ``y``; ``None`` if the target is missing."""
    screen = view.screen
    element = match(target, screen, index, _NEEDED_FLAGS.get(action_type))
    if element:
        return {"index": screen.elements.index(element)}
    if not target:
        return None
    return _ask_model(client, view, f"{quote(target)}, for {action_type}")


def _ask_model(client: Client, view: View, description: str) -> dict[str, int] | None:
    """Return where the model finds a description, in the form that ``ground`` returns."""
    screen = view.screen

    def check(place: Place) -> None:
        if place.index is not None and place.index not in range(len(screen.elements)):
            raise Malformed(f"there is no element {place.index}")

    prompt = prompts.layout(description=description, screen=view.text)
    try:
        place = ask(client, "grounding", prompts.GROUNDING, prompt, Place, view.images, check)
    except Malformed:
        return None
    if place.index is not None:
        return {"index": place.index}
    if place.x is None or place.y is None or not view.images:
        return None
    width, height = screen.size
    return {"x": place.x * (width - 1) // _GRID, "y": place.y * (height - 1) // _GRID}
