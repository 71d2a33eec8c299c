"""Matches an episode against a state file. Each state is tried once on each screen, at most.

Time goes in ticks: screen ``i`` is tick ``2i``, and the action on it is tick ``2i + 1``. Each
state takes the earliest tick that it can, which never costs a later state its match.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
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


class BoundState:
    """A state with the task's parameters filled in."""

    def __init__(self, state: State, params: Params) -> None:
        self.definition = state
        self.where = [Probe(check, params) for check in state.where]
        self.probes = self.where + [Probe(check, params) for check in state.checks]
        kinds = {probe.kind for probe in self.probes}
        #: Whether it is about the step that was taken on a screen, and not the screen alone.
        self.is_about_step = state.takes_step or not kinds.isdisjoint(ON_ACTIONS)
        #: The package list is taken once, so a state about it alone has no place in time.
        self.is_timeless = kinds.issubset(ON_PACKAGES)
        try:
            self.name = text.shown(state.name, params)
        except UsageError:
            self.name = state.name

    def tick(self, index: int) -> int:
        """Return the tick that the state takes if it holds on this screen."""
        return 2 * index + 1 if self.is_about_step else 2 * index

    def first_index(self, tick: int) -> int:
        """Return the first screen on which the state would take this tick or a later one."""
        return tick // 2 if self.is_about_step else (tick + 1) // 2


@dataclass(frozen=True)
class StateResult:
    """How one state fared. A ``later`` one was not looked for, as one before it was missed."""

    state: BoundState
    status: Literal["reached", "missed", "undone", "forbidden", "avoided", "later"]
    #: Where it held; for a missed state, the first screen that was searched.
    index: int | None = None
    #: Where an undone state no longer held.
    end: int | None = None

    @property
    def is_met(self) -> bool:
        return self.status in ("reached", "avoided")


@dataclass
class Match:
    """How an episode fared against a state file."""

    verdict: Literal["match", "mismatch", "unknown"]
    results: list[StateResult]
    moments: list[Moment]
    source: str = ""
    #: What the trace does not record, though a check asked for it.
    unseen: list[str] = field(default_factory=list)

    @property
    def progress(self) -> tuple[int, int]:
        """How many states were reached, and of how many.

        A ``never`` that was avoided is left out, or an agent would gain by doing nothing.
        """
        counted = [result for result in self.results if result.status != "avoided"] or self.results
        return sum(result.is_met for result in counted), len(counted)

    @property
    def first_failure(self) -> StateResult | None:
        """The first state that was not met."""
        return next((result for result in self.results if not result.is_met), None)


@dataclass
class _EntryResult:
    """How the states of one entry fared."""

    results: list[StateResult]
    #: The first tick that is still free.
    next_tick: int

    @classmethod
    def joined(cls, parts: Iterable[_EntryResult], next_tick: int) -> _EntryResult:
        return cls([result for part in parts for result in part.results], next_tick)

    @property
    def count_met(self) -> int:
        return sum(result.is_met for result in self.results)

    @property
    def is_met(self) -> bool:
        return all(result.is_met for result in self.results)


class Matcher:
    """Looks for entries among an episode's moments.

    A ``lenient`` matcher takes whatever the trace does not record to be as wanted.
    """

    def __init__(self, moments: Sequence[Moment], lenient: bool = False) -> None:
        self.moments = moments
        self.lenient = lenient
        #: What checks have asked for that the trace does not record.
        self.unseen: list[str] = []

    def holds(self, probes: Sequence[Probe], index: int, *, if_unseen: bool) -> bool:
        """Whether all probes hold at a moment. ``if_unseen`` stands for one that cannot tell."""
        reasons = []
        for probe in probes:
            try:
                if not probe.holds(self.moments[index]):
                    return False
            except Unseen as reason:
                reasons.append(str(reason))
        if not reasons:
            return True
        self.unseen = list(dict.fromkeys(self.unseen + reasons))
        return if_unseen

    def last_index(self, probes: Sequence[Probe], *, if_unseen: bool) -> int | None:
        """Return the last moment at which all probes hold."""
        for index in reversed(range(len(self.moments))):
            if self.holds(probes, index, if_unseen=if_unseen):
                return index
        return None

    def match(
        self, entry: Entry, params: Params, start: int, earliest_end: int = 0
    ) -> _EntryResult:
        """Look for an entry from the tick ``start``. It may not end before ``earliest_end``."""
        if isinstance(entry, State):
            return self._state(BoundState(entry, params), max(start, earliest_end))
        if isinstance(entry, Never):
            return self._in_order([entry], params, start, earliest_end)
        if isinstance(entry, ForEach):
            parts = [
                self._in_order(entry.entries, item_params, start, earliest_end)
                for item_params in _params_of_items(entry, params)
            ]
            return _all_of(parts, start)
        if entry.kind == "in_order":
            return self._in_order(entry.entries, params, start, earliest_end)
        parts = [self.match(child, params, start, earliest_end) for child in entry.entries]
        if entry.kind == "one_of":
            return _best_of(parts)
        return _all_of(parts, start)

    def _state(self, state: BoundState, start: int) -> _EntryResult:
        count = len(self.moments)
        first = count - 1 if state.is_timeless else state.first_index(start)
        for index in range(max(0, first), count):
            if self.holds(state.probes, index, if_unseen=self.lenient):
                break
        else:
            return _EntryResult([StateResult(state, "missed", first)], start)

        if state.definition.at_end:
            end = self.last_index(state.where, if_unseen=self.lenient) or 0
            if not self.holds(state.probes, end, if_unseen=self.lenient):
                return _EntryResult([StateResult(state, "undone", index, end)], start)
        next_tick = start if state.is_timeless else state.tick(index) + 1
        return _EntryResult([StateResult(state, "reached", index)], next_tick)

    def _in_order(
        self, entries: Sequence[Entry], params: Params, start: int, earliest_end: int
    ) -> _EntryResult:
        wanted = [place for place, entry in enumerate(entries) if not isinstance(entry, Never)]
        parts: list[_EntryResult] = []
        tick = start
        is_stuck = False
        # The last wanted entry that was looked for, and the tick from which it was.
        previous_place: int | None = None
        previous_start = start

        for place, entry in enumerate(entries):
            if isinstance(entry, Never):
                state = BoundState(entry.state, params)
                if entry.afterwards and is_stuck:
                    index = None
                else:
                    index = self._find_forbidden(state, since=tick if entry.afterwards else 0)
                if index is not None and entry.afterwards and previous_place is not None:
                    # It is forgiven if the entry before it was met once more after it.
                    previous = entries[previous_place]
                    again = self.match(previous, params, previous_start, state.tick(index))
                    if again.is_met:
                        parts[previous_place] = again
                        tick = again.next_tick
                        index = None
                result = StateResult(state, "avoided" if index is None else "forbidden", index)
                parts.append(_EntryResult([result], tick))
            elif is_stuck:
                parts.append(_not_looked_for(entry, params))
            else:
                part = self.match(entry, params, tick, earliest_end if place == wanted[-1] else 0)
                parts.append(part)
                previous_place = place
                previous_start = tick
                tick = part.next_tick
                is_stuck = not part.is_met
        return _EntryResult.joined(parts, tick)

    def _find_forbidden(self, state: BoundState, since: int) -> int | None:
        """Return the last moment at which a state held, unless that is before the given tick."""
        index = self.last_index(state.probes, if_unseen=False)
        if index is None or state.tick(index) < since:
            return None
        return index


def _all_of(parts: list[_EntryResult], start: int) -> _EntryResult:
    """Join entries that may come in any order. They end when the last of them does."""
    return _EntryResult.joined(parts, max((part.next_tick for part in parts), default=start))


def _best_of(parts: list[_EntryResult]) -> _EntryResult:
    """Return the alternative that is met soonest or, if none is met, the one that came furthest."""
    met = [part for part in parts if part.is_met]
    if met:
        return min(met, key=lambda part: part.next_tick)
    return max(parts, key=lambda part: part.count_met)


def _not_looked_for(entry: Entry, params: Params) -> _EntryResult:
    """List the states of an entry as ``later``, by matching it against no moments at all."""
    results = []
    for result in Matcher([]).match(entry, params, 0).results:
        results.append(result if result.is_met else StateResult(result.state, "later"))
    return _EntryResult(results, 0)


def _params_of_items(entry: ForEach, params: Params) -> list[Params]:
    """Return the parameters once for each item of the entry's list, with that item as ``each``."""
    try:
        items = look_up(params, entry.parameter)
    except UsageError as error:
        raise UsageError(f"{entry.origin}: {error}") from None
    if not isinstance(items, list | tuple):
        raise UsageError(f"{entry.origin}: for_each needs a list, and {entry.parameter} is none")
    return [{**params, EACH: item} for item in items]


def match(states: StateFile, episode: Episode, params: Params | None = None) -> Match:
    """Match an episode against a state file.

    ``params`` replace those of the episode's own that have the same names. The verdict is
    ``unknown`` if the episode could have matched in what its trace does not record.
    """
    values = with_derived({**episode.params, **(params or {})})
    whole_file = Group("in_order", states.entries)
    moments = moments_of(episode)
    matcher = Matcher(moments)
    found = matcher.match(whole_file, values, 0)
    if found.is_met:
        return Match("match", found.results, moments, states.source, matcher.unseen)

    unseen = matcher.unseen
    possible_moments = moments
    if acted_out_of_sight(episode) and moments:
        # The agent may have passed any number of screens, so add enough for every state.
        count = len(found.results) + len(list(states_in(states.entries)))
        hidden = Moment(Screen(), step_seen=False, packages=episode.packages)
        possible_moments = [*moments[:-1], *[hidden] * count, moments[-1]]
        unseen = ["the agent acted out of sight, so only some screens were recorded"]
    if unseen and Matcher(possible_moments, lenient=True).match(whole_file, values, 0).is_met:
        return Match("unknown", found.results, moments, states.source, unseen)
    return Match("mismatch", found.results, moments, states.source, unseen)


def acted_out_of_sight(episode: Episode) -> bool:
    """Whether it is an episode of ours that lacks screens, since its steps could not be seen.

    Another tool's trace has no suite. It may lack the actions and still hold every screen.
    """
    return bool(episode.suite) and not episode.steps_seen
