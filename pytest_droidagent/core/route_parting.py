"""Finds the step at which an episode leaves the baseline's routes for good.

``alignment.py`` compares two stored episodes, and stops at their first difference. A route has no
screens and may be of another instance, so here a wait, a search by scrolling and a detour that
comes back are passed over.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from .action import TAPS
from .element import Element
from .episode import ENDINGS, Episode
from .goals import carry_over, is_in_goal
from .route import (
    INVALID,
    WITH_TEXT,
    Move,
    Route,
    control_at,
    is_withheld,
    moves_of,
    names_of,
    same_screen,
    screen_at,
    touches_nothing,
    withheld,
)
from .screen import Screen
from .secrets import mask
from .touch import same_touch, takes_touches, touch_point

_SCROLLING = ("scroll", "swipe")
#: The kinds of move that only look for the next control, or wait for it.
_SEARCHING = (*_SCROLLING, "wait", INVALID)


@dataclass(frozen=True)
class RouteParting:
    """Where an episode leaves a route, and what each did there."""

    episode: Episode
    route: Route
    #: The place in the episode's steps and screens. It is past the last step if that just ended.
    index: int
    #: ``None`` where one of the two did nothing more.
    move: Move | None
    #: The route's move, with the names and the text of the episode's own goal where they are clear.
    expected: Move | None
    #: Whether it only strayed here, and went on to make all the route's moves.
    rejoins: bool = False

    @property
    def same_instance(self) -> bool:
        return self.route.trial == self.episode.trial

    @property
    def turn(self) -> int:
        """The step's number. After the last step, it is that of the step which did not come."""
        if self.index < len(self.episode.steps):
            return self.episode.steps[self.index].turn
        return self.episode.turns + 1

    @property
    def screen(self) -> Screen:
        return screen_at(self.episode, self.index)

    @property
    def did(self) -> str:
        """What the episode did there, in words."""
        if self.move is None:
            return f"Nothing: {ENDINGS[self.episode.ending]}"
        error = self.episode.steps[self.index].error
        return f"{self.move}: {mask(error)}" if error else str(self.move)

    @property
    def baseline_did(self) -> str:
        """What the baseline did there, in words."""
        return str(self.expected) if self.expected else "Nothing more"

    def tries(self) -> Iterator[RouteParting]:
        """Yield this parting, and one for each further step while the screen has not changed."""
        yield self
        moves = moves_of(self.episode)
        for index in range(self.index + 1, len(moves)):
            if not same_screen(self.screen, screen_at(self.episode, index)):
                return
            yield replace(self, index=index, move=moves[index])


def part(routes: Sequence[Route], episode: Episode) -> RouteParting | None:
    """Return where an episode leaves the route that it follows furthest.

    Returns ``None`` if it takes one of them to its end, or if there is nothing to compare.
    """
    if not episode.steps_seen:
        return None
    moves = moves_of(episode)
    partings = []
    for route in routes:
        parting = _Walk(route, episode, moves).parting()
        if parting is None:
            return None
        partings.append(parting)
    return max(partings, key=_closeness, default=None)


def _closeness(parting: RouteParting) -> tuple[int, bool, bool]:
    move = parting.move
    expected = parting.expected
    is_same_kind = move is not None and expected is not None and move.kind == expected.kind
    return parting.index, parting.same_instance, is_same_kind


def follows(route: Route, episode: Episode) -> bool:
    """Whether an episode takes a route, and needs no move or way of scrolling that it lacks."""
    if _Walk(route, episode, moves_of(episode)).last_parting():
        return False
    return not _needs(Route.of(episode)) - _needs(route)


def _needs(route: Route) -> Counter[str]:
    """Count a route's moves by their kind. Each way of scrolling counts once, and no wait does."""
    kinds = [move.kind for move in route.moves if move.kind not in _SEARCHING]
    ways = {move.value for move in route.moves if move.kind in _SCROLLING}
    return Counter([*kinds, *ways])


def controls_named(screen: Screen, name: object) -> list[Element]:
    """Return the controls of a screen that a route would give this name."""
    controls = []
    for element in screen.elements:
        if name in names_of(element):
            controls.append(control_at(screen, element.bounds.center) or element)
    return controls


class _Walk:
    """Walks an episode along a route. ``index`` counts its steps, and ``place`` the route's."""

    def __init__(self, route: Route, episode: Episode, moves: Sequence[Move]) -> None:
        self._route = route
        self._episode = episode
        self._moves = moves
        self._goal = mask(episode.goal)
        self._same_instance = route.trial == episode.trial and route.goal == self._goal
        self._expected = [self._carried_over(move) for move in route.moves]

    def parting(self) -> RouteParting | None:
        """Return where the episode leaves the route for good, or else where it first strayed."""
        last = self.last_parting()
        ran_out = self._episode.ending in ("steps", "time", "tokens")
        if last is None:
            first = self._first_difference()
            return replace(first, rejoins=True) if first else None
        if last.move is None and ran_out:
            return self._first_difference()
        return last

    def _first_difference(self) -> RouteParting | None:
        for index in range(max(len(self._moves), len(self._expected))):
            if not self._match(index, index):
                return self._parting_at(index, index)
        return None

    def last_parting(self) -> RouteParting | None:
        """Return the difference from which the episode does not come back to the route."""
        index = 0
        place = 0
        while index < len(self._moves) or place < len(self._expected):
            if not self._match(index, place):
                rejoined = self._rejoining(index, place)
                if rejoined is None:
                    return self._telling_parting(index, place)
                index, place = rejoined
            index += 1
            place += 1
        return None

    def _rejoining(self, start: int, place: int) -> tuple[int, int] | None:
        """Return the next step and move that match, if only a search or a detour comes between."""
        after_search = self._after(self._expected, place, _SEARCHING)
        visited: list[Screen] = []
        is_away = False
        has_scrolled = False
        for index in range(start, len(self._moves)):
            screen = screen_at(self._episode, index)
            if is_away and not any(same_screen(screen, each) for each in visited):
                continue
            if self._match(index, after_search):
                return index, after_search
            # To scroll the right way only after scrolling the wrong way is no sign of recovery.
            if self._match(index, place) and not has_scrolled:
                return index, place
            visited.append(screen)
            move = self._moves[index]
            is_away = move.kind not in _SEARCHING and not self._is_of_this_instance(index)
            has_scrolled = has_scrolled or move.kind in _SCROLLING
        return None

    def _is_of_this_instance(self, index: int) -> bool:
        """Whether a step taps what this goal names, which the route's instance cannot speak for."""
        move = self._moves[index]
        if self._same_instance or move.kind not in TAPS:
            return False
        if touches_nothing(self._episode.steps[index], screen_at(self._episode, index)):
            return False
        return is_in_goal(str(move.control), self._goal)

    def _telling_parting(self, index: int, place: int) -> RouteParting:
        """Return the parting after any waits, and after what only one of two instances needs."""
        if index + 1 < len(self._moves) and self._is_of_this_instance(index):
            index += 1
        after_waits = self._after(self._moves, index, ("wait",))
        if after_waits < len(self._moves) or self._episode.ending == "raised":
            index = after_waits
        place = self._after(self._expected, place, ("wait",))
        after_search = self._after(self._expected, place, _SEARCHING)
        if after_search < len(self._expected) and not self._same_instance:
            screen = screen_at(self._episode, index)
            if controls_named(screen, self._expected[after_search].control):
                place = after_search
        return self._parting_at(index, place)

    @staticmethod
    def _after(moves: Sequence[Move], start: int, kinds: Sequence[str]) -> int:
        """Return the first position from ``start`` whose move is of none of these kinds."""
        while start < len(moves) and moves[start].kind in kinds:
            start += 1
        return start

    def _parting_at(self, index: int, place: int) -> RouteParting:
        move = self._moves[index] if index < len(self._moves) else None
        expected = self._expected[place] if place < len(self._expected) else None
        return RouteParting(self._episode, self._route, index, move, expected)

    def _carried_over(self, move: Move) -> Move:
        """Return a move of the route with this instance's parameters, where they are clear."""
        if self._route.goal == self._goal:
            return move
        if isinstance(move.control, str):
            control = carry_over(move.control, self._route.goal, self._goal)
            move = move._replace(control=control or move.control)
        if move.kind in WITH_TEXT:
            value = carry_over(move.value, self._route.goal, self._goal)
            move = move._replace(value=value or move.value)
        return move

    def _match(self, index: int, place: int) -> bool:
        if index >= len(self._moves) or place >= len(self._expected):
            return False
        move = self._moves[index]
        expected = self._expected[place]
        if move.kind != expected.kind:
            return False
        return self._same_value(move, expected) and self._same_control(index, expected)

    def _same_value(self, move: Move, expected: Move) -> bool:
        if move.value == expected.value:
            return True
        if move.kind not in WITH_TEXT:
            return False
        if is_withheld(expected.value):
            return not self._same_instance or withheld(move.value) == expected.value
        # Where the route's text could not be carried over, any of this goal's words may be right.
        is_unclear = not is_in_goal(expected.value, self._goal)
        return is_unclear and is_in_goal(move.value, self._goal)

    def _same_control(self, index: int, expected: Move) -> bool:
        move = self._moves[index]
        if move.control == expected.control:
            return True
        screen = screen_at(self._episode, index)
        point = touch_point(self._episode.steps[index], screen)
        if point is None:
            return False
        control = control_at(screen, point)
        if isinstance(expected.control, tuple):
            is_inside = control is not None and control.bounds.contains(*expected.control)
            return is_inside or same_touch(point, expected.control, screen)
        if control is None:
            return False
        if expected.control in names_of(control):
            return True
        if self._same_instance or move.screen != expected.screen or not takes_touches(control):
            return False
        # Another instance has other rows, and may have those that its goal names in another order.
        if is_in_goal(expected.control, f"{self._goal} {self._route.goal}"):
            return self._is_of_this_instance(index)
        return not controls_named(screen, expected.control)
