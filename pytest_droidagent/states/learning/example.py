"""One good episode, as the learner reads it: where the parameters show, and what was tapped.

Throughout the learner, an ``index`` is that of a screen and of the step that was taken on it.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from ...core.comparison import same_page
from ...core.element import Element, Point, short_id
from ...core.episode import Episode
from ...core.touch import touch_reaches
from .. import text
from ..checks import Probe, moments_of
from ..describing import id_selector
from ..model import Check, Entry, Never, Selector, State
from ..params import Params, with_derived
from ..selecting import Finder, Unseen, list_item, wording
from .mentions import Mention, one_for_each_parameter, paths_of
from .vocabulary import Vocabulary, is_stable, item_numbers

# The labels of buttons. These English words are all that the learner knows of any app.
REMOVING = re.compile(r"^(delete|remove|discard|undo)\b", re.IGNORECASE)
CONFIRMING = re.compile(r"(save|send|apply|done|ok|yes|confirm|delete|remove)\b", re.IGNORECASE)
LEAVING = re.compile(r"(back|navigate up|close|cancel)\b", re.IGNORECASE)

#: The entry that forbids taking a result back.
NOT_UNDONE = Never(
    State("Undoing it", (Check("tap", {"pattern": REMOVING.pattern}),)), afterwards=True
)


@dataclass(frozen=True)
class Change:
    """One thing that the agent did: the screen on which it first shows, and its states in order."""

    index: int
    entries: tuple[Entry, ...]


@dataclass(frozen=True)
class ButtonTap:
    """A tap on a button: its step, the button's label or id, and the check that it happened."""

    index: int
    label: str
    check: Check

    def state(self, *other_checks: Check) -> State:
        """Return the state that the button is tapped while the other checks hold."""
        return State(f"{self.label} is tapped", (self.check, *other_checks))


def is_search(element: Element) -> bool:
    """Whether an element belongs to a search box."""
    return "search" in f"{short_id(element)} {element.hint} {element.class_name}".lower()


class Example:
    """A good episode, with the facts about each screen that drafts are made from."""

    def __init__(self, episode: Episode, given: Params) -> None:
        self.episode = episode
        self.params = with_derived({**episode.params, **given})
        self.moments = moments_of(episode)
        #: The index of the last screen.
        self.last = len(self.moments) - 1
        #: The visible nodes of each screen.
        self.nodes = [_visible(screen.nodes) for screen in episode.screens]
        #: By index: the text that a step typed, and the element that a step tapped.
        self.typed: dict[int, str] = {}
        self.tapped: dict[int, Element] = {}
        if episode.steps_seen:
            self._read_steps()

        tapped_labels = [wording(element) for element in self.tapped.values()]
        said = "\n".join([episode.goal, *self.typed.values(), *tapped_labels])
        # With no goal to tell which parameters matter, all of them do.
        self.vocabulary = Vocabulary(self.params, said, given if episode.goal else self.params)
        #: The mentions on each screen.
        self.mentions = [self._find_mentions(nodes) for nodes in self.nodes]

    def _read_steps(self) -> None:
        for index, moment in enumerate(self.moments):
            typed = moment.typed_text()
            if typed:
                self.typed[index] = typed
            point = moment.tapped_point()
            element = _element_that_names_tap(self.nodes[index], point) if point else None
            if element:
                self.tapped[index] = element

    def _find_mentions(self, nodes: list[Element]) -> list[Mention]:
        # Where two items of a list have a value in common, a form is taken to be about the item
        # that its first field names.
        fields = [mention for mention in self._mentions_of_item(nodes, ()) if mention.is_field]
        item = item_numbers(min(fields[0].paths)) if fields else ()
        return self._mentions_of_item(nodes, item)

    def _mentions_of_item(self, nodes: list[Element], item: tuple[str, ...]) -> list[Mention]:
        mentions = []
        for node in nodes:
            if node.password or wording(node) == node.hint:
                continue
            phrase = self.vocabulary.phrase(wording(node), item)
            if phrase:
                mentions.append(Mention(node, phrase))
        return mentions

    def fields(self, index: int) -> list[Mention]:
        """Return a screen's mentions that are in text fields."""
        return [mention for mention in self.mentions[index] if mention.is_field]

    def labels(self, index: int) -> list[Mention]:
        """Return a screen's mentions that are outside text fields."""
        return [mention for mention in self.mentions[index] if not mention.is_field]

    def context(self, index: int, subject: list[Mention]) -> list[Mention]:
        """Return what else a screen says about where the subject is: its folder, its date."""
        lists = {mention.list_view for mention in subject if mention.list_view}
        subject_paths = paths_of(subject)
        return one_for_each_parameter(
            label
            for label in self.labels(index)
            if label.list_view not in lists and label.paths.isdisjoint(subject_paths)
        )

    def tapped_point(self, index: int) -> Point | None:
        """Return where a step tapped, if it is known to be a tap."""
        return self.moments[index].tapped_point() if self.episode.steps_seen else None

    def button_tap(self, index: int) -> ButtonTap | None:
        """Return a step's tap on a button, unless the button only leaves or cannot be named."""
        node = self.tapped.get(index)
        if node is None or node.editable:
            return None
        label = text.normalise(wording(node))
        if LEAVING.match(label):
            return None
        selector = id_selector(node)
        if is_stable(label):
            label = text.escape(label)
            return ButtonTap(index, label, Check("tap", selector | {"text": label}))
        if selector and not label:
            return ButtonTap(index, selector["id"], Check("tap", selector))
        return None

    def find(self, selector: Selector, index: int) -> list[Element]:
        """Return what a selector finds on a screen; nothing, if the trace cannot tell."""
        try:
            return Finder(selector, self.params).all(self.moments[index].screen)
        except Unseen:
            return []

    def holds(self, checks: Iterable[Check], index: int) -> bool:
        """Whether a screen has a tree, and all the checks are known to hold on it."""
        moment = self.moments[index]
        if not moment.screen.roots:
            return False
        try:
            return all(Probe(check, self.params).holds(moment) for check in checks)
        except Unseen:
            return False

    def same_page(self, one: int, other: int) -> bool:
        """Whether the screens with these indices are one page of an app."""
        return same_page(self.episode.screens[one], self.episode.screens[other])

    def in_goal(self, words: str) -> bool:
        """Whether the goal holds these words, whole and in any case."""
        wanted = re.escape(text.normalise(words))
        goal = text.normalise(self.episode.goal)
        return bool(re.search(f"{text.EDGE}{wanted}{text.EDGE}", goal, re.IGNORECASE))

    def by_unique_id(self, index: int) -> dict[str, Element]:
        """Return the elements of a screen that are alone in having their id, by that id."""
        nodes = [node for node in self.nodes[index] if node.resource_id]
        counts = Counter(node.resource_id for node in nodes)
        return {short_id(node): node for node in nodes if counts[node.resource_id] == 1}

    def page_checks(self, index: int) -> tuple[Check, ...]:
        """Return up to two checks that tell a page from the others, and from dialogs over it."""
        ids = []
        for name, node in reversed(self.by_unique_id(index).items()):
            if name != "content" and not list_item(node):  # Every window has a "content".
                ids.append(name)
        if not ids:
            return ()
        ids_by_screen = [{short_id(node) for node in nodes} for nodes in self.nodes]
        other_pages = [shown for shown in ids_by_screen if not shown.issuperset(ids)]

        chosen = [_rarest(ids, other_pages)]
        still_alike = [shown for shown in other_pages if chosen[0] in shown]
        if still_alike:
            chosen.append(_rarest(ids, still_alike))
        return tuple(Check("present", {"id": name}) for name in chosen)


def _visible(nodes: list[Element]) -> list[Element]:
    return [node for node in nodes if node.visible]


def _rarest(ids: list[str], pages: list[set[str]]) -> str:
    """Return the id that the fewest of the pages have."""
    return min(ids, key=lambda name: sum(name in page for page in pages))


def _element_that_names_tap(nodes: list[Element], point: Point) -> Element | None:
    """Return a label under the finger, else a label in the tapped control, else a view's id."""
    leaves = [node for node in reversed(nodes) if not node.children and touch_reaches(point, node)]
    labelled = [node for node in leaves if wording(node)]
    named = labelled or [node for node in leaves if node.resource_id]
    under_finger = [node for node in named if node.bounds.contains(*point)]
    return next(iter(under_finger or named), None)
