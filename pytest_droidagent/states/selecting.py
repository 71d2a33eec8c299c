"""Finds the elements of a screen that a selector names."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from lxml import etree

from ..core import hierarchy
from ..core.element import Element, hint_of, short_id
from ..core.errors import UsageError
from ..core.screen import Screen
from . import fuzzy, text
from .model import FLAG_KEYS, RELATIONS, TEXT_KEYS, Selector
from .params import Params

_LIST_CLASS = re.compile(r"(RecyclerView|ListView|GridView)$")
#: Keys that say how to compare, and are no conditions themselves.
MODIFIERS = ("threshold", "embeddings", "match_case")
#: The conditions of a selector, in the order in which they are tried: the cheap ones first.
_CONDITIONS = ("id", "class", *FLAG_KEYS, *TEXT_KEYS, "xpath", *RELATIONS, "fuzzy", "image")

_Test = Callable[[Element], bool]


class Unseen(Exception):
    """The trace does not record what a check asks about. That is neither a pass nor a failure."""


class UnrecordedFlag(Unseen):
    """An element could be the wanted one, but the trace does not record a flag of it."""


def wording(element: Element) -> str:
    """Return what a selector's ``text`` is compared with: the text, or else the description.

    Some recorders keep no description apart from the text.
    """
    return element.text or element.description


def list_item(element: Element) -> Element | None:
    """Return the item of a list that holds the element."""
    for node in (element, *element.ancestors()):
        if node.parent and _LIST_CLASS.search(node.parent.class_name):
            return node
    return None


def same_row(one: Element, other: Element) -> bool:
    """Whether two elements stand side by side, or in one item of a list."""
    if one is other or one in other.ancestors() or other in one.ancestors():
        return False
    item = list_item(one)
    if item and item is list_item(other):
        return True
    overlap = min(one.bounds.bottom, other.bounds.bottom) - max(one.bounds.top, other.bounds.top)
    return overlap > min(one.bounds.height, other.bounds.height) / 3


def visible(screen: Screen) -> list[Element]:
    """Return a screen's visible nodes. Raises ``Unseen`` if it has no tree."""
    if not screen.roots:
        raise Unseen(f"a screen has no hierarchy ({screen.partial or 'none was recorded'})")
    return [node for node in screen.nodes if node.visible]


class Finder:
    """A selector with the task's parameters filled in."""

    def __init__(self, selector: Selector, params: Params) -> None:
        self.selector = selector
        self.params = params
        #: The keys of the selector that are conditions.
        self.keys = [key for key in _CONDITIONS if key in selector]
        self._related = {key: Finder(selector[key], params) for key in RELATIONS if key in selector}
        self._patterns = {key: self._compile(key) for key in TEXT_KEYS if key in selector}
        self._fuzzy_text = text.shown(selector.get("fuzzy", ""), params)
        #: The flags that it asks about, also through its XPath and its related selectors.
        self._flags: set[str] = {key for key in FLAG_KEYS if key in selector}
        self._flags.update(_flags_in_xpath(selector.get("xpath", "")))
        for finder in self._related.values():
            self._flags.update(finder._flags)

    def _compile(self, key: str) -> re.Pattern[str]:
        wanted = self.selector[key]
        if key == "pattern":
            source = text.pattern(wanted, self.params)
        elif key == "contains":
            source = f"{text.EDGE}{text.expression(wanted, self.params)}{text.EDGE}"
        else:
            source = rf"\A{text.expression(wanted, self.params)}\Z"
        return re.compile(source, re.NOFLAG if self.selector.get("match_case") else re.IGNORECASE)

    def all(self, screen: Screen, among: list[Element] | None = None) -> list[Element]:
        """Return the visible nodes, or those of ``among``, that meet every condition.

        Raises ``UnrecordedFlag`` if none is known to, but one might.
        """
        elements = visible(screen) if among is None else among
        found = self._filter(elements, screen, if_unrecorded=False)
        if found or not self._flags:
            return found
        if self._filter(elements, screen, if_unrecorded=True):
            flags = ", ".join(sorted(self._flags & _unrecorded_flags(screen)))
            raise UnrecordedFlag(f"the trace does not record whether an element is {flags}")
        return []

    def _filter(
        self, elements: list[Element], screen: Screen, if_unrecorded: bool
    ) -> list[Element]:
        for key in self.keys:
            if not elements:
                break
            test = self.test(key, screen, if_unrecorded)
            elements = [element for element in elements if test(element)]
        return elements

    def test(self, key: str, screen: Screen, if_unrecorded: bool = False) -> _Test:
        """Return a function that tells whether an element of the screen meets one condition.

        Its answer is ``if_unrecorded`` where that hangs on a flag which the trace lacks.
        """
        wanted = self.selector[key]
        if key == "id":
            return lambda element: wanted in (element.resource_id, short_id(element))
        if key == "class":
            return lambda element: f".{element.class_name}".endswith(f".{wanted}")
        if key in FLAG_KEYS:
            return lambda element: _has_flag(element, key, wanted, if_unrecorded)
        if key in TEXT_KEYS:
            return lambda element: self._has_text(element, key)
        if key == "xpath":
            selected = by_xpath(wanted, screen, self.params)
            if _flags_in_xpath(wanted) & _unrecorded_flags(screen):
                return lambda element: if_unrecorded
            return lambda element: element in selected
        if key == "inside":
            containers = set(self._related[key]._filter(visible(screen), screen, if_unrecorded))
            return lambda element: not containers.isdisjoint(element.ancestors())
        if key == "same_row":
            others = self._related[key]._filter(visible(screen), screen, if_unrecorded)
            return lambda element: any(same_row(element, other) for other in others)
        if key == "fuzzy":
            return self._has_similar_text
        return self._image_test(screen)

    def _has_text(self, element: Element, key: str) -> bool:
        if key == "description":
            found = element.description
        elif key == "hint":
            # An empty ``hint`` asks for a view that has none, whatever it holds.
            found = hint_of(element) if self.selector[key] else element.hint
        else:
            found = wording(element)
        return bool(self._patterns[key].search(text.normalise(found)))

    def _has_similar_text(self, element: Element) -> bool:
        embeddings = self.selector.get("embeddings", False)
        threshold: float = self.selector.get("threshold", fuzzy.TEXT_THRESHOLD[embeddings])
        return fuzzy.text_similarity(self._fuzzy_text, wording(element), embeddings) >= threshold

    def _image_test(self, screen: Screen) -> _Test:
        from .patches import THRESHOLD, Patch

        try:
            image = screen.image
        except OSError as error:
            raise Unseen(f"a screenshot cannot be read ({error})") from None
        if image is None:
            raise Unseen("a screen has no screenshot")
        patch: Patch = self.selector["image"]
        threshold: float = self.selector.get("threshold", THRESHOLD)

        def looks_like_patch(element: Element) -> bool:
            if not patch.fits(element.bounds) or element.bounds.area > image.width * image.height:
                return False
            return patch.similarity(image.crop(element.bounds)) >= threshold

        return looks_like_patch


def _has_flag(element: Element, flag: str, wanted: bool, if_unrecorded: bool) -> bool:
    if flag in element.unrecorded:
        return if_unrecorded
    return bool(getattr(element, flag) == wanted)


def _unrecorded_flags(screen: Screen) -> set[str]:
    """Return the flags that the trace lacks for any node of a screen."""
    return {flag for node in screen.nodes for flag in node.unrecorded}


def _flags_in_xpath(path: str) -> set[str]:
    return {flag for flag in FLAG_KEYS if f"@{flag.replace('_', '-')}" in path}


def by_xpath(path: str, screen: Screen, params: Params) -> set[Element]:
    """Return the elements that an XPath selects.

    Its steps may be named ``node``, as in a dump, or for classes, as in Appium and uiautomator2.
    """
    variables: dict[str, Any] = {
        name: str(value) for name, value in params.items() if f"${name}" in path
    }
    tree = hierarchy.to_tree(screen.roots)
    elements = dict(zip(tree.iterdescendants(), screen.nodes, strict=True))
    try:
        select = etree.XPath(path)
        found: Any = select(tree, **variables)
        if not found:
            for node, element in elements.items():
                node.tag = _as_tag(element.class_name)
            found = select(tree, **variables)
    except (etree.XPathError, ValueError) as error:
        raise UsageError(f"cannot evaluate the XPath {path}: {error}") from None
    if not isinstance(found, list) or not all(etree.iselement(node) for node in found):
        raise UsageError(f"the XPath {path} gives a value; it must select elements")
    return {elements[node] for node in found if node in elements}


def _as_tag(class_name: str) -> str:
    """Return a class's name with underscores wherever XML would not take it for a tag."""
    return re.sub(r"^(?![A-Za-z])|[^A-Za-z0-9_.]", "_", class_name)
