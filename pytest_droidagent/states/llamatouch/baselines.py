"""LlamaTouch's two baseline evaluators, which compare actions as Android in the Wild does."""

import math
from typing import NamedTuple

from ...core.action import TAPS, plainest_form
from ...core.element import Bounds, short_class
from ...core.episode import Episode, Step
from ...core.screen import Screen
from ...core.touch import axis_of_movement

#: Two taps agree if they are no further apart than this, in shares of the screen's sides.
_NEAR = 0.14
#: A clickable box is grown by this much of its own size on each side: to 2.4 times.
_MARGIN = 0.7
_LAYOUTS = ("ViewGroup", "FrameLayout", "LinearLayout", "RelativeLayout", "HorizontalScrollView")


class _Move(NamedTuple):
    """A step, and the screen on which it was taken."""

    step: Step
    screen: Screen


def exact_match(reference: Episode, run: Episode) -> bool:
    """Whether the run starts with the reference's actions. What it does afterwards is ignored."""
    wanted = _moves(reference)
    done = _moves(run)
    if len(done) < len(wanted):
        return False
    return all(_agree(one, other) for one, other in zip(wanted, done, strict=False))


def lcs_match(reference: Episode, run: Episode) -> bool:
    """Whether the run holds the reference's actions in order, with any others between them."""
    missing = _moves(reference)
    for move in _moves(run):
        if missing and _agree(missing[0], move):
            del missing[0]
    return not missing


def _moves(episode: Episode) -> list[_Move]:
    pairs = zip(episode.steps, episode.screens, strict=False)
    return [_Move(step, screen) for step, screen in pairs]


def _agree(wanted: _Move, done: _Move) -> bool:
    kind = _kind(wanted)
    if kind is None or kind != _kind(done):
        return False
    return kind != "tap" or _taps_agree(wanted, done)


def _kind(move: _Move) -> str | None:
    """Return what is compared of an action: not its text, nor a swipe's way along its axis."""
    action = move.step.action
    if action is None:
        return None
    action = plainest_form(action)
    axis = axis_of_movement(move.step, move.screen)
    if axis:
        return axis
    if action.action_type == "key":
        return action.keycode
    if action.action_type == "status":
        return "infeasible" if action.goal_status == "infeasible" else "complete"
    return "tap" if action.action_type in TAPS else action.action_type


def _taps_agree(wanted: _Move, done: _Move) -> bool:
    """Whether two taps are close together, or both near one control of the reference's screen."""
    one = _relative_point(wanted)
    other = _relative_point(done)
    if one is None or other is None:
        return False
    if math.dist(one, other) <= _NEAR:
        return True
    width, height = wanted.screen.size
    points = [(x * width, y * height) for x, y in (one, other)]
    for node in wanted.screen.nodes:
        is_control = node.clickable and short_class(node) not in _LAYOUTS
        if is_control and all(_is_near(node.bounds, x, y) for x, y in points):
            return True
    return False


def _relative_point(move: _Move) -> tuple[float, float] | None:
    """Return the point of a tap as shares of the screen's width and height."""
    if move.step.point is None:
        return None
    x, y = move.step.point
    width, height = move.screen.size
    return x / max(1, width), y / max(1, height)


def _is_near(box: Bounds, x: float, y: float) -> bool:
    across = _MARGIN * box.width
    down = _MARGIN * box.height
    return box.left - across <= x <= box.right + across and box.top - down <= y <= box.bottom + down
