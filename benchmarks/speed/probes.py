"""Step agents that measure the harness, by what only a simulated phone can tell them."""

import json
import time
from dataclasses import replace
from statistics import median

import stopwatch

from pytest_droidagent import Action, Task
from pytest_droidagent.agents.scripted import Scripted
from pytest_droidagent.tasks.moves import BACK, open_app, tap

__all__ = ["Tour"]

TOUR_STEPS = 200
#: Twenty steps from the home screen back to it, with three app starts.
_ROUND = [
    open_app("Settings"),
    tap("Network & internet"),
    tap("Internet"),
    tap("Wi-Fi"),
    BACK,
    BACK,
    {"action_type": "scroll", "direction": "down"},
    {"action_type": "scroll", "direction": "up"},
    tap("Search settings"),
    {"action_type": "input_text", "text": "sound", "press_enter": False},
    BACK,
    BACK,
    BACK,
    tap("Contacts"),
    BACK,
    tap("Files"),
    tap(description="Show roots"),
    BACK,
    BACK,
    {"action_type": "navigate_home"},
]


class Tour(Task):
    """A walk through app starts, pages, a switch, scrolling, typing and a drawer."""

    goal = "Look around."
    max_steps = TOUR_STEPS + 1

    def check(self, device):
        return True

    def solution(self):
        return _ROUND * (TOUR_STEPS // len(_ROUND))


def ground_truth(device):
    """Ask the phone about itself, past the ``Device``, which would take note of a command."""
    return json.loads(device.link.run("dumpsys simulator").stdout)


def seconds_for_a_look(device):
    times = []
    for _ in range(9):
        start = time.monotonic()
        device.observer.look(screenshot=True)
        times.append(time.monotonic() - start)
    return median(times)


class TimedAgent:
    """Plays a solution, and records each step's time beside that of the phone's own animations."""

    def __init__(self, task):
        self._device = task.device
        self._agent = Scripted(task.solution())
        self._action = None

    def step(self, goal, screen):
        arrived_at = time.monotonic()
        truth = ground_truth(self._device)
        animated = truth["transition_seconds"] + truth["gesture_seconds"]
        if self._action:
            stopwatch.record(
                action=self._action.action_type,
                seconds=arrived_at - self._chosen_at,
                animation=animated - self._animated,
            )
        self._action = Action.parse(self._agent.step(goal, screen))
        self._animated = animated
        self._chosen_at = time.monotonic()
        return self._action


class SuspiciousAgent:
    """Plays a solution, and compares each screen with a second look once the phone is at rest."""

    def __init__(self, task):
        self._device = task.device
        self._agent = Scripted(task.solution())
        self._action = None

    def step(self, goal, screen):
        settles_at = ground_truth(self._device)["settles_at"]
        time.sleep(max(0, settles_at - time.monotonic()))
        at_rest = self._device.observer.look(screenshot=True)
        if self._action:
            stale = bool(screen.partial) or not screen.same_as(at_rest)
            stopwatch.record(action=self._action.action_type, stale=stale)
        self._action = Action.parse(self._agent.step(goal, at_rest))
        if self._action.index is not None:  # it would refer to the screen that may be stale
            x, y = self._action.point(at_rest)
            self._action = replace(self._action, index=None, x=x, y=y)
        return self._action
