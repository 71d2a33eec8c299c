"""A DroidRun trajectory: ``ui_states/``, ``screenshots/``, ``trajectory.json``, ``macro.json``."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...core.action import Action
from ...core.element import Bounds, Element
from ...core.episode import Episode, Step
from ...core.errors import UsageError, describe
from ...core.hierarchy import MAX_DEPTH
from ...core.screen import Screen
from .parts import IMAGES, assemble, gesture, numbered, read_data, touch

_KEYS = {"back": "navigate_back", "home": "navigate_home", "enter": "keyboard_enter"}
_KEYCODES = {4: "back", 3: "home", 66: "enter"}

#: A screen, and its elements by DroidRun's own index.
_State = tuple[Screen, dict[int, Element]]


def read(folder: Path) -> Episode:
    try:
        return _read(folder)
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise UsageError(
            f"the DroidRun trajectory {folder} is damaged: {describe(error)}"
        ) from None


def _read(folder: Path) -> Episode:
    def optional(name: str) -> Any:
        return read_data(folder / name) if (folder / name).exists() else {}

    images = numbered(folder / "screenshots", *IMAGES)
    files = numbered(folder / "ui_states", ".json")
    states = [_state(read_data(path), images.get(number)) for number, path in files.items()]
    macro, events = optional("macro.json"), optional("trajectory.json")
    steps = _from_events(events, states) or _from_macro(macro.get("actions", []), states)
    episode = assemble(folder, [s for s, _ in states], steps, str(macro.get("description", "")))
    claims = [e.get("success") for e in events if e.get("type") == "ManagerPlanDetailsEvent"]
    if claims and claims[-1] is not None:
        episode.ending = "done" if claims[-1] else "infeasible"
    return episode


def _flatten(entries: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for entry in entries:
        yield entry
        yield from _flatten(entry.get("children") or [])


def _state(entries: list[dict[str, Any]], image: Path | None) -> _State:
    """The list is flat and in document order, so the nesting is read from the rectangles."""
    roots: list[Element] = []
    around: list[Element] = []
    by_index = {}
    for entry in _flatten(entries):
        name, identifier = entry.get("className") or "", entry.get("resourceId") or ""
        text = str(entry.get("text") or "")
        # An element with no text has its id or its class in that place.
        if re.fullmatch(rf"[\w.$]+\.{re.escape(name)}", text):
            name, text = text, ""
        bounds = Bounds(*map(int, entry["bounds"].split(",")))
        element = Element(bounds, name, identifier.rpartition(":")[0], identifier)
        element.text = "" if text == identifier else text
        element.editable, element.visible = name.endswith("EditText"), bounds.area > 0
        while around and bounds.clip(around[-1].bounds) != bounds:
            around.pop()
        element.parent = around[-1] if around else None
        (around[-1].children if around else roots).append(element)
        if not element.text and len(around) < MAX_DEPTH - 2:
            around.append(element)
        by_index[entry["index"]] = element
    return Screen(
        roots, screenshot=image, partial=None if roots else "it has no elements"
    ), by_index


def _from_events(events: list[dict[str, Any]], states: list[_State]) -> list[Step]:
    """The executor takes one action on each state."""
    steps: list[Step] = []
    subtask = ""
    for event in events:
        if event.get("type") == "ExecutorContextEvent":
            subtask = event.get("subgoal") or ""
        elif event.get("type") == "ExecutorActionResultEvent" and len(steps) < len(states):
            step = _step(len(steps) + 1, event.get("action") or {}, states[len(steps)])
            step.subtask, step.thought = subtask, event.get("thought") or ""
            if not event.get("success", True):
                step.error = event.get("error") or "the action failed"
            steps.append(step)
    return steps


def _step(turn: int, action: dict[str, Any], state: _State) -> Step:
    screen, elements = state
    kind, text = action.get("action"), action.get("text")
    element = elements.get(action.get("index", -1))
    point = element.bounds.center if element else action.get("coordinate")
    if kind in ("click", "long_press") and point:
        return touch(turn, kind, point, screen)
    if kind == "type":
        typing = Step(turn, Action("input_text", text=text))
        return touch(turn, "input_text", point, screen, text) if point else typing
    if kind == "swipe" and point:
        width, height = screen.size
        start, end = ((x / width, y / height) for x, y in (point, action["coordinate2"]))
        return gesture(turn, start, end, screen, tap="long_press")
    if kind == "open_app":
        return Step(turn, Action("open_app", app_name=text))
    name = "wait" if kind == "wait" else _KEYS.get(str(action.get("button")).lower())
    return Step(turn, Action(name) if name else None)


def _from_macro(entries: list[dict[str, Any]], states: list[_State]) -> list[Step] | None:
    """Without the executor's events: the device's actions, if there is one for each state."""
    actions: list[dict[str, Any]] = []
    for entry in entries:
        kind = entry.get("action_type")
        action: dict[str, Any] = {"action": kind, "button": _KEYCODES.get(entry.get("keycode", 0))}
        if kind == "tap":
            action = {"action": "click", "coordinate": (entry["x"], entry["y"])}
        elif kind == "swipe":
            action["coordinate"] = entry["start_x"], entry["start_y"]
            action["coordinate2"] = entry["end_x"], entry["end_y"]
        elif kind == "start_app":
            action = {"action": "open_app", "text": entry["package"]}
        elif kind == "input_text":  # with the tap that put the cursor in the field
            tap = actions.pop() if actions and actions[-1]["action"] == "click" else {}
            action = tap | {"action": "type", "text": entry["text"]}
        actions.append(action)
    if not actions or len(states) - len(actions) not in (0, 1):
        return None
    return [_step(turn, action, states[turn - 1]) for turn, action in enumerate(actions, 1)]
