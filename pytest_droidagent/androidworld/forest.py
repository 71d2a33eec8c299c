"""A screen as the accessibility forest that android_world's forwarder sends, and back."""

from typing import Any

from android_env.proto.a11y import android_accessibility_forest_pb2

from ..core.element import FLAGS, Bounds, Element
from ..core.screen import Screen

_FLAGS = {flag: "is_visible_to_user" if flag == "visible" else f"is_{flag}" for flag in FLAGS}
_TEXTS = {
    "class_name": "class_name",
    "description": "content_description",
    "hint": "hint_text",
    "package": "package_name",
    "resource_id": "view_id_resource_name",
    "text": "text",
}


def to_forest(screen: Screen) -> Any:
    """The forest of a screen. Nodes keep their order, so an index means the same in both."""
    forest = android_accessibility_forest_pb2.AndroidAccessibilityForest()
    for number, root in enumerate(screen.roots):
        window = forest.windows.add(id=number, bounds_in_screen=root.bounds._asdict())
        ids = {node: position for position, node in enumerate(root.walk())}
        for node, position in ids.items():
            window.tree.nodes.add(
                unique_id=position,
                window_id=number,
                bounds_in_screen=node.bounds._asdict(),
                child_ids=[ids[child] for child in node.children],
                **{theirs: getattr(node, ours) for ours, theirs in (_TEXTS | _FLAGS).items()},
            )
    return forest


def from_forest(forest: Any) -> tuple[list[Element], list[Element]]:
    """A forest's roots, and every node in its own order, which need not be the tree's."""
    nodes: list[Element] = []
    for window in forest.windows:
        made = {node.unique_id: _element(node) for node in window.tree.nodes}
        for node in window.tree.nodes:
            parent = made[node.unique_id]
            parent.children = [made[child] for child in node.child_ids if child in made]
            for child in parent.children:
                child.parent = parent
        nodes += made.values()
    return [node for node in nodes if node.parent is None], nodes


def _element(node: Any) -> Element:
    box = node.bounds_in_screen
    facts = {ours: getattr(node, theirs) for ours, theirs in (_TEXTS | _FLAGS).items()}
    return Element(Bounds(box.left, box.top, box.right, box.bottom), **facts)
