"""Drafts the states that one episode suggests. Independent changes may come in any order."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...core.element import Element
from .. import text
from ..describing import id_selector, row_label
from ..model import Check, Entry, ForEach, Group, Never, Selector, State, checks_in
from ..params import EACH
from ..selecting import list_item, wording
from . import removing
from .entering import DraftOptions, entered_values
from .example import CONFIRMING, Change, Example
from .mentions import checks_of, one_for_each_parameter, view_selector
from .vocabulary import is_stable

#: The start of a placeholder such as ``{rows.2.name}``. Its groups are the list and the number.
_LIST_ITEM = re.compile(r"\{([\w.]+?)\.(\d+)(?=[.:}])")


def draft(example: Example, options: DraftOptions) -> tuple[Entry, ...]:
    """Return the entries for all that the agent removed, entered and switched in the episode."""
    removals = removing.find_removals(example)
    is_only_removal = len(removals) == 1
    changes = [removing.change_of(example, removal, is_only_removal) for removal in removals]
    changes += entered_values(example, options, removing.find_renames(example, removals))
    changes += _flipped_switches(example)
    if not changes:
        emptied = removing.emptied_list(example)
        if emptied is None:
            return ending_states(example)
        changes = [emptied]

    changes.sort(key=lambda change: change.index)
    sequences = _generalise_list_items([change.entries for change in changes])
    return _opening_states(example, changes[0]) + _in_any_order(sequences)


def _in_any_order(sequences: list[tuple[Entry, ...]]) -> tuple[Entry, ...]:
    if len(sequences) == 1:
        return sequences[0]
    parts = [each[0] if len(each) == 1 else Group("in_order", each) for each in sequences]
    return (Group("any_order", tuple(parts)),)


def _opening_states(example: Example, first: Change) -> tuple[Entry, ...]:
    """Return the state that the app is open, if that comes before the first change.

    It decides nothing, but says of a lost episode whether it found the app at all.
    """
    packages = [screen.activity.rpartition("/")[0] for screen in example.episode.screens]
    package = packages[first.index]
    opened_earlier = packages.index(package) < first.index or first.index in example.tapped
    if package and opened_earlier:
        return (State("The app is open", (Check("activity", package),)),)
    return ()


def _flipped_switches(example: Example) -> Iterator[Change]:
    """Yield a change for each switch that ends otherwise than it was first seen."""
    selectors: dict[str, Selector] = {}
    positions: dict[str, list[tuple[int, bool]]] = {}
    for index, nodes in enumerate(example.nodes):
        for node in nodes:
            name = _name_of_switch(example, node) if node.checkable else None
            if name is None:
                continue
            by_name = {"text": name} if wording(node) else {"same_row": {"text": name}}
            selectors[name] = view_selector(node) | by_name
            positions.setdefault(name, []).append((index, node.checked))

    for name, seen in positions.items():
        _, at_first = seen[0]
        _, at_last = seen[-1]
        if at_first == at_last:
            continue
        state = State(
            f"{name} is {'on' if at_last else 'off'}",
            checks=(Check("present", selectors[name] | {"checked": at_last}),),
            where=(Check("present", selectors[name]),),
            at_end=True,
        )
        flipped_at = next(index for index, checked in seen if checked == at_last)
        yield Change(flipped_at, (state,))


def _name_of_switch(example: Example, switch: Element) -> str | None:
    """Return the template of a switch's label, if it has one that other episodes will show."""
    label = switch if wording(switch) else row_label(switch)
    if label is None:
        return None
    words = text.normalise(wording(label))
    phrase = example.vocabulary.phrase(words)
    if phrase and phrase.whole:
        return phrase.template
    if is_stable(words) or example.in_goal(words):
        return text.escape(words)
    return None


def ending_states(example: Example) -> tuple[Entry, ...]:
    """Return the last tap that confirmed something, and the page that was reached.

    This is for an episode in which no change can be made out.
    """
    index = _last_screen_in_an_app(example)
    states = []
    for earlier in reversed(range(index)):
        tap = example.button_tap(earlier)
        if tap and CONFIRMING.match(tap.label):
            states.append(tap.state())
            break

    checks = _content_checks(example, index) or example.page_checks(index)
    activity = example.episode.screens[index].activity
    if "/" in activity:
        checks = (Check("activity", activity), *checks)
    if checks:
        states.append(State("The last screen is reached", checks, at_end=index == example.last))
    return tuple(states)


def _last_screen_in_an_app(example: Example) -> int:
    for index, screen in reversed(list(enumerate(example.episode.screens))):
        if screen.roots and "launcher" not in screen.activity.lower():
            return index
    return example.last


def _content_checks(example: Example, index: int) -> tuple[Check, ...]:
    """Return checks of a screen's parameters, made up to two by texts that no earlier page had."""
    seen_elsewhere: set[str] = set()
    for earlier in range(index):
        if not example.same_page(earlier, index):
            seen_elsewhere.update(wording(node) for node in example.nodes[earlier])

    checks = list(checks_of(one_for_each_parameter(example.mentions[index])))
    for node in example.nodes[index]:
        if len(checks) >= 2:
            break
        words = text.normalise(wording(node))
        if node.editable or wording(node) in seen_elsewhere or not is_stable(words):
            continue
        if example.in_goal(words) or (example.vocabulary.is_empty and not list_item(node)):
            checks.append(Check("present", id_selector(node) | {"text": text.escape(words)}))
    return tuple(checks)


def _generalise_list_items(sequences: list[tuple[Entry, ...]]) -> list[tuple[Entry, ...]]:
    """Turn what was done for a list's first item into a ``for_each``, and drop the other items.

    A list's length differs from seed to seed.
    """
    result: list[tuple[Entry, ...]] = []
    first_item_of: dict[str, str] = {}
    for sequence in sequences:
        values = repr([check.value for check in checks_in(sequence)])
        items = set(_LIST_ITEM.findall(values))
        if len(items) != 1:
            result.append(sequence)
            continue
        list_name, number = items.pop()
        first_item_of.setdefault(list_name, number)
        if number == first_item_of[list_name]:
            result.append((ForEach(list_name, _for_any_item(sequence)),))
    return result


def _for_any_item(value: Any) -> Any:
    """Return a copy of entries, or of a part of them, with ``{each}`` in place of ``{rows.0}``."""
    if isinstance(value, str):
        return _LIST_ITEM.sub("{" + EACH, value)
    if isinstance(value, tuple):
        return tuple(_for_any_item(item) for item in value)
    if isinstance(value, dict):
        return {key: _for_any_item(item) for key, item in value.items()}
    if isinstance(value, Check | State | Never | Group):
        return replace(value, **_for_any_item(vars(value)))
    return value
