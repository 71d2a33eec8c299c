"""Finds the two regions of a touch: the control, and the group that it belongs to."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..core.element import Bounds, Element
from ..core.screen import Screen

Point = tuple[int, int]

#: Nothing that takes this share of the screen is a control: it is a list, a page or a canvas.
LARGEST_CONTROL = 0.4
#: A node with less than this multiple of the control's area merely wraps it.
CLEARLY_LARGER = 1 / 0.9
#: Half the sides of the boxes around a bare point, as shares of the screen's shorter side.
AROUND_POINT = 0.07, 0.3
#: The paper's thresholds for its detector's boxes: a tap's miss in pixels, and a field's IoU.
MARGIN, OVERLAP = 50, 0.4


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
    """From a detector's boxes, else the hierarchy, else the point. ``field`` is typed into."""
    whole = Bounds(0, 0, *screen.size)
    point = min(max(point[0], 0), whole.right - 1), min(max(point[1], 0), whole.bottom - 1)
    control, group = _from_detector(detected or Detected(), point, field)
    if not (control and group):
        node, around = find_nodes(screen, point)
        control = control or field or (node.bounds if node else None)
        group = group or (around.bounds if around else None)
    near, far = (round(share * min(screen.size)) for share in AROUND_POINT)
    dot = Bounds(*point, point[0] + 1, point[1] + 1)
    control = union(control or grow(dot, near), dot).clip(whole)
    return Regions(point, control, union(group or grow(control, far), control).clip(whole))


def find_nodes(screen: Screen, point: Point) -> tuple[Element | None, Element | None]:
    """The control under the point and its group, as far as the hierarchy has them."""
    limit = LARGEST_CONTROL * screen.size[0] * screen.size[1]
    under = [node for node in screen.nodes if node.visible and node.bounds.contains(*point)]
    small = [node for node in under if node.bounds.area < limit]
    active = [node for node in small if node.clickable or node.long_clickable or node.editable]
    control = _topmost(active or small, point)
    if control is None:
        return None, None
    if len(leaves(control, screen)) > 1:
        return control, control
    around = control.ancestors() if control.parent else sorted(under, key=lambda n: n.bounds.area)
    larger = (n for n in around if n.bounds.area >= CLEARLY_LARGER * control.bounds.area)
    return control, next((node for node in larger if len(leaves(node, screen)) > 1), None)


def _topmost(nodes: list[Element], point: Point) -> Element | None:
    """A dump does not say what covers what, but agents aim at the middle of what they see."""
    boxes = {node.bounds for node in nodes}
    inner = [n for n in nodes if not any(b != n.bounds and b.clip(n.bounds) == b for b in boxes)]
    # Of two with one rectangle, the later is inside the earlier or is drawn over it.
    return min(
        reversed(inner), key=lambda n: (n.bounds.center != point, n.bounds.area), default=None
    )


def leaves(node: Element, screen: Screen) -> list[Element]:
    """The visible leaves of a node; in a flat list of elements, those that lie within it."""
    if node.parent or node.children:
        return [other for other in node.walk() if other.visible and not other.children]
    within = (n for n in screen.roots if n.visible and n.bounds.clip(node.bounds) == n.bounds)
    return [other for other in within if other is not node] or [node]


def _from_detector(
    detected: Detected, point: Point, field: Bounds | None
) -> tuple[Bounds | None, Bounds | None]:
    control = (
        _smallest(box for box in detected.controls if _iou(box, field) >= OVERLAP)
        if field
        else _smallest(box for box in detected.controls if box.contains(*point))
        or _smallest(box for box in detected.controls if grow(box, MARGIN).contains(*point))
    )
    return control, _smallest(box for box in detected.groups if box.contains(*point))


def _smallest(boxes: Iterable[Bounds]) -> Bounds | None:
    return min(boxes, key=lambda box: box.area, default=None)


def _iou(one: Bounds, other: Bounds) -> float:
    shared = one.clip(other).area
    return shared / (one.area + other.area - shared) if shared else 0


def grow(box: Bounds, margin: int) -> Bounds:
    return Bounds(box.left - margin, box.top - margin, box.right + margin, box.bottom + margin)


def union(one: Bounds, other: Bounds) -> Bounds:
    lefts, tops, rights, bottoms = zip(one, other, strict=True)
    return Bounds(min(lefts), min(tops), max(rights), max(bottoms))
