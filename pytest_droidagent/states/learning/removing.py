"""Drafts states for what the agent took out of a list, by deleting, moving or renaming it."""

from __future__ import annotations

from dataclasses import dataclass

from ...core.element import Element, short_id
from ...core.touch import axis_of_movement
from ..checks import Moment
from ..model import Check, Entry, Never, Selector, State
from ..selecting import list_item, wording
from .example import CONFIRMING, NOT_UNDONE, REMOVING, ButtonTap, Change, Example, is_search
from .mentions import Mention, checks_of, one_for_each_parameter, paths_of


@dataclass(frozen=True)
class Removal:
    """A row that left its list."""

    row: Mention
    #: What says where the row was, before and after: its folder, for one.
    context: list[Mention]
    #: The screen on which the row was picked.
    picked: int
    #: The screen on which the last button was tapped.
    confirmed: int


def find_removals(example: Example) -> list[Removal]:
    """Return the rows that show a parameter, were picked, and then left their list."""
    last_picks: dict[str, tuple[int, Mention]] = {}
    for index in range(example.last + 1):
        for row in _picked_rows(example, index):
            if not _opens_folder(example, index, row):
                last_picks[repr(row.selector)] = (index, row)

    removals = []
    for index, row in last_picks.values():
        removal = _follow_pick(example, index, row)
        if removal:
            removals.append(removal)
    return removals


def _picked_rows(example: Example, index: int) -> list[Mention]:
    """Return the row that a step tapped or, if the steps are unknown, all that it might have."""
    if any(node.editable and not is_search(node) for node in example.nodes[index]):
        return []  # In a form, a list offers choices.
    rows = [label for label in example.labels(index) if label.list_view and label.phrase.whole]
    if not example.episode.steps_seen:
        return rows
    if index not in example.tapped:
        return []
    tapped_item = list_item(example.tapped[index])
    return [row for row in rows if list_item(row.element) is tapped_item][:1]


def _opens_folder(example: Example, index: int, row: Mention) -> bool:
    """Whether a row is gone only because it was opened, so that the page now bears its name."""
    after = index + 1
    if index == example.last or example.find(row.selector, after):
        return False
    return example.same_page(index, after) and row.paths <= paths_of(example.mentions[after])


def _scrolls(moment: Moment) -> bool:
    """Whether the step moves a list. A drag to the side may well dismiss a row instead."""
    step = moment.step
    if step is None or step.action is None:
        return False
    if step.action.action_type == "scroll":
        return True
    return axis_of_movement(step, moment.screen) == "vertical"


def _follow_pick(example: Example, picked: int, row: Mention) -> Removal | None:
    """Return the removal of a picked row, if its list is seen again without it."""
    count = len(example.find(row.selector, picked))
    context = example.context(picked, [row])
    for index in range(picked, example.last):
        after = index + 1
        if not example.same_page(picked, after) or not example.holds(checks_of(context), after):
            continue
        if _scrolls(example.moments[index]):
            return None  # What left the screen need not have left the list.
        # A row that reads alike can scroll into its place, so the buttons count as well.
        is_gone = len(example.find(row.selector, after)) < count
        if is_gone or _taps_delete_and_confirm(example, range(picked, after)):
            return Removal(row, context, picked, confirmed=index)
    return None


def _taps_delete_and_confirm(example: Example, steps: range) -> bool:
    """Whether, after the tap on the row, one tap says "Delete" or such, and the last confirms."""
    labels = [wording(example.tapped[index]) for index in steps if index in example.tapped]
    deletes = any(REMOVING.match(label) for label in labels[1:])
    return deletes and bool(CONFIRMING.match(labels[-1]))


def find_renames(example: Example, removals: list[Removal]) -> dict[str, str]:
    """Map the parameter of each row that came back under a typed name to that name's parameter."""
    renames = {}
    for removal in removals:
        new_names = paths_of(example.fields(removal.confirmed)) - removal.row.paths
        for mention in example.mentions[removal.confirmed + 1]:
            if mention.list_view and mention.phrase.whole and mention.paths <= new_names:
                renames[min(removal.row.paths)] = min(mention.paths)
    return renames


def change_of(example: Example, removal: Removal, is_only_removal: bool) -> Change:
    """Return the states of a removal: the row is picked, removed, and does not come back."""
    row = removal.row
    context = checks_of(removal.context)
    if example.tapped_point(removal.picked):
        picked = State(f"{row.template} is picked", (Check("tap", row.selector), *context))
    else:
        picked = State(f"{row.template} is listed", (row.check, *context))

    tap = example.button_tap(removal.confirmed) if removal.confirmed > removal.picked else None
    if tap:
        rest = _entries_from_confirmation(example, removal, tap, is_only_removal)
        return Change(removal.picked, (picked, *rest))
    gone = State(
        f"{row.template} is gone",
        checks=(Check("absent", row.selector),),
        where=context + example.page_checks(removal.confirmed + 1),
        at_end=True,
    )
    return Change(removal.picked, (picked, gone))


def _entries_from_confirmation(
    example: Example, removal: Removal, tap: ButtonTap, is_only_removal: bool
) -> list[Entry]:
    """Return the tap that confirms a removal, and what must not follow it."""
    row = removal.row
    is_listed = (row.check, *checks_of(removal.context))
    # What the last screen names besides the row's old place is where the row is moved to.
    destination = [
        mention
        for mention in example.context(removal.confirmed, [row])
        if mention.paths - paths_of(removal.context)
    ]
    confirmed = tap.state(*checks_of(destination))
    if example.find(row.selector, removal.confirmed + 1):  # It was one of several that read alike.
        return [confirmed, State(f"{row.template} is still listed", is_listed), NOT_UNDONE]

    forbidden = [State(f"{row.template} is listed again", is_listed)]
    title = _title_of_own_page(example, removal)
    if title:
        forbidden.append(State(f"{row.template} is opened again", (title.check,)))
    if destination and is_only_removal:
        forbidden.append(State(f"{tap.label} is tapped elsewhere", (tap.check,)))
    return [confirmed, *(Never(state, afterwards=True) for state in forbidden)]


def _title_of_own_page(example: Example, removal: Removal) -> Mention | None:
    """Return the title of the page that picking the row opened, if it opened one."""
    for label in example.labels(removal.picked + 1):
        is_title = not label.list_view and label.phrase.whole and label.element.resource_id
        if is_title and label.paths == removal.row.paths:
            return label
    return None


def emptied_list(example: Example) -> Change | None:
    """Return the change of a list whose rows show no parameter, and that has none at the end."""
    end = example.last
    mentions = one_for_each_parameter(example.mentions[end])
    context = checks_of(mention for mention in mentions if not mention.is_field)
    where = context + example.page_checks(end)
    for index in range(end):
        if not example.same_page(index, end) or not example.holds(where, index):
            continue
        row = _row_that_is_gone_at_end(example, index)
        if row is None:
            continue
        rows = {"id": short_id(row)}
        entries = [State("The list has entries", (Check("present", rows), *context))]
        tap = _tap_that_emptied(example, rows, where)
        if tap:
            entries.append(tap.state())
        entries.append(State("The list is empty", (Check("absent", rows),), where, at_end=True))
        return Change(index, tuple(entries))
    return None


def _row_that_is_gone_at_end(example: Example, index: int) -> Element | None:
    ids_at_end = {node.resource_id for node in example.nodes[example.last]}
    for node in example.nodes[index]:
        if (
            node.text
            and node.resource_id
            and node.resource_id not in ids_at_end
            and list_item(node)
        ):
            return node
    return None


def _tap_that_emptied(
    example: Example, rows: Selector, where: tuple[Check, ...]
) -> ButtonTap | None:
    """Return the tap that first led back to the list's page after its rows were last seen."""
    last_seen = max(index for index in range(example.last) if example.find(rows, index))
    for index in range(last_seen, example.last):
        if example.holds(where, index + 1):
            return example.button_tap(index)
    return None
