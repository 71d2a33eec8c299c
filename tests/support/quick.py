"""A suite of tasks that take one step, for tests of what goes on around an episode."""

import textwrap
from collections import defaultdict

TASKS = """
from pytest_droidagent import Task

class _Quick(Task):
    goal = "Open the settings."

    def check(self, device):
        return "settings" in device.shell("dumpsys activity activities")

    def solution(self):
        return [{"action_type": "open_app", "app_name": "Settings"}]

    def teardown(self, device):
        device.shell("am force-stop com.android.settings")
"""
#: The top of a test module. ``first(name)`` is true once, among all workers and attempts.
FIRST = """
import os
from pathlib import Path

def first(name):
    try:
        Path(name).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True
"""


def use_quick_tasks(project, *budgets, more="", **ini):
    """The tasks are ``T0``, ``T1``... with these step budgets."""
    classes = (f"\nclass T{n}(_Quick):\n    max_steps = {b}\n" for n, b in enumerate(budgets))
    project.write("quick.py", TASKS + "".join(classes) + textwrap.dedent(more))
    project.configure(droid_suite="quick", **ini)


def attached(simulator, *serials):
    serials = ",".join(serials or simulator.phones)
    return f"--droid-device={serials}", f"--droid-adb-server=127.0.0.1:{simulator.port}"


def outcomes(project, folder=None):
    """Every attempt's outcome, by item."""
    found = defaultdict(list)
    for line in project.metrics(folder):
        found[f"{line['task']}-{line['trial']}"].append(line["outcome"])
    return dict(found)
