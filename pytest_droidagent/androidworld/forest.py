"""A screen as the accessibility forest that android_world's forwarder would send."""

from typing import Any

from android_env.proto.a11y import android_accessibility_forest_pb2

from ..core.element import FLAGS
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
    """Nodes keep their order, so that an index means the same element in both."""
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
