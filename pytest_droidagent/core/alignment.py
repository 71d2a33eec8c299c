"""Lays two episodes side by side, and finds the first step at which they part."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import zip_longest
from typing import Generic, Literal, Self, TypeVar

from .action import plainest_form
from .comparison import Difference, find_difference
from .element import Element, Point
from .episode import Episode, Step
from .screen import Screen
from .touch import finger_path, same_touch, touch_point, touched_control


@dataclass(frozen=True, eq=False)
class Moment:
    """One screen of an episode, with the step that was taken on it."""

    episode: Episode
    index: int
    screen: Screen
    #: ``None`` on the screen that follows the last step.
    step: Step | None

    @classmethod
    def all_of(cls, episode: Episode) -> list[Self]:
        """Return the moments of an episode. A step whose screen was not kept gets an empty one."""
        moments = []
        for index, (screen, step) in enumerate(zip_longest(episode.screens, episode.steps)):
            moments.append(cls(episode, index, screen or Screen(), step))
        return moments

    @property
    def turn(self) -> int:
        """The agent's turn. The last screen has the number that follows the last turn."""
        return self.step.turn if self.step else self.episode.turns + 1

    @property
    def point(self) -> Point | None:
        """Where the step touched the screen."""
        return touch_point(self.step, self.screen) if self.step else None

    @property
    def path(self) -> tuple[Point, ...]:
        """The places that the step named: one for a tap, and two for a drag."""
        return finger_path(self.step, self.screen) if self.step else ()

    @property
    def control(self) -> Element | None:
        """The view that took the touch."""
        point = self.point
        return touched_control(self.screen, point) if point else None


#: The report aligns moments of a subclass, which can describe themselves.
M = TypeVar("M", bound=Moment)


@dataclass(frozen=True)
class Pair(Generic[M]):
    """Two moments that correspond, or one that has no counterpart."""

    a: M | None
    b: M | None

    @cached_property
    def change(self) -> Difference:
        """What differs between the two screens."""
        if self.a is None or self.b is None:
            return Difference()
        return find_difference(self.a.screen, self.b.screen)

    @property
    def same_action(self) -> bool:
        """Whether both did the same thing, at the same point or to the same control."""
        if self.a is None or self.b is None:
            return False
        if not (self.a.episode.steps_seen and self.b.episode.steps_seen):
            return (self.a.step is None) == (self.b.step is None)
        if _action_key(self.a) != _action_key(self.b):
            return False
        if self.same_point:
            return True
        control = _control_key(self.a)
        return control is not None and control == _control_key(self.b)

    @property
    def same_point(self) -> bool:
        """Whether both touched the same places, or neither touched the screen."""
        if self.a is None or self.b is None:
            return False
        if len(self.a.path) != len(self.b.path):
            return False
        places = zip(self.a.path, self.b.path, strict=True)
        return all(same_touch(one, other, self.a.screen) for one, other in places)


@dataclass(frozen=True)
class Parting(Generic[M]):
    """The first moment at which two episodes differ, and whether by the screen or the action."""

    #: The place of both moments in their episodes, which went alike until then.
    index: int
    cause: Literal["screen", "action"]
    a: M
    b: M

    @property
    def where(self) -> str:
        """The place in words, such as "at step 3"."""
        for moment in (self.b, self.a):
            if moment.step:
                return f"at step {moment.turn}"
        return "on the last screen"

    def __str__(self) -> str:
        return f"{self.where}: the {self.cause} differed first"


class Alignment(Generic[M]):
    """Two episodes side by side, each given as ``Moment.all_of(episode)``."""

    def __init__(self, moments_a: Sequence[M], moments_b: Sequence[M]) -> None:
        self._moments_a = moments_a
        self._moments_b = moments_b
        #: The first moment with the first, the second with the second, and so on.
        self._by_position = [Pair(a, b) for a, b in zip(moments_a, moments_b, strict=False)]

    @cached_property
    def parting(self) -> Parting[M] | None:
        """Where the episodes first differ, or ``None`` if they are alike throughout."""
        for index, pair in enumerate(self._by_position):
            a = self._moments_a[index]
            b = self._moments_b[index]
            if pair.change:
                return Parting(index, "screen", a, b)
            if not pair.same_action or self._place_of_touch_mattered(index):
                return Parting(index, "action", a, b)
        return None

    def _place_of_touch_mattered(self, index: int) -> bool:
        """Whether two touches at different places of one control led to different screens.

        That happens on a slider or a canvas, and makes them two actions.
        """
        if self._by_position[index].same_point or index + 1 == len(self._by_position):
            return False
        return bool(self._by_position[index + 1].change)

    @property
    def first_other_action(self) -> M | None:
        """Where B first acts otherwise, which can be long after the screens first differ."""
        return next((pair.b for pair in self._by_position if not pair.same_action), None)

    @property
    def evidence(self) -> list[Pair[M]]:
        """The pair at which they part and, if by an action, the screens that it led to."""
        if self.parting is None:
            return []
        start = self.parting.index
        count = 2 if self.parting.cause == "action" else 1
        return self._by_position[start : start + count]

    @cached_property
    def pairs(self) -> list[Pair[M]]:
        """All moments: by position up to the parting, then by action, so that detours rejoin."""
        if self.parting is None:
            return self._by_position
        start = self.parting.index
        rest = _pair_by_action(self._moments_a[start:], self._moments_b[start:])
        return [*self._by_position[:start], *rest]


def _action_key(moment: Moment) -> Hashable:
    """Return a value that is equal for actions which mean the same, wherever they touched."""
    if moment.step is None:
        return "end"
    action = moment.step.action
    if action is None:
        return None
    if action.action_type == "status":
        return "status", action.goal_status == "infeasible"
    if moment.path:
        action = action.without_place()
    return plainest_form(action)


def _control_key(moment: Moment) -> Hashable:
    """Return a value that is equal for touches on one control, even if it has moved.

    A drag's is equal only if it also ends on the same control.
    """
    if moment.control is None:
        return None
    controls = [touched_control(moment.screen, point) for point in moment.path]
    return tuple(_identity(control, moment.screen) for control in controls if control)


def _identity(control: Element, screen: Screen) -> Hashable:
    """Return a control's id, its labels, and its place among those that share both."""
    labels = _labels_within(control)
    if not labels:
        return control.resource_id, control.bounds
    lookalikes = [
        node
        for node in screen.nodes
        if node.resource_id == control.resource_id and _labels_within(node) == labels
    ]
    return control.resource_id, labels, lookalikes.index(control)


def _labels_within(element: Element) -> tuple[str, ...]:
    return tuple(node.label for node in element.walk() if node.label)


def _pair_by_action(moments_a: Sequence[M], moments_b: Sequence[M]) -> Iterator[Pair[M]]:
    """Yield the moments in pairs, with equal actions matched as a diff matches equal lines."""
    keys_a = [(_action_key(moment), _control_key(moment)) for moment in moments_a]
    keys_b = [(_action_key(moment), _control_key(moment)) for moment in moments_b]
    matcher = SequenceMatcher(None, keys_a, keys_b, autojunk=False)
    for _, a_start, a_end, b_start, b_end in matcher.get_opcodes():
        for a, b in zip_longest(moments_a[a_start:a_end], moments_b[b_start:b_end]):
            yield Pair(a, b)
