"""A pytest plugin that plays only the episodes from which runs can be composed."""

import re

from flaky import TRIALS

#: The tasks that a bug can touch, where those are not all.
TOUCHED = {
    "reversed": "SettingsOpen|ExpenseAdd",
    "dropped": "Add|Edit|Draft|Create|Markor",
}


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if is_needed(item)]


def is_needed(item):
    condition = item.callspec.params["condition"]
    task, trial = re.search(r"(\w+)-(\d+)", item.callspec.id).groups()
    return int(trial) in TRIALS[condition] and re.search(TOUCHED.get(condition, ""), task)
