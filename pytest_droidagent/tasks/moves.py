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
    """Open an app by its name or package."""
    return {"action_type": "open_app", "app_name": name}


def tap(target: str | Finder = "", **selector: object) -> Step:
    """Tap the element with this text, or the one that a function or a selector finds."""
    if isinstance(target, str):
        return {"action_type": "click", "target": selector or {"text": target}}
    return {"action_type": "click", "target": target}


def long_press(target: str | Finder = "", **selector: object) -> Step:
    """Press and hold an element, which is named as for ``tap``."""
    return {**tap(target, **selector), "action_type": "long_press"}


def fill(text: str, **selector: object) -> Step:
    """Type into the text box that the selector finds, and press Enter."""
    return {"action_type": "input_text", "text": text, "target": selector}


def fill_empty(text: str, label: str) -> Step:
    """Type into the empty box with this label, which it shows as its text, and press Enter.

    Unlike a ``hint`` selector, this works with API 33's dump.
    """
    return {**fill(text), "target": {"text": label}}


def replace(text: str, finder: Finder | None = None, **selector: object) -> Step:
    """Type over what a text box holds, and do not press Enter."""
    return {**fill(text), "target": finder or selector, "clear_text": True, "press_enter": False}
