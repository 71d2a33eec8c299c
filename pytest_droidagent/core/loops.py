"""Finds the steps at which an episode got nowhere.

Doing the same thing on the same screen is no fault in itself: whoever deletes three notes confirms
the same dialog three times. A loop is a *lap*, a way from a screen back to that screen, of which
every step has been taken before with the same result, and with no new screen seen since.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from .action import Action
from .episode import Episode, Step
from .errors import InvalidAction
from .screen import Screen

#: Touches that are closer than this share of the screen's width are the same touch.
JITTER = 0.02


@dataclass(frozen=True)
class Loop:
    """``steps[index]`` does again what ``steps[repeats]`` did, in a lap of ``length`` steps."""

    index: int
    repeats: int
    length: int


class _Move(NamedTuple):
    """A step, in which a screen is named by the index at which it was first seen."""

    before: int | None
    action: Action
    point: tuple[int, int] | None
    after: int | None


def find_loops(episode: Episode) -> list[Loop]:
    """The steps that belong to loops, in order. The episode may still be going on."""
    states = _states(episode.screens)
    moves = list(_moves(episode, states))
    loops = {loop.index: loop for loop in (*_laps(moves, states), *_toggles(moves, episode))}
    return [loops[index] for index in sorted(loops)]


def stalled_steps(episode: Episode) -> list[int]:
    """Indices of the valid steps that changed nothing or belong to a loop."""
    looping = {loop.index for loop in find_loops(episode)}
    return [
        index
        for index, step in enumerate(episode.steps)
        if step.action and not step.error and step.action.action_type not in ("status", "answer")
        if index in looping or episode.changed(index) is False
    ]


def touch_point(step: Step, screen: Screen) -> tuple[int, int] | None:
    """Where a step touched the screen, also if its trace has the action alone."""
    try:
        return step.point or (step.action.point(screen) if step.action else None)
    except InvalidAction:
        return None


def _states(screens: Sequence[Screen]) -> list[int]:
    """For each screen, the index of the first one like it."""
    states: list[int] = []
    alike: dict[str, list[int]] = {}
    for index, screen in enumerate(screens):
        seen = screen.roots or screen.screenshot is not None
        firsts = alike.setdefault(screen.fingerprint, []) if seen else []
        states.append(next((i for i in firsts if screen.same_as(screens[i])), index))
        if states[-1] == index:
            firsts.append(index)
    return states


def _moves(episode: Episode, states: list[int]) -> Iterator[_Move | None]:
    touches: list[tuple[int, int]] = []
    results: dict[_Move, int] = {}
    for index, (step, screen) in enumerate(zip(episode.steps, episode.screens, strict=False)):
        if not (action := step.action) or action.action_type == "status":
            yield None
            continue
        if point := touch_point(step, screen):
            action, reach = replace(action, index=None, x=None, y=None), JITTER * screen.size[0]
            near = next((other for other in touches if math.dist(point, other) <= reach), None)
            touches += [] if near else [point]
            point = near or point
        move = _Move(states[index], action, point, None)
        # Where no screen followed, the step is taken to have done what it did before.
        if index + 1 < len(states):
            results[move] = states[index + 1]
        yield move._replace(after=results.get(move))


def _laps(moves: list[_Move | None], states: list[int]) -> Iterator[Loop]:
    last: dict[_Move, int] = {}
    twins: dict[int, int] = {}
    # Of the present stretch of repeated steps: where it left each screen, and its laps' steps.
    left: dict[int | None, int] = {}
    lapped: dict[_Move | None, int] = {}
    discovery = 0
    for index, move in enumerate(moves):
        discovery = max(discovery, states[index])
        if move is None and states[index + 1 : index + 2] == [states[index]]:
            continue
        if move is None or move not in last:
            left, lapped = {}, {}
        else:
            twins[index], left[move.before] = last[move], index
            lap = [i for i in range(left.get(move.after, index + 1), index + 1) if i in twins]
            if move in lapped:
                yield Loop(index, twins[index], lapped[move])
            elif lap and discovery <= max(twins[i] for i in lap) + 1:
                lapped |= {moves[i]: len(lap) for i in lap}
                yield from (Loop(i, twins[i], len(lap)) for i in lap)
        if move:
            last[move] = index


def _toggles(moves: list[_Move | None], episode: Episode) -> Iterator[Loop]:
    """A switch that is flipped straight back needs no second lap to be a loop."""
    for index in range(1, len(moves)):
        first, second = moves[index - 1 : index + 1]
        if first and second and second == first._replace(before=first.after, after=first.before):
            before, after = (
                sum(node.checked for node in screen.nodes)
                for screen in episode.screens[index - 1 : index + 1]
            )
            if before != after:
                yield Loop(index, index - 1, 2)
