"""Whether a baseline has enough trials for the gate to confirm a broken task at all."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from ..core.errors import UsageError
from ..core.words import plural
from . import exact
from .confirmation import confirming_p
from .exact import Counts
from .rules import MAX_RERUNS, RERUNS, Rules

#: The numbers of trials, and the caps on reruns, that are ever advised.
_ADVISED_TRIALS = (*range(1, 13), 15, 20, 25, 30, 40, 50, 75, 100)
_ADVISED_CAPS = (RERUNS, 30, 50, 100, MAX_RERUNS)


def fewest_trials(is_enough: Callable[[int], bool]) -> int | None:
    """Return the smallest number of trials that is enough, or ``None`` if even 100 is not."""
    for trials in _ADVISED_TRIALS:
        if is_enough(trials):
            return trials
    return None


def trials_in_words(count: int | None) -> str:
    """Word what ``fewest_trials`` returned."""
    return plural(count, "trial") if count else f"over {_ADVISED_TRIALS[-1]} trials"


@cache
def episodes_to_confirm(metric: str, counts: Counts, rules: Rules) -> int | None:
    """Return the bad reruns that would confirm a task, or ``None`` if the rules allow too few."""
    if not rules.confirms:
        return 0 if counts.p <= rules.level_without_reruns(1) else None
    limit = confirming_p(metric, counts.before, counts.played, rules)
    return exact.reruns_to_confirm(counts, limit, rules.max_reruns)


def _reruns_for_break(before: int, played: int, rules: Rules) -> int | None:
    """Return the reruns that confirm a task which always passed and now never does."""
    return episodes_to_confirm("verdict", Counts(before, before, 0, played), rules)


def can_confirm_break(before: int, played: int, rules: Rules) -> bool:
    """Tell whether so many trials could confirm that an always-passing task broke completely."""
    return rules.strict or _reruns_for_break(before, played, rules) is not None


def require_reach(source: str, before: int, played: int, rules: Rules) -> None:
    """Refuse a gate that could not confirm even an always-passing task that breaks completely.

    ``before`` and ``played`` are the trials of each task in the baseline and in this run.
    """
    if can_confirm_break(before, played, rules):
        return
    needed = fewest_trials(lambda trials: can_confirm_break(trials, played, rules))
    cap = _sufficient_cap(before, played, rules)
    remedies = []
    if needed:
        remedies.append(f"save it with --droid-trials {needed} or more")
    if cap:
        remedies.append(f"allow --droid-max-reruns {cap}")
    remedies.append("use --droid-gate strict if the agent is deterministic")
    need = f"a baseline of {trials_in_words(needed)}" if needed else "more reruns"
    raise UsageError(
        f"{source} has {trials_in_words(before)} a task. "
        f"With at most {plural(rules.max_reruns, 'rerun')}, and a false-alarm budget of "
        f"{rules.alpha:g} over {plural(rules.tasks or 1, 'task')}, the gate could not confirm even "
        f"an always-passing task breaking completely. It needs {need}: {', or '.join(remedies)}."
    )


def _sufficient_cap(before: int, played: int, rules: Rules) -> int | None:
    """Return a higher cap on reruns that would confirm a complete break, if there is one."""
    for cap in _ADVISED_CAPS:
        if cap <= rules.max_reruns:
            continue
        wider = replace(rules, max_reruns=cap)
        reruns = _reruns_for_break(before, played, wider)
        if reruns:
            # Up to the usual plan the cap does not move the boundary, so the count itself will do.
            return reruns if cap == RERUNS else cap
    return None
