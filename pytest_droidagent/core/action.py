"""An agent's action, in android_world's vocabulary."""

from __future__ import annotations

import reprlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING, Any

from .errors import InvalidAction, did_you_mean

if TYPE_CHECKING:
    from .screen import Element, Screen

TAPS = ("click", "double_tap", "long_press")
DIRECTIONS = ("up", "down", "left", "right")
#: Each type, with the field that it cannot do without.
ACTION_TYPES: dict[str, str | None] = {
    **dict.fromkeys(TAPS),
    "input_text": "text",
    "keyboard_enter": None,
    "scroll": "direction",
    "swipe": "direction",
    "navigate_home": None,
    "navigate_back": None,
    "open_app": "app_name",
    "wait": None,
    "answer": "text",
    "status": None,
}


@dataclass(frozen=True, repr=False)
class Action:
    """One thing to do. ``index`` is a position in the ``elements`` of the screen last seen."""

    action_type: str
    index: int | None = None
    x: int | None = None
    y: int | None = None
    text: str | None = None
    direction: str | None = None
    goal_status: str | None = None
    app_name: str | None = None
    keycode: str | None = None
    clear_text: bool | None = None
    #: android_world ends all typing with Enter; ``False`` leaves that out.
    press_enter: bool | None = None

    @classmethod
    def parse(cls, value: object) -> Action:
        """Check an ``Action`` or a dict, coercing numbers and text as android_world does."""
        if isinstance(value, Action):
            value = value.to_dict()
        if not isinstance(value, Mapping):
            raise InvalidAction(f"expected an Action or a dict, got {reprlib.repr(value)}")
        given = {key: _coerce(key, item) for key, item in value.items() if item is not None}
        if "action_type" not in given:
            raise InvalidAction("the action has no action_type")
        action = cls(**given)
        action._validate()
        return action

    def _validate(self) -> None:
        kind = self.action_type
        if kind not in ACTION_TYPES:
            raise InvalidAction(f"unknown action_type {kind!r}.{did_you_mean(kind, ACTION_TYPES)}")
        if (needed := ACTION_TYPES[kind]) and not getattr(self, needed):
            raise InvalidAction(f"{kind} needs {needed}")
        if self.direction and self.direction not in DIRECTIONS:
            raise InvalidAction(f"direction must be one of {', '.join(DIRECTIONS)}")
        if self.index is not None and (self.x, self.y) != (None, None):
            raise InvalidAction("give either an index or x and y, not both")
        if (self.x is None) != (self.y is None):
            raise InvalidAction("x and y go together")
        if kind in TAPS and self.index is None and self.x is None:
            raise InvalidAction(f"{kind} needs an index, or x and y")

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}

    def element(self, screen: Screen) -> Element | None:
        """The element that ``index`` names."""
        if self.index is None:
            return None
        if not 0 <= self.index < len(screen.elements):
            raise InvalidAction(
                f"no element {self.index}: the screen has {len(screen.elements)} elements"
            )
        return screen.elements[self.index]

    def point(self, screen: Screen) -> tuple[int, int] | None:
        """Where a tap or a text input touches the screen."""
        if self.action_type not in (*TAPS, "input_text"):
            return None
        if element := self.element(screen):
            return element.bounds.center
        if self.x is None or self.y is None:
            return None
        width, height = screen.size
        if not (0 <= self.x < width and 0 <= self.y < height):
            raise InvalidAction(f"({self.x}, {self.y}) is off the {width}x{height} screen")
        return self.x, self.y

    def __repr__(self) -> str:
        arguments = [f"{key}={value!r}" for key, value in self.to_dict().items()][1:]
        return f"{self.action_type}({', '.join(arguments)})"


_FIELDS = [field.name for field in fields(Action)]


def _coerce(key: Any, value: Any) -> Any:
    if key not in _FIELDS:
        raise InvalidAction(f"unknown key {key!r}.{did_you_mean(str(key), _FIELDS)}")
    if key in ("clear_text", "press_enter"):
        if value not in (True, False):
            raise InvalidAction(f"{key} must be true or false, got {reprlib.repr(value)}")
        return bool(value)
    if key in ("index", "x", "y"):
        try:
            return int(value)
        except (TypeError, ValueError, OverflowError):
            raise InvalidAction(f"{key} must be a number, got {reprlib.repr(value)}") from None
    if not isinstance(value, str | int | float):
        raise InvalidAction(f"{key} must be text, got {reprlib.repr(value)}")
    # A model's JSON can hold half a surrogate pair, which no file or socket would take.
    return str(value).encode(errors="backslashreplace").decode()
