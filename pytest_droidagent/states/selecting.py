"""Finds the elements of a screen that a selector names."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from lxml import etree

from ..core import hierarchy
from ..core.element import Element, short_id
from ..core.errors import UsageError
from ..core.screen import Screen
from . import fuzzy, text
from .model import FLAG_KEYS, RELATIONS, TEXT_KEYS, Selector
from .params import Params

_LIST = re.compile(r"(RecyclerView|ListView|GridView)$")
#: Keys that say how to compare, and are no conditions themselves.
MODIFIERS = ("threshold", "embeddings", "match_case")
#: The cheap ones first.
_ORDER = ("id", "class", *FLAG_KEYS, *TEXT_KEYS, "xpath", *RELATIONS, "fuzzy", "image")

_Test = Callable[[Element], object]


class Unseen(Exception):
    """The trace does not record what a check asks about. That is neither a pass nor a failure."""


def wording(element: Element) -> str:
    """What ``text`` is compared with. Some recorders keep no description apart from the text."""
    return element.text or element.description


def list_item(element: Element) -> Element | None:
    """The item of a list that holds the element."""
    for node in (element, *element.ancestors()):
        if node.parent and _LIST.search(node.parent.class_name):
            return node
    return None


def same_row(one: Element, other: Element) -> bool:
    """Side by side, or in one item of a list."""
    if one is other or one in other.ancestors() or other in one.ancestors():
        return False
    if (item := list_item(one)) and item is list_item(other):
        return True
    a, b = one.bounds, other.bounds
    return min(a.bottom, b.bottom) - max(a.top, b.top) > min(a.height, b.height) / 3


def visible(screen: Screen) -> list[Element]:
    if not screen.roots:
        raise Unseen(f"a screen has no hierarchy ({screen.partial or 'none was recorded'})")
    return [node for node in screen.nodes if node.visible]


class Finder:
    """A selector with its parameters filled in."""

    def __init__(self, selector: Selector, params: Params) -> None:
        self.selector, self.params = selector, params
        self.keys = [key for key in _ORDER if key in selector]
        self._related = {key: Finder(selector[key], params) for key in RELATIONS if key in selector}
        self._texts = {key: self._compile(key) for key in TEXT_KEYS if key in selector}
        self._fuzzy = text.shown(selector.get("fuzzy", ""), params)

    def _compile(self, key: str) -> re.Pattern[str]:
        build = text.pattern if key == "pattern" else text.expression
        source = build(self.selector[key], self.params)
        if key != "pattern":
            source = f"{text.EDGE}{source}{text.EDGE}" if key == "contains" else rf"\A{source}\Z"
        return re.compile(source, 0 if self.selector.get("match_case") else re.IGNORECASE)

    def all(self, screen: Screen) -> list[Element]:
        elements = visible(screen)
        for key in self.keys:
            if elements:
                elements = list(filter(self.test(key, screen), elements))
        return elements

    def test(self, key: str, screen: Screen) -> _Test:
        wanted = self.selector[key]
        if key == "id":
            return lambda e: wanted in (e.resource_id, short_id(e))
        if key == "class":
            return lambda e: f".{e.class_name}".endswith(f".{wanted}")
        if key in FLAG_KEYS:
            return lambda e: getattr(e, key) == wanted
        if key in TEXT_KEYS:
            search, own = self._texts[key].search, key in ("description", "hint")
            return lambda e: search(text.normalise(getattr(e, key) if own else wording(e)))
        if key == "xpath":
            return by_xpath(wanted, screen, self.params).__contains__
        if key == "inside":
            outer = set(self._related[key].all(screen))
            return lambda e: not outer.isdisjoint(e.ancestors())
        if key == "same_row":
            others = self._related[key].all(screen)
            return lambda e: any(same_row(e, other) for other in others)
        return self._alike() if key == "fuzzy" else self._looks_alike(screen)

    def _alike(self) -> _Test:
        embeddings = self.selector.get("embeddings", False)
        least = self.selector.get("threshold", fuzzy.TEXT_THRESHOLD[embeddings])
        return lambda e: fuzzy.text_similarity(self._fuzzy, wording(e), embeddings) >= least

    def _looks_alike(self, screen: Screen) -> _Test:
        from .patches import THRESHOLD

        try:
            image = screen.image
        except OSError as error:
            raise Unseen(f"a screenshot cannot be read ({error})") from None
        if image is None:
            raise Unseen("a screen has no screenshot")
        patch, least = self.selector["image"], self.selector.get("threshold", THRESHOLD)
        area = image.width * image.height
        return lambda e: (
            patch.fits(e.bounds)
            and e.bounds.area <= area
            and patch.similarity(image.crop(e.bounds)) >= least
        )


def by_xpath(path: str, screen: Screen, params: Params) -> set[Element]:
    """Steps may be named ``node``, as in a dump, or for classes, as in Appium and uiautomator2."""
    variables: dict[str, Any] = {name: str(value) for name, value in params.items()}
    variables = {name: value for name, value in variables.items() if f"${name}" in path}
    tree = hierarchy.to_tree(screen.roots)
    nodes = dict(zip(tree.iterdescendants(), screen.nodes, strict=True))
    try:
        find = etree.XPath(path)
        found: Any = find(tree, **variables)
        if not found:
            for node, element in nodes.items():
                node.tag = re.sub(r"^(?![A-Za-z])|[^A-Za-z0-9_.]", "_", element.class_name)
            found = find(tree, **variables)
    except (etree.XPathError, ValueError) as error:
        raise UsageError(f"cannot evaluate the XPath {path}: {error}") from None
    if not isinstance(found, list) or not all(map(etree.iselement, found)):
        raise UsageError(f"the XPath {path} gives a value; it must select elements")
    return {nodes[node] for node in found if node in nodes}
