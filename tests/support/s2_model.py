"""A model for s2 that knows some routes. It names targets in words, and reads only its prompts."""

import re
from itertools import pairwise

OPEN_SETTINGS = {"action_type": "open_app", "app_name": "Settings"}


def sections(call):
    return dict(re.findall(r"(?ms)^## (.*?)\n(.*?)(?=\n\n## |\Z)", call.text))


def tap(target, expect=""):
    return {"action_type": "click", "target": target, "expect": expect}


def enter(target, text):
    return {"action_type": "input_text", "target": target, "text": text, "clear_text": True}


def wifi():
    return {
        "Open the Internet page": [
            OPEN_SETTINGS,
            tap("Network & internet", "Airplane mode"),
            tap("Internet", "Network preferences"),
        ],
        "Flip the switch": [tap("the Wi-Fi switch", " checked")],
    }


def contact(first, last, number):
    return {
        "Open a new contact": [
            {"action_type": "open_app", "app_name": "Contacts"},
            tap('the "Create contact" button', "First name"),
        ],
        "Fill in the form": [
            enter("First name", first),
            enter("last name field", last),
            enter("Phone", number),
        ],
        "Save": [tap("Save", last)],
    }


def folder(name):
    return {
        "Open Markor": [{"action_type": "open_app", "app_name": "Markor"}],
        "Make the folder": [
            tap("the round plus in the corner", "FOLDER"),
            enter("new_file_dialog__name", name),
            tap("Folder", name),
        ],
    }


ROUTES = {
    r"Turn Wi-Fi on": wifi,
    r"Add (\S+) (\S+) to the contacts, with the number (\S+)\.": contact,
    r"In Markor, create a folder named (\S+)\.": folder,
}


class S2Model:
    """``detour`` comes before a route's last action but one; ``recovery`` is planned on trouble."""

    def __init__(self, detour=(), recovery=()):
        self.detour, self.recovery = list(detour), list(recovery)
        self.routes = {}

    def __call__(self, call):
        return getattr(self, call.role)(sections(call))

    def manager(self, asked):
        if "Latest steps" not in asked:
            found = ((re.match(goal, asked["Goal"]), route) for goal, route in ROUTES.items())
            self.routes = next(route(*match.groups()) for match, route in found if match)
            next(iter(self.routes.values()))[-1:-1] = self.detour
        if "Trouble" in asked:
            actions = next(iter(self.routes.values()))
            actions[:] = [*self.recovery, *(a for a in actions if a not in self.detour)]
        names = [name for name in self.routes if name not in asked.get("Finished subtasks", "")]
        subtasks = [{"name": b, "after": [a] if a else []} for a, b in pairwise([None, *names])]
        return {"status": "continue" if names else "complete", "subtasks": subtasks[::-1]}

    def worker(self, asked):
        actions = self.routes[asked["Subtask"]]
        return {
            "thought": "It is next.",
            **(actions.pop(0) if actions else {"action_type": "done"}),
        }

    def reflection(self, asked):
        return {"comment": "Nothing is repeated.", "on_course": True}

    def grounding(self, asked):
        return {"index": int(re.search(r"\[(\d+)\].*fab_add_new_item", asked["Screen"])[1])}

    def verifier(self, asked):
        shown = asked.get("Expected", "") in asked["Screen after"]
        reason = "It shows." if shown else "This is another page."
        return {"observed": "A new screen.", "reason": reason, "passed": shown}

    def learner(self, asked):
        names = dict.fromkeys(re.findall(r"\(subtask: (.*?)\)", asked["Steps"]))
        subtasks = [{"name": name, "lesson": f"How to {name}"} for name in (*names, "Invented")]
        return {"lesson": f"Lesson of a {asked['Result']}", "subtasks": subtasks}
