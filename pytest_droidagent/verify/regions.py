"""Finds the two regions of a touch: the control, and the group that it belongs to."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..core.element import Bounds, Element, Point
from ..core.screen import Screen
from ..core.touch import aimed_control, nodes_under

#: A node with less than this multiple of the control's area merely wraps it.
CLEARLY_LARGER = 1 / 0.9
#: Where nothing better is known, the control reaches this far around the point, and the group
#: this far around the control. Both are shares of the screen's shorter side.
CONTROL_REACH = 0.07
GROUP_REACH = 0.3
#: The paper's thresholds for its detector's boxes: the pixels by which a tap may miss one, and
#: the least intersection over union with a text field.
MARGIN = 50
OVERLAP = 0.4


@dataclass(frozen=True)
class Detected:
    """The boxes that Tree-of-Lens's detector found on a screenshot."""

    controls: Sequence[Bounds] = ()
    groups: Sequence[Bounds] = ()


@dataclass(frozen=True)
class Regions:
    """The paper's local and global regions. ``group`` holds ``control``, which holds ``point``."""

    point: Point
    control: Bounds
    group: Bounds


def find_regions(
    screen: Screen, point: Point, detected: Detected | None = None, field: Bounds | None = None
) -> Regions:
    """Return the regions of a touch, from a detector's boxes, else the hierarchy, else the point.

    ``field`` is the text field that was typed into, where a data set gives it.
    """
    width, height = screen.size
    x = min(max(point[0], 0), width - 1)
    y = min(max(point[1], 0), height - 1)
    point = (x, y)
    pixel = Bounds(x, y, x + 1, y + 1)
    whole = Bounds(0, 0, width, height)
    detected = detected or Detected()
    control_node, group_node = find_nodes(screen, point)

    control = _detected_control(detected, point, field) or field
    if control is None and control_node:
        control = control_node.bounds
    if control is None:
        control = grow(pixel, round(CONTROL_REACH * min(width, height)))
    control = union(control, pixel).clip(whole)

    group = _smallest(box for box in detected.groups if box.contains(x, y))
    if group is None and group_node:
        group = group_node.bounds
    if group is None:
        group = grow(control, round(GROUP_REACH * min(width, height)))
    group = union(group, control).clip(whole)
    return Regions(point, control, group)


def find_nodes(screen: Screen, point: Point) -> tuple[Element | None, Element | None]:
    """Return the control under the point and its group, as far as the hierarchy has them.

    The group is the first node, from the control outwards, that holds more than one leaf.
    """
    control = aimed_control(screen, point)
    if control is None:
        return None, None
    if len(leaves(control, screen)) > 1:
        return control, control
    if control.parent:
        outwards = list(control.ancestors())
    else:  # Some traces hold a flat list of elements.
        outwards = sorted(nodes_under(screen, point), key=lambda node: node.bounds.area)
    for node in outwards:
        is_larger = node.bounds.area >= CLEARLY_LARGER * control.bounds.area
        if is_larger and len(leaves(node, screen)) > 1:
            return control, node
    return control, None


def leaves(node: Element, screen: Screen) -> list[Element]:
    """Return a node's visible leaves or, in a flat list of elements, those that lie within it."""
    if node.parent or node.children:
        return [part for part in node.walk() if part.visible and not part.children]
    others = [root for root in screen.roots if root.visible and root is not node]
    return [other for other in others if node.bounds.encloses(other.bounds)] or [node]


def _detected_control(detected: Detected, point: Point, field: Bounds | None) -> Bounds | None:
    boxes = detected.controls
    if field:
        return _smallest(box for box in boxes if _intersection_over_union(box, field) >= OVERLAP)
    hit = [box for box in boxes if box.contains(*point)]
    nearly_hit = [box for box in boxes if grow(box, MARGIN).contains(*point)]
    return _smallest(hit or nearly_hit)


def _smallest(boxes: Iterable[Bounds]) -> Bounds | None:
    return min(boxes, key=lambda box: box.area, default=None)


def _intersection_over_union(one: Bounds, other: Bounds) -> float:
    shared = one.clip(other).area
    return shared / (one.area + other.area - shared) if shared else 0


def grow(box: Bounds, margin: int) -> Bounds:
    """Return a box with a margin added on each side."""
    return Bounds(box.left - margin, box.top - margin, box.right + margin, box.bottom + margin)


def union(one: Bounds, other: Bounds) -> Bounds:
    """Return the smallest box that holds both."""
    return Bounds(
        min(one.left, other.left),
        min(one.top, other.top),
        max(one.right, other.right),
        max(one.bottom, other.bottom),
    )
