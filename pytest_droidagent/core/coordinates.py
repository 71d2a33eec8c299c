"""Turns an agent's own coordinates into the device's pixels, and notices where that is missing."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from .action import TAPS, Action
from .element import Point
from .episode import Episode
from .errors import InvalidAction, short_repr
from .screen import Screen
from .touch import aimed_control, takes_touches

_SCALE = re.compile(r"([1-9]\d{0,5})(?:\.0)?(?: *[x×] *([1-9]\d{0,5}))?")  # noqa: RUF001


@dataclass(frozen=True)
class Scale:
    """What an agent calls the right and the bottom edge of the screen. ``None`` means pixels."""

    size: tuple[int, int] | None = None

    @classmethod
    def parse(cls, value: object) -> Scale:
        """Read ``1000``, ``"540x1200"``, ``(540, 1200)`` or ``"pixels"``, or raise ValueError."""
        if isinstance(value, tuple):
            text = "x".join(str(number) for number in value)
        else:
            text = str(value).strip().lower()
        if text == "pixels":
            return cls()
        found = _SCALE.fullmatch(text)
        if not found:
            raise ValueError(f"expected 1, 1000, WIDTHxHEIGHT or pixels, got {short_repr(value)}")
        return cls((int(found[1]), int(found[2] or found[1])))

    def to_pixels(self, action: Action, screen: Screen) -> Action:
        """Return the action with its coordinates in pixels, or raise ``InvalidAction``."""
        if action.x is not None and action.y is not None:
            x, y = self.pixel(action.x, action.y, screen)
            action = replace(action, x=x, y=y)
        if action.to_x is not None and action.to_y is not None:
            to_x, to_y = self.pixel(action.to_x, action.to_y, screen)
            action = replace(action, to_x=to_x, to_y=to_y)
        return action

    def pixel(self, x: float, y: float, screen: Screen) -> tuple[float, float]:
        """Return the pixel at a place on this scale. The scale's end is the last pixel."""
        if self.size is None:
            return x, y
        right, bottom = self.size
        if not (0 <= x <= right and 0 <= y <= bottom):
            raise InvalidAction(
                f"({short_repr(x)}, {short_repr(y)}) is off the screen, "
                f"on which the agent's coordinates run to ({right}, {bottom})"
            )
        width, height = screen.size
        return min(round(x / right * width), width - 1), min(round(y / bottom * height), height - 1)

    def __str__(self) -> str:
        if self.size is None:
            return "pixels"
        right, bottom = self.size
        return str(right) if right == bottom else f"{right}x{bottom}"


PIXELS = Scale()
_THOUSANDTHS = Scale((1000, 1000))
#: From this many different touches on, it is no chance that all are in one corner.
_MANY_TOUCHES = 3
#: A shrunken screenshot is taken to have at most this share of the screen's width and height.
_SHRUNKEN = 0.7


@dataclass(frozen=True)
class _Touch:
    """A tap or the start of a drag, which the agent placed by coordinates."""

    point: Point
    screen: Screen
    changed_screen: bool


def unscaled_hint(episode: Episode) -> str | None:
    """Return a note if the agent's coordinates look like something other than pixels."""
    touches = _touches_by_coordinates(episode)
    if not touches:
        return None
    if _look_like_thousandths(touches):
        return (
            "The agent's taps look unscaled: no coordinate is above 1000, on a larger screen. "
            "If its coordinates run from 0 to 1000, pass --droid-coordinates 1000."
        )
    if _look_shrunken(touches):
        return (
            "The agent's taps look unscaled: all are towards the top left, and most hit nothing. "
            "If it sees a resized screenshot, pass its size as --droid-coordinates WIDTHxHEIGHT."
        )
    return None


def _touches_by_coordinates(episode: Episode) -> list[_Touch]:
    touches = []
    for index, (step, screen) in enumerate(zip(episode.steps, episode.screens, strict=False)):
        action = step.action
        if action is None or action.x is None or step.point is None:
            continue
        if action.action_type in (*TAPS, "input_text", "drag"):
            touches.append(_Touch(step.point, screen, bool(episode.changed(index))))
    return touches


def _look_like_thousandths(touches: list[_Touch]) -> bool:
    """Whether all are within 1000, and either hit more controls if scaled or seem aimed at none."""
    if any(max(touch.point) > 1000 or max(touch.screen.size) <= 1200 for touch in touches):
        return False
    hits = sum(_hits_control(touch, PIXELS) for touch in touches)
    hits_if_scaled = sum(_hits_control(touch, _THOUSANDTHS) for touch in touches)
    if hits_if_scaled > hits:
        return True
    return _are_many(touches) and not any(_is_centred(touch) for touch in touches)


def _look_shrunken(touches: list[_Touch]) -> bool:
    """Whether there are many touches, all towards the top left, and most changed nothing."""
    for touch in touches:
        x, y = touch.point
        width, height = touch.screen.size
        if x > _SHRUNKEN * width or y > _SHRUNKEN * height:
            return False
    hits = sum(touch.changed_screen for touch in touches)
    return _are_many(touches) and hits < len(touches) / 2


def _are_many(touches: list[_Touch]) -> bool:
    return len({touch.point for touch in touches}) >= _MANY_TOUCHES


def _hits_control(touch: _Touch, scale: Scale) -> bool:
    """Whether the touch lands on a control, if its coordinates are read on this scale."""
    x, y = scale.pixel(*touch.point, touch.screen)
    control = aimed_control(touch.screen, (int(x), int(y)))
    return control is not None and takes_touches(control)


def _is_centred(touch: _Touch) -> bool:
    """Whether it is in the very middle of a view, as when an agent reads pixels from the tree."""
    return any(node.bounds.center == touch.point for node in touch.screen.nodes)
