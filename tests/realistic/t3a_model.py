"""A model that knows the way through a few of android_world's tasks, and tells it to T3A.

It keeps no state: the goal, the steps so far and the screen are all in T3A's prompt.
"""

import json
import re

WIFI = ("Network & internet", "Internet", "Wi-Fi")
BLUETOOTH = ("Connected devices", "Connection preferences", "Bluetooth", "Use Bluetooth")
DONE = {"action_type": "status", "goal_status": "complete"}
_SCROLL = {"action_type": "scroll", "direction": "down"}
_MADE_A_MOVE = "That move is made."


def open_app(name):
    return {"action_type": "open_app", "app_name": name}


def tap(label):
    return {"action_type": "click", "label": label}


def fill(label, text):
    return {"action_type": "input_text", "label": label, "text": text}


def moves_for(goal):
    """Return the moves that reach a goal. A move names its element by a ``label``."""
    contact = re.search(r"new contact for (\S+) (.+)\. Their number is (\+?\d+)", goal)
    if contact:
        first, last, number = contact.groups()
        form = [fill("First name", first), fill("Last name", last), fill("Phone", number)]
        return [open_app("Contacts"), tap("Create contact"), *form, tap("Save")]
    rows = BLUETOOTH if "bluetooth" in goal else WIFI
    return [open_app("Settings"), *map(tap, rows)]


def goal_in(prompt):
    return re.search(r"user goal/request is: ?(.*)", prompt)[1]


def asks_for_summary(prompt):
    return prompt.rstrip().endswith("Summary of this step:")


def answer(prompt, moves_for=moves_for):
    """Return the reply to one of T3A's two prompts."""
    if asks_for_summary(prompt):
        return "It scrolled." if json.dumps(_SCROLL) in prompt else _MADE_A_MOVE
    moves = [*moves_for(goal_in(prompt)), DONE]
    action = dict(moves[prompt.count(_MADE_A_MOVE)])
    if "label" in action:
        label = re.escape(action.pop("label"))
        element = re.search(rf"UI element (\d+): .*(text|description)='{label}'", prompt)
        if element:
            action["index"] = int(element[1])
        else:
            action = _SCROLL
    return f"Reason: it is next.\nAction: {json.dumps(action)}"
