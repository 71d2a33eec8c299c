"""Derives essential states from good episodes.

A few of the episodes each give a draft (``drafting``). Whatever any episode does not match is
then struck out of each draft (``pruning``), and the best of what is left is written down.
States that an agent would pass by doing nothing are never written.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ...core.action import Action
from ...core.episode import Episode, Step
from ...core.errors import UsageError
from .. import text
from ..matching import acted_out_of_sight, match
from ..model import Entry, StateFile, checks_in
from ..params import Params
from ..writing import dump
from .drafting import draft, ending_states
from .entering import DraftOptions
from .example import Example
from .pruning import prune
from .relabelling import relabelled_control

#: Drafts are made from this many episodes, the shortest ones.
_DRAFTED_EPISODES = 3


class _Candidate(NamedTuple):
    """A draft, and what of it all the episodes match."""

    drafted: tuple[Entry, ...]
    kept: tuple[Entry, ...]


def is_legible(episode: Episode) -> bool:
    """Whether enough of an episode was recorded to learn from."""
    return not acted_out_of_sight(episode) and any(screen.roots for screen in episode.screens)


def learn(episodes: Sequence[Episode], params: Params | None = None) -> str:
    """Return the text of a state file that all the episodes match, whatever their order."""
    given = params or {}
    episodes = sorted(episodes, key=_shortest_first)
    examples = [Example(episode, given) for episode in episodes[:_DRAFTED_EPISODES]]
    goals_vary = len({episode.goal for episode in episodes}) > 1

    candidates = []
    for keep_forms in (False, True):
        for example in examples:
            keep_literals = goals_vary or example.vocabulary.is_empty
            drafted = draft(example, DraftOptions(keep_forms, keep_literals))
            candidates.append(_Candidate(drafted, prune(drafted, episodes, given)))

    ranked = [candidate.kept for candidate in sorted(candidates, key=_merit, reverse=True)]
    if not _count_content_checks(ranked[0]):
        ranked.insert(0, prune(ending_states(examples[0]), episodes, given))
    ranked.append(prune(relabelled_control(examples[0]), episodes, given))
    if not any(ranked):
        raise UsageError("the episodes have no state in common that could be written down")
    for entries in ranked:
        if entries and not _passed_by_doing_nothing(entries, episodes, given):
            return dump(entries)
    raise UsageError(
        "an agent that does nothing would pass the states that these episodes share, since they "
        "hold on the first screen. Learn from episodes that show a change, or write the file."
    )


def _passed_by_doing_nothing(
    entries: tuple[Entry, ...], episodes: Sequence[Episode], given: Params
) -> bool:
    """Whether an agent would match by waiting on the screen where any of the episodes began."""
    for episode in episodes:
        start = next((screen for screen in episode.screens if screen.roots), episode.screens[0])
        count = len(episode.screens)
        waits = [Step(turn, Action("wait")) for turn in range(1, count)]
        idle = replace(episode, screens=[start] * count, steps=waits, steps_seen=True)
        if match(StateFile(entries), idle, given).verdict == "match":
            return True
    return False


def _shortest_first(episode: Episode) -> tuple[int, str, list[str]]:
    """Return a sort key that leaves nothing to the order in which the episodes were given."""
    return len(episode.screens), episode.goal, [screen.fingerprint for screen in episode.screens]


def _count_content_checks(entries: tuple[Entry, ...]) -> int:
    """Count the checks that ask for more than which activity is in front."""
    return sum(check.kind != "activity" for check in checks_in(entries))


def _merit(candidate: _Candidate) -> tuple[int, ...]:
    """Rank a candidate: by the parameters that it checks, by how little it lost, and by brevity."""
    values = repr([check.value for check in checks_in(candidate.kept)])
    parameters = {path for path, _ in text.PLACEHOLDER.findall(values)}
    kept = _count_content_checks(candidate.kept)
    lost = _count_content_checks(candidate.drafted) - kept
    return kept > 0, len(parameters), -lost, -kept
