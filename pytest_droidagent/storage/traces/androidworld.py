"""An episode of android_world's agents: a checkpoint, or M3A's history saved as JSON."""

import ast
import io
import json
import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.action import TAPS, Action
from ...core.element import FLAGS, Bounds, Element
from ...core.episode import Episode, Step
from ...core.errors import InvalidAction, UsageError
from ...core.screen import Screen
from .. import pickles
from ..pickles import StandIn
from . import parts
from .parts import Json

#: Where M3A, T3A and agents like them keep each part of a step.
_ELEMENTS_BEFORE = ("before_ui_elements", "before_element_list", "ui_elements", "elements")
_ELEMENTS_AFTER = ("after_ui_elements", "after_element_list")
_IMAGE_BEFORE = ("raw_screenshot", "before_screenshot", "screenshot")
_IMAGE_AFTER = ("after_screenshot",)
_PARSED_ACTION = ("action_output_json", "action")
#: How the summary of a step begins if its action was not carried out.
_FAILURES = ("Output for action", "Can not ", "The parameter index", "Some error happened")
#: A text and a flag in the description of an element that M3A gives its model.
_DESCRIBED_TEXT = re.compile(r'"(\w+)": "(.*?)"(?=, "\w+": |\}$)', re.DOTALL)
_DESCRIBED_FLAG = re.compile(r'"(is_\w+)": (True|False)')


def is_checkpoint(file: Path) -> bool:
    """Tell whether a file is named as android_world's checkpoints are."""
    return file.name.endswith(pickles.SUFFIX)


def read_checkpoint(file: Path) -> Episode:
    """Read a checkpoint's episode, with as much of its screens and actions as the agent kept."""
    records = pickles.load_episodes(file)
    if len(records) != 1:
        raise UsageError(f"{file} holds {len(records)} episodes, and a trace is one")
    with parts.refusing_damage(f"the checkpoint {file}"):
        record = records[0]
        episode = _episode(file, _rows(record.get("episode_data")), record["goal"])
        episode.task = str(record["task_template"])
        reward = pickles.number(record["is_successful"])
        if record.get("exception_info") or math.isnan(reward):
            episode.void(str(record.get("exception_info")))
        else:
            episode.reward = reward
    return episode


def _rows(columns: object) -> list[Json]:
    """Return a dict for each step, from a checkpoint's list for each key."""
    if not isinstance(columns, dict):  # An episode that broke has NaN here.
        return []
    lists = {key: column for key, column in columns.items() if isinstance(column, list)}
    count = max(map(len, lists.values()), default=0)
    # A key that only some steps have gives a shorter list, whose steps are not known.
    whole = {key: column for key, column in lists.items() if len(column) == count}
    return [{key: column[index] for key, column in whole.items()} for index in range(count)]


def is_history(file: Path) -> bool:
    """Tell whether a file is JSON with a goal and M3A's steps."""
    match parts.read_data(file) if file.suffix.lower() == ".json" else None:
        case {"task_goal": str(), "steps": list()}:
            return True
    return False


def read_history(file: Path) -> Episode:
    """Read a history, whose elements are given as they were described to the model."""
    history = parts.read_data(file)
    with parts.refusing_damage(f"the history {file}"):
        rows = []
        for step in history["steps"]:
            elements = [_described_element(entry) for entry in step.get("ui_description") or []]
            rows.append(step | {"elements": elements})
        episode = _episode(file, rows, history["task_goal"])
        if history.get("result") is not None:
            episode.reward = float(history["result"])
    return episode


def _described_element(entry: Json) -> Json:
    """Return the fields of a ``UIElement`` from its description, which is not quite JSON."""
    description = entry["ui_description"]
    # The description has these two flags only where they are true.
    fields: Json = {"is_scrollable": False, "is_focusable": False}
    fields.update(_DESCRIBED_TEXT.findall(description))
    fields.update({name: value == "True" for name, value in _DESCRIBED_FLAG.findall(description)})
    fields["index"] = int(description.removeprefix("UI element ").partition(":")[0])
    sides = ("x_min", "x_max", "y_min", "y_max")
    fields["bbox_pixels"] = dict(zip(sides, entry["ui_bbox"], strict=True))
    return fields


def _episode(file: Path, rows: list[Json], goal: str) -> Episode:
    screens = []
    steps = []
    for turn, row in enumerate(rows, 1):
        elements = _elements(_first(row, _ELEMENTS_BEFORE))
        screens.append(_screen(elements, _first(row, _IMAGE_BEFORE)))
        steps.append(_step(turn, row, elements, screens[-1]))
    if rows and _first(rows[-1], _ELEMENTS_AFTER):
        elements = _elements(_first(rows[-1], _ELEMENTS_AFTER))
        screens.append(_screen(elements, _first(rows[-1], _IMAGE_AFTER)))
    steps_seen = any(step.action or step.error for step in steps)
    return Episode(
        task=file.stem,
        goal=str(goal),
        ending=parts.ending_of(steps if steps_seen else None),
        steps=steps,
        steps_seen=steps_seen,
        screens=screens or [parts.unrecorded_screen()],
        trace=file,
    )


def _first(row: Json, keys: tuple[str, ...]) -> Any:
    """Return the first value that a step has under any of these keys."""
    return next((row[key] for key in keys if row.get(key) is not None), None)


def _fields(value: Any) -> Any:
    """Return the attributes of a pickled object. Any other value is returned as it is."""
    return value.state if isinstance(value, StandIn) else value


def _elements(ui_elements: list[Any] | None) -> dict[int, Element]:
    """Return the elements by the index that the agent knew them by."""
    elements = {}
    for position, ui_element in enumerate(ui_elements or []):
        fields = _fields(ui_element)
        box = _fields(fields.get("bbox_pixels")) or {}
        sides = [box.get(side, 0) for side in ("x_min", "y_min", "x_max", "y_max")]
        element = Element(
            Bounds(*(int(pickles.number(side)) for side in sides)),
            class_name=str(fields.get("class_name") or ""),
            package=str(fields.get("package_name") or ""),
            resource_id=str(fields.get("resource_name") or fields.get("resource_id") or ""),
            text=str(fields.get("text") or ""),
            description=str(fields.get("content_description") or ""),
            hint=str(fields.get("hint_text") or ""),
        )
        parts.set_flags(element, {flag: fields.get(f"is_{flag}") for flag in FLAGS})
        elements[fields.get("index", position)] = element
    return elements


def _screen(elements: dict[int, Element], pixels: object) -> Screen:
    roots = parts.nest_by_bounds(elements.values())
    if not roots:
        return Screen(screenshot=_png(pixels), partial="the agent kept no elements")
    return Screen([_common_root(roots)], screenshot=_png(pixels))


def _common_root(elements: list[Element]) -> Element:
    """Put the elements under one invisible parent, through which a switch finds its label.

    android_world keeps only the leaves of a tree.
    """
    right = max(element.bounds.right for element in elements)
    bottom = max(element.bounds.bottom for element in elements)
    root = Element(Bounds(0, 0, right, bottom), visible=False, children=elements)
    for element in elements:
        element.parent = root
    return root


def _png(pixels: object) -> bytes | None:
    """Encode a pickled array of RGB pixels. Pickle's protocols 4 and 5 each have their form."""
    from PIL import Image

    match pixels:
        case (
            StandIn(state=(_, (int(height), int(width), 3), _, False, data))
            | StandIn(arguments=(data, _, (int(height), int(width), 3), "C"))
        ) if len(data) == height * width * 3:
            file = io.BytesIO()
            Image.frombytes("RGB", (width, height), bytes(data)).save(file, "PNG", compress_level=1)
            return file.getvalue()
    return None


def _step(turn: int, row: Json, elements: dict[int, Element], screen: Screen) -> Step:
    reply = str(row.get("action_output") or "")
    summary = str(row.get("summary") or "")
    chosen = _fields(_first(row, _PARSED_ACTION))
    if not isinstance(chosen, dict):
        chosen = _object_after("Action:", reply) or _object_after("Action selected:", summary)
    step = _step_of_action(turn, chosen, elements, screen) if chosen else Step(turn, None)
    step.thought = reply.partition("Action:")[0].removeprefix("Reason:").strip()
    if summary.startswith(_FAILURES):
        step.error = summary
    return step


def _object_after(heading: str, text: str) -> Json | None:
    """Return the object that follows a heading, in JSON or, as android_world allows, in Python."""
    rest = text.partition(heading)[2]
    rest = rest[max(0, rest.find("{")) :]
    try:
        found = json.JSONDecoder().raw_decode(rest)[0]
    except (ValueError, RecursionError):
        try:
            found = ast.literal_eval(rest[: rest.find("}") + 1])
        except (ValueError, TypeError, SyntaxError):
            return None
    return found if isinstance(found, dict) else None


def _step_of_action(turn: int, chosen: Json, elements: dict[int, Element], screen: Screen) -> Step:
    """Return the step for an action, with coordinates in place of an element's index."""
    try:
        action = Action.parse(chosen)
    except InvalidAction:  # A fork's own action, which may well have been carried out.
        return Step(turn, None)
    if action.action_type not in (*TAPS, "input_text"):
        return Step(turn, replace(action, index=None))
    if action.x is not None and action.y is not None:
        return parts.touch(turn, action.action_type, (action.x, action.y), screen, action.text)
    if action.index is None:
        return Step(turn, action)
    if action.index not in elements:
        return Step(turn, None)
    point = elements[action.index].bounds.center
    return parts.touch(turn, action.action_type, point, screen, action.text)
