"""The scripted actions, and a model that gives them to T3A in no time."""

import json
import re

from pytest_droidagent.tasks.moves import open_app, tap

DONE = {"action_type": "status", "goal_status": "complete"}
TASKS = ["ContactsAddContact", "SystemBluetoothTurnOn", "SystemWifiTurnOff", "SystemWifiTurnOn"]
BACK = {"action_type": "navigate_back"}
#: With the closing status, 120 steps that solve SystemWifiTurnOn.
LONG_WAY = [
    {"action_type": "navigate_home"},
    open_app("Settings"),
    *[tap("Connected devices"), BACK, tap("Network & internet"), BACK, tap("Apps"), BACK] * 19,
    *map(tap, ("Network & internet", "Internet", "Wi-Fi")),
]


class Replies:
    def __init__(self, moves=()):
        self.moves = list(moves)

    def predict(self, prompt):
        if "summerize" in prompt:  # sic
            return "Done.", None, "raw"
        move = dict(self.moves.pop(0) if self.moves else DONE)
        for value in move.pop("target", {}).values():
            found = rf"UI element (\d+): .*(text|description)='{re.escape(value)}'"
            move["index"] = int(re.search(found, prompt)[1])
        return f"Reason: it is next.\nAction: {json.dumps(move)}", None, "raw"
