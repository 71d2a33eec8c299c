"""What a state file says, as plain data."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

#: Conditions on one element, under the keys that the file gives them.
Selector = dict[str, Any]

#: The selector keys that name an attribute of the element's text, and those that are its flags.
TEXT_KEYS = ("text", "contains", "pattern", "description", "hint")
FLAG_KEYS = (
    "checked",
    "selected",
    "enabled",
    "focused",
    "checkable",
    "clickable",
    "editable",
    "focusable",
    "long_clickable",
    "password",
    "scrollable",
)
RELATIONS = ("inside", "same_row")

ON_ELEMENTS = ("present", "absent", "tap")
ON_ACTIONS = ("tap", "typed")
ON_PACKAGES = ("installed", "not_installed")
CHECKS = ("activity", *ON_ELEMENTS, "typed", "screen", *ON_PACKAGES)


@dataclass(frozen=True)
class Check:
    kind: str
    #: A selector, a text, or for ``screen`` its lines and how to compare them.
    value: Any
    #: The file and line, for messages.
    origin: str = field(default="", compare=False)


@dataclass(frozen=True)
class State:
    """Checks that hold together, on one screen and the action taken on it."""

    name: str
    checks: tuple[Check, ...]
    #: Further checks, which say what screen this is about.
    where: tuple[Check, ...] = ()
    #: It must hold on the last screen too; with ``where``, on the last such screen.
    at_end: bool = False
    #: No other state may use its step. That is LlamaTouch's rule.
    takes_step: bool = False

    @property
    def all_checks(self) -> tuple[Check, ...]:
        return self.where + self.checks


@dataclass(frozen=True)
class Never:
    state: State
    #: Whether it applies only once the entry before it has held for the last time.
    afterwards: bool = False


@dataclass(frozen=True)
class Group:
    kind: Literal["in_order", "any_order", "one_of"]
    entries: tuple[Entry, ...]


@dataclass(frozen=True)
class ForEach:
    """Entries that are passed in order for each item of a list; the items go in any order."""

    parameter: str
    entries: tuple[Entry, ...]
    origin: str = field(default="", compare=False)


Entry = State | Never | Group | ForEach


@dataclass(frozen=True)
class StateFile:
    entries: tuple[Entry, ...]
    source: str = ""
    #: Whether it is as it was learned, so that rewriting it loses nobody's work.
    pristine: bool = False

    @property
    def needs_packages(self) -> bool:
        return any(c.kind in ON_PACKAGES for s in states_in(self.entries) for c in s.all_checks)


def states_in(entries: tuple[Entry, ...]) -> Iterator[State]:
    for entry in entries:
        if isinstance(entry, Group | ForEach):
            yield from states_in(entry.entries)
        else:
            yield entry.state if isinstance(entry, Never) else entry
