"""Reads a state file. Every mistake is reported with its line, and no key is ignored."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from yaml import MappingNode, Node, ScalarNode

from ..core.errors import UsageError
from ..core.files import check_version
from ..core.screen import Screen
from ..storage.traces.parts import read_text
from . import model, text
from .describing import inline_yaml
from .model import Check, Entry, ForEach, Group, Never, Selector, State, StateFile
from .nodes import NodeReader
from .packages import package_for
from .selecting import MODIFIERS, by_xpath
from .writing import VERSION, digest

MAX_BYTES = 256 * 2**10

_KEYS_WITH_TEXT = ("id", "class", *model.TEXT_KEYS, "fuzzy", "xpath", "image")
_SELECTOR_KEYS = (*_KEYS_WITH_TEXT, *model.RELATIONS, *model.FLAG_KEYS, *MODIFIERS)
#: Each modifier, and the conditions of which it needs one beside it.
_MODIFIES = {
    "threshold": ("fuzzy", "image"),
    "embeddings": ("fuzzy",),
    "match_case": model.TEXT_KEYS,
}
#: The key that says what kind an entry is, and the other keys that such an entry may have.
_ENTRY_KINDS = {
    "checks": ("name", "where", "at_end"),
    "never": ("name",),
    "then_never": ("name",),
    "in_order": (),
    "any_order": (),
    "one_of": (),
    "for_each": ("states",),
}
#: Every key that an entry can have. A dict keeps each once, in the order that messages give.
_ENTRY_KEYS = dict.fromkeys(key for kind, more in _ENTRY_KINDS.items() for key in (kind, *more))


def read_states(path: Path) -> StateFile:
    """Read the state file at this path, or raise ``UsageError``."""
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise UsageError(f"{path} is over the limit of {MAX_BYTES // 2**10} KiB for a state file")
    return parse(read_text(path), path)


def parse(source: str, path: Path) -> StateFile:
    """Read the text of a state file. ``path`` is for messages, and to find the images it names."""
    return _StateFileReader(path).file(source)


class _StateFileReader(NodeReader):
    """Has a method for each part of a state file, which reads that part from its node."""

    def file(self, source: str) -> StateFile:
        root = self.compose(source)
        # The version goes first, since a later version may have other keys.
        self._check_version(root)
        fields = self.mapping(root, "a state file", ("version", "learned", "states"))
        if "states" not in fields:
            raise self.error(root, "the file has no states")
        pristine = "learned" in fields and self.text(fields["learned"]) == digest(source)
        return StateFile(self.entries(fields["states"]), str(self.path), pristine)

    def _check_version(self, root: Node) -> None:
        if not isinstance(root, MappingNode):
            return
        for key, value in root.value:
            if key.value == "version":
                number = self.text(value)
                with self.errors_at(value):
                    check_version(self.path, int(number) if number.isdecimal() else number, VERSION)

    def entries(self, node: Node) -> tuple[Entry, ...]:
        return tuple(self.entry(item) for item in self.items(node, "states"))

    def entry(self, node: Node) -> Entry:
        fields = self.mapping(node, "a state", _ENTRY_KEYS)
        kind = next((key for key in fields if key in _ENTRY_KINDS), None)
        if kind is None:
            raise self.error(node, f"a state needs one of: {', '.join(_ENTRY_KINDS)}")
        for name, (key_node, _) in zip(fields, node.value, strict=True):
            if name != kind and name not in _ENTRY_KINDS[kind]:
                raise self.error(key_node, f"{name} does not go with {kind}")

        if kind in ("in_order", "any_order", "one_of"):
            return Group(kind, self.entries(fields[kind]))  # type: ignore[arg-type]
        if kind == "for_each":
            if "states" not in fields:
                raise self.error(node, "for_each needs states")
            parameter = self.text(fields[kind]).strip("{}")
            return ForEach(parameter, self.entries(fields["states"]), self.origin(node))
        state = self.state(fields[kind], fields)
        if kind == "checks":
            return state
        return Never(state, afterwards=kind == "then_never")

    def state(self, checks_node: Node, fields: dict[str, Node]) -> State:
        checks = self.checks(checks_node)
        if "name" in fields:
            name = self.text(fields["name"])
        else:
            name = f"{checks[0].kind}: {inline_yaml(checks[0].value)}"[:80]
        where = self.checks(fields["where"]) if "where" in fields else ()
        at_end = "at_end" in fields and self.flag(fields["at_end"])
        if at_end and not where and any(check.kind in model.ON_ACTIONS for check in checks):
            raise self.error(fields["at_end"], "at_end cannot hold: no action follows the end")
        return State(name, checks, where, at_end)

    def checks(self, node: Node) -> tuple[Check, ...]:
        items = [node] if isinstance(node, MappingNode) else self.items(node, "checks")
        checks = []
        for item in items:
            fields = self.mapping(item, "a check", model.CHECKS)
            for kind, value in fields.items():
                checks.append(Check(kind, self.check_value(kind, value), self.origin(value)))
        return tuple(checks)

    def check_value(self, kind: str, node: Node) -> Any:
        if kind in model.ON_ELEMENTS:
            return self.selector(node)
        if kind == "screen":
            return self.screen_check(node)
        words = self.text(node)
        if kind in model.ON_PACKAGES and not text.PLACEHOLDER.search(words):
            with self.errors_at(node):
                package_for(words)
        return words

    def screen_check(self, node: Node) -> dict[str, Any]:
        fields = self.mapping(node, "a screen check", ("like", "threshold", "embeddings"))
        # With no "like", the check's own node is refused as no list of lines.
        lines = [self.text(line) for line in self.items(fields.pop("like", node), "lines")]
        options = {key: self.value(key, value) for key, value in fields.items()}
        return {"like": lines, **options}

    def selector(self, node: Node) -> Selector:
        if isinstance(node, ScalarNode):
            return {"text": self.text(node)}
        fields = self.mapping(node, "a selector", _SELECTOR_KEYS)
        for modifier, conditions in _MODIFIES.items():
            if modifier in fields and fields.keys().isdisjoint(conditions):
                message = f"{modifier} goes with {' or '.join(conditions)}"
                raise self.error(fields[modifier], message)
        return {key: self.value(key, value) for key, value in fields.items()}

    def value(self, key: str, node: Node) -> Any:
        """Read the value of one key of a selector or of a screen check."""
        if key in model.RELATIONS:
            return self.selector(node)
        if key in _KEYS_WITH_TEXT or key == "threshold":
            words = self.text(node, may_be_empty=key in ("text", "description", "hint"))
            with self.errors_at(node):
                return self._convert(key, words)
        is_set = self.flag(node)
        if is_set and key == "embeddings":
            from .embeddings import require

            with self.errors_at(node):
                require()
        return is_set

    def _convert(self, key: str, words: str) -> Any:
        """Return the value that a key's text stands for. Patterns and XPaths are tried out."""
        if key == "threshold":
            if not re.fullmatch(r"\d*\.?\d+", words) or not 0 < float(words) <= 1:
                raise UsageError(f"expected a threshold above 0 and up to 1, got {words!r}")
            return float(words)
        if key == "image":
            from PIL import Image

            from .patches import Patch

            with Image.open(self.path.parent / words) as image:
                return Patch.of(words, image)
        if key == "pattern":
            re.compile(text.PLACEHOLDER.sub("x", words))
        if key == "xpath":
            if text.PLACEHOLDER.search(words):
                raise UsageError("in an XPath, a parameter is written $name, without quotes")
            variables = dict.fromkeys(re.findall(r"\$(\w+)", words), "")
            by_xpath(words, Screen(), variables)
        return words
