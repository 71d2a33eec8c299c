"""A small step agent that asks a model for each move. ``mutants.py`` mutates its functions."""

import json
import os
import urllib.request


def ask(prompt):
    message = {"role": "user", "content": prompt}
    body = {"model": "router", "messages": [message], "temperature": 0}
    request = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        json.dumps(body).encode(),
        {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]},
    )
    with urllib.request.urlopen(request, timeout=60) as response:
        return json.load(response)["choices"][0]["message"]["content"]


def prompt_for(goal, labels, history):
    lines = ["Name the next move. Work hours begin at 9:00.", goal]
    lines += ["Did: " + move for move in history[-8:]]
    lines += ["Label: " + label[:40] for label in labels[:50]]
    if len(history) > 2 and history[-1] == history[-2]:
        lines.append("You are repeating yourself.")
    return "\n".join(lines)


def shows_label(element):
    left, top, right, bottom = element.bounds
    return bool(element.text) and bottom - top > 20 and right > left


def tap(element):
    left, top, right, bottom = element.bounds
    if right - left > 600:
        return {"action_type": "click", "x": left + 100, "y": (top + bottom) // 2}
    return {"action_type": "click", "x": (left + right) // 2, "y": (top + bottom) // 2}


class Agent:
    def __init__(self):
        self.history = []
        self.scrolls = 0

    def step(self, goal, screen):
        shown = {element.text: element for element in screen.elements if shows_label(element)}
        reply = ask(prompt_for(goal, list(shown), self.history)).strip()
        self.history.append(reply)
        verb, _, rest = reply.partition(" ")
        if verb == "TAP" and rest in shown:
            return tap(shown[rest])
        if verb == "TYPE":
            return {"action_type": "input_text", "text": rest[:20]}
        if verb == "SCROLL" and self.scrolls < 3:
            self.scrolls += 1
            return {"action_type": "scroll", "direction": rest}
        if verb == "DONE":
            return {"action_type": "status", "goal_status": "complete"}
        return {"action_type": "status", "goal_status": "infeasible"}
