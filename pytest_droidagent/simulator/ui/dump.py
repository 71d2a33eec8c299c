"""A frame as XML: in ``uiautomator dump``'s form, and in that of uiautomator2's server."""

import re

from lxml import etree

from . import keyboard
from .frame import Frame
from .view import BOTTOM, NAVIGATION_BAR, STATUS_BAR, WHOLE_SCREEN, WIDTH, Placed, View, place

_PACKAGES = {
    "CardView": "androidx.cardview.widget",
    "RecyclerView": "androidx.recyclerview.widget",
    "View": "android.view",
    "ViewGroup": "android.view",
}
_SYSTEM_UI = "com.android.systemui"
HEADER = b"<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>"
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
#: Java holds each of these as two characters, and the server writes a dot for either.
_EMOJI = re.compile(r"[\U00010000-\U0010ffff]")

#: A package, and the root of its window.
Window = tuple[str, Placed]


def hierarchy(frame: Frame, *, hints: bool = True) -> bytes:
    """Return what ``uiautomator dump`` writes: the window in front, and only what is in sight."""

    def add(parent: etree._Element, index: int, placed: Placed) -> None:
        node = etree.SubElement(parent, "node", _attributes(frame, frame.package, index, placed))
        if hints:
            node.set("hint", placed.view.hint)
        for position, child in enumerate(placed.children):
            add(node, position, child)

    root = etree.Element("hierarchy", rotation="0")
    add(root, 0, frame.layers[-1])
    return HEADER + etree.tostring(root, encoding="utf-8")


def windows(frame: Frame, *, active_only: bool) -> list[Window]:
    """Return the window in front, then the keyboard and the bars. Between windows, none."""
    if not frame.has_tree:
        return []
    found = [(frame.package, frame.layers[-1])]
    if active_only:
        return found
    if frame.keyboard:
        found.append((keyboard.PACKAGE, frame.keyboard))
    clock = View("TextView", (42, 0, 140, STATUS_BAR), id="clock", text=frame.clock)
    status_bar = View("FrameLayout", (0, 0, WIDTH, STATUS_BAR), [clock], id="status_bar")
    navigation_bar = View("FrameLayout", (0, BOTTOM, WIDTH, NAVIGATION_BAR))
    for bar in (status_bar, navigation_bar):
        found.append((_SYSTEM_UI, place(bar, {}, 0, 0, WHOLE_SCREEN)))
    return found


def resident_hierarchy(frame: Frame, shown: list[Window], greatest_depth: int = 50) -> str:
    """Return what uiautomator2's server writes of these windows."""

    def add(parent: etree._Element, package: str, index: int, placed: Placed, depth: int) -> None:
        view = placed.view
        attributes = _attributes(frame, package, index, placed)
        if view.progress is not None:
            attributes["text"] = f"{view.progress * 100:.1f}"
        attributes["visible-to-user"] = "true"
        attributes["drawing-order"] = str(index + 1 if depth else 0)
        attributes["hint"] = view.hint
        attributes["display-id"] = "0"
        node = etree.SubElement(parent, "node", attributes)
        if depth < greatest_depth:
            for position, child in enumerate(placed.children):
                add(node, package, position, child, depth + 1)

    root = etree.Element("hierarchy", rotation="0")
    for package, window in shown:
        add(root, package, 0, window, 0)
    return as_resident_writes(root)


def as_resident_writes(root: etree._Element) -> str:
    """Return a tree in the layout of uiautomator2's server."""
    xml = etree.tostring(root, encoding="unicode", pretty_print=True)
    xml = xml.replace('"/>', '" />').rstrip().replace("\n", "\r\n")
    return f"{HEADER.decode()}\r\n{_EMOJI.sub('..', xml)}"


def _attributes(frame: Frame, package: str, index: int, placed: Placed) -> dict[str, str]:
    """Return the attributes that a node has in both forms."""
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
    return {
        "index": str(index),
        "text": _CONTROL.sub(".", view.text or view.hint),  # an empty box shows its hint
        "resource-id": f"{package}:id/{view.id}" if view.id and ":" not in view.id else view.id,
        "class": f"{_PACKAGES.get(view.kind, 'android.widget')}.{view.kind}",
        "package": package,
        "content-desc": _CONTROL.sub(".", view.description),
        **{name: str(value).lower() for name, value in flags.items()},
        "bounds": "[{},{}][{},{}]".format(*placed.visible),
    }
