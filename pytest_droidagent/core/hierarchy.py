"""Reads and writes screen dumps: those of ``uiautomator``, and Appium's dialect of them."""

import re
from collections.abc import Callable, Iterable

from lxml import etree

from .element import FLAGS, Bounds, Element
from .errors import HierarchyError

MAX_BYTES = 8 * 2**20
MAX_DEPTH = 256  # libxml2's own limit

_TEXTS = {"text": "text", "description": "content-desc", "hint": "hint"}
_NAMES = {"class_name": "class", "package": "package", "resource_id": "resource-id"}
_EDITABLE = re.compile(r"(EditText|AutoCompleteTextView|SearchAutoComplete)$")
_BOUNDS = re.compile(r"\[(-?\d+),(-?\d+)\]\[(-?\d+),(-?\d+)\]")
_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_REFERENCES = re.compile(rb"(?:&#\d{1,7};)+")
_APPIUM_TAG = re.compile(rb"<(/?)[\w.]+\$[\w.$]*")


def parse(data: bytes | str) -> list[Element]:
    """The top-level nodes of a dump. Status lines and stack traces around it are ignored."""
    if isinstance(data, str):
        data = data.encode()
    if len(data) > MAX_BYTES:
        raise HierarchyError(f"the dump is over the limit of {MAX_BYTES // 2**20} MiB")
    start, end = data.find(b"<hierarchy"), data.rfind(b"</hierarchy>")
    if start < 0:
        said = data.decode("utf-8-sig", "replace").strip().partition("\n")[0].strip()
        raise HierarchyError(f"the dump holds no tree: {said[:200] or 'it is empty'}")
    # Cutting at the root also drops any DOCTYPE, so no entity can be defined or expanded.
    xml = data[start : end + len("</hierarchy>")] if end > start else data[start:]
    xml = _APPIUM_TAG.sub(rb"<\1node", _REFERENCES.sub(_repair_references, xml))
    try:
        root = etree.fromstring(xml)
    except etree.XMLSyntaxError as error:
        if "depth" in error.msg:
            raise HierarchyError(f"the dump is nested over {MAX_DEPTH} levels deep") from None
        cause = "is cut short" if end < start else "is not well-formed"
        raise HierarchyError(f"the dump {cause}: {error.msg}") from None
    return [_element(node, None) for node in root.iterchildren("*")]


def _repair_references(match: re.Match[bytes]) -> bytes:
    """Android writes emoji as two surrogates, and control characters as they are; XML bars both."""
    codes = [min(int(code), 0x10FFFF) for code in re.findall(rb"\d+", match[0])]
    text = "".join(map(chr, codes)).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return b"".join(b"&#%d;" % ord(char) for char in _NOT_XML.sub("\ufffd", text))


def _element(node: etree._Element, parent: Element | None) -> Element:
    attributes = dict(node.items())
    box = _BOUNDS.fullmatch(node.get("bounds", ""))
    element = Element(Bounds(*map(int, box.groups())) if box else Bounds(0, 0, 0, 0), parent=parent)
    for name, attribute in (_TEXTS | _NAMES).items():
        setattr(element, name, attributes.get(attribute, ""))
    if not element.class_name and node.tag != "node":
        element.class_name = node.tag
    element.editable = bool(_EDITABLE.search(element.class_name))
    shown = node.get("displayed", node.get("visible-to-user")) != "false"
    element.visible = shown and element.bounds.area > 0
    for flag in FLAGS:
        if value := attributes.get(flag.replace("_", "-")):
            setattr(element, flag, value == "true")
    element.children = [_element(child, element) for child in node.iterchildren("*")]
    return element


def to_tree(roots: Iterable[Element], rewrite: Callable[[str], str] = str) -> etree._Element:
    """The nodes in ``uiautomator``'s form, with ``rewrite`` applied to the text they show."""

    def add(parent: etree._Element, elements: Iterable[Element]) -> None:
        for position, element in enumerate(elements):
            values = {"index": str(position)}
            values |= {key: rewrite(getattr(element, name)) for name, key in _TEXTS.items()}
            values |= {key: getattr(element, name) for name, key in _NAMES.items()}
            values = {key: _NOT_XML.sub("\ufffd", value) for key, value in values.items()}
            values |= {f.replace("_", "-"): str(getattr(element, f)).lower() for f in FLAGS}
            values["bounds"] = "[{},{}][{},{}]".format(*element.bounds)
            add(etree.SubElement(parent, "node", values), element.children)

    tree = etree.Element("hierarchy")
    add(tree, roots)
    return tree


def to_xml(roots: Iterable[Element], rewrite: Callable[[str], str] = str) -> bytes:
    return etree.tostring(to_tree(roots, rewrite), encoding="UTF-8", xml_declaration=True)
