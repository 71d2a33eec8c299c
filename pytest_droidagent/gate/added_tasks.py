"""Tells the tasks that an upgrade made playable from those that the user added.

Both are new to a baseline. Only the user's have to pass, since an upgrade makes no agent worse.
"""

from ..androidworld import known
from ..core.result import TaskKey
from ..storage.results.result_set import ResultSet

REASON = "the simulated phone could not run it when the baseline was saved"


def came_with_upgrade(baseline: ResultSet, key: TaskKey) -> bool:
    """Tell whether the baseline lacks this task because its simulated phone lacked an app."""
    made = baseline.conditions
    if made is None or made.devices != ("simulated",):
        return False
    if key in baseline.tasks and baseline.tasks[key].trials:
        return False
    # Another suite or another test is the user's addition, whichever tasks it brings.
    tests = {(old.suite, old.variant) for old in baseline.tasks}
    if (key.suite, key.variant) not in tests:
        return False
    return known.simulator_edition_of(key.suite, key.task) > made.simulator_edition
