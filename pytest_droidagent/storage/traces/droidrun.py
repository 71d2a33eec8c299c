"""A DroidRun trajectory: ``ui_states/``, ``screenshots/``, ``trajectory.json``, ``macro.json``."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ...core.action import Action
from ...core.element import Bounds, Element
from ...core.episode import Episode, Step
from ...core.errors import UsageError, describe
from ...core.hierarchy import MAX_DEPTH
from ...core.screen import Screen
from .parts import IMAGES, assemble, gesture, numbered, read_data, touch

_BUTTON_ACTIONS = {"back": "navigate_back", "home": "navigate_home", "enter": "keyboard_enter"}
_BUTTONS_BY_KEYCODE = {4: "back", 3: "home", 66: "enter"}

#: An object in one of DroidRun's files.
_Json = dict[str, Any]


class _UiState(NamedTuple):
    screen: Screen
    #: By DroidRun's own index.
    elements: dict[int, Element]


def is_trajectory(folder: Path) -> bool:
    """Tell whether a folder has DroidRun's screens."""
    return (folder / "ui_states").is_dir()


def read_trajectory(folder: Path) -> Episode:
    """Read a trajectory. Its actions come from the executor's events, or else from the macro."""
    try:
        return _read(folder)
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise UsageError(
            f"the DroidRun trajectory {folder} is damaged: {describe(error)}"
        ) from None


def _read(folder: Path) -> Episode:
    images = numbered(folder / "screenshots", *IMAGES)
    files = numbered(folder / "ui_states", ".json")
    states = [_ui_state(read_data(path), images.get(number)) for number, path in files.items()]
    macro = _read_optional(folder / "macro.json")
    events = _read_optional(folder / "trajectory.json")
    steps = _steps_of_events(events, states) or _steps_of_macro(macro.get("actions", []), states)
    screens = [state.screen for state in states]
    episode = assemble(folder, screens, steps, goal=str(macro.get("description", "")))
    plans = [event for event in events if event.get("type") == "ManagerPlanDetailsEvent"]
    claim = plans[-1].get("success") if plans else None
    if claim is not None:
        episode.ending = "done" if claim else "infeasible"
    return episode


def _read_optional(path: Path) -> Any:
    return read_data(path) if path.exists() else {}


def _ui_state(entries: list[_Json], image: Path | None) -> _UiState:
    """Build a screen from DroidRun's list of elements.

    The list is flat and in document order, so the nesting is read from the rectangles.
    """
    roots: list[Element] = []
    ancestors: list[Element] = []
    by_index = {}
    for entry in _flatten(entries):
        element = _element(entry)
        while ancestors and element.bounds.clip(ancestors[-1].bounds) != element.bounds:
            ancestors.pop()
        if ancestors:
            element.parent = ancestors[-1]
            element.parent.children.append(element)
        else:
            roots.append(element)
        if not element.text and len(ancestors) < MAX_DEPTH - 2:
            ancestors.append(element)
        by_index[entry["index"]] = element
    partial = None if roots else "it has no elements"
    return _UiState(Screen(roots, screenshot=image, partial=partial), by_index)


def _flatten(entries: list[_Json]) -> Iterator[_Json]:
    for entry in entries:
        yield entry
        yield from _flatten(entry.get("children") or [])


def _element(entry: _Json) -> Element:
    class_name = entry.get("className") or ""
    resource_id = entry.get("resourceId") or ""
    text = str(entry.get("text") or "")
    # An element with no text has its full class or its id in that place.
    if re.fullmatch(rf"[\w.$]+\.{re.escape(class_name)}", text):
        class_name = text
        text = ""
    elif text == resource_id:
        text = ""
    bounds = Bounds(*map(int, entry["bounds"].split(",")))
    package = resource_id.rpartition(":")[0]
    element = Element(bounds, class_name, package, resource_id)
    element.text = text
    element.editable = class_name.endswith("EditText")
    element.visible = bounds.area > 0
    return element


def _steps_of_events(events: list[_Json], states: list[_UiState]) -> list[Step]:
    """Return the steps that the executor reported. It takes one action on each state."""
    steps: list[Step] = []
    subtask = ""
    for event in events:
        if event.get("type") == "ExecutorContextEvent":
            subtask = event.get("subgoal") or ""
        elif event.get("type") == "ExecutorActionResultEvent" and len(steps) < len(states):
            step = _step(len(steps) + 1, event.get("action") or {}, states[len(steps)])
            step.subtask = subtask
            step.thought = event.get("thought") or ""
            if not event.get("success", True):
                step.error = event.get("error") or "the action failed"
            steps.append(step)
    return steps


def _step(turn: int, action: _Json, state: _UiState) -> Step:
    """Return the step for an action of the executor's. One that we lack has no ``action``."""
    kind = action.get("action")
    text = action.get("text")
    element = state.elements.get(action.get("index", -1))
    point = element.bounds.center if element else action.get("coordinate")
    if kind in ("click", "long_press") and point:
        return touch(turn, kind, point, state.screen)
    if kind == "type" and point:
        return touch(turn, "input_text", point, state.screen, text)
    if kind == "type":
        return Step(turn, Action("input_text", text=text))
    if kind == "swipe" and point:
        width, height = state.screen.size
        start, end = [(x / width, y / height) for x, y in (point, action["coordinate2"])]
        return gesture(turn, start, end, state.screen, tap="long_press")
    if kind == "open_app":
        return Step(turn, Action("open_app", app_name=text))
    if kind == "wait":
        return Step(turn, Action("wait"))
    name = _BUTTON_ACTIONS.get(str(action.get("button")).lower())
    return Step(turn, Action(name) if name else None)


def _steps_of_macro(entries: list[_Json], states: list[_UiState]) -> list[Step] | None:
    """Return the steps in the device's own log, or ``None`` unless it has one for each state."""
    actions: list[_Json] = []
    for entry in entries:
        action = _as_executor_action(entry)
        follows_tap = bool(actions) and actions[-1]["action"] == "click"
        if action["action"] == "type" and follows_tap:  # the tap put the cursor in the field
            action = actions.pop() | action
        actions.append(action)
    if not actions or len(states) - len(actions) not in (0, 1):
        return None
    return [_step(turn, action, states[turn - 1]) for turn, action in enumerate(actions, 1)]


def _as_executor_action(entry: _Json) -> _Json:
    """Put an entry of the macro into the words that the executor uses."""
    kind = entry.get("action_type")
    if kind == "tap":
        return {"action": "click", "coordinate": (entry["x"], entry["y"])}
    if kind == "swipe":
        start = entry["start_x"], entry["start_y"]
        end = entry["end_x"], entry["end_y"]
        return {"action": "swipe", "coordinate": start, "coordinate2": end}
    if kind == "start_app":
        return {"action": "open_app", "text": entry["package"]}
    if kind == "input_text":
        return {"action": "type", "text": entry["text"]}
    return {"action": kind, "button": _BUTTONS_BY_KEYCODE.get(entry.get("keycode", 0))}
