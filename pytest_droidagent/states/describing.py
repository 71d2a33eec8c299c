"""Puts elements, selectors and screens into words."""

import json
import re
from collections.abc import Callable
from typing import Any

from ..core.element import Element, short_class, short_id
from ..core.screen import STATUS_BAR, SYSTEM_UI, Screen
from ..core.secrets import mask
from . import text
from .model import RELATIONS, TEXT_KEYS, Selector
from .selecting import Finder, same_row, visible, wording

#: Text that YAML reads as it is without quotes, unless it is one of the words below.
_NEEDS_NO_QUOTES = re.compile(r"[^\W\d][\w./$&' -]*(?<! )")
_YAML_KEYWORDS = {"true", "false", "yes", "no", "on", "off", "null", "y", "n"}
_KEYS_WITH_PLACEHOLDERS = (*TEXT_KEYS, "fuzzy", *RELATIONS, "like")


def inline_yaml(value: Any, fill: Callable[[str], str] = str) -> str:
    """Return the value as one line of YAML, which any YAML reader takes for the same text.

    ``fill`` is applied to each text that can hold placeholders.
    """
    if isinstance(value, dict):
        pairs = []
        for key, item in value.items():
            fill_item = fill if key in _KEYS_WITH_PLACEHOLDERS else str
            pairs.append(f"{key}: {inline_yaml(item, fill_item)}")
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(inline_yaml(item, fill) for item in value) + "]"
    if isinstance(value, int | float):
        return json.dumps(value)
    # What is left is text, or the picture of an icon, which is written as its name.
    words = value if isinstance(value, str) else value.name
    return _yaml_text(mask(fill(words)))


def _yaml_text(words: str) -> str:
    if _NEEDS_NO_QUOTES.fullmatch(words) and words.lower() not in _YAML_KEYWORDS:
        return words
    quoted = json.dumps(words, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in quoted)


def row_label(element: Element) -> Element | None:
    """Return the text beside a switch or an icon: the nearest in the tree, then the first."""
    for ancestor in element.ancestors():
        for node in ancestor.walk():
            if node.visible and node.text and same_row(element, node):
                return node
    return None


def id_selector(element: Element) -> Selector:
    """Return a selector of the element's id, which is empty if it has none."""
    return {"id": short_id(element)} if element.resource_id else {}


def selector_for(screen: Screen, element: Element) -> Selector:
    """Return a short selector that finds this element and, as far as words can, no other."""
    selector = id_selector(element)
    if element.text:
        selector["text"] = text.escape(element.text)
    elif element.description:
        selector["description"] = text.escape(element.description)
    elif element.hint:
        selector["hint"] = text.escape(element.hint)
    if not selector:
        selector["class"] = short_class(element)

    is_bare_switch = element.checkable and not element.label
    if is_bare_switch or _is_ambiguous(selector, screen):
        label = row_label(element)
        if label:
            selector["same_row"] = {"text": text.escape(label.text)}
    if _is_ambiguous(selector, screen):
        container = next((node for node in element.ancestors() if node.resource_id), None)
        if container:
            selector["inside"] = id_selector(container)
    if element.checkable:
        selector["checked"] = element.checked
    return selector


def _is_ambiguous(selector: Selector, screen: Screen) -> bool:
    return len(Finder(selector, {}).all(screen)) > 1


def selector_text(screen: Screen, element: Element) -> str:
    """Return what to paste after ``present:``, ``absent:`` or ``tap:`` to name the element."""
    return inline_yaml(selector_for(screen, element))


def screen_lines(screen: Screen) -> list[str]:
    """Return what a screen says, a line for each label and switch, without the status bar."""
    # The height is the tree's own, since a trace's screenshot can be scaled or unreadable.
    height = max((root.bounds.bottom for root in screen.roots), default=0)
    lines = []
    for node in visible(screen):
        if node.package == SYSTEM_UI and node.bounds.bottom <= height * STATUS_BAR + 1:
            continue
        words = text.normalise(wording(node))
        if node.checkable:
            label = words or text.normalise(wording(row_label(node) or node))
            words = f"{label}: {'on' if node.checked else 'off'}"
        if words:
            lines.append(words)
    return lines
