"""Walks an episode through a state file. Each state is tried once on each screen, at most.

Time goes in ticks: screen ``i`` is tick ``2i``, and the action on it is tick ``2i + 1``. Each
state takes the earliest tick that it can, which never costs a later state its match.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from ..core.episode import Episode
from ..core.errors import UsageError
from ..core.screen import Screen
from . import text
from .checks import Moment, Probe, moments_of
from .model import (
    ON_ACTIONS,
    ON_PACKAGES,
    Entry,
    ForEach,
    Group,
    Never,
    State,
    StateFile,
    states_in,
)
from .params import EACH, Params, look_up, with_derived
from .selecting import Unseen


class Goal:
    """A state with its parameters filled in."""

    def __init__(self, state: State, params: Params) -> None:
        self.state = state
        self.where = [Probe(check, params) for check in state.where]
        self.probes = self.where + [Probe(check, params) for check in state.checks]
        self.acts = state.takes_step or any(probe.kind in ON_ACTIONS for probe in self.probes)
        #: The package list is taken once, so a state about it alone has no place in time.
        self.timeless = all(probe.kind in ON_PACKAGES for probe in self.probes)
        try:
            self.name = text.shown(state.name, params)
        except UsageError:
            self.name = state.name

    def tick(self, index: int) -> int:
        return 2 * index + self.acts

    def first_index(self, tick: int) -> int:
        return (tick + 1 - self.acts) // 2


@dataclass(frozen=True)
class Row:
    """How one state fared. ``later`` ones were not looked for, as one before them was missed."""

    goal: Goal
    status: Literal["reached", "missed", "undone", "forbidden", "avoided", "later"]
    #: Where it held; for a missed state, the first screen that was searched.
    index: int | None = None
    #: Where an undone state no longer held.
    end: int | None = None

    @property
    def good(self) -> bool:
        return self.status in ("reached", "avoided")


@dataclass
class _Walk:
    rows: list[Row]
    #: The first tick that is still free.
    tick: int

    @property
    def good(self) -> bool:
        return all(row.good for row in self.rows)


@dataclass
class Match:
    verdict: Literal["match", "mismatch", "unknown"]
    rows: list[Row]
    moments: list[Moment]
    source: str = ""
    #: What the trace does not record, though a check asked for it.
    unseen: list[str] = field(default_factory=list)

    @property
    def progress(self) -> tuple[int, int]:
        """A ``never`` counts only against an episode: standing still is no progress."""
        counted = [row for row in self.rows if row.status != "avoided"] or self.rows
        return sum(row.good for row in counted), len(counted)


class Walker:
    def __init__(self, moments: Sequence[Moment], lenient: bool = False) -> None:
        """A ``lenient`` walker takes whatever the trace does not record to be as wanted."""
        self.moments, self.lenient = moments, lenient
        self.unseen: dict[str, None] = {}

    def holds(self, probes: Sequence[Probe], index: int, benefit: bool) -> bool:
        doubts = []
        for probe in probes:
            try:
                if not probe.holds(self.moments[index]):
                    return False
            except Unseen as reason:
                doubts.append(str(reason))
        self.unseen |= dict.fromkeys(doubts)
        return benefit or not doubts

    def last(self, probes: Sequence[Probe], benefit: bool) -> int | None:
        indices = reversed(range(len(self.moments)))
        return next((index for index in indices if self.holds(probes, index, benefit)), None)

    def walk(self, entry: Entry, params: Params, tick: int, floor: int = 0) -> _Walk:
        """The entry starts at ``tick`` or later, and ends at ``floor`` or later."""
        if isinstance(entry, State):
            return self._state(Goal(entry, params), max(tick, floor))
        if isinstance(entry, Never):
            return self._in_order([entry], params, tick, floor)
        if isinstance(entry, ForEach):
            items = items_of(entry, params)
            walks = [self._in_order(entry.entries, item, tick, floor) for item in items]
        elif entry.kind == "in_order":
            return self._in_order(entry.entries, params, tick, floor)
        else:
            walks = [self.walk(child, params, tick, floor) for child in entry.entries]
            if entry.kind == "one_of":
                good = [walk for walk in walks if walk.good]
                furthest = max(walks, key=lambda walk: sum(row.good for row in walk.rows))
                return min(good, key=lambda walk: walk.tick, default=furthest)
        rows = [row for walk in walks for row in walk.rows]
        return _Walk(rows, max((walk.tick for walk in walks), default=tick))

    def _state(self, goal: Goal, tick: int) -> _Walk:
        final = len(self.moments) - 1
        start = final if goal.timeless else goal.first_index(tick)
        indices = range(max(0, start), final + 1)
        index = next((i for i in indices if self.holds(goal.probes, i, self.lenient)), None)
        if index is None:
            return _Walk([Row(goal, "missed", start)], tick)
        if goal.state.at_end:
            end = self.last(goal.where, self.lenient) or 0
            if not self.holds(goal.probes, end, self.lenient):
                return _Walk([Row(goal, "undone", index, end)], tick)
        return _Walk([Row(goal, "reached", index)], tick if goal.timeless else goal.tick(index) + 1)

    def _in_order(self, entries: Sequence[Entry], params: Params, tick: int, floor: int) -> _Walk:
        walks: list[_Walk] = []
        #: The last entry that was passed: its place, and the tick from which it was looked for.
        before: tuple[int, int] | None = None
        closing = max((n for n, e in enumerate(entries) if not isinstance(e, Never)), default=0)
        stuck = False
        for number, entry in enumerate(entries):
            if isinstance(entry, Never):
                goal = Goal(entry.state, params)
                index = None if stuck and entry.afterwards else self.last(goal.probes, False)
                if index is not None and entry.afterwards and goal.tick(index) < tick:
                    index = None
                elif index is not None and entry.afterwards and before:
                    again = self.walk(entries[before[0]], params, before[1], goal.tick(index))
                    if again.good:
                        walks[before[0]], tick, index = again, again.tick, None
                walks.append(
                    _Walk([Row(goal, "avoided" if index is None else "forbidden", index)], 0)
                )
            elif stuck:
                rows = Walker([]).walk(entry, params, 0).rows
                walks.append(_Walk([r if r.good else Row(r.goal, "later") for r in rows], 0))
            else:
                walks.append(self.walk(entry, params, tick, floor if number == closing else 0))
                before, tick, stuck = (number, tick), walks[-1].tick, not walks[-1].good
        return _Walk([row for walk in walks for row in walk.rows], tick)


def items_of(entry: ForEach, params: Params) -> list[Params]:
    try:
        items = look_up(params, entry.parameter)
        if not isinstance(items, list | tuple):
            raise UsageError(f"for_each needs a list, and {entry.parameter} is none")
    except UsageError as error:
        raise UsageError(f"{entry.origin}: {error}") from None
    return [{**params, EACH: item} for item in items]


def match(states: StateFile, episode: Episode, params: Params | None = None) -> Match:
    """``params`` replace those of the episode's own that have the same names."""
    values = with_derived({**episode.params, **(params or {})})
    whole, moments = Group("in_order", states.entries), moments_of(episode)
    walker = Walker(moments)
    walk = walker.walk(whole, values, 0)
    result = Match("match", walk.rows, moments, states.source, list(walker.unseen))
    if walk.good:
        return result
    if episode.suite and not episode.steps_seen and moments:
        # An agent that acted out of our sight may have passed any number of screens.
        hidden = Moment(Screen(), None, False, episode.packages)
        count = len(walk.rows) + sum(1 for _ in states_in(states.entries))
        moments = [*moments[:-1], *[hidden] * count, moments[-1]]
        result.unseen = ["the agent acted out of sight, so only some screens were recorded"]
    doubtful = result.unseen and Walker(moments, lenient=True).walk(whole, values, 0).good
    return replace(result, verdict="unknown" if doubtful else "mismatch")
