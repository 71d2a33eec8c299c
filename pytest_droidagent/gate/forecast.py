"""What further rounds may cost, or why the baseline is too thin for them, before any episode."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Collection

from ..core.errors import UsageError
from ..core.result import TaskKey
from ..core.words import plural
from ..storage.results.result_set import ResultSet, TaskResults
from .extending import MAX_TRIALS
from .round_power import RoundPower
from .rules import Rules
from .suite_power import POWER


def forecast(
    baseline: ResultSet, keys: Collection[TaskKey], first_trials: int, rules: Rules
) -> str:
    """Word what it may cost to catch the fall of ``rules.detect`` points in the selected tasks.

    Raises ``UsageError`` if it would be caught in fewer than four runs of five.
    """
    detect = rules.detect or 0
    if detect <= rules.tolerance:
        raise UsageError(
            f"--droid-detect {detect:g} is within the tolerance of {rules.tolerance:g} points, "
            "which never fails a run. Ask for a larger fall, or lower --droid-tolerance."
        )
    variants: dict[str, list[TaskResults]] = {}
    for key, task in baseline.tasks.items():
        if key.of_test in keys and task.trials:
            variants.setdefault(key.variant, []).append(task)
    tests = sorted({key.variant for key in keys if key == key.of_test}.intersection(variants))
    if not tests:
        return "no selected task is in the baseline, so no further round will be played."

    under_fall = []
    unchanged = []
    for variant in tests:
        tasks = variants[variant]
        power = RoundPower(tasks, first_trials, rules.tolerance, rules.suite_level(len(variants)))
        outlook = power.outlook(detect, fall=detect)
        if outlook.caught < POWER:
            where = f" of {variant}" if len(variants) > 1 else ""
            raise UsageError(
                f"{baseline.source} is too thin for --droid-detect {detect:g}: in "
                f"{plural(len(tasks), 'task')}{where}, such a fall would be caught in "
                f"{outlook.caught:.0%} of runs. {_remedies(power, tasks, detect)}"
            )
        under_fall.append(outlook)
        unchanged.append(power.outlook(detect, fall=0))

    caught = min(outlook.caught for outlook in under_fall)
    rounds = max(outlook.most_rounds for outlook in under_fall)
    most = sum(outlook.most_episodes for outlook in under_fall)
    chance = f"a fall of {detect:g} points is caught in {share_in_words(caught)} of runs."
    if rounds == 1:
        return f"{chance} That takes no further round: {plural(most, 'episode')}, and any reruns."
    return (
        f"{chance} Expect about {sum(each.mean_episodes for each in unchanged):,.0f} episodes if "
        f"nothing changed, and {sum(each.mean_episodes for each in under_fall):,.0f} after such a "
        f"fall. The most is {most:,}, in {rounds} rounds, and any reruns."
    )


def share_in_words(share: float) -> str:
    """Word a simulated share, which is never certain."""
    if share < 0.01:
        return "under 1%"
    return "over 99%" if share > 0.99 else f"about {share:.0%}"


def _remedies(power: RoundPower, tasks: Collection[TaskResults], detect: float) -> str:
    """Word the trials that would catch the fall, and the fall that the present ones catch."""
    if not any(task.successes for task in tasks):
        return "None of them succeeded in it, so there is nothing to lose."
    now = min(len(task.trials) for task in tasks)
    more_trials = range(now + 1, MAX_TRIALS + 1)
    enough = bisect_left(
        more_trials, True, key=lambda trials: power.outlook(detect, detect, trials).caught >= POWER
    )
    if enough < len(more_trials):
        text = (
            f"To reach {POWER:.0%} it needs {more_trials[enough]} trials a task: save it with "
            "--droid-trials, or add to it with --droid-extend-baseline."
        )
    else:
        text = (
            f"Not even {max(now, MAX_TRIALS)} trials a task would reach {POWER:.0%}: "
            "that takes more tasks."
        )

    success = 100 * sum(task.successes / len(task.trials) for task in tasks) / len(tasks)
    falls = range(math.floor(detect) + 1, math.floor(success) + 1)
    smallest = bisect_left(falls, True, key=lambda fall: power.outlook(fall, fall).caught >= POWER)
    if smallest < len(falls):
        text += f" As it is, it allows --droid-detect {falls[smallest]}."
    return text
