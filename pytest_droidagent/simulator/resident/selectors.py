"""Finds elements by the selectors of uiautomator2's client, and describes them to it."""

import re
from typing import Any

from ...core import hierarchy
from ...core.element import Element

#: The selector's name of each text, and the element's.
_TEXTS = {
    "className": "class_name",
    "description": "description",
    "packageName": "package",
    "resourceId": "resource_id",
    "text": "text",
}
_FLAGS = {
    "checkable": "checkable",
    "checked": "checked",
    "clickable": "clickable",
    "enabled": "enabled",
    "focusable": "focusable",
    "focused": "focused",
    "longClickable": "long_clickable",
    "scrollable": "scrollable",
    "selected": "selected",
}
_NOT_CONDITIONS = ("mask", "instance")

Selector = dict[str, Any]


def select(xml: str, selector: Selector) -> list[Element]:
    """Return the elements that match. A selector that this phone cannot read is a ValueError."""
    if "<node" not in xml:
        return []
    elements = [element for root in hierarchy.parse(xml.encode()) for element in root.walk()]
    for name, wanted in selector.items():
        if name not in _NOT_CONDITIONS and wanted != []:
            elements = [element for element in elements if _meets(element, name, wanted)]
    if "instance" in selector:
        return elements[selector["instance"] :][:1]
    return elements


def _meets(element: Element, name: str, wanted: Any) -> bool:
    if name in _FLAGS:
        return bool(getattr(element, _FLAGS[name]) == wanted)
    for subject, attribute in _TEXTS.items():
        text: str = getattr(element, attribute)
        if name == subject:
            return bool(text == wanted)
        if name == f"{subject}Contains":
            return wanted in text
        if name == f"{subject}StartsWith":
            return text.startswith(wanted)
        if name == f"{subject}Matches":
            return re.fullmatch(wanted, text) is not None
    raise ValueError(f"no selecting by {name}")


def describe(element: Element) -> dict[str, object]:
    """Return the element as the server's ``ObjInfo``."""
    return {
        "bounds": element.bounds._asdict(),
        "visibleBounds": element.bounds._asdict(),
        "childCount": len(element.children),
        "className": element.class_name,
        "contentDescription": element.description or None,
        "packageName": element.package,
        "resourceName": element.resource_id or None,
        "text": element.text or None,
        **{theirs: getattr(element, ours) for theirs, ours in _FLAGS.items()},
    }
