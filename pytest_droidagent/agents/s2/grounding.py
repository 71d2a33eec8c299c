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
_PHRASE = re.compile(rf"(?:the )?(.+?)(?: ({'|'.join(_KINDS)}))?", re.IGNORECASE | re.DOTALL)
_GRID = 1000


class Place(BaseModel):
    index: int | None = None
    x: int | None = Field(None, ge=0, le=_GRID)
    y: int | None = Field(None, ge=0, le=_GRID)


def _plain(text: str) -> str:
    """Android spells Wi-Fi with two different hyphens on one screen. Signs stay: + is a button."""
    text = unicodedata.normalize("NFKC", text).casefold()
    text = re.sub("[\u2010-\u2015]", "-", text).replace("\u2019", "'")
    return " ".join(text.split())


def _matches(target: str, screen: Screen, pool: list[Element]) -> Iterator[list[Element]]:
    """The elements that each rule finds, the strictest rule first."""
    phrase = _PHRASE.fullmatch(target)
    name, kind = (phrase[1].strip("\"'“”"), _plain(phrase[2] or "")) if phrase else ("", "")
    yield [e for e in pool if target in (e.resource_id, short_id(e))]
    yield [e for e in pool if target in (e.text, e.description)]
    for wanted in filter(None, dict.fromkeys(map(_plain, (target, name)))):
        switches = [e for e in pool if is_switch(e)]
        switches = [e for e in switches if wanted in (_plain(e.text), _plain(caption(e, screen)))]
        if kind in _SWITCHES:
            yield switches
        yield [e for e in pool if wanted in (_plain(e.text), _plain(e.description))]
        yield [e for e in pool if wanted == _plain(e.hint)]
        yield switches


def match(
    target: str, screen: Screen, index: int | None = None, needs: str | None = None
) -> Element | None:
    """The one element that code can tell is meant. ``needs`` is a flag that it must have.

    The worker's ``index`` picks among namesakes and reaches the nameless, but a name overrules it.
    """
    pool = [e for e in screen.elements if not needs or getattr(e, needs)]
    pointed = next((e for e in screen.elements if e.index == index), None)
    target = target.strip()
    found = [group for group in _matches(target, screen, pool) if group] if target else []
    if not found or any(pointed in group for group in found):
        return pointed
    return found[0][0] if len(found[0]) == 1 else None


def ground(
    client: Client, view: View, action_type: str, target: str, index: int | None
) -> dict[str, int] | None:
    """An action's ``index``, or its ``x`` and ``y``; ``None`` if the target is not there."""
    screen = view.screen
    needs = {"input_text": "editable", "scroll": "scrollable"}.get(action_type)
    if element := match(target, screen, index, needs):
        return {"index": screen.elements.index(element)}
    if not target:
        return None

    def check(place: Place) -> None:
        if place.index is not None and place.index not in range(len(screen.elements)):
            raise Malformed(f"there is no element {place.index}")

    prompt = prompts.layout(description=f"{quote(target)}, for {action_type}", screen=view.text)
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
