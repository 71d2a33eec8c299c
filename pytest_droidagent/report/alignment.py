"""Lays two episodes side by side, and finds the first step at which they part."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from itertools import zip_longest
from typing import Literal

from ..core.episode import Episode
from ..core.loops import JITTER
from ..core.words import plural
from .changes import Change, compare
from .moments import Moment, moments


@dataclass(frozen=True)
class Pair:
    """Two moments that correspond, or one that has no counterpart."""

    a: Moment | None
    b: Moment | None

    @cached_property
    def change(self) -> Change:
        return compare(self.a.screen, self.b.screen) if self.a and self.b else Change()

    @property
    def same_action(self) -> bool:
        if not (self.a and self.b):
            return False
        if not (self.a.episode.steps_seen and self.b.episode.steps_seen):
            return (self.a.step is None) == (self.b.step is None)
        if _meaning(self.a) != _meaning(self.b):
            return False
        return self.same_point or _control(self.a) == _control(self.b) is not None

    @property
    def same_point(self) -> bool:
        if not (self.a and self.b and (a := self.a.point) and (b := self.b.point)):
            return bool(self.a and self.b and self.a.point == self.b.point)
        return math.dist(a, b) <= JITTER * self.a.screen.size[0]


@dataclass(frozen=True)
class Parting:
    #: The place of both moments in their episodes, which went alike until then.
    index: int
    cause: Literal["screen", "action"]
    a: Moment
    b: Moment

    @property
    def where(self) -> str:
        stepping = self.b if self.b.step else self.a
        return f"at step {stepping.turn}" if stepping.step else "on the last screen"

    def __str__(self) -> str:
        return f"{self.where}: the {self.cause} differed first"


class Alignment:
    def __init__(self, a: Episode, b: Episode) -> None:
        self.a, self.b = a, b
        self._sides = moments(a), moments(b)
        self._lockstep = [Pair(*pair) for pair in zip(*self._sides, strict=False)]

    @cached_property
    def parting(self) -> Parting | None:
        for index, pair in enumerate(self._lockstep):
            if pair.change or not pair.same_action or self._touch_mattered(index):
                first, second = (side[index] for side in self._sides)
                return Parting(index, "screen" if pair.change else "action", first, second)
        return None

    def _touch_mattered(self, index: int) -> bool:
        """Two touches on a row are one action. Two on a slider or a canvas are not."""
        following = self._lockstep[index + 1 : index + 2]
        return not self._lockstep[index].same_point and any(pair.change for pair in following)

    @property
    def first_other_action(self) -> Moment | None:
        """Where B first acts otherwise, which can be long after the screens first differ."""
        return next((pair.b for pair in self._lockstep if not pair.same_action), None)

    @property
    def evidence(self) -> list[Pair]:
        """Where they part and, if by an action, the screens that it led to."""
        if not (parting := self.parting):
            return []
        return self._lockstep[parting.index : parting.index + 1 + (parting.cause == "action")]

    @cached_property
    def pairs(self) -> list[Pair]:
        """In step up to the parting, and then matched by their actions, so that detours rejoin."""
        if not (parting := self.parting):
            return self._lockstep
        a, b = (side[parting.index :] for side in self._sides)
        return [*self._lockstep[: parting.index], *_match(a, b)]

    def details(self, names: tuple[str, str] = ("A", "B")) -> Iterator[tuple[str, str]]:
        """Labelled lines that say how they part."""
        if not (parting := self.parting):
            return
        if parting.cause == "action":
            yield from zip(names, (parting.a.deed, parting.b.deed), strict=True)
        else:
            change = self._lockstep[parting.index].change
            activities = change.activities or ("", "")
            if change.areas:
                yield "Screen", f"Differs in {plural(len(change.areas), 'area')}"
            for name, activity, labels in zip(
                names, activities, (change.gone, change.new), strict=True
            ):
                shown = [f"“{label}”" for label in labels[:4]] + ["…"] * (len(labels) > 4)
                if shown or activity:
                    yield name, f"Shows {', '.join(shown) or activity}"
            if (other := self.first_other_action) and self.a.steps_seen and self.b.steps_seen:
                yield "Action", f"First differs at step {other.turn}"
        if self.a.goal != self.b.goal:
            yield "Note", "The two goals differ"


def _meaning(moment: Moment) -> Hashable:
    """The action, apart from where it touched."""
    if not moment.step:
        return "end"
    if not (action := moment.step.action):
        return None
    if action.action_type == "status":
        return "status", action.goal_status == "infeasible"
    if moment.point:
        action = replace(action, index=None, x=None, y=None)
    return replace(
        action,
        app_name=action.app_name and action.app_name.lower(),
        clear_text=bool(action.clear_text),
        press_enter=action.press_enter is not False,
    )


def _control(moment: Moment) -> Hashable:
    """What was touched, by its words and its place among its like, wherever it lay."""
    if not (control := moment.control):
        return None
    words = [node.label for node in control.walk() if node.label]
    if not words:
        return control.resource_id, control.bounds
    like = [
        node
        for node in moment.screen.nodes
        if node.resource_id == control.resource_id
        and words == [part.label for part in node.walk() if part.label]
    ]
    return control.resource_id, tuple(words), like.index(control)


def _match(a: list[Moment], b: list[Moment]) -> Iterator[Pair]:
    keys = ([(_meaning(moment), _control(moment)) for moment in side] for side in (a, b))
    matcher = SequenceMatcher(None, next(keys), next(keys), autojunk=False)
    for _, a_start, a_end, b_start, b_end in matcher.get_opcodes():
        yield from (Pair(*pair) for pair in zip_longest(a[a_start:a_end], b[b_start:b_end]))
