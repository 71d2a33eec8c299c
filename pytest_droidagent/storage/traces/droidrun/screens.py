"""Builds screens from DroidRun's lists of elements."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ....core.element import Bounds, Element
from ....core.screen import Screen
from ..parts import Json, nest_by_bounds, set_flags

_CHECKED = {"isChecked=True": True, "isChecked=False": False}


class UiState(NamedTuple):
    """What the agent saw at the start of a turn."""

    screen: Screen
    #: By DroidRun's own index.
    elements: dict[int, Element]
    #: Whether the model was shown coordinates other than the device's pixels.
    is_scaled: bool = False


def ui_state(entries: list[Json], image: Path | None) -> UiState:
    """Read the content of a file in ``ui_states``."""
    entries = list(_flatten(entries))
    elements = [_element_of_state(entry) for entry in entries]
    partial = None if elements else "it has no elements"
    screen = Screen(nest_by_bounds(elements), screenshot=image, partial=partial)
    by_index = {entry["index"]: element for entry, element in zip(entries, elements, strict=True)}
    return UiState(screen, by_index, any("displayBounds" in entry for entry in entries))


def screen_before(macro_entry: Json) -> Screen | None:
    """Return the screen that mobilerun saved with an action in its macro, if it did."""
    elements = []
    for node in macro_entry.get("pre_state", {}).get("nodes", []):
        sides = node.get("bounds") or {}
        bounds = Bounds(*(int(sides.get(side, 0)) for side in Bounds._fields))
        element = _element(bounds, node.get("class"), node.get("resource_id"), node.get("text"))
        set_flags(element, {flag: node.get(flag) for flag in ("clickable", "enabled", "focused")})
        elements.append(element)
    return Screen(nest_by_bounds(elements)) if elements else None


def _flatten(entries: list[Json]) -> Iterator[Json]:
    for entry in entries:
        yield entry
        yield from _flatten(entry.get("children") or [])


def _element_of_state(entry: Json) -> Element:
    bounds = Bounds(*map(int, entry["bounds"].split(",")))
    element = _element(bounds, entry.get("className"), entry.get("resourceId"), entry.get("text"))
    checked = _CHECKED.get(entry.get("checkedState", ""))
    set_flags(element, {} if checked is None else {"checkable": True, "checked": checked})
    return element


def _element(bounds: Bounds, class_name: object, resource_id: object, text: object) -> Element:
    element = Element(bounds, class_name=str(class_name or ""), resource_id=str(resource_id or ""))
    element.package = element.resource_id.rpartition(":")[0]
    words = str(text or "")
    # An element with no text has its full class or its id in that place.
    if re.fullmatch(rf"[\w.$]+\.{re.escape(element.class_name)}", words):
        element.class_name = words
    elif words != element.resource_id:
        element.text = words
    return element
