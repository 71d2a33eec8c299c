"""A stand-in for a model, which reads the route in the goal and names the next move."""

import re


def next_move(prompt):
    """Reply to ``route_agent``'s prompt with TAP, TYPE, SCROLL or DONE."""
    route = re.search(r"Route: (.*)\.", prompt)
    if route is None:
        return "I cannot tell."
    made = len(re.findall(r"^Did: (TAP|TYPE)", prompt, re.MULTILINE))
    stops = route[1].split(" > ")
    if made >= len(stops):
        return "DONE"
    stop = stops[made]
    if stop.startswith("type "):
        return f"TYPE {stop.removeprefix('type ')}"
    if f"Label: {stop}" in prompt.splitlines():
        return f"TAP {stop}"
    return "SCROLL down"


def reply_to(body):
    """Reply to a request's body, which a mutated agent may have garbled."""
    messages = body.get("messages") or [{}]
    return next_move(str(messages[0].get("content")))
