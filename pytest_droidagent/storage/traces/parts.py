"""What the readers of other tools' traces share."""

import json
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...core import hierarchy
from ...core.action import Action
from ...core.episode import Ending, Episode, Step
from ...core.errors import HierarchyError, UsageError
from ...core.screen import Screen

IMAGES = (".png", ".jpg", ".jpeg")
MAX_SCREENS = 10_000
#: A shorter gesture, as a share of the screen, is a tap. The figure is Android in the Wild's.
TAP_LENGTH = 0.04

Point = tuple[float, float]


def numbered(folder: Path, *suffixes: str, bare: bool = True) -> dict[int, Path]:
    """Files by the last number in their names, in order. A ``bare`` name is the number alone."""
    files: dict[int, Path] = {}
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        number = re.search(r"^(\d+)$" if bare else r"(\d+)\D*$", path.stem)
        if not number or path.suffix.lower() not in suffixes or path.name.startswith("."):
            continue
        if (other := files.setdefault(int(number[1]), path)) != path:
            raise UsageError(f"{other} and {path.name} have the same number")
    if len(files) > MAX_SCREENS:
        raise UsageError(f"{folder} is over the limit of {MAX_SCREENS:,} screens")
    return dict(sorted(files.items()))


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > 8 * hierarchy.MAX_BYTES:
            raise UsageError(f"{path} is over the limit of {hierarchy.MAX_BYTES // 2**17} MiB")
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def read_text(path: Path) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def read_data(path: Path) -> Any:
    try:
        return json.loads(read_bytes(path))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON: {error}") from None


def read_screen(dump: Path | None, image: Path | None, activity: str = "") -> Screen:
    """A recorder that got no tree has saved the device's complaint, which is a partial screen."""
    if dump is None:
        return Screen((), activity, image, "the trace has no dump of this screen")
    data = read_bytes(dump)
    try:
        return Screen(hierarchy.parse(data), activity, image)
    except HierarchyError as error:
        if "holds no tree" not in str(error):
            raise UsageError(f"{dump}: {error}") from None
        return Screen((), activity, image, str(error))


def touch(turn: int, kind: str, point: Point, screen: Screen, text: str | None = None) -> Step:
    """A step that touches the screen, named for the labelled element under it."""
    x, y = round(point[0]), round(point[1])
    under = [node for node in screen.nodes if node.label and node.bounds.contains(x, y)]
    # Agents tap an element's centre, and a tree can hold smaller ones that are covered.
    under.sort(key=lambda node: (node.bounds.center != (x, y), node.bounds.area))
    target = under[0].label if under else ""
    return Step(turn, Action(kind, x=x, y=y, text=text), point=(x, y), target=target)


def gesture(turn: int, start: Point, end: Point, screen: Screen, tap: str = "click") -> Step:
    """A finger's way, in shares of the screen's width and height."""
    if math.dist(start, end) <= TAP_LENGTH:
        width, height = screen.size
        return touch(turn, tap, (start[0] * width, start[1] * height), screen)
    right, down = end[0] - start[0], end[1] - start[1]
    if abs(down) >= abs(right):
        return Step(turn, Action("scroll", direction="up" if down > 0 else "down"))
    return Step(turn, Action("scroll", direction="left" if right > 0 else "right"))


def assemble(
    folder: Path, screens: Sequence[Screen], steps: Sequence[Step] | None, goal: str = ""
) -> Episode:
    """``steps`` is ``None`` for a trace that records no actions."""
    if not screens:
        raise UsageError(f"{folder} holds no numbered screens")
    if not any(screen.roots for screen in screens):
        raise UsageError(f"no screen in {folder} has a hierarchy: {screens[0].partial}")
    last = steps[-1].action if steps else None
    ending: Ending = "steps" if steps else "ended"
    if last and last.action_type == "status":
        ending = "infeasible" if last.goal_status == "infeasible" else "done"
    unseen = [Step(turn, None) for turn in range(1, len(screens))]
    return Episode(
        task=folder.resolve().name,
        goal=goal,
        ending=ending,
        steps=unseen if steps is None else list(steps),
        steps_seen=steps is not None,
        screens=list(screens),
        trace=folder,
    )
