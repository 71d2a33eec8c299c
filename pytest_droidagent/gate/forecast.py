"""What further rounds may cost, said before any episode."""

from __future__ import annotations

from collections.abc import Collection

from ..core.result import TaskKey
from ..core.words import plural
from ..storage.results.result_set import ResultSet
from .rounds import MAX_ROUNDS
from .rules import Rules


def forecast(
    baseline: ResultSet, keys: Collection[TaskKey], first_trials: int, rules: Rules
) -> str:
    """Word what it may cost to catch the fall of ``rules.detect`` points in the selected tasks."""
    tasks = len([key for key in baseline.tasks if key in keys])
    most = tasks * (first_trials + MAX_ROUNDS - 1)
    return f"To catch a fall of {rules.detect:g} points takes at most {plural(most, 'episode')}."
