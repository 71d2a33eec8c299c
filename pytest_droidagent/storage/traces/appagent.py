"""A run of AppAgent: numbered dumps and screenshots, and a log of the model's replies.

A reply names an element by the number that AppAgent drew on it, which is worked out from the dump.
"""

import json
import math
import re
from pathlib import Path

from ...core.action import Action
from ...core.element import Point
from ...core.episode import Episode, Step
from ...core.screen import Screen
from . import dumps
from .parts import Json, assemble, read_data, read_text, refusing_damage, touch, unrecorded_screen

#: The log cut down to ``{"goal": ..., "steps": [{"step": 1, "action": "tap(3)"}, ...]}``.
_SHORT_LOG = "steps.json"
#: AppAgent's default ``MIN_DIST``: of two elements that are this close, one gets a number.
_MIN_DISTANCE = 30
_GOAL = re.compile(r"The task you need to complete is to (.*?)(?:\. Your past actions|\n)")
_ON_ELEMENT = re.compile(r"(tap|long_press)\(\s*(\d+)\s*\)")
_TYPING = re.compile(r"""text\(["'](.*?)["']\)""")
_SWIPE = re.compile(r"""swipe\(\s*\d+\s*,\s*["'](up|down|left|right)["']""")
#: A swipe is named for the finger's direction, and a scroll for the opposite.
_SCROLLS = {"up": "down", "down": "up", "left": "right", "right": "left"}


def is_run(folder: Path) -> bool:
    """Tell whether a folder has dumps, and AppAgent's log in either form."""
    return dumps.holds_dumps(folder) and bool(_log(folder) or _has_short_log(folder))


def _log(folder: Path) -> Path | None:
    return min(folder.glob("log_*_task_*.txt"), default=None)


def _has_short_log(folder: Path) -> bool:
    path = folder / _SHORT_LOG
    match read_data(path) if path.exists() else None:
        case {"steps": [{"step": int(), "action": str() | None}, *_]}:
            return True
    return False


def read_run(folder: Path) -> Episode:
    """Read a run, in which each round is one screen and one reply."""
    screens = dumps.read_screens(folder)
    with refusing_damage(f"the AppAgent run {folder}"):
        log = _log(folder)
        goal, calls = _read_log(log) if log else _read_short_log(folder / _SHORT_LOG)
        rounds = sorted(screens.keys() | calls.keys())
        shown = [screens.get(number) or unrecorded_screen() for number in rounds]
        steps = []
        for number, screen in zip(rounds, shown, strict=True):
            if number in calls:
                steps.append(_step(number, calls[number], screen))
            elif number != rounds[-1]:
                steps.append(Step(number, None))
    return assemble(folder, shown, steps, goal)


def _read_log(path: Path) -> tuple[str, dict[int, str]]:
    """Return the goal, and the call that the model made in each round."""
    entries = [json.loads(line) for line in read_text(path).split("\n") if line.strip()]
    goal = _GOAL.search(entries[0].get("prompt", "")) if entries else None
    calls = {int(entry["step"]): _call_in(entry["response"]) for entry in entries}
    return goal[1] if goal else "", calls


def _call_in(reply: str | Json) -> str:
    """Return the call in a reply. Early releases log the model service's whole response."""
    text = reply if isinstance(reply, str) else reply["choices"][0]["message"]["content"]
    call = re.search(r"Function: (.*)", text) or re.search(r"Action: (.*)", text)
    return call[1].strip() if call else ""


def _read_short_log(path: Path) -> tuple[str, dict[int, str]]:
    log = read_data(path)
    calls = {int(entry["step"]): entry["action"] for entry in log["steps"] if entry["action"]}
    return str(log.get("goal") or ""), calls


def _step(turn: int, call: str, screen: Screen) -> Step:
    """Return the step for a call such as ``tap(3)``. One on AppAgent's grid has no ``action``."""
    if "FINISH" in call:
        return Step(turn, Action("status", goal_status="complete"))
    typing = _TYPING.match(call)
    if typing:
        return Step(turn, Action("input_text", text=typing[1]))
    swipe = _SWIPE.match(call)
    if swipe:
        return Step(turn, Action("scroll", direction=_SCROLLS[swipe[1]]))
    if call.startswith("grid"):
        return Step(turn, Action("grid"))
    on_element = _ON_ELEMENT.match(call)
    if not on_element or not screen.roots:
        return Step(turn, None, thought=call)

    points = _numbered_points(screen)
    number = int(on_element[2])
    if not 1 <= number <= len(points):
        return Step(turn, None, error=f"{call}: the screen has {len(points)} numbered elements")
    kind = "click" if on_element[1] == "tap" else "long_press"
    return touch(turn, kind, points[number - 1], screen)


def _numbered_points(screen: Screen) -> list[Point]:
    """Return the middles of the elements that AppAgent numbers: clickable, then focusable."""
    clickable = _spread_out([node.bounds.center for node in screen.nodes if node.clickable])
    focusable = _spread_out([node.bounds.center for node in screen.nodes if node.focusable])
    return clickable + [point for point in focusable if not _is_near(point, clickable)]


def _spread_out(points: list[Point]) -> list[Point]:
    """Return the points without those that are near an earlier one."""
    kept: list[Point] = []
    for point in points:
        if not _is_near(point, kept):
            kept.append(point)
    return kept


def _is_near(point: Point, others: list[Point]) -> bool:
    return any(math.dist(point, other) <= _MIN_DISTANCE for other in others)
