"""Takes from a trace the little that verifying needs, so that a large run fits in memory."""

from __future__ import annotations

import zlib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from ..core.action import TAPS
from ..core.element import Element, Point, short_class, short_id
from ..core.episode import Episode, Step
from ..core.loops import Loop, find_loops
from ..core.screen import Screen, encoded_screenshot
from ..core.touch import finger_path, touch_point, touched_label
from .prompts import one_line
from .regions import Regions, find_nodes, find_regions, leaves
from .trace import Label, Trace

#: The kinds of action that a model can be asked about, with their types.
ACTIONS = {"click": (*TAPS, "drag"), "input": ("input_text", "key")}
MAX_LABELS = 8


@dataclass
class Question:
    """What is known of one step. Every step has one, since later steps need it as history."""

    index: int
    turn: int
    #: The action as a model is told it.
    action: str
    #: The action as a user is shown it.
    shown: str
    subtask: str
    error: str | None
    #: What code says of the step, if it is part of a loop.
    loop: str | None
    label: Label | None
    #: Whether it is a valid step of a kind that is to be judged.
    checked: bool
    regions: Regions | None = None
    size: tuple[int, int] = (0, 0)
    screenshot: bytes | Path | None = None
    #: The target as the hierarchy has it, for when no model has described it.
    outline: str = ""

    def facts(self, with_pixels: bool) -> list[object]:
        """Return all that the answers depend on. Stored digests are made of this list."""
        checksum = None
        if with_pixels:
            image = encoded_screenshot(Screen(screenshot=self.screenshot))
            checksum = None if image is None else zlib.crc32(image)
        return [self.action, self.subtask, self.error, self.regions, self.outline, checksum]


def questions(trace: Trace, actions: Collection[str]) -> list[Question]:
    """Return a question for each step. ``actions`` are the keys of ``ACTIONS`` to be judged."""
    episode = trace.episode
    checked_types = [action_type for kind in actions for action_type in ACTIONS[kind]]
    loops = {loop.index: _explain_loop(loop, episode) for loop in find_loops(episode)}
    found = []
    for index, (step, screen) in enumerate(zip(episode.steps, episode.screens, strict=False)):
        is_of_checked_type = step.action is not None and step.action.action_type in checked_types
        question = Question(
            index,
            step.turn,
            action=_action_for_model(step, screen),
            shown=str(step).removeprefix(f"{step.turn}. "),
            subtask=step.subtask,
            error=step.error,
            loop=loops.get(index),
            label=trace.labels.get(index),
            checked=is_of_checked_type and not step.error,
        )
        point = _point_of_effect(step, screen) if all(screen.size) else None
        if point:
            regions = find_regions(
                screen, point, trace.detected.get(index), trace.fields.get(index)
            )
            question.regions = regions
            question.size = screen.size
            question.screenshot = screen.screenshot
            question.outline = _outline(screen, regions.point)
        found.append(question)
    return found


def _point_of_effect(step: Step, screen: Screen) -> Point | None:
    """Return where a step touched or, if it only typed, the middle of the focused field."""
    point = touch_point(step, screen)
    if point:
        return point
    if step.action and step.action.action_type == "input_text" and not step.error:
        for node in screen.nodes:
            if node.editable and node.focused:
                return node.bounds.center
    return None


def _action_for_model(step: Step, screen: Screen) -> str:
    """Put an action into words without its index or pixels, which mean nothing to the judge."""
    if step.action is None:
        if step.error:
            return "none"
        return one_line(step.thought) or "not recorded"
    arguments = step.action.without_place().to_dict()
    words = [arguments.pop("action_type")]
    words += [f"{name}={value!r}" for name, value in arguments.items()]
    path = finger_path(step, screen)
    if len(path) == 2 and all(screen.size):
        words.append(f"from {_place_for_model(path[0], screen)}")
        words.append(f"to {_place_for_model(path[1], screen)}")
    return " ".join(words)


def _place_for_model(point: Point, screen: Screen) -> str:
    """Say where a drag starts or ends, in shares of the screen and by the words there."""
    x, y = point
    width, height = screen.size
    place = f"{x / width:.0%} across and {y / height:.0%} down"
    label = touched_label(screen, point)[:100]
    return f"{place} (on {label!r})" if label else place


def _explain_loop(loop: Loop, episode: Episode) -> str:
    earlier = episode.steps[loop.repeats].turn
    if loop.length == 1:
        return f"a loop: it repeats step {earlier}, which changed nothing"
    if loop.repeats == loop.index - 1:
        return f"a loop: it undoes step {earlier}"
    return f"a loop: it repeats step {earlier}, in a cycle of {loop.length} steps"


def _outline(screen: Screen, point: Point) -> str:
    """Describe the control at a point from the hierarchy, in the form that a model is asked for."""
    control, group = find_nodes(screen, point)
    if control is None:
        return "What: no control that the hierarchy knows of." if screen.roots else ""

    what = [short_class(control), _quoted_labels(control, screen)]
    if short_id(control):
        what.append(f"id {short_id(control)}")
    switch = next((node for node in control.walk() if node.checkable), None)
    if switch:
        what.append("on" if switch.checked else "off")
    if control.selected:
        what.append("selected")
    if not control.enabled:
        what.append("disabled")

    where = []
    neighbours = _quoted_labels(group, screen) if group and group is not control else ""
    if neighbours:
        where.append(f"in a group with {neighbours}")
    where.append(screen.activity or control.package)
    return one_line(f"{_sentence('What', what)} {_sentence('Where', where)}")


def _quoted_labels(node: Element, screen: Screen) -> str:
    labels = [part.label[:100] for part in (node, *leaves(node, screen)) if part.label]
    distinct = list(dict.fromkeys(labels))
    return ", ".join(f'"{label}"' for label in distinct[:MAX_LABELS])


def _sentence(title: str, facts: list[str]) -> str:
    """Join the facts that are not empty after a title. With none, return an empty string."""
    joined = ", ".join(fact for fact in facts if fact)
    return f"{title}: {joined}." if joined else ""
