"""What the agent took out of a list, by deleting, moving or renaming it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ...core.element import short_id
from ..model import Check, Entry, Never, State
from ..selecting import list_item, wording
from .study import (
    CONFIRMING,
    NOT_UNDONE,
    UNDOING,
    Change,
    Mention,
    Study,
    is_search,
    paths_of,
    plainest,
)

_CONTENT = "content"


@dataclass(frozen=True)
class Removal:
    row: Mention
    #: What says where the row was, before and after.
    setting: list[Mention]
    #: The screen on which it was picked, and the one on which the last button was tapped.
    picked: int
    confirmed: int


def removals(study: Study) -> list[Removal]:
    picks: dict[str, tuple[int, Mention]] = {}
    for index, mentions in enumerate(study.mentions):
        if any(node.editable and not is_search(node) for node in study.nodes[index]):
            continue  # in a form, a list offers choices
        rows = [m for m in mentions if m.among and m.phrase.whole and not m.element.editable]
        if point := study.point(index):
            item = list_item(study.tapped[index]) if index in study.tapped else None
            rows = [mention for mention in rows if list_item(mention.element) is item]
        elif study.episode.steps_seen:
            continue
        for row in rows[:1] if point else rows:
            if not _opens(study, index, row):
                picks[repr(row.selector)] = index, row
    found = (_removal(study, index, row) for index, row in picks.values())
    return [removal for removal in found if removal]


def _opens(study: Study, index: int, row: Mention) -> bool:
    """A folder's row is gone too once it is opened, but the page then bears its name."""
    if index == study.last or study.find(row.selector, index + 1):
        return False
    return study.same_page(index, index + 1) and row.paths <= paths_of(study.mentions[index + 1])


def _removal(study: Study, picked: int, row: Mention) -> Removal | None:
    count, setting = len(study.find(row.selector, picked)), study.setting(picked, [row])
    for index in range(picked, study.last):
        after = index + 1
        if not study.same_page(picked, after) or not study.holds([m.check for m in setting], after):
            continue
        step = study.moments[index].step
        if step and step.action and step.action.action_type == "scroll":
            return None  # what left the screen need not have left the list
        # A twin from below the fold may take the row's place, and leave the count as it was.
        labels = [wording(study.tapped[n]) for n in range(picked, after) if n in study.tapped]
        deleted = any(re.match(UNDOING, label, re.IGNORECASE) for label in labels[1:])
        if len(study.find(row.selector, after)) < count or (
            deleted and CONFIRMING.match(labels[-1])
        ):
            return Removal(row, setting, picked, index)
    return None


def renames(study: Study, found: list[Removal]) -> dict[str, str]:
    """Parameters whose rows came back under the name that a field held, with that name's."""
    pairs = {}
    for removal in found:
        typed = paths_of(m for m in study.mentions[removal.confirmed] if m.element.editable)
        for mention in study.mentions[removal.confirmed + 1]:
            if (
                mention.among
                and mention.phrase.whole
                and mention.paths <= typed - removal.row.paths
            ):
                pairs[min(removal.row.paths)] = min(mention.paths)
    return pairs


def change_of(study: Study, removal: Removal, alone: bool) -> Change:
    row, index = removal.row, removal.confirmed
    setting = tuple(mention.check for mention in removal.setting)
    entries: list[Entry] = []
    if study.point(removal.picked):
        entries.append(State(f"{row.name} is picked", (Check("tap", row.selector), *setting)))
    else:
        entries.append(State(f"{row.name} is listed", (row.check, *setting)))
    remains = bool(study.find(row.selector, index + 1))
    button = study.button(index) if index > removal.picked else None
    if not button:
        where = setting + page(study, index + 1)
        gone = State(f"{row.name} is gone", (Check("absent", row.selector),), where, at_end=True)
        return Change(removal.picked, (*entries, gone))
    target = [m for m in study.setting(index, [row]) if m.paths - paths_of(removal.setting)]
    entries.append(State(f"{button[0]} is tapped", (button[1], *(m.check for m in target))))
    if remains:  # one of several that read alike
        entries += [State(f"{row.name} is still listed", (row.check, *setting)), NOT_UNDONE]
        return Change(removal.picked, tuple(entries))
    again = [State(f"{row.name} is listed again", (row.check, *setting))]
    if title := _own_page(study, removal):
        again.append(State(f"{row.name} is opened again", (title.check,)))
    if target and alone:
        again.append(State(f"{button[0]} is tapped elsewhere", (button[1],)))
    return Change(removal.picked, (*entries, *(Never(state, afterwards=True) for state in again)))


def _own_page(study: Study, removal: Removal) -> Mention | None:
    mentions = study.mentions[removal.picked + 1]
    titles = (m for m in mentions if not m.among and m.phrase.whole and m.element.resource_id)
    return next(
        (m for m in titles if m.paths == removal.row.paths and not m.element.editable), None
    )


def page(study: Study, index: int) -> tuple[Check, ...]:
    """A few views that tell this page from the episode's others, and from dialogs over it."""
    names = [name for name, node in study.single(index).items() if not list_item(node)]
    names = [name for name in reversed(names) if name != _CONTENT]
    others = [{short_id(node) for node in nodes} for nodes in study.nodes]
    others, chosen = [ids for ids in others if not ids.issuperset(names)], list[str]()
    while names and (others or not chosen) and len(chosen) < 2:
        chosen.append(best := min(names, key=lambda name: sum(name in ids for ids in others)))
        others = [ids for ids in others if best in ids]
    return tuple(Check("present", {"id": name}) for name in chosen)


def emptied(study: Study) -> Iterator[Change]:
    """A list whose rows carry no parameter, and that has none left at the end."""
    end = study.last
    setting = tuple(m.check for m in plainest(study.mentions[end]) if not m.element.editable)
    where = setting + page(study, end)
    left = {node.resource_id for node in study.nodes[end]}
    for index in range(end):
        if not study.same_page(index, end) or not study.holds(where, index):
            continue
        rows = (n for n in study.nodes[index] if n.text and n.resource_id and list_item(n))
        if row := next((node for node in rows if node.resource_id not in left), None):
            selector = {"id": short_id(row)}
            before = State("The list has entries", (Check("present", selector), *setting))
            after = State("The list is empty", (Check("absent", selector),), where, at_end=True)
            last = max(n for n in range(end) if study.find(selector, n))
            taps = [study.button(n) for n in range(last, end) if study.holds(where, n + 1)]
            tap = [State(f"{taps[0][0]} is tapped", (taps[0][1],))] if taps and taps[0] else []
            yield Change(index, (before, *tap, after))
            return
