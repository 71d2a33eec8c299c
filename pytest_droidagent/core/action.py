"""An agent's action, in android_world's vocabulary."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any

from .errors import InvalidAction, did_you_mean, short_repr

if TYPE_CHECKING:
    from .element import Element, Point
    from .screen import Screen

TAPS = ("click", "double_tap", "long_press")
DIRECTIONS = ("up", "down", "left", "right")
#: Each type, with the field that it cannot do without.
ACTION_TYPES: dict[str, str | None] = {
    "click": None,
    "double_tap": None,
    "long_press": None,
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
#: The limits of any field. Python cannot even print a number of over 4,300 digits.
MAX_DIGITS = 100
MAX_TEXT_LENGTH = 1_000_000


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
        """Return a valid action from an ``Action`` or a dict, or raise ``InvalidAction``.

        Numbers and text are converted as android_world converts them.
        """
        if isinstance(value, Action):
            value = value.to_dict()
        if not isinstance(value, Mapping):
            raise InvalidAction(f"expected an Action or a dict, got {short_repr(value)}")
        given = {key: _convert(key, item) for key, item in value.items() if item is not None}
        if "action_type" not in given:
            raise InvalidAction("the action has no action_type")
        action = cls(**given)
        action._validate()
        return action

    def _validate(self) -> None:
        kind = self.action_type
        if kind not in ACTION_TYPES:
            raise InvalidAction(_unknown("action_type", kind, known=list(ACTION_TYPES)))
        required = ACTION_TYPES[kind]
        if required and not getattr(self, required):
            raise InvalidAction(f"{kind} needs {required}")
        if self.direction and self.direction not in DIRECTIONS:
            raise InvalidAction(f"direction must be one of {', '.join(DIRECTIONS)}")
        if self.index is not None and (self.x is not None or self.y is not None):
            raise InvalidAction("give either an index or x and y, not both")
        if (self.x is None) != (self.y is None):
            raise InvalidAction("x and y go together")
        if kind in TAPS and self.index is None and self.x is None:
            raise InvalidAction(f"{kind} needs an index, or x and y")

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that are set."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value is not None}

    def without_place(self) -> Action:
        """Return the action without its index and coordinates."""
        return replace(self, index=None, x=None, y=None)

    def element(self, screen: Screen) -> Element | None:
        """Return the element that ``index`` names. Raise ``InvalidAction`` if there is none."""
        if self.index is None:
            return None
        count = len(screen.elements)
        if not 0 <= self.index < count:
            raise InvalidAction(
                f"no element {short_repr(self.index)}: the screen has {count} elements"
            )
        return screen.elements[self.index]

    def point(self, screen: Screen) -> Point | None:
        """Return where a tap or a text input touches the screen."""
        if self.action_type not in (*TAPS, "input_text"):
            return None
        element = self.element(screen)
        if element:
            return element.bounds.center
        if self.x is None or self.y is None:
            return None
        width, height = screen.size
        if not (0 <= self.x < width and 0 <= self.y < height):
            place = f"({short_repr(self.x)}, {short_repr(self.y)})"
            raise InvalidAction(f"{place} is off the {width}x{height} screen")
        return self.x, self.y

    def __repr__(self) -> str:
        arguments = []
        for name, value in self.to_dict().items():
            if name != "action_type":
                shown = repr(value) if isinstance(value, str) else short_repr(value)
                arguments.append(f"{name}={shown}")
        return f"{self.action_type}({', '.join(arguments)})"


_FIELD_NAMES = [field.name for field in fields(Action)]


def _convert(key: Any, value: Any) -> Any:
    """Return a field's value in the field's type, and in a form that can be stored."""
    if not isinstance(key, str) or key not in _FIELD_NAMES:
        raise InvalidAction(_unknown("key", key, known=_FIELD_NAMES))
    if key in ("clear_text", "press_enter"):
        return _to_flag(key, value)
    if key in ("index", "x", "y"):
        return _to_whole_number(key, value)
    return _to_text(key, value)


def _to_flag(key: str, value: Any) -> bool:
    try:
        if value in (True, False):
            return bool(value)
    except (ValueError, ArithmeticError):
        pass  # An array, for one, cannot even be compared with a truth value.
    raise InvalidAction(f"{key} must be true or false, got {short_repr(value)}")


def _to_whole_number(key: str, value: Any) -> int:
    try:
        number = int(value)
    except (TypeError, ValueError, OverflowError):
        raise InvalidAction(f"{key} must be a number, got {short_repr(value)}") from None
    _check_digits(key, number)
    return number


def _to_text(key: str, value: Any) -> str:
    is_finite_float = isinstance(value, float) and math.isfinite(value)
    if not (isinstance(value, str | int) or is_finite_float):
        raise InvalidAction(f"{key} must be text, got {short_repr(value)}")
    if isinstance(value, int):
        _check_digits(key, value)
    text = str(value)
    if len(text) > MAX_TEXT_LENGTH:
        raise InvalidAction(
            f"{key} has {len(text):,} characters, over the limit of {MAX_TEXT_LENGTH:,}"
        )
    # A model's JSON can hold half a surrogate pair, which no file or socket would take.
    return text.encode(errors="backslashreplace").decode()


def _check_digits(key: str, number: int) -> None:
    if abs(number) >= 10**MAX_DIGITS:
        raise InvalidAction(f"{key} is a number of over {MAX_DIGITS} digits")


def _unknown(what: str, name: object, known: list[str]) -> str:
    """Return the message for a name that is none of the known ones."""
    if isinstance(name, str) and len(name) <= 200:
        return f"unknown {what} {name!r}.{did_you_mean(name, known)}"
    return f"unknown {what} {short_repr(name)}."
