"""Short ways to write the moves of a solution.

A move's ``target`` is a selector as for ``Screen.find``, or a function that finds the element on
a screen. The scripted agent scrolls until the target shows.
"""

from collections.abc import Callable
from typing import Any

from ..core.screen import Element, Screen

Step = dict[str, Any]
Finder = Callable[[Screen], Element | None]

BACK: Step = {"action_type": "navigate_back"}


def open_app(name: str) -> Step:
    return {"action_type": "open_app", "app_name": name}


def tap(target: str | Finder = "", **selector: object) -> Step:
    """Tap the element with this text, or the one that a function or a selector finds."""
    if isinstance(target, str):
        return {"action_type": "click", "target": selector or {"text": target}}
    return {"action_type": "click", "target": target}


def long_press(target: str | Finder = "", **selector: object) -> Step:
    return {**tap(target, **selector), "action_type": "long_press"}


def fill(text: str, **selector: object) -> Step:
    return {"action_type": "input_text", "text": text, "target": selector}


def replace(text: str, **selector: object) -> Step:
    """Type over what a text box holds, and do not press Enter."""
    return {**fill(text, **selector), "clear_text": True, "press_enter": False}
