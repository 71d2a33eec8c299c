"""Finds the steps at which an episode got nowhere.

Doing the same thing on the same screen is no fault in itself: whoever deletes three notes confirms
the same dialog three times. A loop is a *lap*, a way from a screen back to that screen, of which
every step has been taken before with the same result, and with no new screen seen since.

Here a screen is known by a number: the index at which the episode first showed it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .action import Action, plainest_form
from .element import Point
from .episode import Episode
from .screen import Screen
from .touch import finger_path, same_touch

#: A page may take its time to load, so this many waits in a row are no loop.
PATIENT_WAITS = 3


@dataclass(frozen=True)
class Loop:
    """``steps[index]`` does again what ``steps[repeats]`` did, in a lap of ``length`` steps."""

    index: int
    repeats: int
    length: int


class _Move(NamedTuple):
    """A step between two numbered screens, in a form that is equal for equal steps."""

    before: int | None
    action: Action
    path: tuple[Point, ...]
    after: int | None


def find_loops(episode: Episode, patient_waits: int = PATIENT_WAITS) -> list[Loop]:
    """Return the steps that belong to loops, in order. The episode may still be going on."""
    screen_numbers = _number_screens(episode.screens)
    moves = list(_moves(episode, screen_numbers))
    loops = {}
    for loop in (*_laps(moves, screen_numbers), *_toggles(moves, episode.screens)):
        loops[loop.index] = loop
    excused = set(_first_waits(episode, patient_waits))
    return [loops[index] for index in sorted(loops) if index not in excused]


def _first_waits(episode: Episode, count: int) -> Iterator[int]:
    """Yield the indices of the first ``count`` steps of each run of waits."""
    in_a_row = 0
    for index, step in enumerate(episode.steps):
        is_wait = step.action is not None and step.action.action_type == "wait"
        in_a_row = in_a_row + 1 if is_wait else 0
        if 0 < in_a_row <= count:
            yield index


def stalled_steps(episode: Episode) -> list[int]:
    """Return the indices of the valid steps that changed nothing or belong to a loop."""
    looping = {loop.index for loop in find_loops(episode)}
    stalled = []
    for index, step in enumerate(episode.steps):
        if step.action is None or step.error or step.action.action_type in ("status", "answer"):
            continue
        if index in looping or episode.changed(index) is False:
            stalled.append(index)
    return stalled


def _number_screens(screens: Sequence[Screen]) -> list[int]:
    """Return, for each screen, the index of the first one that is the same."""
    numbers = []
    numbers_by_tree: dict[str, list[int]] = {}
    for index, screen in enumerate(screens):
        if not screen.roots and screen.screenshot is None:
            numbers.append(index)  # Nothing was seen, so it is like no other.
            continue
        candidates = numbers_by_tree.setdefault(screen.fingerprint_without_ticks, [])
        number = next((first for first in candidates if screen.same_as(screens[first])), index)
        if number == index:
            candidates.append(index)
        numbers.append(number)
    return numbers


def _moves(episode: Episode, screen_numbers: list[int]) -> Iterator[_Move | None]:
    """Yield a move for each step, or ``None`` for one that did nothing to the device."""
    known_points: list[Point] = []
    led_to: dict[_Move, int] = {}
    for index, (step, screen) in enumerate(zip(episode.steps, episode.screens, strict=False)):
        action = step.action
        if action is None or action.action_type == "status":
            yield None
            continue

        points = finger_path(step, screen)
        path = tuple(_first_touch_near(point, known_points, screen) for point in points)
        if path:
            action = action.without_place()

        move = _Move(screen_numbers[index], plainest_form(action), path, after=None)
        # Where no screen followed, the step is taken to have done what it did before.
        if index + 1 < len(screen_numbers):
            led_to[move] = screen_numbers[index + 1]
        yield move._replace(after=led_to.get(move))


def _first_touch_near(point: Point, known_points: list[Point], screen: Screen) -> Point:
    """Return the known point that is the same touch. If there is none, this one becomes known."""
    for known in known_points:
        if same_touch(point, known, screen):
            return known
    known_points.append(point)
    return point


def _laps(moves: list[_Move | None], screen_numbers: list[int]) -> Iterator[Loop]:
    """Yield the steps of each lap that only repeats earlier moves."""
    last_made_at: dict[_Move, int] = {}
    # For each step that repeats a move, the step that made it the time before.
    repeats: dict[int, int] = {}
    # These two cover only the present run of repeated moves.
    left_screen_at: dict[int | None, int] = {}
    lap_lengths: dict[_Move | None, int] = {}
    newest_screen = 0

    for index, move in enumerate(moves):
        newest_screen = max(newest_screen, screen_numbers[index])
        if move is None and _screen_stayed(screen_numbers, index):
            continue
        if move is None or move not in last_made_at:
            left_screen_at.clear()
            lap_lengths.clear()
        else:
            repeats[index] = last_made_at[move]
            left_screen_at[move.before] = index
            if move in lap_lengths:
                yield Loop(index, repeats[index], lap_lengths[move])
            elif move.after in left_screen_at:
                start = left_screen_at[move.after]
                lap = [step for step in range(start, index + 1) if step in repeats]
                end_of_earlier_lap = max(repeats[step] for step in lap) + 1
                if newest_screen <= end_of_earlier_lap:
                    for step in lap:
                        lap_lengths[moves[step]] = len(lap)
                        yield Loop(step, repeats[step], len(lap))
        if move is not None:
            last_made_at[move] = index


def _screen_stayed(screen_numbers: list[int], index: int) -> bool:
    return index + 1 < len(screen_numbers) and screen_numbers[index + 1] == screen_numbers[index]


def _toggles(moves: list[_Move | None], screens: Sequence[Screen]) -> Iterator[Loop]:
    """Yield the steps that flip a switch straight back, which need no second lap to be a loop."""
    for index in range(1, len(moves)):
        first = moves[index - 1]
        second = moves[index]
        if first is None or second is None:
            continue
        goes_back = second == first._replace(before=first.after, after=first.before)
        if goes_back and _count_checked(screens[index - 1]) != _count_checked(screens[index]):
            yield Loop(index, repeats=index - 1, length=2)


def _count_checked(screen: Screen) -> int:
    return sum(node.checked for node in screen.nodes)
