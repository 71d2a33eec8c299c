"""The elements of a screen that show a task's parameters."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ...core.element import Element, short_class, short_id
from .. import text
from ..model import Check, Selector
from ..selecting import list_item
from .vocabulary import Phrase, is_stable


@dataclass(frozen=True, eq=False)
class Mention:
    """An element that shows one or more parameters."""

    element: Element
    phrase: Phrase

    @property
    def selector(self) -> Selector:
        """A selector that finds the element for any values of the parameters."""
        key = "text" if self.phrase.whole else "contains"
        return view_selector(self.element) | {key: self.template}

    @property
    def check(self) -> Check:
        """The check that the element is on the screen."""
        return Check("present", self.selector)

    @property
    def template(self) -> str:
        """What the element says, with placeholders for the parameters."""
        return self.phrase.template

    @property
    def paths(self) -> frozenset[str]:
        """The parameters that it shows."""
        return self.phrase.paths

    @property
    def is_field(self) -> bool:
        """Whether the element takes typing. If not, it is a label."""
        return self.element.editable

    @property
    def list_view(self) -> Element | None:
        """The list that the element is in."""
        item = list_item(self.element)
        return item.parent if item else None

    @property
    def may_be_off_screen(self) -> bool:
        """Whether another episode may have it out of sight, in a list that scrolls."""
        return bool(self.list_view and self.list_view.scrollable)


def view_selector(element: Element) -> Selector:
    """Return a selector that names an element's view, whatever it says."""
    if element.resource_id:
        return {"id": short_id(element)}
    if not element.editable:
        return {"class": short_class(element)} if element.class_name else {}
    if is_stable(element.hint):
        return {"hint": text.escape(element.hint)}
    return {"editable": True}


def one_for_each_parameter(mentions: Iterable[Mention]) -> list[Mention]:
    """Keep one mention of each parameter, in the order of the screen.

    One with no other words around it is preferred, and then one that has an id.
    """
    mentions = list(mentions)
    kept: list[Mention] = []
    for mention in sorted(mentions, key=_plainest_first):
        if not mention.paths <= paths_of(kept):
            kept.append(mention)
    return [mention for mention in mentions if mention in kept]


def _plainest_first(mention: Mention) -> tuple[bool, bool]:
    return not mention.phrase.whole, not mention.element.resource_id


def paths_of(mentions: Iterable[Mention]) -> frozenset[str]:
    """Return all the parameters that the mentions show."""
    return frozenset(path for mention in mentions for path in mention.paths)


def checks_of(mentions: Iterable[Mention]) -> tuple[Check, ...]:
    """Return the checks that the mentions are on the screen."""
    return tuple(mention.check for mention in mentions)
