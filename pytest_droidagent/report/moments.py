"""The captions and marks with which a report shows each screen of an episode."""

from __future__ import annotations

import math

from ..core.action import TAPS, Action
from ..core.alignment import Moment
from ..core.element import Bounds, Point
from ..core.episode import ENDINGS
from ..core.touch import touched_name

_VERBS = {
    "click": "Tap",
    "double_tap": "Double-tap",
    "long_press": "Long-press",
    "keyboard_enter": "Press Enter",
    "navigate_home": "Go home",
    "navigate_back": "Go back",
    "wait": "Wait",
}
_DIRECTIONS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}


class CaptionedMoment(Moment):
    """A screen and its step, with what the pages and pictures write and draw on it."""

    @property
    def name(self) -> str:
        """The heading, such as "Step 3"."""
        return f"Step {self.turn}" if self.step else "End"

    @property
    def anchor(self) -> str:
        """The name in a page's address: ``step-3``, or ``step-3.2`` for a turn's second action."""
        if self.step is None:
            return "end"
        earlier = sum(step.turn == self.turn for step in self.episode.steps[: self.index])
        if earlier:
            return f"step-{self.turn}.{earlier + 1}"
        return f"step-{self.turn}"

    @property
    def arrow(self) -> tuple[Point, Point] | None:
        """The tail and the tip of the arrow that shows a drag, a scroll or a swipe."""
        path = self.path
        if len(path) == 2:
            return path[0], path[1]
        action = self.step.action if self.step else None
        if action is None or action.direction not in _DIRECTIONS:
            return None
        area = Bounds(0, 0, *self.screen.size)
        if action.index and 0 < action.index < len(self.screen.elements):
            area = self.screen.elements[action.index].bounds.clip(area)
        x, y = path[0] if path else area.center
        right, down = _DIRECTIONS[action.direction]
        dx = right * area.width // 4
        dy = down * area.height // 6
        return (x - dx, y - dy), (x + dx, y + dy)

    @property
    def arrowhead(self) -> list[Point]:
        """The outer ends of the two strokes at the arrow's tip."""
        if self.arrow is None:
            return []
        (tail_x, tail_y), (tip_x, tip_y) = self.arrow
        backwards = math.atan2(tail_y - tip_y, tail_x - tip_x)
        length = min(self.screen.size) / 10
        return [
            (round(tip_x + length * math.cos(angle)), round(tip_y + length * math.sin(angle)))
            for angle in (backwards - math.pi / 4, backwards + math.pi / 4)
        ]

    @property
    def caption(self) -> str:
        """The action in words."""
        if self.step is None:
            return "The last screen"
        action = self.step.action
        if action is None:
            return "No valid action" if self.step.error else "No recorded action"
        if action.seconds is None:
            return self._describe(action)
        return f"{self._describe(action)} for {action.seconds:g} s"

    def _describe(self, action: Action) -> str:
        kind = action.action_type
        target = self._target()
        if kind in TAPS:
            target = target or f"element {action.index}"
            return f"{_VERBS[kind]} {target}"
        if kind == "drag":
            return self._describe_drag(action)
        if kind == "key":
            return f"Press the key {str(action.keycode).removeprefix('KEYCODE_')}"
        if kind == "input_text" and action.clear_text and not action.text:
            return f"Clear the field {target}".strip()
        if kind == "input_text":
            return f"Type “{action.text}” in {target}" if target else f"Type “{action.text}”"
        if kind == "status":
            claim = "infeasible" if action.goal_status == "infeasible" else "complete"
            words = f": “{action.text}”" if action.text else ""
            return f"Declare the task {claim}{words}"
        if kind == "open_app":
            return f"Open {action.app_name}"
        if kind == "answer":
            return f"Answer “{action.text}”"
        if kind in ("scroll", "swipe"):
            return f"{kind.capitalize()} {action.direction}"
        return _VERBS.get(kind, kind)

    def _describe_drag(self, action: Action) -> str:
        if len(self.path) != 2:
            return "Drag"
        start, end = self.path
        origin = self.step.target if self.step else ""
        goal = touched_name(self.screen, end) if action.to_index is not None else ""
        return f"Drag from {_name_or_place(origin, start)} to {_name_or_place(goal, end)}"

    @property
    def badge(self) -> str:
        """What to write on the screen, where a ring or an arrow does not say it all."""
        action = self.step.action if self.step else None
        if action is None:
            return ""
        if action.action_type == "status":
            return "Infeasible" if action.goal_status == "infeasible" else "Done"
        if action.text:
            return f"“{action.text}”"
        if self.point or self.arrow:
            return ""
        return self.caption

    @property
    def what_was_done(self) -> str:
        """The caption or, on the last screen, why the agent did nothing more."""
        return self.caption if self.step else f"Nothing: {ENDINGS[self.episode.ending]}"

    def _target(self) -> str:
        if self.step and self.step.target:
            return f"“{self.step.target}”"
        if self.point:
            x, y = self.point
            return f"at ({x}, {y})"
        return ""


def _name_or_place(name: str, point: Point) -> str:
    x, y = point
    return f"“{name}”" if name else f"({x}, {y})"
