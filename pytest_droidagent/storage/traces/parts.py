"""What the readers of other tools' traces share."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...core import hierarchy
from ...core.action import Action
from ...core.element import FLAGS, Element
from ...core.episode import Ending, Episode, Step
from ...core.errors import HierarchyError, InvalidAction, UsageError, describe
from ...core.keys import keycode
from ...core.screen import Screen
from ...core.touch import touched_label

IMAGES = (".png", ".jpg", ".jpeg")
MAX_SCREENS = 10_000
_MAX_FILE_BYTES = 8 * hierarchy.MAX_BYTES
#: A shorter gesture, as a share of the screen, is a tap. The figure is Android in the Wild's.
TAP_LENGTH = 0.04
#: The error of a step that stands between two screens, though the agent did nothing there.
NO_ACTION = "no action was taken"
_ACTIONS_OF_KEYS = {
    "KEYCODE_BACK": "navigate_back",
    "KEYCODE_HOME": "navigate_home",
    "KEYCODE_ENTER": "keyboard_enter",
}

#: An object in a trace's JSON.
Json = dict[str, Any]
#: A place on the screen, in pixels or in shares of its size.
Position = tuple[float, float]


@contextmanager
def refusing_damage(trace: str) -> Iterator[None]:
    """Turn what is raised by data of an unexpected shape into a ``UsageError``."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise UsageError(f"{trace} is damaged: {describe(error)}") from None


def numbered(folder: Path, *suffixes: str, bare: bool = True) -> dict[int, Path]:
    """Return a folder's files of these types by the last number in their names, in order.

    With ``bare``, only those count whose name is the number alone.
    """
    if not folder.is_dir():
        return {}
    pattern = r"^(\d+)$" if bare else r"(\d+)\D*$"
    files: dict[int, Path] = {}
    for path in sorted(folder.iterdir()):
        number = re.search(pattern, path.stem)
        if not number or path.suffix.lower() not in suffixes or path.name.startswith("."):
            continue
        first = files.setdefault(int(number[1]), path)
        if first != path:
            raise UsageError(f"{first} and {path.name} have the same number")
    if len(files) > MAX_SCREENS:
        raise UsageError(f"{folder} is over the limit of {MAX_SCREENS:,} screens")
    return dict(sorted(files.items()))


def read_bytes(path: Path) -> bytes:
    """Read a file, or raise ``UsageError`` if it is unreadable or too large."""
    try:
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise UsageError(f"{path} is over the limit of {_MAX_FILE_BYTES // 2**20} MiB")
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def read_text(path: Path) -> str:
    """Read a text file in UTF-8, as any system may have saved it."""
    try:
        return read_bytes(path).decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def read_data(path: Path) -> Any:
    """Read a JSON file."""
    try:
        return json.loads(read_bytes(path))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON: {error}") from None


def read_screen(dump: Path | None, image: Path | None, activity: str = "") -> Screen:
    """Read a screen from its dump.

    A recorder that got no tree has saved the device's complaint, which gives a partial screen.
    """
    if dump is None:
        return Screen((), activity, image, "the trace has no dump of this screen")
    data = read_bytes(dump)
    try:
        return Screen(hierarchy.parse(data), activity, image)
    except HierarchyError as error:
        if "holds no tree" not in str(error):
            raise UsageError(f"{dump}: {error}") from None
        return Screen((), activity, image, str(error))


def unrecorded_screen() -> Screen:
    """Return a stand-in for a screen that the agent passed and the trace does not hold."""
    return Screen(partial="the trace does not record it")


def set_flags(element: Element, recorded: Mapping[str, object]) -> None:
    """Give an element the flags that a trace records, and mark the others as unrecorded.

    Where ``editable`` and ``visible`` are missing, they follow from the class and the bounds.
    """
    flags: dict[str, object] = {
        "editable": element.class_name.endswith("EditText") if element.class_name else None,
        "visible": element.bounds.area > 0,
    }
    flags.update({flag: value for flag, value in recorded.items() if value is not None})
    element.unrecorded = frozenset(flag for flag in FLAGS if flags.get(flag) is None)
    for flag in set(FLAGS) - element.unrecorded:
        setattr(element, flag, bool(flags[flag]))


def nest_by_bounds(elements: Iterable[Element]) -> list[Element]:
    """Build trees from a flat list in document order, by the rectangles. Return their roots."""
    roots: list[Element] = []
    ancestors: list[Element] = []
    for element in elements:
        while ancestors and not ancestors[-1].bounds.encloses(element.bounds):
            ancestors.pop()
        if ancestors:
            element.parent = ancestors[-1]
            element.parent.children.append(element)
        else:
            roots.append(element)
        if not element.label and len(ancestors) < hierarchy.MAX_DEPTH - 2:
            ancestors.append(element)
    return roots


def key_press(key: object) -> Action:
    """Return the action for a key that a trace names as ``Back``, ``KEYCODE_BACK`` or ``4``."""
    try:
        code = keycode(str(key))
    except InvalidAction:  # The agent asked for a key that Android does not have.
        code = str(key)
    if code in _ACTIONS_OF_KEYS:
        return Action(_ACTIONS_OF_KEYS[code])
    return Action("key", keycode=code)


def touch(turn: int, kind: str, point: Position, screen: Screen, text: str | None = None) -> Step:
    """Return a step that touches the screen at a pixel, named for the words under it."""
    x, y = round(point[0]), round(point[1])
    target = touched_label(screen, (x, y))
    return Step(turn, Action(kind, x=x, y=y, text=text), point=(x, y), target=target)


def gesture(turn: int, start: Position, end: Position, screen: Screen, tap: str = "click") -> Step:
    """Return the tap or scroll for a finger's way, given in shares of the screen's size."""
    if math.dist(start, end) <= TAP_LENGTH:
        width, height = screen.size
        return touch(turn, tap, (start[0] * width, start[1] * height), screen)
    return Step(turn, scroll(right=end[0] - start[0], down=end[1] - start[1]))


def scroll(right: float, down: float) -> Action:
    """Return the scroll that a finger causes by moving this far to the right and downwards."""
    if abs(down) >= abs(right):
        return Action("scroll", direction="up" if down > 0 else "down")
    return Action("scroll", direction="left" if right > 0 else "right")


def assemble(
    folder: Path, screens: Sequence[Screen], steps: Sequence[Step] | None, goal: str = ""
) -> Episode:
    """Return the episode of a trace. ``steps`` is ``None`` if it records no actions.

    A trace with no hierarchy is refused, unless it has actions and screenshots to verify them on.
    """
    if not screens:
        raise UsageError(f"{folder} holds no numbered screens")
    can_be_verified = bool(steps) and any(screen.screenshot for screen in screens)
    if not can_be_verified and not any(screen.roots for screen in screens):
        raise UsageError(f"no screen in {folder} has a hierarchy: {screens[0].partial}")
    unseen = [Step(turn, None) for turn in range(1, len(screens))]
    return Episode(
        task=folder.resolve().name,
        goal=goal,
        ending=ending_of(steps),
        steps=unseen if steps is None else list(steps),
        steps_seen=steps is not None,
        screens=list(screens),
        trace=folder,
    )


def ending_of(steps: Sequence[Step] | None) -> Ending:
    """Return the claim that the last step makes, if it makes one."""
    if not steps:
        return "ended"
    last = steps[-1].action
    if last is None or last.action_type != "status":
        return "steps"
    return "infeasible" if last.goal_status == "infeasible" else "done"
