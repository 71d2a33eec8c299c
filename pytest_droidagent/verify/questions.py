"""Takes from a trace the little that verifying needs, so that a large run fits in memory."""

from __future__ import annotations

import zlib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from ..core.action import TAPS
from ..core.element import Element, short_class, short_id
from ..core.episode import Episode, Step
from ..core.loops import Loop, find_loops
from ..core.screen import Screen
from ..core.touch import touch_point
from .prompts import one_line
from .regions import Point, Regions, find_nodes, find_regions, leaves
from .trace import Label, Trace

#: The kinds of action that a model can be asked about, with their types.
ACTIONS = {"click": TAPS, "input": ("input_text",)}
MAX_LABELS = 8


@dataclass
class Question:
    """One step. Every step has one, for the history; a model judges those that are ``checked``."""

    index: int
    turn: int
    #: As a model is told it, and as a user is.
    action: str
    shown: str
    subtask: str
    error: str | None
    loop: str | None
    label: Label | None
    checked: bool
    regions: Regions | None = None
    size: tuple[int, int] = (0, 0)
    screenshot: bytes | Path | None = None
    #: The target as the hierarchy has it, for when no model has described it.
    outline: str = ""

    def facts(self, pixels: bool) -> list[object]:
        """All that the answers depend on."""
        image = self.screenshot if pixels else None
        checksum = image and zlib.crc32(image.read_bytes() if isinstance(image, Path) else image)
        return [self.action, self.subtask, self.error, self.regions, self.outline, checksum]


def questions(trace: Trace, actions: Collection[str]) -> list[Question]:
    episode = trace.episode
    types = [name for kind in actions for name in ACTIONS[kind]]
    loops = {loop.index: _explain(loop, episode) for loop in find_loops(episode)}
    found = []
    for index, (step, screen) in enumerate(zip(episode.steps, episode.screens, strict=False)):
        question = Question(
            index,
            step.turn,
            action=_say(step),
            shown=str(step).partition(". ")[2],
            subtask=step.subtask,
            error=step.error,
            loop=loops.get(index),
            label=trace.labels.get(index),
            checked=bool(step.action and step.action.action_type in types and not step.error),
        )
        if all(screen.size) and (point := _point(step, screen)):
            detected, field = trace.detected.get(index), trace.fields.get(index)
            question.regions = find_regions(screen, point, detected, field)
            question.size, question.screenshot = screen.size, screen.screenshot
            question.outline = _outline(screen, question.regions.point)
        found.append(question)
    return found


def _point(step: Step, screen: Screen) -> Point | None:
    if point := touch_point(step, screen):
        return point
    if step.action and step.action.action_type == "input_text" and not step.error:
        focused = (node for node in screen.nodes if node.editable and node.focused)
        return next((node.bounds.center for node in focused), None)
    return None


def _say(step: Step) -> str:
    """An index or a pixel means nothing to a judge who does not see the screen."""
    if not step.action:
        return "none" if step.error else one_line(step.thought) or "not recorded"
    facts = step.action.to_dict()
    shown = (f"{key}={facts[key]!r}" for key in list(facts)[1:] if key not in ("index", "x", "y"))
    return " ".join([step.action.action_type, *shown])


def _explain(loop: Loop, episode: Episode) -> str:
    earlier = episode.steps[loop.repeats].turn
    if loop.length == 1:
        return f"a loop: it repeats step {earlier}, which changed nothing"
    if loop.repeats == loop.index - 1:
        return f"a loop: it undoes step {earlier}"
    return f"a loop: it repeats step {earlier}, in a cycle of {loop.length} steps"


def _outline(screen: Screen, point: Point) -> str:
    def labels(node: Element) -> str:
        texts = dict.fromkeys(n.label[:100] for n in (node, *leaves(node, screen)) if n.label)
        return ", ".join(f'"{text}"' for text in list(texts)[:MAX_LABELS])

    control, group = find_nodes(screen, point)
    if control is None:
        return "What: no control that the hierarchy knows of." if screen.roots else ""
    name = short_id(control)
    facts = [short_class(control), labels(control), name and f"id {name}"]
    facts += ["on" if node.checked else "off" for node in control.walk() if node.checkable][:1]
    facts += ["selected" * control.selected, "disabled" * (not control.enabled)]
    near = labels(group) if group and group is not control else ""
    where = [near and f"in a group with {near}", screen.activity or control.package]
    parts = (("What", facts), ("Where", where))
    lines = (f"{title}: {', '.join(filter(None, part))}." for title, part in parts if any(part))
    return one_line(" ".join(lines))
