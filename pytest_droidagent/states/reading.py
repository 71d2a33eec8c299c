"""Reads a state file. Every mistake is reported with its line, and no key is ignored.

It works on YAML's nodes, which know their lines and keep ``On``, ``No`` and ``007`` as text.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from ..core.errors import UsageError, did_you_mean
from ..core.files import check_version
from ..core.screen import Screen
from ..storage.traces.parts import read_text
from . import model, text
from .describing import flow
from .model import Check, Entry, ForEach, Group, Never, Selector, State, StateFile
from .packages import package_for
from .selecting import MODIFIERS, by_xpath
from .writing import VERSION, digest

MAX_BYTES = 256 * 2**10
MAX_DEPTH = 32
#: With aliases counted each time that they are used.
MAX_NODES = 50_000

_WORDS = ("id", "class", *model.TEXT_KEYS, "fuzzy", "xpath", "image")
_SELECTOR = (*_WORDS, *model.RELATIONS, *model.FLAG_KEYS, *MODIFIERS)
#: The key that says what kind an entry is, and the other keys that such an entry may have.
_ENTRIES = {
    "checks": ("name", "where", "at_end"),
    "never": ("name",),
    "then_never": ("name",),
    "in_order": (),
    "any_order": (),
    "one_of": (),
    "for_each": ("states",),
}


class _Loader(yaml.SafeLoader):
    def fetch_flow_collection_start(self, token: Any) -> None:
        """The scanner's time grows with the square of the open brackets."""
        if self.flow_level > MAX_DEPTH:
            raise RecursionError
        super().fetch_flow_collection_start(token)


def read_states(path: Path) -> StateFile:
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise UsageError(f"{path} is over the limit of {MAX_BYTES // 2**10} KiB for a state file")
    return parse(read_text(path), path)


def parse(source: str, path: Path) -> StateFile:
    try:
        root = yaml.compose(source, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        begun = f" ({error.context}, line {m.line + 1})" if (m := error.context_mark) else ""
        raise UsageError(f"{path}, line {line}: not valid YAML: {error.problem}{begun}") from None
    except yaml.reader.ReaderError as error:
        line = source.count("\n", 0, error.position) + 1
        raise UsageError(f"{path}, line {line}: not valid YAML: {error.reason}") from None
    except RecursionError:
        raise UsageError(f"{path} is nested over {MAX_DEPTH} levels deep") from None
    if root is None:
        raise UsageError(f"{path}, line 1: the file is empty. Delete it to have it learned anew.")
    return _Reader(path).file(root, digest(source))


class _Reader:
    def __init__(self, path: Path) -> None:
        self.path = path

    def origin(self, node: Node) -> str:
        return f"{self.path}, line {node.start_mark.line + 1}"

    def error(self, node: Node, message: str) -> UsageError:
        return UsageError(f"{self.origin(node)}: {message}")

    @contextmanager
    def at(self, node: Node) -> Iterator[None]:
        try:
            yield
        except (UsageError, re.error, OSError, OverflowError) as error:
            raise self.error(node, str(error)) from None

    def measure(self, root: Node) -> None:
        pending = [(root, 1)]
        for count, (node, depth) in enumerate(pending):
            if depth > MAX_DEPTH:
                raise self.error(node, f"nested over {MAX_DEPTH} levels deep")
            if max(count, len(pending)) > MAX_NODES:
                raise self.error(node, f"over the limit of {MAX_NODES:,} values")
            if not node.tag.startswith("tag:yaml.org,2002:") or "python" in node.tag:
                raise self.error(node, f"put text that starts with ! in quotes: {node.tag}")
            if isinstance(node, MappingNode):
                pending += [(value, depth + 1) for _, value in node.value]
            elif isinstance(node, SequenceNode):
                pending += [(item, depth + 1) for item in node.value]

    def mapping(self, node: Node, what: str, known: Collection[str]) -> dict[str, Node]:
        if not isinstance(node, MappingNode) or not node.value:
            raise self.error(node, f"expected {what}, with keys from: {', '.join(known)}")
        fields: dict[str, Node] = {}
        for key, value in node.value:
            name = re.sub(r"[ -]", "_", self.words(key).lower())
            if name not in known:
                advice = did_you_mean(name, known) or f" The keys are: {', '.join(known)}."
                if name in model.CHECKS:
                    advice = " A check goes in the list under checks."
                raise self.error(key, f"unknown key {key.value!r} in {what}.{advice}")
            if name in fields:
                raise self.error(key, f"{name} is given twice")
            fields[name] = value
        return fields

    def items(self, node: Node, what: str) -> list[Node]:
        if not isinstance(node, SequenceNode) or not node.value:
            raise self.error(node, f"expected a list of {what}, each after a dash")
        return list(node.value)

    def words(self, node: Node, *, empty: bool = False) -> str:
        if not isinstance(node, ScalarNode):
            raise self.error(node, 'expected text. A placeholder needs quotes: "{name}"')
        if not text.normalise(node.value) and not (empty and node.style):
            raise self.error(node, "a value is missing")
        return str(node.value)

    def flag(self, node: Node) -> bool:
        if (word := self.words(node).lower()) not in yaml.SafeLoader.bool_values:
            raise self.error(node, f"expected true or false, got {node.value!r}")
        return bool(yaml.SafeLoader.bool_values[word])

    def file(self, root: Node, actual: str) -> StateFile:
        self.measure(root)
        for key, value in root.value if isinstance(root, MappingNode) else ():
            if key.value == "version":  # first, since a later version may have other keys
                number = self.words(value)
                with self.at(value):
                    check_version(self.path, int(number) if number.isdecimal() else number, VERSION)
        fields = self.mapping(root, "a state file", ("version", "learned", "states"))
        if "states" not in fields:
            raise self.error(root, "the file has no states")
        pristine = "learned" in fields and self.words(fields["learned"]) == actual
        return StateFile(self.entries(fields["states"]), str(self.path), pristine)

    def entries(self, node: Node) -> tuple[Entry, ...]:
        return tuple(map(self.entry, self.items(node, "states")))

    def entry(self, node: Node) -> Entry:
        known = dict.fromkeys(key for kind, more in _ENTRIES.items() for key in (kind, *more))
        fields = self.mapping(node, "a state", known)
        kind = next((key for key in fields if key in _ENTRIES), None)
        if kind is None:
            raise self.error(node, f"a state needs one of: {', '.join(_ENTRIES)}")
        for name, (key, _) in zip(fields, node.value, strict=True):
            if name not in (kind, *_ENTRIES[kind]):
                raise self.error(key, f"{name} does not go with {kind}")
        if kind in ("in_order", "any_order", "one_of"):
            return Group(kind, self.entries(fields[kind]))  # type: ignore[arg-type]
        if kind == "for_each":
            if "states" not in fields:
                raise self.error(node, "for_each needs states")
            name = self.words(fields[kind]).strip("{}")
            return ForEach(name, self.entries(fields["states"]), self.origin(node))
        checks = self.checks(fields[kind])
        name = f"{checks[0].kind}: {flow(checks[0].value)}"[:80]
        state = State(
            self.words(fields["name"]) if "name" in fields else name,
            checks,
            self.checks(fields["where"]) if "where" in fields else (),
            "at_end" in fields and self.flag(fields["at_end"]),
        )
        if state.at_end and not state.where and any(c.kind in model.ON_ACTIONS for c in checks):
            raise self.error(fields["at_end"], "at_end cannot hold: no action follows the end")
        return state if kind == "checks" else Never(state, afterwards=kind == "then_never")

    def checks(self, node: Node) -> tuple[Check, ...]:
        items = [node] if isinstance(node, MappingNode) else self.items(node, "checks")
        return tuple(
            Check(kind, self.check(kind, value), self.origin(value))
            for item in items
            for kind, value in self.mapping(item, "a check", model.CHECKS).items()
        )

    def check(self, kind: str, node: Node) -> Any:
        if kind in model.ON_ELEMENTS:
            return self.selector(node)
        if kind == "screen":
            fields = self.mapping(node, "a screen check", ("like", "threshold", "embeddings"))
            lines = [self.words(line) for line in self.items(fields.pop("like", node), "lines")]
            return {"like": lines} | {key: self.option(key, value) for key, value in fields.items()}
        words = self.words(node)
        if kind in model.ON_PACKAGES and not text.PLACEHOLDER.search(words):
            with self.at(node):
                package_for(words)
        return words

    def selector(self, node: Node) -> Selector:
        if isinstance(node, ScalarNode):
            return {"text": self.words(node)}
        fields = self.mapping(node, "a selector", _SELECTOR)
        uses = {"threshold": ("fuzzy", "image"), "embeddings": ("fuzzy",)}
        for key, needed in (uses | {"match_case": model.TEXT_KEYS}).items():
            if key in fields and fields.keys().isdisjoint(needed):
                raise self.error(fields[key], f"{key} goes with {' or '.join(needed)}")
        return {key: self.option(key, value) for key, value in fields.items()}

    def option(self, key: str, node: Node) -> Any:
        if key in model.RELATIONS:
            return self.selector(node)
        if key not in (*_WORDS, "threshold"):
            if (value := self.flag(node)) and key == "embeddings":
                from .embeddings import require

                with self.at(node):
                    require()
            return value
        words = self.words(node, empty=key in ("text", "description", "hint"))
        with self.at(node):
            return self.convert(key, words)

    def convert(self, key: str, words: str) -> Any:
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
            by_xpath(words, Screen(), dict.fromkeys(re.findall(r"\$(\w+)", words), ""))
        return words
