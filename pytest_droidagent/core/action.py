"""An agent's action, in android_world's vocabulary with drags and keys added."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any

from . import field_values, keys
from .errors import InvalidAction, did_you_mean, short_repr
from .field_values import MAX_DIGITS as MAX_DIGITS
from .field_values import MAX_SECONDS as MAX_SECONDS
from .field_values import MAX_TEXT_LENGTH as MAX_TEXT_LENGTH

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
    "drag": None,
    "key": "keycode",
}
_PLACE = ("index", "x", "y")
#: The fields that each type uses. Any other makes the action invalid, so that none is ignored.
FIELDS_OF_TYPE: dict[str, tuple[str, ...]] = {
    "click": _PLACE,
    "double_tap": _PLACE,
    "long_press": (*_PLACE, "seconds"),
    "input_text": (*_PLACE, "text", "clear_text", "press_enter"),
    "keyboard_enter": (),
    "scroll": (*_PLACE, "direction"),
    "swipe": (*_PLACE, "direction"),
    "navigate_home": (),
    "navigate_back": (),
    "open_app": ("app_name",),
    "wait": ("seconds",),
    "answer": ("text",),
    "status": ("goal_status", "text"),
    "drag": (*_PLACE, "to_index", "to_x", "to_y", "seconds"),
    "key": ("keycode",),
}
_KEYS_WITH_A_TYPE = {
    "KEYCODE_BACK": "navigate_back",
    "KEYCODE_HOME": "navigate_home",
    "KEYCODE_ENTER": "keyboard_enter",
}
#: How long a long press, a drag or a wait takes if it is not told.
DEFAULT_SECONDS = 1.0


@dataclass(frozen=True, repr=False)
class Action:
    """One thing to do. ``index`` is a position in the ``elements`` of the screen last seen."""

    action_type: str
    index: int | None = None
    #: Whole pixels in a stored step. An agent that has ``coordinates`` gives them on its scale.
    #: The type names ``int`` too, so that a stored whole number is read back as one.
    x: int | float | None = None
    y: int | float | None = None
    text: str | None = None
    direction: str | None = None
    goal_status: str | None = None
    app_name: str | None = None
    keycode: str | None = None
    clear_text: bool | None = None
    #: android_world ends all typing with Enter; ``False`` leaves that out.
    press_enter: bool | None = None
    #: Where a drag ends.
    to_index: int | None = None
    to_x: int | float | None = None
    to_y: int | float | None = None
    #: How long a long press, a drag or a wait takes.
    seconds: int | float | None = None

    @classmethod
    def parse(cls, value: object) -> Action:
        """Return a valid action from an ``Action`` or a dict, or raise ``InvalidAction``.

        Numbers and text are converted as android_world converts them. Coordinates between 0 and 1
        are kept, since they are shares of the screen and no pixels.
        """
        action = read_exactly(value)
        x, y = _rounded_down(action.x, action.y)
        to_x, to_y = _rounded_down(action.to_x, action.to_y)
        return replace(action, x=x, y=y, to_x=to_x, to_y=to_y)

    @property
    def ends_with_enter(self) -> bool:
        """Whether Enter follows the text. Merely clearing a field presses none, unless told to."""
        return bool(self.text) if self.press_enter is None else self.press_enter

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that are set."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value is not None}

    def without_place(self) -> Action:
        """Return the action without its indices and coordinates."""
        return replace(self, index=None, x=None, y=None, to_index=None, to_x=None, to_y=None)

    def element(self, screen: Screen) -> Element | None:
        """Return the element that ``index`` names. Raise ``InvalidAction`` if there is none."""
        return None if self.index is None else _element_at(self.index, screen)

    def point(self, screen: Screen) -> Point | None:
        """Return where a tap or a text input touches the screen, or where a drag starts."""
        if self.action_type not in (*TAPS, "input_text", "drag"):
            return None
        return locate(self.index, self.x, self.y, screen)

    def end_point(self, screen: Screen) -> Point | None:
        """Return where a drag ends."""
        return locate(self.to_index, self.to_x, self.to_y, screen)

    def __repr__(self) -> str:
        arguments = []
        for name, value in self.to_dict().items():
            if name != "action_type":
                shown = repr(value) if isinstance(value, str) else short_repr(value)
                arguments.append(f"{name}={shown}")
        return f"{self.action_type}({', '.join(arguments)})"


_FIELD_NAMES = [field.name for field in fields(Action)]


def plainest_form(action: Action) -> Action:
    """Return a form that is equal for actions which differ only in their spelling."""
    if action.action_type == "key" and action.keycode in _KEYS_WITH_A_TYPE:
        return Action(_KEYS_WITH_A_TYPE[action.keycode])
    given = action.to_dict()
    if action.action_type == "input_text":
        given["press_enter"] = action.ends_with_enter
    if action.seconds == DEFAULT_SECONDS:
        del given["seconds"]
    if action.app_name:
        given["app_name"] = action.app_name.lower()
    return Action(**{name: value for name, value in given.items() if not _is_blank(value)})


def locate(index: int | None, x: float | None, y: float | None, screen: Screen) -> Point | None:
    """Return the pixel that an index or coordinates name, or raise ``InvalidAction``."""
    if index is not None:
        return _element_at(index, screen).bounds.center
    if x is None or y is None:
        return None
    place = f"({short_repr(x)}, {short_repr(y)})"
    if _are_shares(x, y):
        raise InvalidAction(
            f"{place} is no pixel. If these are shares of the screen, pass --droid-coordinates 1"
        )
    width, height = screen.size
    if not (0 <= x < width and 0 <= y < height):
        raise InvalidAction(f"{place} is off the {width}x{height} screen")
    return int(x), int(y)


def _element_at(index: int, screen: Screen) -> Element:
    count = len(screen.elements)
    if not 0 <= index < count:
        raise InvalidAction(f"no element {short_repr(index)}: the screen has {count} elements")
    return screen.elements[index]


def _are_shares(x: float, y: float) -> bool:
    """Whether coordinates can only be meant as shares of the screen's width and height."""
    return 0 <= x <= 1 and 0 <= y <= 1 and (0 < x < 1 or 0 < y < 1)


def _rounded_down(x: float | None, y: float | None) -> tuple[float | None, float | None]:
    if x is None or y is None or _are_shares(x, y):
        return x, y
    return int(x), int(y)


def read_exactly(value: object) -> Action:
    """Return a valid action whose coordinates are not rounded, or raise ``InvalidAction``."""
    if isinstance(value, Action):
        value = value.to_dict()
    if not isinstance(value, Mapping):
        raise InvalidAction(f"expected an Action or a dict, got {short_repr(value)}")
    given = {key: _convert(key, item) for key, item in value.items() if item is not None}
    if "action_type" not in given:
        raise InvalidAction("the action has no action_type")
    action = Action(**given)
    _check_required_fields(action)
    _check_places(action)
    if action.action_type == "input_text" and _has_half_a_character(value.get("text")):
        raise InvalidAction("the text has half a surrogate pair, which is no character")
    unused = unused_fields(given)
    if unused:
        takes = ", ".join(FIELDS_OF_TYPE[action.action_type]) or "no field"
        raise InvalidAction(f"{action.action_type} cannot use {unused[0]}: it takes {takes}")
    return action


def _has_half_a_character(text: object) -> bool:
    return isinstance(text, str) and re.search(r"[\ud800-\udfff]", text) is not None


def unused_fields(given: Mapping[str, Any]) -> list[str]:
    """Return the fields of an action that ask for something which its type does not do.

    Empty text and ``False`` ask for nothing. Models that must fill in every field send them.
    """
    used = ("action_type", *FIELDS_OF_TYPE.get(given["action_type"], _FIELD_NAMES))
    filled = [name for name, value in given.items() if not _is_blank(value)]
    return [name for name in filled if name not in used]


def _is_blank(value: object) -> bool:
    return value is None or value is False or value == ""


def _check_required_fields(action: Action) -> None:
    kind = action.action_type
    if kind not in ACTION_TYPES:
        raise InvalidAction(_unknown("action_type", kind, known=list(ACTION_TYPES)))
    required = ACTION_TYPES[kind]
    only_clears = kind == "input_text" and action.clear_text
    if required and not getattr(action, required) and not only_clears:
        raise InvalidAction(f"{kind} needs {required}")
    if action.direction and action.direction not in DIRECTIONS:
        raise InvalidAction(f"direction must be one of {', '.join(DIRECTIONS)}")


def _check_places(action: Action) -> None:
    kind = action.action_type
    if action.index is not None and (action.x is not None or action.y is not None):
        raise InvalidAction("give either an index or x and y, not both")
    if (action.x is None) != (action.y is None):
        raise InvalidAction("x and y go together")
    if kind in (*TAPS, "drag") and action.index is None and action.x is None:
        raise InvalidAction(f"{kind} needs an index, or x and y")

    if action.to_index is not None and (action.to_x is not None or action.to_y is not None):
        raise InvalidAction("give either to_index or to_x and to_y, not both")
    if (action.to_x is None) != (action.to_y is None):
        raise InvalidAction("to_x and to_y go together")
    if kind == "drag" and action.to_index is None and action.to_x is None:
        raise InvalidAction("drag needs to_index, or to_x and to_y")


def _convert(key: Any, value: Any) -> Any:
    """Return a field's value in the field's type, and in a form that can be stored."""
    if not isinstance(key, str) or key not in _FIELD_NAMES:
        raise InvalidAction(_unknown("key", key, known=_FIELD_NAMES))
    if key in ("clear_text", "press_enter"):
        return field_values.to_flag(key, value)
    if key in ("index", "to_index"):
        return field_values.to_whole_number(key, value)
    if key in ("x", "y", "to_x", "to_y"):
        return field_values.to_number(key, value)
    if key == "seconds":
        return field_values.to_seconds(value)
    text = field_values.to_text(key, value)
    if text and key == "keycode":
        return keys.keycode(text)
    if text and key == "goal_status":
        return field_values.to_goal_status(text)
    return text


def _unknown(what: str, name: object, known: list[str]) -> str:
    """Return the message for a name that is none of the known ones."""
    if isinstance(name, str) and len(name) <= 200:
        return f"unknown {what} {name!r}.{did_you_mean(name, known)}"
    return f"unknown {what} {short_repr(name)}."
