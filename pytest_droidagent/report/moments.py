"""An episode as people step through it: each screen, with what was done on it."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import zip_longest

from ..core.action import TAPS
from ..core.element import Bounds, Element
from ..core.episode import ENDINGS, Episode, Step
from ..core.loops import touch_point
from ..core.screen import Screen

Point = tuple[int, int]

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


@dataclass(frozen=True, eq=False)
class Moment:
    episode: Episode
    index: int
    screen: Screen
    #: ``None`` on the screen that follows the last step.
    step: Step | None

    @property
    def turn(self) -> int:
        return self.step.turn if self.step else self.episode.turns + 1

    @property
    def name(self) -> str:
        return f"Step {self.turn}" if self.step else "End"

    @property
    def anchor(self) -> str:
        """A turn's second action is ``step-3.2``."""
        if not self.step:
            return "end"
        earlier = sum(step.turn == self.turn for step in self.episode.steps[: self.index])
        return f"step-{self.turn}" + (f".{earlier + 1}" if earlier else "")

    @property
    def point(self) -> Point | None:
        return touch_point(self.step, self.screen) if self.step else None

    @property
    def control(self) -> Element | None:
        """What took the touch: the innermost element there that can, in the topmost window."""
        if not (point := self.point):
            return None
        under = [n for n in reversed(self.screen.nodes) if n.visible and n.bounds.contains(*point)]
        able = [n for n in under if n.clickable or n.long_clickable or n.editable]
        return able[0] if able else min(under, key=lambda node: node.bounds.area, default=None)

    @property
    def arrow(self) -> tuple[Point, Point] | None:
        """The way that a scroll or a swipe points."""
        action = self.step and self.step.action
        if not action or action.direction not in _DIRECTIONS:
            return None
        area = Bounds(0, 0, *self.screen.size)
        if action.index and 0 < action.index < len(self.screen.elements):
            area = self.screen.elements[action.index].bounds.clip(area)
        (x, y), (right, down) = area.center, _DIRECTIONS[action.direction]
        dx, dy = right * area.width // 4, down * area.height // 6
        return (x - dx, y - dy), (x + dx, y + dy)

    @property
    def caption(self) -> str:
        """The action in words."""
        if not self.step:
            return "The last screen"
        if not (action := self.step.action):
            return "No valid action" if self.step.error else "No recorded action"
        kind, target = action.action_type, self._target()
        if kind in TAPS:
            return f"{_VERBS[kind]} {target or f'element {action.index}'}"
        if kind == "input_text":
            return f"Type “{action.text}”" + (f" in {target}" if target else "")
        if kind == "status":
            infeasible = action.goal_status == "infeasible"
            return f"Declare the task {'infeasible' if infeasible else 'complete'}"
        return {
            "open_app": f"Open {action.app_name}",
            "answer": f"Answer “{action.text}”",
            "scroll": f"Scroll {action.direction}",
            "swipe": f"Swipe {action.direction}",
        }.get(kind) or _VERBS.get(kind, kind)

    @property
    def badge(self) -> str:
        """What to write on the screen, where a ring or an arrow does not say it all."""
        if not (action := self.step and self.step.action):
            return ""
        if action.action_type == "status":
            return "Infeasible" if action.goal_status == "infeasible" else "Done"
        if action.text:
            return f"“{action.text}”"
        return "" if self.point or self.arrow else self.caption

    @property
    def deed(self) -> str:
        """What the agent did here, or why it did nothing."""
        return self.caption if self.step else f"Nothing: {ENDINGS[self.episode.ending]}"

    def _target(self) -> str:
        if self.step and self.step.target:
            return f"“{self.step.target}”"
        return "at ({}, {})".format(*point) if (point := self.point) else ""


def moments(episode: Episode) -> list[Moment]:
    pairs = zip_longest(episode.screens, episode.steps)
    return [Moment(episode, i, screen or Screen(), step) for i, (screen, step) in enumerate(pairs)]
