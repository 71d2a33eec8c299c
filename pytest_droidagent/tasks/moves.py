"""Short ways to write the moves of a solution. A selector is as for ``Screen.find``."""

from typing import Any


def open_app(name: str) -> dict[str, Any]:
    return {"action_type": "open_app", "app_name": name}


def tap(text: str = "", **selector: object) -> dict[str, Any]:
    return {"action_type": "click", "target": selector or {"text": text}}


def fill(text: str, **selector: object) -> dict[str, Any]:
    return {"action_type": "input_text", "text": text, "target": selector}
