"""What the gate allows for because the simulated phone runs only some of android_world's tasks.

All of it holds only against a baseline that was saved on that phone.
"""

from ..androidworld import known
from ..androidworld.loading import FAMILIES
from ..core.result import TaskKey
from ..storage.results.result_set import ResultSet, TaskResults

UPGRADE_EXCUSE = "the simulated phone could not run it when the baseline was saved"


def came_with_upgrade(baseline: ResultSet, key: TaskKey) -> bool:
    """Tell whether the baseline lacks this task because the phone lacked an app at the time.

    Unlike a task that the user added, it need not pass: an upgrade makes no agent worse.
    """
    if baseline.conditions is None or not _applies(baseline, key) or _has_trials(baseline, key):
        return False
    return known.simulator_edition_of(key.task) > baseline.conditions.simulator_edition


def may_be_skipped(baseline: ResultSet, key: TaskKey, task: TaskResults) -> bool:
    """Tell whether a task lacks only trials that the baseline could not have either."""
    if not _applies(baseline, key):
        return False
    if key.task == known.NAMES_AN_APP:  # only some of its instances can run
        return bool(task.trials) or not _has_trials(baseline, key)
    if _has_trials(baseline, key):
        return False
    # The scripted agent skips those that need no action, as it has no solution for them.
    return known.simulator_lacks(key.task) or key.task in known.ALREADY_DONE


def _applies(baseline: ResultSet, key: TaskKey) -> bool:
    """Tell whether the task is android_world's, in a suite and a test that the baseline has."""
    if baseline.conditions is None or baseline.conditions.devices != ("simulated",):
        return False
    tests = {(old.suite, old.variant) for old in baseline.tasks}
    return key.suite in FAMILIES and (key.suite, key.variant) in tests


def _has_trials(baseline: ResultSet, key: TaskKey) -> bool:
    return key in baseline.tasks and bool(baseline.tasks[key].trials)
