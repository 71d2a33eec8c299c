"""One good episode, as the learner reads it: where the parameters show, and what was tapped."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from ...core.action import TAPS
from ...core.element import Element, short_class, short_id
from ...core.episode import Episode
from .. import text
from ..checks import Probe, moments_of, reaches
from ..model import Check, Entry, Never, Selector, State
from ..params import Params, with_derived
from ..selecting import Finder, list_item, wording
from .vocabulary import Phrase, Vocabulary, is_stable, item_of

#: What takes a result back. These English words are all that the learner knows of any app.
UNDOING = r"^(delete|remove|discard|undo)\b"
CONFIRMING = re.compile(r"(save|send|apply|done|ok|yes|confirm|delete|remove)\b", re.IGNORECASE)
LEAVING = re.compile(r"(back|navigate up|close|cancel)\b", re.IGNORECASE)
NOT_UNDONE = Never(State("Undoing it", (Check("tap", {"pattern": UNDOING}),)), afterwards=True)


def is_search(element: Element) -> bool:
    return "search" in f"{short_id(element)} {element.hint} {element.class_name}".lower()


def slot(element: Element) -> Selector:
    """What names an element, whatever it says."""
    if element.resource_id:
        return {"id": short_id(element)}
    if element.editable:
        named = is_stable(element.hint)
        return {"hint": text.escape(element.hint)} if named else {"editable": True}
    return {"class": short_class(element)}


@dataclass(frozen=True)
class Change:
    """One thing that the agent did: the screen on which it first shows, and its states in order."""

    index: int
    entries: tuple[Entry, ...]


@dataclass(frozen=True, eq=False)
class Mention:
    """An element that shows parameters."""

    element: Element
    phrase: Phrase

    @property
    def selector(self) -> Selector:
        return slot(self.element) | {"text" if self.phrase.whole else "contains": self.name}

    @property
    def check(self) -> Check:
        return Check("present", self.selector)

    @property
    def name(self) -> str:
        return self.phrase.template

    @property
    def paths(self) -> frozenset[str]:
        return self.phrase.paths

    @property
    def among(self) -> Element | None:
        """The list that it is in."""
        return item.parent if (item := list_item(self.element)) else None

    @property
    def may_be_off_screen(self) -> bool:
        return bool(self.among and self.among.scrollable)


def plainest(mentions: Iterable[Mention]) -> list[Mention]:
    """One mention of each parameter, in the order of the screen."""
    mentions = list(mentions)
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda m: (not m.phrase.whole, not m.element.resource_id)):
        if not mention.paths <= paths_of(kept):
            kept.append(mention)
    return [mention for mention in mentions if mention in kept]


def paths_of(mentions: Iterable[Mention]) -> frozenset[str]:
    return frozenset(path for mention in mentions for path in mention.paths)


class Study:
    def __init__(self, episode: Episode, given: Params) -> None:
        self.episode, self.moments = episode, moments_of(episode)
        self.params = with_derived({**episode.params, **given})
        self.last = len(self.moments) - 1
        self.nodes = [[n for n in screen.nodes if n.visible] for screen in episode.screens]
        self._ids = [{n.resource_id for n in nodes} - {""} for nodes in self.nodes]
        indices = range(len(self.moments))
        self.typed = {index: words for index in indices if (words := self._typed(index))}
        self.tapped = {index: node for index in indices if (node := self._tapped(index))}
        said = [episode.goal, *self.typed.values(), *map(wording, self.tapped.values())]
        self.vocabulary = Vocabulary(
            self.params, "\n".join(said), given if episode.goal else self.params
        )
        self.mentions = [self._mentions(nodes) for nodes in self.nodes]

    def _typed(self, index: int) -> str | None:
        moment = self.moments[index]
        step = moment.done("input_text") if moment.step_seen else None
        return step.action.text if step and step.action else None

    def point(self, index: int) -> tuple[int, int] | None:
        moment = self.moments[index]
        step = moment.done(*TAPS) if moment.step_seen else None
        return step.point if step else None

    def _tapped(self, index: int) -> Element | None:
        """What the tap names: a label under the finger, else one in the control, else an id."""
        if (point := self.point(index)) is None:
            return None
        hit = [n for n in self.nodes[index] if not n.children and reaches(point, n)]
        hit = [node for node in reversed(hit) if wording(node) or node.resource_id]
        ranked = sorted(hit, key=lambda n: (not wording(n), not n.bounds.contains(*point)))
        return ranked[0] if ranked else None

    def _mentions(self, nodes: list[Element]) -> list[Mention]:
        def read(item: tuple[str, ...]) -> list[Mention]:
            shown = (n for n in nodes if not n.password and wording(n) != n.hint)
            pairs = ((node, self.vocabulary.phrase(wording(node), item)) for node in shown)
            return [Mention(node, phrase) for node, phrase in pairs if phrase]

        # A form is about the item that its first field names.
        first = next((mention for mention in read(()) if mention.element.editable), None)
        return read(item_of(min(first.paths)) if first else ())

    def find(self, selector: Selector, index: int) -> list[Element]:
        screen = self.moments[index].screen
        return Finder(selector, self.params).all(screen) if screen.roots else []

    def holds(self, checks: Iterable[Check], index: int) -> bool:
        moment = self.moments[index]
        return bool(moment.screen.roots) and all(
            Probe(c, self.params).holds(moment) for c in checks
        )

    def same_page(self, one: int, other: int) -> bool:
        """The same activity, built of much the same views, whatever they say."""
        ours, theirs = self._ids[one], self._ids[other]
        if self.moments[one].screen.activity != self.moments[other].screen.activity:
            return False
        shared = len(ours & theirs)
        return shared > 0 and shared >= 0.75 * min(len(ours), len(theirs))

    def in_goal(self, words: str) -> bool:
        wanted = re.escape(text.normalise(words))
        goal = text.normalise(self.episode.goal)
        return bool(re.search(f"{text.EDGE}{wanted}{text.EDGE}", goal, re.IGNORECASE))

    def single(self, index: int) -> dict[str, Element]:
        """The elements that are alone in having their id."""
        counts = Counter(node.resource_id for node in self.nodes[index])
        nodes = (node for node in self.nodes[index] if node.resource_id)
        return {short_id(node): node for node in nodes if counts[node.resource_id] == 1}

    def button(self, index: int) -> tuple[str, Check] | None:
        """The label of what was tapped, and the check that it was."""
        node = self.tapped.get(index)
        if node is None or node.editable or LEAVING.match(label := text.normalise(wording(node))):
            return None
        selector = {"id": short_id(node)} if node.resource_id else {}
        if is_stable(label):
            return text.escape(label), Check("tap", selector | {"text": text.escape(label)})
        return (selector["id"], Check("tap", selector)) if selector and not label else None

    def setting(self, index: int, subject: Iterable[Mention]) -> list[Mention]:
        """What else the screen says about where ``subject`` is: its folder, its date."""
        subject = list(subject)
        lists = {mention.among for mention in subject} - {None}
        return plainest(
            mention
            for mention in self.mentions[index]
            if not mention.element.editable and mention.among not in lists
            if mention.paths.isdisjoint(paths_of(subject))
        )
