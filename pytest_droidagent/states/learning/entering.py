"""What the agent entered: the form as it was left, and the sign that it was saved."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ...core.element import Element
from .. import text
from ..model import Check, Entry, Group, Selector, State
from ..selecting import list_item, same_row, wording
from .study import (
    CONFIRMING,
    NOT_UNDONE,
    Change,
    Mention,
    Study,
    is_search,
    paths_of,
    plainest,
    slot,
)
from .vocabulary import is_secret, is_stable


@dataclass(frozen=True)
class Manner:
    #: Keep a form even where its result shows all that it held.
    keep_forms: bool
    #: Keep typed text that is no parameter. One episode cannot show that it never varies.
    literals: bool


def entered_values(study: Study, manner: Manner, renamed: dict[str, str]) -> Iterator[Change]:
    shown: frozenset[str] = frozenset()
    for index, fields in sorted(_forms(study, manner).items()):
        mentions = _form_mentions(study, index)
        shown |= paths_of(mentions)
        yield Change(index, _from_form(study, index, fields, mentions, manner, renamed))
    for index, words in study.typed.items():  # Enter can close a form before it is seen again
        phrase = study.vocabulary.phrase(words)
        if _searches(study, index) or (phrase and phrase.paths <= shown):
            continue
        if phrase and (result := _result(study, index, phrase.paths)):
            yield Change(index, (_shown(result), NOT_UNDONE))
        elif phrase and phrase.whole:
            typed = Check("typed", phrase.template)
            yield Change(index, (State(f"{phrase.template} is typed", (typed,)),))


def _searches(study: Study, index: int) -> bool:
    """Searching is one way among others to find a thing, and so no state."""
    after = study.nodes[min(index + 1, study.last)]
    return any(is_search(node) and node.text == study.typed[index] for node in after)


def _forms(study: Study, manner: Manner) -> dict[int, list[Selector]]:
    """The fields that were filled in, by the last screen that shows each so."""
    last: dict[str, tuple[int, Selector]] = {}
    for index, nodes in enumerate(study.nodes):
        typed = [text.normalise(words) for step, words in study.typed.items() if step < index]
        mentions = {mention.element: mention for mention in study.mentions[index]}
        for node in nodes:
            words = text.normalise(node.text)
            if not node.editable or node.password or not words or node.text == node.hint:
                continue
            if is_search(node) and index < study.last:
                continue
            if study.episode.steps_seen:
                digits = re.sub(r"\D", "", words)
                ours = any(t in words or (digits and digits == re.sub(r"\D", "", t)) for t in typed)
            else:
                before = study.find(slot(node), index - 1) if index else []
                ours = bool(before) and all(other.text != node.text for other in before)
            if node in mentions:
                selector = mentions[node].selector
            elif manner.literals and not is_secret(words) and (words in typed or is_stable(words)):
                selector = slot(node) | {"text": text.escape(words)}
            else:
                continue
            if ours or repr(selector) in last:
                last[repr(selector)] = index, selector
    forms = defaultdict(list)
    for index, selector in last.values():
        if not _overwritten(study, index, selector):
            forms[index].append(selector)
    return forms


def _overwritten(study: Study, index: int, selector: Selector) -> bool:
    """A slip that the next step put right."""
    retyped = index in study.typed and index < study.last
    return retyped and bool(study.find(_place(selector), index + 1))


def _place(field: Selector) -> Selector:
    return {key: value for key, value in field.items() if key not in ("text", "contains")}


def _form_mentions(study: Study, index: int) -> list[Mention]:
    """Of a list of choices, only the chosen one says anything."""
    mentions = study.mentions[index]
    fields = plainest(mention for mention in mentions if mention.element.editable)
    labels = (m for m in mentions if not m.element.editable and not m.paths <= paths_of(fields))
    return fields + plainest(m for m in labels if not m.among or _chosen(m.element))


def _chosen(element: Element) -> dict[str, bool]:
    return {flag: True for flag in ("selected", "checked") if getattr(element, flag)}


def _choices(study: Study, index: int, field: Selector) -> list[Check]:
    """Labels that are no parameters, and that the agent changed: "Weekly" for "No repetition"."""
    before = study.single(next(n for n in range(index + 1) if study.find(_place(field), n)))
    mentioned = {mention.element for mention in study.mentions[index]}
    checks = []
    for name, node in study.single(index).items():
        words = text.normalise(node.text)
        if node.editable or node in mentioned or list_item(node) or not is_stable(words):
            continue
        if name in before and before[name].text == node.text:
            continue
        if study.in_goal(words) or (name in before and study.vocabulary.is_empty):
            checks.append(Check("present", {"id": name, "text": text.escape(words)}))
    return checks


def _result(study: Study, index: int, paths: frozenset[str]) -> list[Mention]:
    """The mentions on the first later screen that shows these parameters outside a field."""
    for later in range(index + 1, study.last + 1):
        labels = [mention for mention in study.mentions[later] if not mention.element.editable]
        ours = plainest(m for m in labels if m.paths & paths)
        if any(mention.phrase.whole for mention in ours):
            first = next((mention for mention in ours if mention.among), None)
            ours = [
                m
                for m in ours
                if not first or m is first or m.among is not first.among
                or same_row(m.element, first.element)
            ]  # fmt: skip
            return ours + study.setting(later, ours)
    return []


def _shown(result: list[Mention]) -> State:
    checks = []
    for mention in result:
        row = next((m for m in result if m.among and m.among is mention.among), mention)
        beside = {} if row is mention else {"same_row": row.selector}
        checks.append(Check("present", mention.selector | beside))
    named = next((mention for mention in result if mention.among), result[0])
    return State(f"{named.name} is shown", tuple(checks))


def _from_form(
    study: Study,
    index: int,
    fields: list[Selector],
    mentions: list[Mention],
    manner: Manner,
    renamed: dict[str, str],
) -> tuple[Entry, ...]:
    checks = [Check("present", selector) for selector in fields]
    labels = []
    for mention in mentions:
        if mention.selector not in fields:
            labels.append(
                Check("present", _either_name(mention, renamed) | _chosen(mention.element))
            )
    choices = _choices(study, index, fields[0])
    form = State("The form is filled in", (*checks, *labels, *choices))
    entered = paths_of(mention for mention in mentions if mention.selector in fields)
    result = _result(study, index, entered)
    save = _save(study, index, form)
    if index == study.last and not save:
        return (replace(form, at_end=True),)
    place = _place(fields[0])
    if not result:
        if len(fields) == 1 and labels:  # a document, which its title tells from others
            where = (*labels, Check("present", place))
            form = State(form.name, (*checks, *choices), where, at_end=True)
        if save and save[0] == index and index < study.last:
            return form, State(f"{save[1]} is tapped", (save[2], checks[0]))
        left = State("The form is left", (Check("absent", place),))
        if save:
            return form, Group("one_of", (State(f"{save[1]} is tapped", (save[2],)), left))
        return (form, left) if study.holds(left.checks, index + 1) else (form,)
    outcome = _shown(result)
    if any(mention.may_be_off_screen for mention in result) or manner.keep_forms:
        tap = [State(f"{save[1]} is tapped", (save[2], checks[0]))] if save else []
        return form, Group("one_of", (outcome, *tap)) if tap else outcome, NOT_UNDONE
    if len(result) > 1 and not any(mention.among for mention in result):
        # A page of its own. Its topmost line says whose it is, whenever it is opened again.
        title, *rest = sorted(result, key=lambda mention: mention.element.bounds.top)
        outcome = State(f"{title.name} is shown", _shown(rest).checks, (title.check,), at_end=True)
    all_shown = paths_of(mentions) <= paths_of(result) and len(fields) <= len(entered)
    return (outcome, NOT_UNDONE) if all_shown and not choices else (form, outcome, NOT_UNDONE)


def _either_name(mention: Mention, renamed: dict[str, str]) -> Selector:
    """A thing that is also renamed may be edited before that or after."""
    old, *more = mention.paths
    if more or old not in renamed or not text.PLACEHOLDER.fullmatch(mention.name):
        return mention.selector
    new = mention.name.replace(old, renamed[old], 1)
    return slot(mention.element) | {"pattern": f"^({mention.name}|{new})$"}


def _save(study: Study, index: int, form: State) -> tuple[int, str, Check] | None:
    """The tap that closed the finished form, or one before it on a button such as Save."""
    for earlier in range(index, -1, -1):
        if not study.holds(form.checks, earlier):
            break
        if (button := study.button(earlier)) and (
            earlier == index or CONFIRMING.match(wording(study.tapped[earlier]))
        ):
            return earlier, *button
    return None
