"""The output of DroidBot, and of agents that are built on it: ``states/`` and ``events/``.

Each distinct screen is saved once. An event names the screens before and after it by their digests.
"""

import re
from pathlib import Path

from ...core.action import Action
from ...core.element import FLAGS, Bounds, Element, Point
from ...core.episode import Episode, Step
from ...core.errors import UsageError
from ...core.screen import Screen
from . import parts
from .parts import Json

_TOUCHES = {
    "touch": "click",
    "click": "click",
    "select": "click",
    "unselect": "click",
    "long_touch": "long_press",
    "long_click": "long_press",
    "set_text": "input_text",
}
_STARTED_APP = re.compile(r"am start (?:.* )?([\w.]+)/\S+$")


def is_output(folder: Path) -> bool:
    """Tell whether a folder has DroidBot's states."""
    return any(folder.glob("states/state_*.json"))


def read_output(folder: Path) -> Episode:
    """Read a run in the order of its events or, if it has none, in that of its states."""
    state_files = sorted(folder.glob("states/state_*.json"))
    event_files = sorted(folder.glob("events/event_*.json"))
    if max(len(state_files), len(event_files)) > parts.MAX_SCREENS:
        raise UsageError(f"{folder} is over the limit of {parts.MAX_SCREENS:,} screens")
    with parts.refusing_damage(f"the DroidBot output {folder}"):
        states = [_read_state(path) for path in state_files]
        if not event_files:
            return parts.assemble(folder, [screen for _, screen in states], steps=None)
        events = [_read_event(path) for path in event_files]
        screens, steps = _follow(events, dict(states))
    return parts.assemble(folder, screens, steps)


def _read_event(path: Path) -> Json:
    """Read an event's file, which DroidBot leaves empty if it could not save the event."""
    return dict(parts.read_data(path)) if path.stat().st_size else {}


def _follow(events: list[Json], states: dict[str, Screen]) -> tuple[list[Screen], list[Step]]:
    """Return the screens that the events passed through, and the steps between them."""

    def screen_of(digest: str | None) -> Screen:
        return states.get(digest or "") or parts.unrecorded_screen()

    present = events[0].get("start_state")
    screens = [screen_of(present)]
    steps = []
    for turn, event in enumerate(events, 1):
        start = event.get("start_state", present)
        if start != present:  # The screen changed by itself between two events.
            steps.append(Step(turn, None, error=parts.NO_ACTION))
            screens.append(screen_of(start))
        steps.append(_step(turn, event.get("event", {}), screens[-1]))
        present = event.get("stop_state")
        screens.append(screen_of(present))
    return screens, steps


def _read_state(path: Path) -> tuple[str, Screen]:
    """Return a state's digest and its screen."""
    state = parts.read_data(path)
    elements: list[Element] = []
    for view in state["views"]:
        element = _element(view)
        if view["parent"] >= 0:
            element.parent = elements[view["parent"]]
            element.parent.children.append(element)
        elements.append(element)
    roots = [element for element in elements if element.parent is None]

    picture = path.with_name(path.name.replace("state_", "screen_", 1))
    images = [picture.with_suffix(suffix) for suffix in parts.IMAGES]
    image = next((image for image in images if image.exists()), None)
    partial = None if roots else "it has no views"
    return state["state_str"], Screen(roots, state.get("foreground_activity") or "", image, partial)


def _element(view: Json) -> Element:
    element = Element(
        _bounds(view),
        class_name=view.get("class") or "",
        package=view.get("package") or "",
        resource_id=view.get("resource_id") or "",
        text=str(view.get("text") or ""),
        description=str(view.get("content_description") or ""),
    )
    flags = {flag: view.get(flag) for flag in FLAGS}
    parts.set_flags(element, flags | {"password": view.get("is_password")})
    return element


def _bounds(view: Json) -> Bounds:
    (left, top), (right, bottom) = view["bounds"]
    return Bounds(int(left), int(top), int(right), int(bottom))


def _step(turn: int, event: Json, screen: Screen) -> Step:
    """Return the step for an event. One of an unknown type has no ``action``."""
    kind = event.get("event_type")
    point = _point(event)
    if kind in _TOUCHES and point:
        return parts.touch(turn, _TOUCHES[kind], point, screen, event.get("text"))
    if kind == "key":
        return Step(turn, parts.key_press(event["name"]))
    if kind == "scroll":
        return Step(turn, Action("scroll", direction=event["direction"].lower()))
    if kind == "swipe":
        start = _point(event, "start_")
        end = _point(event, "end_")
        if start and end:
            return Step(turn, parts.scroll(right=end[0] - start[0], down=end[1] - start[1]))
    if kind == "intent":
        app = _STARTED_APP.match(event["intent"])
        if app:
            return Step(turn, Action("open_app", app_name=app[1]))
    if kind in ("intent", "kill_app"):  # We have no such actions, so they keep DroidBot's names.
        return Step(turn, Action(kind, text=event.get("intent") or event.get("stop_intent")))
    return Step(turn, None)


def _point(event: Json, prefix: str = "") -> Point | None:
    """Return the place that an event gives by its coordinates, or else by a view."""
    x = event.get(f"{prefix}x")
    y = event.get(f"{prefix}y")
    if x is not None and y is not None:
        return round(x), round(y)
    view = event.get(f"{prefix}view")
    return _bounds(view).center if view else None
