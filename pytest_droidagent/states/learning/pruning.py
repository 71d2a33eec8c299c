"""Strikes out of a draft whatever one of the episodes does not match."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...core.episode import Episode
from ...core.errors import UsageError
from ..explaining import first_miss
from ..matching import Match, StateResult, match
from ..model import Entry, ForEach, Group, Never, State, StateFile
from ..params import Params


def prune(
    entries: tuple[Entry, ...], episodes: Sequence[Episode], given: Params
) -> tuple[Entry, ...]:
    """Return what is left of the entries once every episode matches them.

    Each round weakens or removes one state, so the rounds come to an end.
    """
    while entries:
        try:
            failed = _first_failed_match(entries, episodes, given)
        except UsageError:  # The draft uses a parameter that not every episode has.
            return ()
        if failed is None or failed.first_failure is None:
            break
        failure = failed.first_failure
        entries = _replace_state(entries, failure.state.definition, _weakened(failure, failed))
    return entries


def _first_failed_match(
    entries: tuple[Entry, ...], episodes: Sequence[Episode], given: Params
) -> Match | None:
    for episode in episodes:
        result = match(StateFile(entries), episode, given)
        if result.verdict != "match":
            return result
    return None


def _weakened(failure: StateResult, failed: Match) -> State | None:
    """Return the part of a failed state that the episode does meet, if that is worth keeping."""
    state = failure.state.definition
    if failure.status == "undone":
        return State(state.name, state.checks + state.where)
    miss = first_miss(failed)
    if failure.status == "forbidden" or miss is None or miss.screen is None:
        return None

    closest = failed.moments[miss.screen]
    held = [probe.check for probe in failure.state.probes if probe.closeness(closest) == 1]
    # A state is about its first check. If all its checks held, it came at the wrong time.
    if state.checks[0] not in held or len(held) == len(state.all_checks):
        return None
    checks = tuple(check for check in state.checks if check in held)
    where = tuple(check for check in state.where if check in held)
    return replace(state, checks=checks, where=where)


def _replace_state(entries: tuple[Entry, ...], old: State, new: State | None) -> tuple[Entry, ...]:
    """Return the entries with a state replaced or, if ``new`` is ``None``, removed."""
    result: list[Entry] = []
    previous_was_removed = False
    for entry in entries:
        if isinstance(entry, Never):
            # What must not follow a state is removed with that state.
            if not previous_was_removed and entry.state is not old:
                result.append(entry)
            continue
        replacement = _replace_in_entry(entry, old, new)
        previous_was_removed = replacement is None
        if replacement is not None:
            result.append(replacement)
    return tuple(result)


def _replace_in_entry(
    entry: State | Group | ForEach, old: State, new: State | None
) -> Entry | None:
    if isinstance(entry, State):
        return new if entry is old else entry
    inner = _replace_state(entry.entries, old, new)
    if not inner:
        return None
    if isinstance(entry, Group) and len(inner) == 1:
        return inner[0]
    return replace(entry, entries=inner)
