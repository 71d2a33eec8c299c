"""Derives essential states from good episodes: each suggests some, and the others strike out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...core.episode import Episode
from ...core.errors import UsageError
from .. import text
from ..explaining import first_miss
from ..matching import Match, match
from ..model import Entry, ForEach, Group, Never, State, StateFile, states_in
from ..params import Params
from ..writing import dump
from .drafting import draft, ending
from .entering import Manner
from .study import Study

#: The shortest episodes suggest states. All of them have a say in which are kept.
_DRAFTERS = 3


def is_legible(episode: Episode) -> bool:
    """Whether enough of it was recorded to learn from."""
    out_of_sight = bool(episode.suite) and not episode.steps_seen
    return not out_of_sight and any(screen.roots for screen in episode.screens)


def learn(episodes: Sequence[Episode], params: Params | None = None) -> str:
    """The text of a state file that all the episodes match, whatever their order."""
    given = params or {}

    def shortness(episode: Episode) -> tuple[int, str, list[str]]:
        return len(episode.screens), episode.goal, [s.fingerprint for s in episode.screens]

    episodes = sorted(episodes, key=shortness)
    studies = [Study(episode, given) for episode in episodes[:_DRAFTERS]]
    varied = len({episode.goal for episode in episodes}) > 1
    drafts = [
        draft(study, Manner(keep_forms, literals=varied or study.vocabulary.is_empty))
        for keep_forms in (False, True)
        for study in studies
    ]
    shared = [_shared(entries, episodes, given) for entries in drafts]
    best = max(zip(shared, drafts, strict=True), key=lambda pair: _worth(*pair))[0]
    if not _telling(best):
        best = _shared(ending(studies[0]), episodes, given) or best
    if not best:
        raise UsageError("the episodes have no state in common that could be written down")
    return dump(best)


def _telling(entries: tuple[Entry, ...]) -> int:
    return sum(c.kind != "activity" for state in states_in(entries) for c in state.all_checks)


def _worth(kept: tuple[Entry, ...], drafted: tuple[Entry, ...]) -> tuple[int, ...]:
    """The draft that still checks the most parameters wins; then what lost least, and is short."""
    values = repr([check.value for state in states_in(kept) for check in state.all_checks])
    paths = {path for path, _ in text.PLACEHOLDER.findall(values)}
    return bool(_telling(kept)), len(paths), _telling(kept) - _telling(drafted), -_telling(kept)


def _shared(
    entries: tuple[Entry, ...], episodes: Sequence[Episode], given: Params
) -> tuple[Entry, ...]:
    """Each repair takes something away, so this ends."""
    while entries:
        try:
            results = (match(StateFile(entries), episode, given) for episode in episodes)
            failed = next((result for result in results if result.verdict != "match"), None)
        except UsageError:  # a parameter that not every episode has
            return ()
        if failed is None:
            break
        entries = _swap(entries, *_repair(failed))
    return entries


def _repair(failed: Match) -> tuple[State, State | None]:
    """The first state that failed, and what of it can stay. Its first check is its point."""
    row, miss = next(row for row in failed.rows if not row.good), first_miss(failed)
    state = row.goal.state
    if row.status == "undone":
        return state, State(state.name, state.checks + state.where)
    if row.status == "forbidden" or miss is None or miss.screen is None:
        return state, None
    held = [p.check for p in row.goal.probes if p.closeness(failed.moments[miss.screen]) == 1]
    if state.checks[0] not in held or len(held) == len(state.all_checks):
        return state, None
    checks, where = (tuple(c for c in part if c in held) for part in (state.checks, state.where))
    return state, replace(state, checks=checks, where=where)


def _swap(entries: tuple[Entry, ...], old: State, new: State | None) -> tuple[Entry, ...]:
    result: list[Entry] = []
    orphaned = False
    for entry in entries:
        swapped: Entry | None = new if entry is old else entry
        if isinstance(entry, Never):
            # What must not follow a state goes with that state.
            result += [] if orphaned or entry.state is old else [entry]
            continue
        if isinstance(entry, Group | ForEach):
            inner = _swap(entry.entries, old, new)
            swapped = replace(entry, entries=inner) if inner else None
            if isinstance(entry, Group) and len(inner) == 1:
                swapped = inner[0]
        orphaned = swapped is None
        result += [swapped] if swapped else []
    return tuple(result)
