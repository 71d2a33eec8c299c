"""Reads and writes screen dumps: those of ``uiautomator``, and Appium's dialect of them."""

import re
import sys
from collections.abc import Callable, Iterable

from lxml import etree

from .element import FLAGS, Bounds, Element
from .errors import HierarchyError

MAX_BYTES = 8 * 2**20
MAX_DEPTH = 256  # libxml2's own limit

#: The XML attribute of each of an element's texts and names.
_TEXTS = {"text": "text", "description": "content-desc", "hint": "hint"}
_NAMES = {"class_name": "class", "package": "package", "resource_id": "resource-id"}
_TEXTS_AND_NAMES = _TEXTS | _NAMES
_FLAGS = {flag: flag.replace("_", "-") for flag in FLAGS}

_EDITABLE_CLASS = re.compile(r"(EditText|AutoCompleteTextView|SearchAutoComplete)$")
_BOUNDS = re.compile(r"\[(-?\d+),(-?\d+)\]\[(-?\d+),(-?\d+)\]")
_BARRED_FROM_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_CHARACTER_REFERENCES = re.compile(rb"(?:&#\d{1,7};)+")
#: Appium names a tag for its view's class, and XML bars the ``$`` of an inner class.
_INNER_CLASS_TAG = re.compile(rb"<(/?)[\w.]+\$[\w.$]*")
_END_TAG = b"</hierarchy>"


def parse(data: bytes | str) -> list[Element]:
    """Return the top-level nodes of a dump. Status lines and stack traces around it are ignored."""
    if isinstance(data, str):
        data = data.encode()
    if len(data) > MAX_BYTES:
        raise HierarchyError(f"the dump is over the limit of {MAX_BYTES // 2**20} MiB")
    start = data.find(b"<hierarchy")
    if start < 0:
        first_line = data.decode("utf-8-sig", "replace").strip().partition("\n")[0].strip()
        raise HierarchyError(f"the dump holds no tree: {first_line[:200] or 'it is empty'}")

    # Cutting at the root also drops any DOCTYPE, so no entity can be defined or expanded.
    end = data.rfind(_END_TAG)
    is_whole = end > start
    xml = data[start : end + len(_END_TAG)] if is_whole else data[start:]
    xml = _CHARACTER_REFERENCES.sub(_repair_references, xml)
    xml = _INNER_CLASS_TAG.sub(rb"<\1node", xml)
    try:
        root = etree.fromstring(xml)
    except etree.XMLSyntaxError as error:
        if "depth" in error.msg:
            raise HierarchyError(f"the dump is nested over {MAX_DEPTH} levels deep") from None
        cause = "is not well-formed" if is_whole else "is cut short"
        raise HierarchyError(f"the dump {cause}: {error.msg}") from None
    return [_read_element(node, parent=None) for node in root.iterchildren("*")]


def flags_in(dump: bytes) -> set[str]:
    """Return the flags that a dump gives for any of its nodes."""
    return {flag for flag, name in _FLAGS.items() if re.search(rf"\s{name}\s*=".encode(), dump)}


def _repair_references(references: re.Match[bytes]) -> bytes:
    """Rewrite a run of character references as XML allows them.

    Android writes an emoji as two surrogates, and control characters as they are.
    """
    codes = [min(int(code), sys.maxunicode) for code in re.findall(rb"\d+", references[0])]
    text = "".join(chr(code) for code in codes)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return b"".join(b"&#%d;" % ord(char) for char in _fit_for_xml(text))


def _fit_for_xml(text: str) -> str:
    return _BARRED_FROM_XML.sub("\ufffd", text)


def _read_element(node: etree._Element, parent: Element | None) -> Element:
    attributes = dict(node.items())
    element = Element(_read_bounds(node.get("bounds", "")), parent=parent)
    for name, attribute in _TEXTS_AND_NAMES.items():
        setattr(element, name, attributes.get(attribute, ""))
    if not element.class_name and node.tag != "node":
        element.class_name = node.tag

    # Android's dumps lack these two flags. Ours have them, and overrule the guesses below.
    element.editable = bool(_EDITABLE_CLASS.search(element.class_name))
    is_hidden = attributes.get("displayed", attributes.get("visible-to-user")) == "false"
    element.visible = element.bounds.area > 0 and not is_hidden
    for flag, attribute in _FLAGS.items():
        value = attributes.get(attribute)
        if value:
            setattr(element, flag, value == "true")

    element.children = [_read_element(child, element) for child in node.iterchildren("*")]
    return element


def _read_bounds(text: str) -> Bounds:
    sides = _BOUNDS.fullmatch(text)
    if sides is None:
        return Bounds(0, 0, 0, 0)
    return Bounds(*map(int, sides.groups()))


def to_xml(roots: Iterable[Element], rewrite: Callable[[str], str] = str) -> bytes:
    """Return a dump in ``uiautomator``'s form, with ``rewrite`` applied to the text it shows."""
    return etree.tostring(to_tree(roots, rewrite), encoding="UTF-8", xml_declaration=True)


def to_tree(roots: Iterable[Element], rewrite: Callable[[str], str] = str) -> etree._Element:
    """Return the same dump as a tree, for XPath."""
    tree = etree.Element("hierarchy")
    _add_nodes(tree, roots, rewrite)
    return tree


def _add_nodes(
    parent: etree._Element, elements: Iterable[Element], rewrite: Callable[[str], str]
) -> None:
    for position, element in enumerate(elements):
        attributes = {"index": str(position)}
        for name, attribute in _TEXTS.items():
            attributes[attribute] = _fit_for_xml(rewrite(getattr(element, name)))
        for name, attribute in _NAMES.items():
            attributes[attribute] = _fit_for_xml(getattr(element, name))
        for flag, attribute in _FLAGS.items():
            attributes[attribute] = "true" if getattr(element, flag) else "false"
        attributes["bounds"] = "[{},{}][{},{}]".format(*element.bounds)
        node = etree.SubElement(parent, "node", attributes)
        _add_nodes(node, element.children, rewrite)
