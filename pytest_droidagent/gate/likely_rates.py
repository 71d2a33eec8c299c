"""True success rates that could have given a baseline, on which the gate's power is simulated."""

from __future__ import annotations

import numpy as np

from .distributions import Floats, Wholes

#: A share that is found from so many runs has a standard error of at most 1.3 points.
RUNS = 1500
#: Bounds on the number of trials that the other tasks' rates are worth, in judging one task's.
_LEAST_PRIOR_TRIALS = 0.3
_MOST_PRIOR_TRIALS = 50
#: What is taken for that number where no task has two trials to show it.
_USUAL_PRIOR_TRIALS = 0.6


def draw(before: Wholes, good_before: Wholes) -> Floats:
    """Draw rates by ``[run, task]``, given each task's trials and successes in the baseline.

    A task that passed 5 of 5 may be flaky. How likely that is shows in the other tasks, to whose
    rates a beta distribution is fitted.
    """
    mean = (good_before.sum() + 0.5) / (before.sum() + 1)
    prior_trials = _prior_trials(before[before > 1], good_before[before > 1], mean)
    successes = mean * prior_trials + good_before
    failures = (1 - mean) * prior_trials + before - good_before
    rates = np.random.default_rng(1).beta(successes, failures, size=(RUNS, len(before)))
    return np.clip(rates, 1e-9, 1)


def _prior_trials(before: Wholes, good_before: Wholes, mean: float) -> float:
    if not len(before):
        return _USUAL_PRIOR_TRIALS
    variances = good_before * (before - good_before) / (before * (before - 1))
    # The part of an episode's variance that is luck. The rest lies between the tasks.
    luck = variances.mean() / (mean * (1 - mean))
    return float(np.clip(luck / max(1 - luck, 1e-9), _LEAST_PRIOR_TRIALS, _MOST_PRIOR_TRIALS))


def after_fall(rates: Floats, points: float) -> Floats:
    """Return the rates once each has lost the same share, so that their mean is so much lower."""
    kept_share = np.maximum(1 - points / 100 / rates.mean(axis=1, keepdims=True), 0)
    return np.asarray(rates * kept_share)
