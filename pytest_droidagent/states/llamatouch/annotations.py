"""Turns a reference trace's ``.ess`` files into states.

The evaluator's dialect names a component by its place in ``<i>.json``; the annotation editor's
names it by an XPath. Both are read, also within one file.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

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

_PACKAGES = {
    "check_install": "installed",
    "install": "installed",
    "check_uninstall": "not_installed",
    "uninstall": "not_installed",
}
_KEYWORDS = ("activity", "exact", "exclude", "fuzzy", "click", "type", *_PACKAGES)
#: Nothing is escaped, so a bar ends an item only between its ``>`` and the next keyword.
_BETWEEN = re.compile(r"(?<=>)\s*[|\n][\s|]*(?=\w+\s*<|$)")
#: Where the cursor is says nothing about the task.
_FLAGS = [flag for flag in FLAG_KEYS if flag not in ("focused", "editable")]


def read_annotations(folder: Path, embeddings: bool = False) -> StateFile:
    states = []
    for number, path in numbered(folder, ".ess").items():
        if source := read_text(path).strip():
            marks = _Marks(path, reference_screen(folder, number), embeddings)
            if checks := tuple(marks.checks(source)):
                states.append(State(f"screen {number} of the reference", checks, takes_step=True))
    if not states:
        raise UsageError(f"{folder} has no annotations (.ess files), so any run would pass")
    return StateFile(tuple(states), str(folder))


def _blank(value: object) -> str:
    return "" if value is None or str(value).strip() in ("", "null") else str(value)


class _Marks:
    """The annotations of one screen."""

    def __init__(self, path: Path, screen: Screen, embeddings: bool) -> None:
        self.path, self.screen = path, screen
        self.method = {"embeddings": True} if embeddings else {}

    def checks(self, source: str) -> Iterator[Check]:
        for item in filter(None, _BETWEEN.split(source)):
            origin = f"{self.path}, {item[:60]}"
            try:
                if not (parts := re.fullmatch(r"(\w+)\s*<(.*)>", item, re.DOTALL)):
                    raise UsageError("expected keyword<argument>")
                if pair := self.check(parts[1].lower(), parts[2]):
                    yield Check(*pair, origin)
            except UsageError as error:
                raise UsageError(f"{origin}: {error}") from None

    def check(self, keyword: str, argument: str) -> tuple[str, Any] | None:
        if keyword not in _KEYWORDS:
            raise UsageError(f"unknown keyword.{did_you_mean(keyword, _KEYWORDS)}")
        if keyword == "type":
            return "typed", text.escape(argument)
        argument = argument.strip()
        if keyword in _PACKAGES:
            return _PACKAGES[keyword], package_for(argument)
        if keyword == "activity":  # a reference's recorder often got none
            return ("activity", text.escape(self.screen.activity)) if self.screen.activity else None
        if (keyword, argument) == ("fuzzy", "-2"):
            return None
        if (keyword, argument) == ("fuzzy", "-1"):
            if not self.screen.roots or not (lines := screen_lines(self.screen)):
                raise UsageError("the reference screen has no text to compare")
            return "screen", {"like": [text.escape(line) for line in lines]} | self.method
        if keyword == "click" and not argument.isdecimal():
            by_xpath(argument, self.screen, {})
            return "tap", {"xpath": argument}
        element, xpath = self.component(argument)
        if keyword == "click":
            return "tap", {"xpath": xpath} if xpath else self.selector(element, flags=False)
        if keyword == "fuzzy":
            if not (words := wording(element)):
                raise UsageError("the component has no text to compare")
            return "present", {"fuzzy": text.escape(words)} | self.method
        if keyword == "exclude":
            return "absent", self.selector(element, flags=False)
        return "present", self.selector(element, flags=True)

    def component(self, argument: str) -> tuple[Element, str]:
        if not argument.lstrip("-").isdecimal():
            found = by_xpath(argument, self.screen, {})
            if not found:
                raise UsageError("the XPath finds nothing on the reference screen")
            return next(node for node in self.screen.nodes if node in found), argument
        listing = self.path.with_suffix(".json")
        entries = read_data(listing)
        if not isinstance(entries, list) or not 0 <= int(argument) < len(entries):
            raise UsageError(f"{listing.name} has no component {argument}")
        try:
            entry = entries[int(argument)]
            element = Element(Bounds(*map(int, re.findall(r"-?\d+", str(entry["bounds"])))))
        except (KeyError, TypeError):
            raise UsageError(f"component {argument} of {listing.name} has no bounds") from None
        element.class_name = _blank(entry.get("class"))
        element.resource_id = _blank(entry.get("resource-id"))
        element.text, element.description = (_blank(entry.get(k)) for k in ("text", "content-desc"))
        for flag in _FLAGS:
            value = entry.get(flag.replace("_", "-"), getattr(element, flag))
            setattr(element, flag, str(value).lower() == "true")
        return element, _blank(entry.get("xpath"))

    def selector(self, element: Element, flags: bool) -> Selector:
        labels = {"text": _blank(element.text), "description": _blank(element.description)}
        selector = {"id": element.resource_id, "class": short_class(element)}
        selector |= {key: text.escape(words) for key, words in labels.items()}
        result: Selector = {key: value for key, value in selector.items() if value}
        if any(labels.values()):
            return result | {flag: getattr(element, flag) for flag in _FLAGS if flags}
        try:
            image = self.screen.image
        except OSError as error:
            raise UsageError(f"cannot read the screenshot: {error}") from None
        if image is None or not (box := element.bounds.clip(Bounds(0, 0, *image.size))).area:
            raise UsageError("the component has no label, and no picture in the screenshot")
        patch = Patch.of("the icon at {},{},{},{}".format(*box), image.crop(box))
        return result | {"image": patch}
