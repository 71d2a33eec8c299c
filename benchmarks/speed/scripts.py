"""What the agents do, and a model that tells it to T3A in no time."""

import json
import time

import stopwatch

from tests.realistic import t3a_model

TASKS = ["ContactsAddContact", "SystemBluetoothTurnOn", "SystemWifiTurnOff", "SystemWifiTurnOn"]
BACK = {"action_type": "navigate_back"}


def long_way(goal):
    """Return 119 moves that solve SystemWifiTurnOn."""
    detour = []
    for row in ("Connected devices", "Network & internet", "Apps"):
        detour += [t3a_model.tap(row), BACK]
    launch, *rows = t3a_model.moves_for(goal)
    return [{"action_type": "navigate_home"}, launch, *detour * 19, *rows]


class TimedModel:
    """Answers T3A, and times each step from one choice of an action to the next."""

    def __init__(self, moves_for=t3a_model.moves_for):
        self._moves_for = moves_for
        self._action = None
        self._chosen_at = None

    def predict(self, prompt):
        reply = t3a_model.answer(prompt, self._moves_for)
        if not t3a_model.asks_for_summary(prompt):
            now = time.monotonic()
            if self._action and self._action != t3a_model.DONE:
                seconds = now - self._chosen_at
                stopwatch.record(action=self._action["action_type"], seconds=seconds)
            self._action = json.loads(reply.partition("Action: ")[2])
            self._chosen_at = now
        return reply, None, "raw"
