"""Takes values out of a state file's YAML, with the file and the line in every error.

It works on YAML's nodes, which know their lines and keep ``On``, ``No`` and ``007`` as text.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from ..core.errors import UsageError, did_you_mean
from .model import CHECKS
from .text import normalise

MAX_DEPTH = 32
#: With aliases counted each time that they are used.
MAX_NODES = 50_000


class _ShallowLoader(yaml.SafeLoader):
    """Refuses deep brackets at once, since the scanner's time grows with their square."""

    def fetch_flow_collection_start(self, token: Any) -> None:
        if self.flow_level > MAX_DEPTH:
            raise RecursionError
        super().fetch_flow_collection_start(token)


class NodeReader:
    """Reads mappings, lists, texts and flags from the nodes of one file."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def compose(self, source: str) -> Node:
        """Return the root node of the file's text, which is within the limits on size."""
        path = self.path
        try:
            root: Node | None = yaml.compose(source, _ShallowLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            message = f"{path}, line {line}: not valid YAML: {error.problem}"
            if error.context_mark:
                message += f" ({error.context}, line {error.context_mark.line + 1})"
            raise UsageError(message) from None
        except yaml.reader.ReaderError as error:
            line = source.count("\n", 0, error.position) + 1
            raise UsageError(f"{path}, line {line}: not valid YAML: {error.reason}") from None
        except RecursionError:
            raise UsageError(f"{path} is nested over {MAX_DEPTH} levels deep") from None
        if root is None:
            raise UsageError(
                f"{path}, line 1: the file is empty. Delete it to have it learned anew."
            )
        self._check_limits_and_tags(root)
        return root

    def _check_limits_and_tags(self, root: Node) -> None:
        queue = [(root, 1)]
        for node, depth in queue:  # The queue grows as it is read.
            if depth > MAX_DEPTH:
                raise self.error(node, f"nested over {MAX_DEPTH} levels deep")
            if len(queue) > MAX_NODES:
                raise self.error(node, f"over the limit of {MAX_NODES:,} values")
            if not node.tag.startswith("tag:yaml.org,2002:") or "python" in node.tag:
                raise self.error(node, f"put text that starts with ! in quotes: {node.tag}")
            if isinstance(node, MappingNode):
                queue += [(value, depth + 1) for _, value in node.value]
            elif isinstance(node, SequenceNode):
                queue += [(item, depth + 1) for item in node.value]

    def origin(self, node: Node) -> str:
        """Return the file and the line of a node, as messages give them."""
        return f"{self.path}, line {node.start_mark.line + 1}"

    def error(self, node: Node, message: str) -> UsageError:
        """Return an error about a node, for the caller to raise."""
        return UsageError(f"{self.origin(node)}: {message}")

    @contextmanager
    def errors_at(self, node: Node) -> Iterator[None]:
        """Report what goes wrong with a node's value as an error about that node."""
        try:
            yield
        except (UsageError, re.error, OSError, OverflowError) as error:
            raise self.error(node, str(error)) from None

    def mapping(self, node: Node, what: str, known: Collection[str]) -> dict[str, Node]:
        """Return a mapping's values by key. ``At end`` and ``at-end`` are read as ``at_end``."""
        if not isinstance(node, MappingNode) or not node.value:
            raise self.error(node, f"expected {what}, with keys from: {', '.join(known)}")
        fields: dict[str, Node] = {}
        for key, value in node.value:
            name = re.sub(r"[ -]", "_", self.text(key).lower())
            if name not in known:
                raise self.error(key, f"unknown key {key.value!r} in {what}.{_advice(name, known)}")
            if name in fields:
                raise self.error(key, f"{name} is given twice")
            fields[name] = value
        return fields

    def items(self, node: Node, what: str) -> list[Node]:
        """Return the items of a list, which has at least one."""
        if not isinstance(node, SequenceNode) or not node.value:
            raise self.error(node, f"expected a list of {what}, each after a dash")
        return list(node.value)

    def text(self, node: Node, *, may_be_empty: bool = False) -> str:
        """Return a node's text. Even where it may be empty, that has to be written in quotes."""
        if not isinstance(node, ScalarNode):
            raise self.error(node, 'expected text. A placeholder needs quotes: "{name}"')
        is_quoted = bool(node.style)
        if not normalise(node.value) and not (may_be_empty and is_quoted):
            raise self.error(node, "a value is missing")
        return str(node.value)

    def flag(self, node: Node) -> bool:
        """Return true or false, in any of YAML's spellings."""
        word = self.text(node).lower()
        if word not in yaml.SafeLoader.bool_values:
            raise self.error(node, f"expected true or false, got {node.value!r}")
        return bool(yaml.SafeLoader.bool_values[word])


def _advice(unknown_key: str, known: Collection[str]) -> str:
    if unknown_key in CHECKS:
        return " A check goes in the list under checks."
    return did_you_mean(unknown_key, known) or f" The keys are: {', '.join(known)}."
