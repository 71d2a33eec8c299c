"""Puts elements, selectors and screens into words."""

import json
import re
from collections.abc import Callable
from typing import Any

from ..core.element import Element, short_class, short_id
from ..core.screen import STATUS_BAR, Screen
from ..core.secrets import mask
from . import text
from .model import TEXT_KEYS, Selector
from .selecting import Finder, same_row, visible, wording

_BARE = re.compile(r"[^\W\d][\w./$&' -]*(?<! )")
_NOT_TEXT = {"true", "false", "yes", "no", "on", "off", "null", "y", "n"}


def flow(value: Any, rewrite: Callable[[str], str] = str) -> str:
    """One line of YAML, which any YAML reader takes for the same text."""
    if isinstance(value, dict):
        own = (*TEXT_KEYS, "fuzzy", "inside", "same_row", "like")
        pairs = (f"{k}: {flow(v, rewrite if k in own else str)}" for k, v in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(flow(item, rewrite) for item in value)}]"
    if isinstance(value, int | float):
        return json.dumps(value)
    words = mask(rewrite(getattr(value, "name", value)))
    if _BARE.fullmatch(words) and words.lower() not in _NOT_TEXT:
        return words
    quoted = json.dumps(words, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in quoted)


def row_label(element: Element) -> Element | None:
    """The text that stands beside a switch or an icon: the nearest in the tree, then the first."""
    for ancestor in element.ancestors():
        for node in ancestor.walk():
            if node.visible and node.text and same_row(element, node):
                return node
    return None


def selector_for(screen: Screen, element: Element) -> Selector:
    """A short selector that finds this element and, as far as words can, no other."""
    selector: Selector = {"id": short_id(element)} if element.resource_id else {}
    if element.text:
        selector["text"] = text.escape(element.text)
    elif element.description:
        selector["description"] = text.escape(element.description)
    elif element.hint:
        selector["hint"] = text.escape(element.hint)
    if not selector:
        selector["class"] = short_class(element)

    def ambiguous() -> bool:
        return len(Finder(selector, {}).all(screen)) > 1

    nameless = element.checkable and not element.label
    if (nameless or ambiguous()) and (label := row_label(element)):
        selector["same_row"] = {"text": text.escape(label.text)}
    if ambiguous() and (outer := next((e for e in element.ancestors() if e.resource_id), None)):
        selector["inside"] = {"id": short_id(outer)}
    return selector | ({"checked": element.checked} if element.checkable else {})


def selector_text(screen: Screen, element: Element) -> str:
    """What to paste after ``present:``, ``absent:`` or ``tap:``."""
    return flow(selector_for(screen, element))


def screen_lines(screen: Screen) -> list[str]:
    """What a screen says, a line for each label and switch, without the status bar."""
    lines, height = [], max((root.bounds.bottom for root in screen.roots), default=0)
    for node in visible(screen):
        if node.package == "com.android.systemui" and node.bounds.bottom <= height * STATUS_BAR + 1:
            continue
        words = text.normalise(wording(node))
        if node.checkable:
            label = words or text.normalise(wording(row_label(node) or node))
            words = f"{label}: {'on' if node.checked else 'off'}"
        if words:
            lines.append(words)
    return lines
