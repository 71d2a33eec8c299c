"""Answers "which control was tapped?". The uses differ on purpose, and each has its function.

``touched_control``
    The view to which Android gives the touch.
``aimed_control``
    The control that the agent meant, which is never a whole list or page.
``touched_label`` and ``touched_name``
    What to call the place in a step's caption.
``touch_reaches``
    Whether the touch counts as one on a given element, such as the label of a row.
"""

import math
from typing import Literal

from .action import Action, locate
from .element import Element, Point, name_of
from .episode import Step
from .errors import InvalidAction
from .screen import Screen

#: Touches that are closer than this share of the screen's width are the same touch.
JITTER = 0.02
#: Nothing that takes this share of the screen is aimed at: it is a list, a page or a canvas.
LARGEST_CONTROL = 0.4


def touch_point(step: Step, screen: Screen) -> Point | None:
    """Return where a step touched the screen, also if its trace has the action alone."""
    if step.point:
        return step.point
    if step.action is None:
        return None
    try:
        return step.action.point(screen)
    except InvalidAction:
        return None


def finger_path(step: Step, screen: Screen) -> tuple[Point, ...]:
    """Return the places that a step named: a tap's, a drag's two, or a scroll's starting point."""
    action = step.action
    start = touch_point(step, screen)
    if action is None:
        return (start,) if start else ()
    try:
        start = start or locate(None, action.x, action.y, screen)
        end = _drag_end(action, screen)
    except InvalidAction:
        return ()
    return tuple(point for point in (start, end) if point)


def _drag_end(action: Action, screen: Screen) -> Point | None:
    """Like ``Action.end_point``, but it may be off the screen, as in a recorded drag."""
    if action.to_x is None or action.to_y is None:
        return action.end_point(screen)
    return int(action.to_x), int(action.to_y)


def axis_of_movement(step: Step, screen: Screen) -> Literal["vertical", "horizontal"] | None:
    """Return along which axis a scroll, a swipe or a drag mostly moved; else ``None``."""
    action = step.action
    if action and action.action_type in ("scroll", "swipe"):
        return "vertical" if action.direction in ("up", "down") else "horizontal"
    match finger_path(step, screen):
        case (x, y), (to_x, to_y):
            return "vertical" if abs(to_y - y) >= abs(to_x - x) else "horizontal"
    return None


def same_touch(a: Point, b: Point, screen: Screen) -> bool:
    """Whether two touches are too close together to mean different things."""
    return math.dist(a, b) <= JITTER * screen.size[0]


def nodes_under(screen: Screen, point: Point) -> list[Element]:
    """Return the visible nodes that hold the point, in document order."""
    return [node for node in screen.nodes if node.visible and node.bounds.contains(*point)]


def touched_control(screen: Screen, point: Point) -> Element | None:
    """Return the innermost view at the point that takes touches, in the topmost window.

    Where none does, return the smallest view there.
    """
    topmost_first = nodes_under(screen, point)[::-1]
    for node in topmost_first:
        if takes_touches(node):
            return node
    return _smallest(topmost_first)


def aimed_control(screen: Screen, point: Point) -> Element | None:
    """Return the control that an agent meant by touching the point.

    A dump does not say what covers what, but agents aim at the middle of what they see.
    """
    width, height = screen.size
    largest = LARGEST_CONTROL * width * height
    small = [node for node in nodes_under(screen, point) if node.bounds.area < largest]
    candidates = [node for node in small if takes_touches(node)] or small
    innermost = [node for node in candidates if not _encloses_another(node, candidates)]
    # Of two with one rectangle, the later is inside the earlier or is drawn over it.
    return _centred_or_smallest(innermost[::-1], point)


def touched_label(screen: Screen, point: Point) -> str:
    """Return the words under the point, or an empty string.

    This is for other tools' traces, whose trees also hold views that are hidden or covered.
    """
    labelled = [node for node in screen.nodes if node.label and node.bounds.contains(*point)]
    node = _centred_or_smallest(labelled, point)
    return node.label if node else ""


def touched_name(screen: Screen, point: Point) -> str:
    """Return the name that the step would have had if the agent had given an element's index."""
    offered = [element for element in screen.elements if element.bounds.contains(*point)]
    element = _smallest(offered)
    return name_of(element) if element else ""


def touch_reaches(point: Point, element: Element) -> bool:
    """Whether a touch lands on the element, or on the row or button whose label it is."""
    if _is_on_or_inside(point, element):
        return True
    control = next((node for node in (element, *element.ancestors()) if node.clickable), None)
    if control is None or not _is_on_or_inside(point, control):
        return False
    inner_controls = [node for node in control.walk() if node.clickable and node is not control]
    return not any(_is_on_or_inside(point, node) for node in inner_controls)


def _is_on_or_inside(point: Point, node: Element) -> bool:
    """Like ``Bounds.contains``, but with the right and bottom edges, as LlamaTouch counts them."""
    x, y = point
    left, top, right, bottom = node.bounds
    return left <= x <= right and top <= y <= bottom


def takes_touches(node: Element) -> bool:
    """Whether a tap or a long press on the view itself does something."""
    return node.clickable or node.long_clickable or node.editable


def _encloses_another(node: Element, nodes: list[Element]) -> bool:
    others = (other.bounds for other in nodes if other.bounds != node.bounds)
    return any(node.bounds.encloses(bounds) for bounds in others)


def _smallest(nodes: list[Element]) -> Element | None:
    return min(nodes, key=lambda node: node.bounds.area, default=None)


def _centred_or_smallest(nodes: list[Element], point: Point) -> Element | None:
    centred = [node for node in nodes if node.bounds.center == point]
    return _smallest(centred or nodes)
