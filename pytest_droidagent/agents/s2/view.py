"""A screen as the models are shown it."""

from __future__ import annotations

import io
import json
from collections import Counter
from functools import cached_property

from PIL import Image, ImageDraw, ImageFont

from ...core.element import short_class, short_id
from ...core.screen import Element, Screen

MAX_TEXT = 2000
#: The screenshot's longest side, in pixels. Services shrink a larger one, and charge for it.
LONGEST_SIDE = 1280
_STATES = ("editable", "focused", "selected", "scrollable", "password")
_COLOURS = ("#c00020", "#0050c0", "#007030", "#8000a0")


class View:
    """The text and the images of one screen, each made once for all roles."""

    def __init__(self, screen: Screen, text_only: bool = False) -> None:
        self.screen = screen
        self.text_only = text_only

    @cached_property
    def text(self) -> str:
        """A line for each element, with its state."""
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
        image = None if self.text_only else self.screen.image
        if image is None:
            return []
        full_width = image.width
        image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        _mark_elements(image, self.screen.elements, scale=image.width / full_width)
        encoded = io.BytesIO()
        image.save(encoded, "JPEG", quality=85)
        return [encoded.getvalue()]


def _mark_elements(image: Image.Image, elements: list[Element], scale: float) -> None:
    """Draw each element's box and number on a screenshot that has been shrunk by ``scale``."""
    draw = ImageDraw.Draw(image)
    font = ImageFont.load_default(15)
    for index, element in enumerate(elements):
        left, top, right, bottom = (edge * scale for edge in element.bounds)
        colour = _COLOURS[index % len(_COLOURS)]
        if element.bounds.area:
            draw.rectangle((left, top, right, bottom), outline=colour)
        corner = (left + 1, top - 2)
        draw.rectangle(draw.textbbox(corner, str(index), font, stroke_width=2), fill=colour)
        draw.text(corner, str(index), "white", font)


def quote(text: str) -> str:
    """Return a text on one line and in quotes, so that it cannot pass for a part of the prompt."""
    shown = text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]}…"
    return json.dumps(shown, ensure_ascii=False)


def is_switch(element: Element) -> bool:
    return element.checkable or element.class_name.endswith("Switch")


def content(element: Element) -> str:
    """Return an element's text, but not the hint that Android gives as an empty field's text."""
    return "" if element.editable and element.text == element.hint else element.text


def caption(element: Element, screen: Screen) -> str:
    """Return the first text in the row of a switch that has no text of its own."""
    if not is_switch(element) or element.text:
        return ""
    box = element.bounds
    for other in screen.elements:
        in_same_row = other.bounds.top < box.bottom and box.top < other.bounds.bottom
        if in_same_row and other.text:
            return other.text
    return ""


def describe(element: Element, screen: Screen) -> str:
    """Return an element's kind, texts and state on one line."""
    texts = {
        "text": content(element),
        "description": element.description,
        "hint": element.hint,
        "beside": caption(element, screen),
        "id": short_id(element),
    }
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
    """Return the elements that went (-) and came (+). One that changed its state does both."""
    old = Counter(describe(element, before) for element in before.elements)
    new = Counter(describe(element, after) for element in after.elements)
    return [f"- {line}" for line in old - new] + [f"+ {line}" for line in new - old]
