"""Turns a reference trace's ``.ess`` files into states.

The evaluator's dialect names a component by its place in ``<i>.json``; the annotation editor's
names it by an XPath. Both are read, also within one file.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...core.element import Bounds, Element, short_class
from ...core.errors import UsageError, did_you_mean
from ...core.screen import Screen
from ...storage.traces.llamatouch import reference_screen
from ...storage.traces.parts import numbered, read_data, read_text
from .. import text
from ..describing import screen_lines
from ..model import FLAG_KEYS, Check, Selector, State, StateFile
from ..packages import package_for
from ..patches import Patch
from ..selecting import by_xpath, wording

#: The keywords that ask about an app, with the kind of check that each becomes.
_APP_KEYWORDS = {
    "check_install": "installed",
    "install": "installed",
    "check_uninstall": "not_installed",
    "uninstall": "not_installed",
}
_KEYWORDS = ("activity", "exact", "exclude", "fuzzy", "click", "type", *_APP_KEYWORDS)
#: The arguments of ``fuzzy`` that name no component.
_WHOLE_SCREEN = "-1"
_NOT_COMPARED = "-2"

_ITEM = re.compile(r"(\w+)\s*<(.*)>", re.DOTALL)
#: Nothing is escaped, so a bar ends an item only between its ``>`` and the next keyword.
_BETWEEN_ITEMS = re.compile(r"(?<=>)\s*[|\n][\s|]*(?=\w+\s*<|$)")
#: The flags that ``exact`` compares. Where the cursor is says nothing about the task.
_FLAGS = [flag for flag in FLAG_KEYS if flag not in ("focused", "editable")]


def read_annotations(folder: Path, embeddings: bool = False) -> StateFile:
    """Return a state for each annotated screen of a reference trace."""
    states = []
    for number, path in numbered(folder, ".ess").items():
        source = read_text(path).strip()
        if not source:
            continue
        reader = _AnnotationReader(path, reference_screen(folder, number), embeddings)
        checks = tuple(reader.checks(source))
        if checks:
            states.append(State(f"screen {number} of the reference", checks, takes_step=True))
    if not states:
        raise UsageError(f"{folder} has no annotations (.ess files), so any run would pass")
    return StateFile(tuple(states), str(folder))


class _AnnotationReader:
    """Turns the annotations of one reference screen into checks."""

    def __init__(self, path: Path, screen: Screen, embeddings: bool) -> None:
        self.path = path
        self.screen = screen
        self.fuzzy_options = {"embeddings": True} if embeddings else {}

    def checks(self, source: str) -> Iterator[Check]:
        """Yield the checks of an ``.ess`` file's text."""
        for item in _BETWEEN_ITEMS.split(source):
            if not item:
                continue
            origin = f"{self.path}, {item[:60]}"
            try:
                check = self._check(item)
            except UsageError as error:
                raise UsageError(f"{origin}: {error}") from None
            if check:
                yield replace(check, origin=origin)

    def _check(self, item: str) -> Check | None:
        """Return the check for one ``keyword<argument>``, unless that asks for nothing."""
        parts = _ITEM.fullmatch(item)
        if parts is None:
            raise UsageError("expected keyword<argument>")
        keyword = parts[1].lower()
        if keyword not in _KEYWORDS:
            raise UsageError(f"unknown keyword.{did_you_mean(keyword, _KEYWORDS)}")
        if keyword == "type":
            return Check("typed", text.escape(parts[2]))

        argument = parts[2].strip()
        if keyword in _APP_KEYWORDS:
            return Check(_APP_KEYWORDS[keyword], package_for(argument))
        if keyword == "activity":
            activity = self.screen.activity  # A reference's recorder often got none.
            return Check("activity", text.escape(activity)) if activity else None
        if keyword == "fuzzy":
            return self._fuzzy_check(argument)
        if keyword == "click":
            return self._click_check(argument)
        element, _ = self._component(argument)
        if keyword == "exclude":
            return Check("absent", self._selector(element))
        return Check("present", self._selector(element, flags=_FLAGS))

    def _fuzzy_check(self, argument: str) -> Check | None:
        if argument == _NOT_COMPARED:
            return None
        if argument == _WHOLE_SCREEN:
            lines = screen_lines(self.screen) if self.screen.roots else []
            if not lines:
                raise UsageError("the reference screen has no text to compare")
            like = [text.escape(line) for line in lines]
            return Check("screen", {"like": like, **self.fuzzy_options})
        element, _ = self._component(argument)
        if not wording(element):
            raise UsageError("the component has no text to compare")
        return Check("present", {"fuzzy": text.escape(wording(element)), **self.fuzzy_options})

    def _click_check(self, argument: str) -> Check:
        if not argument.isdecimal():
            by_xpath(argument, self.screen, {})  # This refuses a malformed one.
            return Check("tap", {"xpath": argument})
        element, xpath = self._component(argument)
        return Check("tap", {"xpath": xpath} if xpath else self._selector(element))

    def _component(self, argument: str) -> tuple[Element, str]:
        """Return the element that a number or an XPath names, and its XPath if that is known."""
        if argument.lstrip("-").isdecimal():
            return self._listed_component(argument)
        found = by_xpath(argument, self.screen, {})
        if not found:
            raise UsageError("the XPath finds nothing on the reference screen")
        first = next(node for node in self.screen.nodes if node in found)
        return first, argument

    def _listed_component(self, number: str) -> tuple[Element, str]:
        listing = self.path.with_suffix(".json")
        entries = read_data(listing)
        if not isinstance(entries, list) or not 0 <= int(number) < len(entries):
            raise UsageError(f"{listing.name} has no component {number}")
        entry = entries[int(number)]
        try:
            sides = re.findall(r"-?\d+", str(entry["bounds"]))
            bounds = Bounds(*map(int, sides))
        except (KeyError, TypeError):
            raise UsageError(f"component {number} of {listing.name} has no bounds") from None
        element = Element(
            bounds,
            class_name=_text_or_empty(entry.get("class")),
            resource_id=_text_or_empty(entry.get("resource-id")),
            text=_text_or_empty(entry.get("text")),
            description=_text_or_empty(entry.get("content-desc")),
        )
        for flag in _FLAGS:
            key = flag.replace("_", "-")
            if key in entry:
                setattr(element, flag, str(entry[key]).lower() == "true")
        return element, _text_or_empty(entry.get("xpath"))

    def _selector(self, element: Element, flags: Sequence[str] = ()) -> Selector:
        """Return a selector by an element's words and flags or, if it has no words, its picture."""
        attributes = {
            "id": element.resource_id,
            "class": short_class(element),
            "text": text.escape(_text_or_empty(element.text)),
            "description": text.escape(_text_or_empty(element.description)),
        }
        selector: Selector = {key: value for key, value in attributes.items() if value}
        if "text" in selector or "description" in selector:
            return selector | {flag: getattr(element, flag) for flag in flags}
        return selector | {"image": self._picture_of(element)}

    def _picture_of(self, element: Element) -> Patch:
        try:
            image = self.screen.image
        except OSError as error:
            raise UsageError(f"cannot read the screenshot: {error}") from None
        if image is not None:
            box = element.bounds.clip(Bounds(0, 0, *image.size))
            if box.area:
                name = f"the icon at {box.left},{box.top},{box.right},{box.bottom}"
                return Patch.of(name, image.crop(box))
        raise UsageError("the component has no label, and no picture in the screenshot")


def _text_or_empty(value: object) -> str:
    """Return a value as text. The data set writes a missing one as null, "null" or blanks."""
    if value is None or str(value).strip() in ("", "null"):
        return ""
    return str(value)
