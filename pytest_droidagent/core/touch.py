"""Answers "which control was tapped?". The uses differ on purpose, and each has its function.

``touched_control``
    The view to which Android gives the touch.
``aimed_control``
    The control that the agent meant, which is never a whole list or page.
``touched_label`` and ``touched_name``
    What to call the place in a step's caption.
``touch_reaches``
    Whether the touch counts as one on a given element, such as the label of a row.
``same_control`` and ``same_scroller``
    Whether a second touch, or a second scroll, must do what a first one did.
"""

import math
import re
from typing import Literal

from .action import Action, locate
from .element import Element, Point, name_of
from .episode import Step
from .errors import InvalidAction
from .screen import STATUS_BAR, Screen

#: Touches that are closer than this share of the screen's width are the same touch.
JITTER = 0.02
#: Nothing that takes this share of the screen is aimed at: it is a list, a page or a canvas.
LARGEST_CONTROL = 0.4
#: A leaf that says nothing and takes this share of the screen is a canvas, unless it is a button.
_SMALLEST_CANVAS = 0.05
#: Finds in a view's class or id that it matters where it is touched.
_PLACE_MATTERS = re.compile(
    r"(?i:seek_?bar|slider|rating_?bar|canvas)|(Picker|(Surface|Texture|Web|Map)View)$"
)
#: The pixels by which two names of one place may differ, as scales round.
_ROUNDING = 2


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


def same_control(screen: Screen, first: Point, second: Point) -> bool:
    """Whether a touch at ``second`` goes to the control that one at ``first`` went to.

    On a slider or a canvas, and where the tree shows no control, it must be at the same place.
    """
    if math.dist(first, second) <= _ROUNDING:
        return True
    control = aimed_control(screen, first)
    if control is None or not control.bounds.contains(*second):
        return False
    if _place_matters(screen, first) or _place_matters(screen, second):
        return False
    if "clickable" in control.unrecorded:
        rivals = [node for node in nodes_under(screen, second) if not node.bounds.contains(*first)]
        return not any(_may_take_touch(rival, control, second, screen) for rival in rivals)
    same_taker = touched_control(screen, first) is touched_control(screen, second)
    return same_taker and aimed_control(screen, second) is control


def _place_matters(screen: Screen, point: Point) -> bool:
    """Whether the point is on a slider or on a canvas."""
    node = aimed_control(screen, point)
    if node is None:
        return True
    if _is_slider_or_canvas(node) or any(map(_is_slider, nodes_under(screen, point))):
        return True
    is_bare = not (node.children or node.text or node.editable or "Button" in node.class_name)
    return is_bare and node.bounds.area >= _SMALLEST_CANVAS * screen.size[0] * screen.size[1]


def _is_slider(node: Element) -> bool:
    return node.class_name.endswith(("SeekBar", "Slider", "RatingBar"))


def _is_slider_or_canvas(node: Element) -> bool:
    return any(_PLACE_MATTERS.search(name) for name in (node.class_name, node.resource_id))


def _may_take_touch(rival: Element, control: Element, point: Point, screen: Screen) -> bool:
    """Whether another view at the point may take the touch, in a tree that has no flags.

    Such a tree also holds covered views, which come earlier than what covers them.
    """
    if rival.bounds.center == point:
        return True
    if control.bounds.encloses(rival.bounds) and rival.class_name.endswith(("TextView", "Layout")):
        return False
    if (rival.class_name, rival.bounds.area) == (control.class_name, control.bounds.area):
        # Views of one kind overlap on a dial, where the nearest takes the touch.
        return math.dist(point, rival.bounds.center) < math.dist(point, control.bounds.center)
    return screen.nodes.index(rival) > screen.nodes.index(control)


def same_scroller(screen: Screen, first: Point, second: Point) -> bool:
    """Whether scrolls that begin at two points move the same view."""
    if math.dist(first, second) <= _ROUNDING:
        return True
    if not screen.roots or _is_at_edge(screen, first) != _is_at_edge(screen, second):
        return False
    return _scrollers(screen, first) == _scrollers(screen, second)


def _is_at_edge(screen: Screen, point: Point) -> bool:
    """Whether a stroke from here is one of Android's own, like Back or pulling the shade down."""
    width, height = screen.size
    margin = STATUS_BAR * height
    is_inside = JITTER * width < point[0] < (1 - JITTER) * width
    return not (is_inside and margin < point[1] < height - margin)


def _scrollers(screen: Screen, point: Point) -> list[Element]:
    return [node for node in nodes_under(screen, point) if node.scrollable or _is_slider(node)]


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
