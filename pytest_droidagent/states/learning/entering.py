"""Drafts states for what the agent entered: the form as it was left, and that it was saved."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ...core.element import Element
from .. import text
from ..model import Check, Entry, Group, Selector, State
from ..selecting import list_item, same_row, wording
from .example import CONFIRMING, NOT_UNDONE, ButtonTap, Change, Example, is_search
from .mentions import Mention, one_for_each_parameter, paths_of, view_selector
from .vocabulary import is_secret, is_stable


@dataclass(frozen=True)
class DraftOptions:
    """How much of what was entered a draft keeps."""

    #: Keep a form even where its result shows all that it held.
    keep_forms: bool
    #: Keep typed text that is no parameter. One episode cannot show that it never varies.
    keep_literals: bool


def entered_values(
    example: Example, options: DraftOptions, renames: dict[str, str]
) -> Iterator[Change]:
    """Yield a change for each form that was filled in, and for parameters typed outside one."""
    shown_in_forms: frozenset[str] = frozenset()
    for index, fields in sorted(_filled_fields(example, options).items()):
        form = _Form(example, index, fields, renames)
        shown_in_forms |= paths_of(form.mentions)
        yield Change(index, form.entries(options))

    # Enter can close a form before it is seen filled in.
    for index, words in example.typed.items():
        phrase = example.vocabulary.phrase(words)
        if phrase is None or phrase.paths <= shown_in_forms or _is_a_search(example, index):
            continue
        result = _find_result(example, index, phrase.paths)
        if result:
            yield Change(index, (_shown_state(result), NOT_UNDONE))
        elif phrase.whole:
            typed = State(f"{phrase.template} is typed", (Check("typed", phrase.template),))
            yield Change(index, (typed,))


def _is_a_search(example: Example, index: int) -> bool:
    """Whether a step typed into a search box, which is only one way to find a thing."""
    nodes_after = example.nodes[min(index + 1, example.last)]
    return any(is_search(node) and node.text == example.typed[index] for node in nodes_after)


def _filled_fields(example: Example, options: DraftOptions) -> dict[int, list[Selector]]:
    """Return the fields that the agent filled in, under the last screen that shows each so."""
    last_seen: dict[str, tuple[int, Selector]] = {}
    for index, nodes in enumerate(example.nodes):
        typed = [text.normalise(words) for step, words in example.typed.items() if step < index]
        for node in nodes:
            if not _holds_text(node) or (is_search(node) and index < example.last):
                continue
            selector = _field_selector(example, index, node, typed, options)
            if selector is None:
                continue
            key = repr(selector)
            if key in last_seen or _was_filled_by_agent(example, index, node, typed):
                last_seen[key] = (index, selector)

    by_screen = defaultdict(list)
    for index, selector in last_seen.values():
        if not _was_corrected(example, index, selector):
            by_screen[index].append(selector)
    return by_screen


def _holds_text(node: Element) -> bool:
    """Whether a node is a text field with something in it that may be written down."""
    if not node.editable or node.password:
        return False
    return bool(text.normalise(node.text)) and node.text != node.hint


def _field_selector(
    example: Example, index: int, field: Element, typed: list[str], options: DraftOptions
) -> Selector | None:
    """Return a selector of a field with its content, if other episodes will have that content."""
    for mention in example.mentions[index]:
        if mention.element is field:
            return mention.selector
    words = text.normalise(field.text)
    if options.keep_literals and not is_secret(words) and (words in typed or is_stable(words)):
        return view_selector(field) | {"text": text.escape(words)}
    return None


def _was_filled_by_agent(example: Example, index: int, field: Element, typed: list[str]) -> bool:
    """Whether a field holds what was typed or, if the steps are unknown, has just changed."""
    if not example.episode.steps_seen:
        before = example.find(view_selector(field), index - 1) if index > 0 else []
        return bool(before) and all(earlier.text != field.text for earlier in before)
    content = text.normalise(field.text)
    if any(words in content for words in typed):
        return True
    # A field for a telephone number punctuates it as it is typed.
    digits = _digits(content)
    return bool(digits) and any(_digits(words) == digits for words in typed)


def _digits(words: str) -> str:
    return re.sub(r"\D", "", words)


def _was_corrected(example: Example, index: int, field: Selector) -> bool:
    """Whether the content was last seen because the next step typed over it."""
    if index not in example.typed or index == example.last:
        return False
    return bool(example.find(_with_any_content(field), index + 1))


def _with_any_content(field: Selector) -> Selector:
    return {key: value for key, value in field.items() if key not in ("text", "contains")}


class _Form:
    """A form on the last screen that shows it filled in."""

    def __init__(
        self, example: Example, index: int, fields: list[Selector], renames: dict[str, str]
    ) -> None:
        self.example = example
        self.index = index
        self.fields = fields
        #: Finds the form's first field, filled in or not, and so tells that the form is open.
        self.first_field = _with_any_content(fields[0])
        self.mentions = self._find_mentions()

        entered = [mention for mention in self.mentions if mention.selector in fields]
        others = [mention for mention in self.mentions if mention.selector not in fields]
        self.entered_paths = paths_of(entered)
        self.field_checks = tuple(Check("present", selector) for selector in fields)
        self.label_checks = tuple(_label_check(mention, renames) for mention in others)
        self.choice_checks = tuple(self._find_choices())
        checks = self.field_checks + self.label_checks + self.choice_checks
        self.filled_in = State("The form is filled in", checks)

    def _find_mentions(self) -> list[Mention]:
        """Return the mentions in fields, and then the labels that show other parameters."""
        fields = one_for_each_parameter(self.example.fields(self.index))
        labels = []
        for label in self.example.labels(self.index):
            is_unchosen_option = label.list_view and not _chosen_flags(label.element)
            if not is_unchosen_option and not label.paths <= paths_of(fields):
                labels.append(label)
        return fields + one_for_each_parameter(labels)

    def _find_choices(self) -> Iterator[Check]:
        """Yield checks of the labels that the agent changed and that are no parameters.

        One is "Weekly" in place of "No repetition".
        """
        example = self.example
        opened_at = next(i for i in range(self.index + 1) if example.find(self.first_field, i))
        at_first = example.by_unique_id(opened_at)
        mentioned = {mention.element for mention in example.mentions[self.index]}
        for name, node in example.by_unique_id(self.index).items():
            words = text.normalise(node.text)
            if node.editable or node in mentioned or list_item(node) or not is_stable(words):
                continue
            if name in at_first and at_first[name].text == node.text:
                continue
            if example.in_goal(words) or (name in at_first and example.vocabulary.is_empty):
                yield Check("present", {"id": name, "text": text.escape(words)})

    def _find_save(self) -> ButtonTap | None:
        """Return the tap that closed the finished form, or an earlier one on a button like Save."""
        for index in reversed(range(self.index + 1)):
            if not self.example.holds(self.filled_in.checks, index):
                break
            tap = self.example.button_tap(index)
            if tap is None:
                continue
            if index == self.index or CONFIRMING.match(wording(self.example.tapped[index])):
                return tap
        return None

    def entries(self, options: DraftOptions) -> tuple[Entry, ...]:
        """Return the entries that say that the form was filled in and saved."""
        save = self._find_save()
        if self.index == self.example.last and save is None:
            return (replace(self.filled_in, at_end=True),)
        result = _find_result(self.example, self.index, self.entered_paths)
        if result:
            return self._entries_with_result(result, save, options)
        return self._entries_without_result(save)

    def _entries_without_result(self, save: ButtonTap | None) -> tuple[Entry, ...]:
        """Where no later screen shows what was entered, the form must be saved or left."""
        filled_in = self.filled_in
        if len(self.fields) == 1 and self.label_checks:
            # This is a document, which its title tells from others.
            filled_in = State(
                filled_in.name,
                checks=self.field_checks + self.choice_checks,
                where=(*self.label_checks, Check("present", self.first_field)),
                at_end=True,
            )
        left = State("The form is left", (Check("absent", self.first_field),))
        if save and save.index == self.index and self.index < self.example.last:
            return filled_in, save.state(self.field_checks[0])
        if save:
            return filled_in, Group("one_of", (save.state(), left))
        if self.example.holds(left.checks, self.index + 1):
            return filled_in, left
        return (filled_in,)

    def _entries_with_result(
        self, result: list[Mention], save: ButtonTap | None, options: DraftOptions
    ) -> tuple[Entry, ...]:
        """Return the entries for a form whose values a later screen shows, which is the proof."""
        shown = _shown_state(result)
        if options.keep_forms or any(mention.may_be_off_screen for mention in result):
            if save is None:
                return self.filled_in, shown, NOT_UNDONE
            shown_or_saved = Group("one_of", (shown, save.state(self.field_checks[0])))
            return self.filled_in, shown_or_saved, NOT_UNDONE

        if len(result) > 1 and not any(mention.list_view for mention in result):
            # The result has a page of its own. Its top line names the thing that the page shows.
            title, *details = sorted(result, key=lambda mention: mention.element.bounds.top)
            shown = State(
                f"{title.template} is shown",
                checks=_shown_state(details).checks,
                where=(title.check,),
                at_end=True,
            )
        form_adds_nothing = (
            paths_of(self.mentions) <= paths_of(result)
            and len(self.fields) <= len(self.entered_paths)
            and not self.choice_checks
        )
        if form_adds_nothing:
            return shown, NOT_UNDONE
        return self.filled_in, shown, NOT_UNDONE


def _chosen_flags(element: Element) -> dict[str, bool]:
    return {flag: True for flag in ("selected", "checked") if getattr(element, flag)}


def _label_check(label: Mention, renames: dict[str, str]) -> Check:
    return Check("present", _under_either_name(label, renames) | _chosen_flags(label.element))


def _under_either_name(label: Mention, renames: dict[str, str]) -> Selector:
    """Return a label's selector. A thing that is also renamed may be edited before or after."""
    if len(label.paths) > 1 or not text.PLACEHOLDER.fullmatch(label.template):
        return label.selector
    (path,) = label.paths
    if path not in renames:
        return label.selector
    new_name = label.template.replace(path, renames[path], 1)
    return view_selector(label.element) | {"pattern": f"^({label.template}|{new_name})$"}


def _find_result(example: Example, index: int, paths: frozenset[str]) -> list[Mention]:
    """Return the mentions on the first later screen that shows these parameters outside a field."""
    for later in range(index + 1, example.last + 1):
        labels = one_for_each_parameter(
            label for label in example.labels(later) if label.paths & paths
        )
        if any(label.phrase.whole for label in labels):
            labels = _without_other_rows(labels)
            return labels + example.context(later, labels)
    return []


def _without_other_rows(mentions: list[Mention]) -> list[Mention]:
    """Of the mentions in the first list, keep those of one row. Other rows match by chance."""
    first = next((mention for mention in mentions if mention.list_view), None)
    if first is None:
        return mentions
    kept = []
    for mention in mentions:
        is_in_same_list = mention is not first and mention.list_view is first.list_view
        if not is_in_same_list or same_row(mention.element, first.element):
            kept.append(mention)
    return kept


def _shown_state(result: list[Mention]) -> State:
    """Return the state that the mentions are shown, with those of one list in one row."""
    first_in_list: dict[Element, Mention] = {}
    checks = []
    for mention in result:
        selector = mention.selector
        if mention.list_view:
            first = first_in_list.setdefault(mention.list_view, mention)
            if first is not mention:
                selector["same_row"] = first.selector
        checks.append(Check("present", selector))
    subject = next(iter(first_in_list.values()), result[0])
    return State(f"{subject.template} is shown", tuple(checks))
