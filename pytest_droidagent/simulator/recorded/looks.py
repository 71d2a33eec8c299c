"""A recorded screen in the forms in which a phone gives it: as a dump, and as a screenshot."""

import io
from collections.abc import Sequence

from lxml import etree
from PIL import Image

from ...core import hierarchy
from ...core.element import Element
from ...core.screen import SYSTEM_UI, Screen, encoded_screenshot
from ..ui.dump import HEADER, as_resident_writes

_PNG_START = b"\x89PNG"
#: A node's attributes, in Android's order.
_ATTRIBUTES = (
    *("index", "text", "resource-id", "class", "package", "content-desc", "checkable", "checked"),
    *("clickable", "enabled", "focusable", "focused", "scrollable", "long-clickable", "password"),
    *("selected", "bounds"),
)


def png(screen: Screen) -> bytes:
    """Return the screenshot as a PNG. A screen that was recorded without one is plain grey."""
    stored = encoded_screenshot(screen)
    if stored and stored.startswith(_PNG_START):
        return stored
    encoded = io.BytesIO()
    image(screen).save(encoded, "PNG", compress_level=1)
    return encoded.getvalue()


def image(screen: Screen) -> Image.Image:
    return screen.image or Image.new("RGB", screen.size, "grey")


def dump(screen: Screen, *, hints: bool) -> bytes:
    """Return what ``uiautomator dump`` writes, which leaves out the keyboard and the bars."""
    tree = _tree(app_windows(screen), ("hint",) if hints else ())
    return HEADER + etree.tostring(tree, encoding="utf-8")


def resident_dump(windows: Sequence[Element]) -> str:
    """Return what uiautomator2's server writes of these windows."""
    tree = _tree(windows, ("visible-to-user", "drawing-order", "hint", "display-id"))
    return as_resident_writes(tree)


def app_windows(screen: Screen) -> list[Element]:
    """Return the windows of the app in front. With the notification shade open, that is it."""
    windows = [root for root in screen.roots if ".inputmethod." not in root.package]
    return [root for root in windows if root.package != SYSTEM_UI] or windows


def _tree(windows: Sequence[Element], more: Sequence[str]) -> etree._Element:
    """Return the windows as a tree whose nodes have Android's attributes, and then ``more``."""
    tree = hierarchy.to_tree(windows)
    tree.set("rotation", "0")
    for node in tree.iter("node"):
        known = dict(node.items())
        is_window = node.getparent() is tree
        known["drawing-order"] = "0" if is_window else str(int(known["index"]) + 1)
        known["visible-to-user"] = known["visible"]
        known["display-id"] = "0"
        node.attrib.clear()
        for name in (*_ATTRIBUTES, *more):
            node.set(name, known[name])
    return tree
