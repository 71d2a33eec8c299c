"""Whether one check holds at one moment of an episode, and what was there instead."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import SequenceMatcher

from ..core.action import TAPS
from ..core.element import Element
from ..core.episode import Episode, Step
from ..core.errors import UsageError
from ..core.screen import Screen
from . import fuzzy, text
from .describing import flow, screen_lines, selector_for
from .model import FLAG_KEYS, ON_ELEMENTS, ON_PACKAGES, Check
from .packages import package_for
from .params import Params
from .selecting import Finder, Unseen, visible, wording

#: In the search for the nearest miss, these say which element is meant; the rest, how it should be.
_IDENTITY = ("id", "hint", "same_row", "xpath")


@dataclass(frozen=True)
class Moment:
    """A screen, and the step that was taken on it."""

    screen: Screen
    step: Step | None = None
    step_seen: bool = True
    packages: list[str] | None = None

    def done(self, *kinds: str) -> Step | None:
        """The step, if it is a valid one of these kinds."""
        if not self.step_seen:
            raise Unseen("the trace does not record the actions")
        step = self.step
        valid = step and step.action and not step.error and step.action.action_type in kinds
        return step if valid else None


def moments_of(episode: Episode) -> list[Moment]:
    steps = dict(enumerate(episode.steps))
    return [
        Moment(screen, steps.get(index), episode.steps_seen, episode.packages)
        for index, screen in enumerate(episode.screens)
    ]


def reaches(point: tuple[int, int], element: Element) -> bool:
    """Whether a tap lands on the element, or on the row or button whose label it is."""

    def under(node: Element) -> bool:
        left, top, right, bottom = node.bounds
        return left <= point[0] <= right and top <= point[1] <= bottom

    if under(element):
        return True
    control = next((e for e in (element, *element.ancestors()) if e.clickable), None)
    if control is None or not under(control):
        return False
    return not any(e.clickable and under(e) for e in control.walk() if e is not control)


def same_activity(wanted: str, screen: Screen) -> bool:
    """Whole names are compared. Either side may lack its package; a package alone is any of its."""
    package, _, name = wanted.rpartition("/")
    in_front, _, found = screen.activity.rpartition("/")
    shown = {in_front} if in_front else {node.package for node in screen.nodes}
    if wanted.removesuffix("/") in shown:
        return True
    if not found:
        raise Unseen("the trace does not record the activity")
    if package and in_front and package != in_front:
        return False
    name, found = ((package or in_front) * n.startswith(".") + n for n in (name, found))
    if name.startswith(".") or found.startswith("."):
        return name.endswith(found) if found.startswith(".") else found.endswith(name)
    return name == found or ("." not in name and found.endswith(f".{name}"))


class Probe:
    """A check with its parameters filled in."""

    def __init__(self, check: Check, params: Params) -> None:
        self.check, self.kind, self.params = check, check.kind, params
        with self._located():
            if self.kind in ON_ELEMENTS:
                self._finder = Finder(check.value, params)
            elif self.kind == "screen":
                self._lines = [text.shown(line, params) for line in check.value["like"]]
            elif self.kind == "typed":
                self._typed = re.compile(text.expression(check.value, params))
            else:
                name = text.shown(check.value, params)
                self._name = package_for(name) if self.kind in ON_PACKAGES else name

    @contextmanager
    def _located(self) -> Iterator[None]:
        try:
            yield
        except UsageError as error:
            raise UsageError(f"{self.check.origin}: {error}".removeprefix(": ")) from None

    def holds(self, moment: Moment) -> bool:
        """Raises ``Unseen`` if the trace cannot tell."""
        screen = moment.screen
        if self.kind == "activity":
            return same_activity(self._name, screen)
        if self.kind == "typed":
            step = moment.done("input_text")
            typed = step and step.action and step.action.text
            return bool(typed and self._typed.fullmatch(text.normalise(typed)))
        if self.kind == "screen":
            score, least = self._likeness(screen)
            return score >= least
        if self.kind in ON_PACKAGES:
            if moment.packages is None:
                raise Unseen("the trace does not list the installed packages")
            return (self._name in moment.packages) == (self.kind == "installed")
        with self._located():
            if self.kind != "tap":
                return bool(self._finder.all(screen)) == (self.kind == "present")
            point = (step := moment.done(*TAPS)) and step.point
            return bool(point and any(reaches(point, e) for e in self._finder.all(screen)))

    def _likeness(self, screen: Screen) -> tuple[float, float]:
        embeddings = self.check.value.get("embeddings", False)
        least = self.check.value.get("threshold", fuzzy.SCREEN_THRESHOLD[embeddings])
        return fuzzy.screen_similarity(self._lines, screen_lines(screen), embeddings), least

    @property
    def expected(self) -> str:
        if self.kind == "screen":
            return f"screen: like {text.quote(' | '.join(self._lines))}"

        def fill(words: str) -> str:
            return text.PLACEHOLDER.sub(lambda m: text.shown(m[0], self.params), words)

        try:
            return f"{self.kind}: {flow(self.check.value, fill)}"
        except UsageError:  # an escaped brace, which only looks like a placeholder
            return f"{self.kind}: {flow(self.check.value)}"

    def nearest(self, screen: Screen) -> tuple[float, Element | None]:
        """The element that comes closest to the selector, and how close, from 0 to 1."""
        finder = self._finder
        tests = {key: finder.test(key, screen) for key in finder.keys}
        weights = {
            k: 3 if k in _IDENTITY else 0.2 if k in (*FLAG_KEYS, "class") else 1 for k in tests
        }
        keys = ("text", "contains", "fuzzy", "description")
        words = next((text.shown(finder.selector[k], self.params) for k in keys if k in tests), "")

        def score(element: Element) -> float:
            met = sum(weights[key] for key, test in tests.items() if test(element))
            alike = SequenceMatcher(None, words[:80], wording(element)[:80]).ratio() if words else 0
            return (met + alike * (met >= 1 or alike > 0.6)) / (sum(weights.values()) + 1)

        best = max(visible(screen), key=score, default=None)
        floor = 0.5 / (sum(weights.values()) + 1)
        return (score(best), best) if best and score(best) > floor else (0, None)

    def closeness(self, moment: Moment) -> float:
        """1 if it holds, and less the further it is from holding."""
        try:
            if self.holds(moment):
                return 1
            if self.kind in ("present", "tap"):
                return self.nearest(moment.screen)[0] * 0.9
            if self.kind == "typed":
                return 0.5 * bool(moment.done("input_text"))
            return self._likeness(moment.screen)[0] * 0.9 if self.kind == "screen" else 0
        except Unseen:
            return 0

    def found(self, moment: Moment) -> str:
        screen = moment.screen
        try:
            self.holds(moment)
        except Unseen as reason:
            return f"cannot tell: {reason}"
        if self.kind == "activity":
            return screen.activity
        if self.kind in ON_PACKAGES:
            return f"{self._name} is {'not ' * (self.kind == 'installed')}installed"
        if self.kind in ("tap", "typed"):
            return f"step {moment.step}" if moment.step else "no action, as this is the last screen"
        if self.kind == "screen":
            if pair := fuzzy.flipped(self._lines, screen_lines(screen)):
                return f"{text.quote(pair[1])} in place of {text.quote(pair[0])}"
            return "a similarity of {:.2f}, under {:g}".format(*self._likeness(screen))
        element = self._finder.all(screen)[0] if self.kind == "absent" else self.nearest(screen)[1]
        if element is None:
            return "no such element"
        asked = {key: getattr(element, key) for key in FLAG_KEYS if key in self._finder.selector}
        return flow(selector_for(screen, element) | asked)
