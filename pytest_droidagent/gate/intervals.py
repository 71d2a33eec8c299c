"""Margins around a mean's change that need no test: for what is not gated, and as a least width."""

from __future__ import annotations

import math

import numpy as np

from .distributions import Floats, student_limit


def over_tasks(changes: Floats, alpha: float) -> float:
    """Half the width of Student's interval for the mean of the tasks' changes."""
    changes = changes[~np.isnan(changes)]
    variance = changes.var(ddof=1) / len(changes)
    return student_limit(len(changes) - 1, 1 - alpha) * math.sqrt(variance)


def over_trials(old: Floats, new: Floats, alpha: float) -> float | None:
    """Half the width of Student's interval for one task; ``None`` if a side has one trial."""
    old = old[~np.isnan(old)]
    new = new[~np.isnan(new)]
    freedom = min(len(old), len(new)) - 1
    if not freedom:
        return None
    variance = old.var(ddof=1) / len(old) + new.var(ddof=1) / len(new)
    return student_limit(freedom, 1 - alpha) * math.sqrt(variance)


def unseen_rate(episodes: int, alpha: float) -> float:
    """The largest rate, in points, of an event that so few episodes may well never show.

    It is the least margin of a rate, since tasks that all change alike show no spread.
    """
    return 100 * (1 - math.pow(alpha / 2, 1 / episodes))
