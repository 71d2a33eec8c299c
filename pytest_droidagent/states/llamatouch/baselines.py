"""The two baselines, which compare actions as Android in the Wild does."""

import math

from ...core.action import TAPS
from ...core.element import short_class
from ...core.episode import Episode, Step
from ...core.screen import Screen

_NEAR = 0.14
#: A clickable box is grown by this much of its own size on each side: to 2.4 times.
_MARGIN = 0.7
_LAYOUTS = ("ViewGroup", "FrameLayout", "LinearLayout", "RelativeLayout", "HorizontalScrollView")

_Move = tuple[Step, Screen]


def _moves(episode: Episode) -> list[_Move]:
    return list(zip(episode.steps, episode.screens, strict=False))


def _kind(step: Step) -> str | None:
    """Typed text is not compared, nor a swipe's direction along its axis."""
    if (action := step.action) is None:
        return None
    if action.action_type in ("scroll", "swipe"):
        return "vertical" if action.direction in ("up", "down") else "horizontal"
    if action.action_type == "status":
        return "infeasible" if action.goal_status == "infeasible" else "complete"
    return "tap" if action.action_type in TAPS else action.action_type


def _share(step: Step, screen: Screen) -> tuple[float, float]:
    (x, y), (width, height) = step.point or (math.nan, math.nan), screen.size
    return x / max(1, width), y / max(1, height)


def _agree(wanted: _Move, done: _Move) -> bool:
    if (kind := _kind(wanted[0])) is None or kind != _kind(done[0]):
        return False
    if kind != "tap" or math.dist(*(points := [_share(*wanted), _share(*done)])) <= _NEAR:
        return True
    width, height = wanted[1].size
    boxes = (n.bounds for n in wanted[1].nodes if n.clickable and short_class(n) not in _LAYOUTS)
    return any(
        all(
            box.left - _MARGIN * box.width <= x * width <= box.right + _MARGIN * box.width
            and box.top - _MARGIN * box.height <= y * height <= box.bottom + _MARGIN * box.height
            for x, y in points
        )
        for box in boxes
    )


def exact_match(reference: Episode, run: Episode) -> bool:
    """Action by action, from the first. What the run does afterwards is ignored."""
    wanted, done = _moves(reference), _moves(run)
    return len(done) >= len(wanted) and all(map(_agree, wanted, done))


def lcs_match(reference: Episode, run: Episode) -> bool:
    """The longest common subsequence is the whole reference, which one pass can tell."""
    done = iter(_moves(run))
    return all(any(_agree(wanted, move) for move in done) for wanted in _moves(reference))
