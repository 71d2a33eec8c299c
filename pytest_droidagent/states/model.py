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
#: The selector keys whose value is another selector.
RELATIONS = ("inside", "same_row")

#: The kinds of check, by what they ask about.
ON_ELEMENTS = ("present", "absent", "tap")
ON_ACTIONS = ("tap", "typed")
ON_PACKAGES = ("installed", "not_installed")
CHECKS = ("activity", *ON_ELEMENTS, "typed", "screen", *ON_PACKAGES)


@dataclass(frozen=True)
class Check:
    """One condition, such as ``present: Save``. Its ``kind`` is one of ``CHECKS``."""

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
    """A state that must not occur."""

    state: State
    #: Whether it applies only once the entry before it has held for the last time.
    afterwards: bool = False


@dataclass(frozen=True)
class Group:
    """Entries that must all be met, in order or in any order, or of which one must be."""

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
    """The entries of a file, which must be met in order. ``source`` is its path."""

    entries: tuple[Entry, ...]
    source: str = ""
    #: Whether it is as it was learned, so that rewriting it loses nobody's work.
    pristine: bool = False

    @property
    def needs_packages(self) -> bool:
        """Whether any check asks which packages are installed."""
        return any(check.kind in ON_PACKAGES for check in checks_in(self.entries))


def states_in(entries: tuple[Entry, ...]) -> Iterator[State]:
    """Yield every state of these entries, however deep, the forbidden ones included."""
    for entry in entries:
        if isinstance(entry, Group | ForEach):
            yield from states_in(entry.entries)
        elif isinstance(entry, Never):
            yield entry.state
        else:
            yield entry


def checks_in(entries: tuple[Entry, ...]) -> Iterator[Check]:
    """Yield every check of these entries."""
    for state in states_in(entries):
        yield from state.all_checks
