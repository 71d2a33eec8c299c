"""A screen as the models are shown it."""

from __future__ import annotations

import io
import json
from collections import Counter
from functools import cached_property

from PIL import ImageDraw, ImageFont

from ...core.element import short_class, short_id
from ...core.screen import Element, Screen

MAX_TEXT = 2000
#: Services shrink a screenshot anyway, and charge for what they are sent.
LONGEST_SIDE = 1280
_STATES = ("editable", "focused", "selected", "scrollable", "password")
_COLOURS = ("#c00020", "#0050c0", "#007030", "#8000a0")


class View:
    def __init__(self, screen: Screen, text_only: bool = False) -> None:
        self.screen, self.text_only = screen, text_only

    @cached_property
    def text(self) -> str:
        """Every element, with its state."""
        screen = self.screen
        lines = [f"Activity: {screen.activity}"] if screen.activity else []
        if screen.partial:
            lines.append(f"This listing is incomplete: {screen.partial}")
        for element in screen.elements:
            x, y = element.bounds.center
            lines.append(f"[{element.index}] {describe(element, screen)} at {x},{y}")
        return "\n".join(lines) or "Nothing can be read."

    @cached_property
    def images(self) -> list[bytes]:
        """The screenshot with each element's box and number, if the model is to see one."""
        if self.text_only or (image := self.screen.image) is None:
            return []
        width = image.width
        image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        scale, draw, font = image.width / width, ImageDraw.Draw(image), ImageFont.load_default(15)
        for index, element in enumerate(self.screen.elements):
            box, colour = [edge * scale for edge in element.bounds], _COLOURS[index % len(_COLOURS)]
            if element.bounds.area:
                draw.rectangle(box, outline=colour)
            corner = box[0] + 1, box[1] - 2
            draw.rectangle(draw.textbbox(corner, str(index), font, stroke_width=2), fill=colour)
            draw.text(corner, str(index), "white", font)
        image.save(encoded := io.BytesIO(), "JPEG", quality=85)
        return [encoded.getvalue()]


def quote(text: str) -> str:
    """On one line and in quotes, so that no text can pass for a part of the prompt."""
    shown = text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]}…"
    return json.dumps(shown, ensure_ascii=False)


def is_switch(element: Element) -> bool:
    return element.checkable or element.class_name.endswith("Switch")


def content(element: Element) -> str:
    """Android gives an empty field's hint as its text."""
    return "" if element.editable and element.text == element.hint else element.text


def caption(element: Element, screen: Screen) -> str:
    """For a switch that has no text: the first text in its row."""
    if not is_switch(element) or element.text:
        return ""
    box = element.bounds
    beside = (e for e in screen.elements if e.bounds.top < box.bottom and box.top < e.bounds.bottom)
    return next((other.text for other in beside if other.text), "")


def describe(element: Element, screen: Screen) -> str:
    texts = {"text": content(element), "description": element.description, "hint": element.hint}
    texts |= {"beside": caption(element, screen), "id": short_id(element)}
    words = [short_class(element) or "View"]
    words += [f"{name}={quote(text)}" for name, text in texts.items() if text]
    if element.checkable or element.checked:
        words.append("checked" if element.checked else "unchecked")
    words += [state for state in _STATES if getattr(element, state)]
    if not element.enabled:
        words.append("disabled")
    elif any(node.clickable for node in (element, *element.ancestors())):
        words.append("clickable")
    return " ".join(words)


def differences(before: Screen, after: Screen) -> list[str]:
    """The elements that went (-) and came (+). One that changed its state does both."""
    old, new = (Counter(describe(e, s) for e in s.elements) for s in (before, after))
    return [f"- {line}" for line in old - new] + [f"+ {line}" for line in new - old]
