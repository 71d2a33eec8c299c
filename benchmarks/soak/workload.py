"""What the soak plays: short tasks whose right outcome is known, and an agent that never varies."""

import os
import random
import signal

from pytest_droidagent import Task

TASKS = 100
SETTINGS = "com.android.settings"
#: The share of the attempts in which the worker is killed.
WORKER_KILLS = 0.001


class _OpenSettings(Task):
    goal = "Open the settings."
    max_steps = 4

    def check(self, device):
        return SETTINGS in device.shell("dumpsys activity activities", check=True)

    def teardown(self, device):
        device.shell(f"am force-stop {SETTINGS}")


class _Unsolved(_OpenSettings):
    """The agent does not understand this goal, so each trial is truly its failure."""

    goal = "Show the preferences."


def right_outcome(task):
    return "failure" if task.startswith("Unsolved") else "success"


def _define_tasks():
    for number in range(TASKS):
        base = _Unsolved if number % 20 == 0 else _OpenSettings
        name = f"{base.__name__.lstrip('_')}{number}"
        globals()[name] = type(name, (base,), {"__module__": __name__})


_define_tasks()


class Agent:
    """Acts once and never looks again, so a fault that goes unnoticed becomes its failure."""

    def __init__(self):
        self._has_acted = False

    def step(self, goal, screen):
        if goal != _OpenSettings.goal or self._has_acted:
            return {"action_type": "status", "goal_status": "complete"}
        if random.SystemRandom().random() < WORKER_KILLS:
            os.kill(os.getpid(), signal.SIGKILL)
        self._has_acted = True
        return {"action_type": "open_app", "app_name": "Settings"}


def test_agent(android_task, emulator):
    assert emulator.run(Agent(), android_task).success
