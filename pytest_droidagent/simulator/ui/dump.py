"""A frame as ``uiautomator dump`` writes it: the window in front, and only what is in sight."""

import re

from lxml import etree

from .view import Placed
from .windows import Frame

_PACKAGES = {
    "CardView": "androidx.cardview.widget",
    "RecyclerView": "androidx.recyclerview.widget",
    "View": "android.view",
    "ViewGroup": "android.view",
}
_HEADER = b"<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>"
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def hierarchy(frame: Frame) -> bytes:
    package = frame.component.partition("/")[0]

    def add(parent: etree._Element, index: int, placed: Placed) -> None:
        view = placed.view
        clickable = bool(view.on_click or view.field)
        flags = {
            "checkable": view.checked is not None,
            "checked": bool(view.checked),
            "clickable": clickable,
            "enabled": view.enabled,
            "focusable": clickable,
            "focused": view.field is not None and view.field is frame.focus,
            "scrollable": view.overflow > 0,
            "long-clickable": bool(view.on_long_click or view.field),
            "password": False,
            "selected": view.selected,
        }
        attributes = {
            "index": str(index),
            "text": _CONTROL.sub(".", view.text or view.hint),  # an empty box shows its hint
            "resource-id": f"{package}:id/{view.id}" if view.id and ":" not in view.id else view.id,
            "class": f"{_PACKAGES.get(view.kind, 'android.widget')}.{view.kind}",
            "package": package,
            "content-desc": _CONTROL.sub(".", view.description),
            **{name: str(value).lower() for name, value in flags.items()},
            "bounds": "[{},{}][{},{}]".format(*placed.visible),
            "hint": view.hint,
        }
        node = etree.SubElement(parent, "node", attributes)
        for position, child in enumerate(placed.children):
            add(node, position, child)

    root = etree.Element("hierarchy", rotation="0")
    add(root, 0, frame.layers[-1])
    return _HEADER + etree.tostring(root, encoding="utf-8")
