"""Finds where in the recorded episodes of an instance an agent's steps lead.

A screen does not show all of a phone's state: the home screen looks the same before and after a
task. So an episode is only walked forwards from its start, and never entered by a screen alone.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...core.action import Action
from ...core.comparison import same_tree
from ...core.episode import Episode, Step
from ...core.screen import Screen
from ...storage.traces.parts import unrecorded_screen
from .moves import IDLE, Move, moves_of, moves_of_imported


class Stage(NamedTuple):
    """A recorded step with its screen."""

    screen: Screen
    step: Step
    moves: list[Move]


class Track:
    """One recorded episode. It is without its ``waits`` for a black box, which cannot send one."""

    def __init__(self, episode: Episode, *, waits: bool = True) -> None:
        self.episode = episode
        self.is_imported = not episode.suite
        steps = _steps_with_claim(episode) if episode.steps_seen else []
        missing = len(steps) + 1 - len(episode.screens)
        screens = [*episode.screens, *(unrecorded_screen() for _ in range(missing))]
        read = moves_of_imported if self.is_imported else moves_of
        self.stages: list[Stage] = []
        for screen, step in zip(screens, steps, strict=False):
            moves = read(step, screen)
            # DroidBot begins by stopping the app, which is its set-up.
            is_set_up = not self.stages and moves == [Move("kill_app")]
            if not is_set_up and (waits or moves != [Move("wait")]):
                self.stages.append(Stage(screen, step, moves))
        self.last_screen = screens[len(steps)]

    @property
    def ends_by_itself(self) -> bool:
        """Whether it ends with no claim or limit: the task ended it, or the trace just stops."""
        if not self.episode.steps_seen:
            return False
        if self.is_imported:
            return self.episode.ending not in ("done", "infeasible")
        return self.episode.ending == "ended"

    def screen(self, index: int) -> Screen:
        return self.stages[index].screen if index < len(self.stages) else self.last_screen


def _steps_with_claim(episode: Episode) -> list[Step]:
    """Return the steps, and last the claim, which some traces hold apart from them."""
    last = episode.steps[-1].action if episode.steps else None
    if episode.ending not in ("done", "infeasible") or (last and last.action_type == "status"):
        return episode.steps
    status = "complete" if episode.ending == "done" else "infeasible"
    return [*episode.steps, Step(episode.turns + 1, Action("status", goal_status=status))]


def screens_agree(a: Screen, b: Screen) -> bool:
    """Whether two screens are known to have the same content and flags."""
    return bool(a.roots and b.roots) and same_tree(a, b)


@dataclass(frozen=True)
class Place:
    """A point in a track: before the move ``offset`` of the stage ``index``."""

    track: Track
    index: int = 0
    offset: int = 0

    @property
    def stage(self) -> Stage | None:
        """The stage that comes next or is under way; ``None`` at the end."""
        return self.track.stages[self.index] if self.index < len(self.track.stages) else None

    @property
    def screen(self) -> Screen:
        return self.track.screen(self.index)

    @property
    def has_screen(self) -> bool:
        """Whether a step may end here: the phone's state after part of a step was not recorded.

        Other tools' agents are let tap a field first, as those tools' own logs have it so.
        """
        if self.stage is None or self.offset == 0:
            return True
        return self.track.is_imported and self.offset == 1 and self.stage.moves[0].kind == "click"

    @property
    def is_inside_text(self) -> bool:
        if self.stage is None or self.offset == 0:
            return False
        before, after = self.stage.moves[self.offset - 1 : self.offset + 1]
        return before.kind == after.kind == "character"

    def after(self, move: Move) -> Iterator[Place]:
        """Yield the places that a move leads to, if it is the recorded one."""
        for place in self.ahead():
            stage = place.stage
            if stage and stage.moves[place.offset].is_made_by(move, stage.screen):
                yield place._next(stage)

    def ahead(self) -> Iterator[Place]:
        """Yield this place, and those past recorded moves that an agent need not make."""
        place = self
        yield place
        while place.stage and place._may_skip(place.stage):
            place = place._next(place.stage)
            yield place

    def past_optional_moves(self) -> Place:
        """Return the end of the step if all that is left of it is optional, or else this place."""
        stage = self.stage
        if stage and self.offset and all(move.is_optional for move in stage.moves[self.offset :]):
            return Place(self.track, self.index + 1)
        return self

    def _may_skip(self, stage: Stage) -> bool:
        move = stage.moves[self.offset]
        if move.kind in IDLE:
            return screens_agree(stage.screen, self.track.screen(self.index + 1))
        return move.is_optional

    def _next(self, stage: Stage) -> Place:
        if self.offset + 1 < len(stage.moves):
            return replace(self, offset=self.offset + 1)
        return Place(self.track, self.index + 1)


def places_after(places: Sequence[Place], moves: Sequence[Move]) -> list[Place]:
    """Return the places that these moves lead to from any of ``places``, in the same order."""
    reached = list(places)
    for move in moves:
        reached = list(dict.fromkeys(after for place in reached for after in place.after(move)))
    return reached


def agreeing(places: Sequence[Place], tracks: Sequence[Track]) -> list[Place]:
    """Return the places that show the first one's screen, and those where other tracks join."""
    first = places[0]
    kept = []
    for place in places:
        if place.track is first.track or screens_agree(_seen_at(first), _seen_at(place)):
            kept.append(place)
    joining = [Place(track, first.index) for track in tracks if _joins(track, first)]
    return list(dict.fromkeys(kept + joining))


def _seen_at(place: Place) -> Screen:
    return place.past_optional_moves().screen


def _joins(other: Track, place: Place) -> bool:
    """Whether another track has come to the same state as ``place``, though by other actions.

    It must have shown the same screens all the way, and have the same reward. And this screen
    must not come again in either, which would show that it hides what is still to be done.
    """
    track = place.track
    index = place.index
    if other is track or place.offset or index >= min(len(track.stages), len(other.stages)):
        return False
    if other.episode.reward != track.episode.reward:
        return False
    if not all(screens_agree(track.screen(i), other.screen(i)) for i in range(index + 1)):
        return False
    later = [*track.stages[index + 1 :], *other.stages[index + 1 :]]
    return not any(screens_agree(place.screen, stage.screen) for stage in later)
