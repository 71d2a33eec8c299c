"""Tells whether one check holds at one moment of an episode, and what was there instead."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import SequenceMatcher

from ..core.action import TAPS
from ..core.element import Element, Point
from ..core.episode import Episode, Step
from ..core.errors import UsageError
from ..core.screen import Screen
from ..core.touch import touch_reaches
from . import fuzzy, text
from .activities import same_activity
from .describing import inline_yaml, screen_lines, selector_for
from .model import FLAG_KEYS, ON_ACTIONS, ON_ELEMENTS, ON_PACKAGES, Check
from .packages import package_for
from .params import Params
from .selecting import Finder, UnrecordedFlag, Unseen, visible, wording

#: A check that does not hold is at most this close to holding.
_NEAR_MISS = 0.9


@dataclass(frozen=True)
class Moment:
    """What a check can ask about: a screen, the step taken on it, and the installed packages."""

    screen: Screen
    step: Step | None = None
    step_seen: bool = True
    packages: list[str] | None = None
    #: Whether a trace that has its other actions lacks this one.
    action_is_missing: bool = False

    def tapped_point(self) -> Point | None:
        """Return where the step tapped, if it is a tap. Raises ``Unseen`` for an unseen step."""
        step = self._valid_step(*TAPS)
        return step.point if step else None

    def typed_text(self) -> str | None:
        """Return what the step typed, if anything. Raises ``Unseen`` for an unseen step."""
        step = self._valid_step("input_text")
        return step.action.text if step and step.action else None

    def _valid_step(self, *action_types: str) -> Step | None:
        if not self.step_seen:
            raise Unseen("the trace does not record the actions")
        step = self.step
        if step and step.action and not step.error and step.action.action_type in action_types:
            return step
        return None


def moments_of(episode: Episode) -> list[Moment]:
    """Return a moment for each screen of the episode."""
    moments = []
    for index, screen in enumerate(episode.screens):
        step = episode.steps[index] if index < len(episode.steps) else None
        is_blank = step is not None and step.action is None and not step.error
        is_missing = is_blank and episode.steps_seen and not episode.suite
        moments.append(Moment(screen, step, episode.steps_seen, episode.packages, is_missing))
    return moments


class Probe:
    """A check with the task's parameters filled in, ready to be tried on moments."""

    def __init__(self, check: Check, params: Params) -> None:
        self.check = check
        self.kind = check.kind
        self.params = params
        with self._errors_with_origin():
            if self.kind in ON_ELEMENTS:
                self._finder = Finder(check.value, params)
            elif self.kind == "screen":
                self._lines = [text.shown(line, params) for line in check.value["like"]]
                self._embeddings = check.value.get("embeddings", False)
                usual_threshold = fuzzy.SCREEN_THRESHOLD[self._embeddings]
                self._threshold: float = check.value.get("threshold", usual_threshold)
            elif self.kind == "typed":
                self._typed = re.compile(text.expression(check.value, params))
            elif self.kind in ON_PACKAGES:
                self._package = package_for(text.shown(check.value, params))
            else:
                self._activity = text.shown(check.value, params)

    @contextmanager
    def _errors_with_origin(self) -> Iterator[None]:
        """Put the check's file and line before the message of a usage error."""
        try:
            yield
        except UsageError as error:
            if not self.check.origin:
                raise
            raise UsageError(f"{self.check.origin}: {error}") from None

    def holds(self, moment: Moment) -> bool:
        """Whether the check holds. Raises ``Unseen`` if the trace cannot tell."""
        if self.kind in ON_ACTIONS and moment.action_is_missing:
            raise Unseen("the trace does not record one of the actions")
        if self.kind == "activity":
            return same_activity(self._activity, moment.screen)
        if self.kind == "typed":
            typed = moment.typed_text()
            return bool(typed and self._typed.fullmatch(text.normalise(typed)))
        if self.kind == "screen":
            return self._similarity(moment.screen) >= self._threshold
        if self.kind in ON_PACKAGES:
            if moment.packages is None:
                raise Unseen("the trace does not list the installed packages")
            is_installed = self._package in moment.packages
            return is_installed if self.kind == "installed" else not is_installed
        if self.kind == "tap":
            point = moment.tapped_point()
            if point is None:
                return False
            reached = [node for node in visible(moment.screen) if touch_reaches(point, node)]
            return bool(self._find(moment.screen, among=reached))
        is_present = bool(self._find(moment.screen))
        return is_present if self.kind == "present" else not is_present

    def _find(self, screen: Screen, among: list[Element] | None = None) -> list[Element]:
        with self._errors_with_origin():
            return self._finder.all(screen, among)

    def _similarity(self, screen: Screen) -> float:
        return fuzzy.screen_similarity(self._lines, screen_lines(screen), self._embeddings)

    def closeness(self, moment: Moment) -> float:
        """Return 1 if the check holds, and less the further it is from holding."""
        try:
            if self.holds(moment):
                return 1
            if self.kind in ("present", "tap"):
                score, _ = _nearest_element(self._finder, moment.screen)
                return score * _NEAR_MISS
            if self.kind == "screen":
                return self._similarity(moment.screen) * _NEAR_MISS
            if self.kind == "typed" and moment.typed_text() is not None:
                return 0.5
            return 0
        except UnrecordedFlag:
            return _NEAR_MISS
        except Unseen:
            return 0

    @property
    def expected(self) -> str:
        """The check in words, with the values of its parameters."""
        if self.kind == "screen":
            return f"screen: like {text.quote(' | '.join(self._lines))}"

        def fill(words: str) -> str:
            return text.PLACEHOLDER.sub(lambda found: text.shown(found[0], self.params), words)

        try:
            return f"{self.kind}: {inline_yaml(self.check.value, fill)}"
        except UsageError:  # An escaped brace only looks like a placeholder.
            return f"{self.kind}: {inline_yaml(self.check.value)}"

    def found(self, moment: Moment) -> str:
        """Say what was there instead, at a moment at which the check does not hold."""
        try:
            self.holds(moment)
        except Unseen as reason:
            return f"cannot tell: {reason}"
        if self.kind == "activity":
            return moment.screen.activity
        if self.kind == "installed":
            return f"{self._package} is not installed"
        if self.kind == "not_installed":
            return f"{self._package} is installed"
        if self.kind in ("tap", "typed"):
            return f"step {moment.step}" if moment.step else "no action, as this is the last screen"
        if self.kind == "screen":
            return self._found_screen(moment.screen)
        return self._found_element(moment.screen)

    def _found_screen(self, screen: Screen) -> str:
        opposites = fuzzy.opposite_lines(self._lines, screen_lines(screen))
        if opposites:
            wanted, found = opposites
            return f"{text.quote(found)} in place of {text.quote(wanted)}"
        return f"a similarity of {self._similarity(screen):.2f}, under {self._threshold:g}"

    def _found_element(self, screen: Screen) -> str:
        element: Element | None
        if self.kind == "absent":
            element = self._finder.all(screen)[0]
        else:
            _, element = _nearest_element(self._finder, screen)
        if element is None:
            return "no such element"
        asked = [key for key in FLAG_KEYS if key in self._finder.selector]
        flags = {key: getattr(element, key) for key in asked if key not in element.unrecorded}
        return inline_yaml(selector_for(screen, element) | flags)


def _nearest_element(finder: Finder, screen: Screen) -> tuple[float, Element | None]:
    """Return how close any element comes to a selector, from 0 to 1, and that element.

    An element earns the weight of each condition that it meets, and up to 1 for similar words.
    """
    tests = {key: finder.test(key, screen) for key in finder.keys}
    most = sum(_weight(key) for key in tests) + 1
    wanted_words = _wanted_words(finder)

    def score(element: Element) -> float:
        earned = sum(_weight(key) for key, test in tests.items() if test(element))
        if wanted_words:
            similarity = SequenceMatcher(None, wanted_words[:80], wording(element)[:80]).ratio()
            if earned >= 1 or similarity > 0.6:
                earned += similarity
        return earned / most

    best = max(visible(screen), key=score, default=None)
    if best is None or score(best) <= 0.5 / most:
        return 0, None
    return score(best), best


def _weight(key: str) -> float:
    """Return how much a selector's key says about which element is meant."""
    if key in ("id", "hint", "same_row", "xpath"):
        return 3
    if key == "class" or key in FLAG_KEYS:
        return 0.2
    return 1


def _wanted_words(finder: Finder) -> str:
    for key in ("text", "contains", "fuzzy", "description"):
        if key in finder.selector:
            return text.shown(finder.selector[key], finder.params)
    return ""
