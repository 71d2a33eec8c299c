"""The states that one episode suggests. Independent changes go in any order."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...core.element import short_id
from .. import text
from ..describing import row_label
from ..model import Check, Entry, ForEach, Group, Never, State, states_in
from ..params import EACH
from ..selecting import list_item, wording
from . import removing
from .entering import Manner, entered_values
from .study import CONFIRMING, Change, Study, plainest, slot
from .vocabulary import is_stable

_ITEM = re.compile(r"\{([\w.]+?)\.(\d+)(?=[.:}])")


def draft(study: Study, manner: Manner) -> tuple[Entry, ...]:
    removals = removing.removals(study)
    changes = [removing.change_of(study, removal, len(removals) == 1) for removal in removals]
    changes += entered_values(study, manner, removing.renames(study, removals))
    changes += _switches(study)
    changes = sorted(changes or removing.emptied(study), key=lambda change: change.index)
    if not changes:
        return ending(study)
    chains = _fold([change.entries for change in changes])
    if len(chains) > 1:
        parts = (chain[0] if len(chain) == 1 else Group("in_order", chain) for chain in chains)
        chains = [(Group("any_order", tuple(parts)),)]
    return (*_opening(study, changes[0]), *chains[0])


def _opening(study: Study, first: Change) -> Iterator[State]:
    """It decides nothing, but says of a lost episode whether it found the app at all."""
    activities = [screen.activity.rpartition("/")[0] for screen in study.episode.screens]
    package = activities[first.index]
    if package and (activities.index(package) < first.index or first.index in study.tapped):
        yield State("The app is open", (Check("activity", package),))


def _switches(study: Study) -> Iterator[Change]:
    sightings: dict[str, list[tuple[int, bool]]] = {}
    selectors = {}
    for index, nodes in enumerate(study.nodes):
        for node in nodes:
            if not node.checkable or not (label := node if wording(node) else row_label(node)):
                continue
            words = text.normalise(wording(label))
            phrase = study.vocabulary.phrase(words)
            if phrase and phrase.whole:
                words = phrase.template
            elif is_stable(words) or study.in_goal(words):
                words = text.escape(words)
            else:
                continue
            named = {"text": words} if label is node else {"same_row": {"text": words}}
            selectors[words] = slot(node) | named
            sightings.setdefault(words, []).append((index, node.checked))
    for words, seen in sightings.items():
        if (checked := seen[-1][1]) != seen[0][1]:
            is_set = Check("present", selectors[words] | {"checked": checked})
            name = f"{words} is {'on' if checked else 'off'}"
            state = State(name, (is_set,), (Check("present", selectors[words]),), at_end=True)
            yield Change(next(index for index, value in seen if value == checked), (state,))


def ending(study: Study) -> tuple[Entry, ...]:
    """Where no change can be made out: the last button that confirmed, and the page reached."""
    screens = study.episode.screens
    inside = [n for n, s in enumerate(screens) if s.roots and "launcher" not in s.activity.lower()]
    index = inside[-1] if inside else study.last
    checks = [mention.check for mention in plainest(study.mentions[index])]
    before = {
        wording(node)
        for n in range(index)
        if not study.same_page(n, index)
        for node in study.nodes[n]
    }
    for node in study.nodes[index]:
        words = text.normalise(wording(node))
        new = wording(node) not in before and is_stable(words) and not node.editable
        wanted = study.in_goal(words) or (study.vocabulary.is_empty and not list_item(node))
        if new and wanted and len(checks) < 2:
            name = {"id": short_id(node)} if node.resource_id else {}
            checks.append(Check("present", name | {"text": text.escape(words)}))
    checks = checks or list(removing.page(study, index))
    if "/" in screens[index].activity:
        checks.insert(0, Check("activity", screens[index].activity))
    states = [State("The last screen is reached", tuple(checks), at_end=index == study.last)]
    for earlier in reversed(range(index)):
        if (button := study.button(earlier)) and CONFIRMING.match(button[0]):
            states.insert(0, State(f"{button[0]} is tapped", (button[1],)))
            break
    return tuple(state for state in states if state.checks)


def _fold(chains: list[tuple[Entry, ...]]) -> list[tuple[Entry, ...]]:
    """What was done for one item of a list is done for each: lists differ in length by seed."""
    folded: list[tuple[Entry, ...]] = []
    first: dict[str, str] = {}
    for chain in chains:
        checks = [check for state in states_in(chain) for check in state.all_checks]
        items = set(_ITEM.findall(repr([check.value for check in checks])))
        if len(items) != 1:
            folded.append(chain)
            continue
        name, number = items.pop()
        if first.setdefault(name, number) == number:
            folded.append((ForEach(name, _for_any_item(chain)),))
    return folded


def _for_any_item(value: Any) -> Any:
    if isinstance(value, str):
        return _ITEM.sub(f"{{{EACH}", value)
    if isinstance(value, tuple):
        return tuple(map(_for_any_item, value))
    if isinstance(value, dict):
        return {key: _for_any_item(item) for key, item in value.items()}
    if isinstance(value, Check | State | Never | Group):
        return replace(value, **_for_any_item(vars(value)))
    return value
