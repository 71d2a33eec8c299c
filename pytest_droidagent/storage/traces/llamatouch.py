"""LlamaTouch's traces: a reference that a person recorded, and an agent's run in AgentEnv."""

import re
from pathlib import Path

from ...core.action import Action
from ...core.episode import Episode, Step
from ...core.errors import UsageError
from ...core.screen import Screen
from .parts import IMAGES, Point, assemble, gesture, numbered, read_screen, read_text

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?"
_PAIR = re.compile(rf"[(\[]\s*({_NUMBER})[\s,]+({_NUMBER})\s*[)\]]")
_PLAIN = {
    "BACK": Action("navigate_back"),
    "HOME": Action("navigate_home"),
    "ENTER": Action("keyboard_enter"),
    "STATUS_TASK_COMPLETE": Action("status", goal_status="complete"),
    "STATUS_TASK_IMPOSSIBLE": Action("status", goal_status="infeasible"),
}


def is_reference(folder: Path) -> bool:
    marks = ("eventStructs.txt", "instruction.txt", "*.ess", "*.activity")
    return any(any(folder.glob(mark)) for mark in marks)


def is_agent_trace(folder: Path) -> bool:
    return (folder / "captured_data").is_dir() or (folder / "xml").is_dir()


def _screens(
    dumps: Path, images: Path, activities: Path, only: int | None = None
) -> dict[int, Screen]:
    trees, pictures = numbered(dumps, ".xml"), numbered(images, *IMAGES)
    names = numbered(activities, ".activity")

    def screen(number: int) -> Screen:
        name = read_text(names[number]).strip() if number in names else ""
        return read_screen(trees.get(number), pictures.get(number), "" if name == "null" else name)

    return {n: screen(n) for n in (sorted({*trees, *pictures}) if only is None else [only])}


def reference_screen(folder: Path, number: int) -> Screen:
    return _screens(folder, folder, folder, number)[number]


def _pairs(text: str) -> list[Point]:
    return [(float(x), float(y)) for x, y in _PAIR.findall(text)]


def read_reference(folder: Path) -> Episode:
    screens, steps = list(_screens(folder, folder, folder).values()), None
    if (events := folder / "eventStructs.txt").exists():
        lines = [line for line in enumerate(read_text(events).split("\n"), 1) if line[1].strip()]
        if len(lines) > len(screens):
            raise UsageError(f"{events} has {len(lines)} actions for {len(screens)} screens")
        steps = []
        for turn, (number, line) in enumerate(lines, 1):
            if (step := _event(turn, line, screens[turn - 1])) is None:
                raise UsageError(f"{events}, line {number}: cannot read the action {line[:80]!r}")
            steps.append(step)
        if len(steps) < len(screens):
            steps.append(Step(len(steps) + 1, _PLAIN["STATUS_TASK_COMPLETE"]))
    instruction = folder / "instruction.txt"
    text = read_text(instruction).strip() if instruction.exists() else ""
    return assemble(folder, screens, steps, text.split("\n", 1)[-1].strip())


def _event(turn: int, line: str, screen: Screen) -> Step | None:
    kind, _, rest = line.lstrip().removeprefix("[").partition("]")
    if (kind := kind.upper()) == "INPUT":
        return Step(turn, Action("input_text", text=rest.removeprefix(" ")))
    if kind in _PLAIN:
        return Step(turn, _PLAIN[kind])
    pairs = _pairs(rest)
    if (kind, len(pairs)) not in (("CLICK", 2), ("SWIPE", 3)) or 0 in pairs[0]:
        return None
    # The first pair is the size of the recording window, which is not the screenshot's.
    points = [(x / pairs[0][0], y / pairs[0][1]) for x, y in pairs[1:]]
    return gesture(turn, points[0], points[-1], screen)


def read_agent_trace(folder: Path) -> Episode:
    """The JSON hierarchy, under either of its names, only repeats the XML and is not needed."""
    data = folder / "captured_data" if (folder / "captured_data").is_dir() else folder
    screens = _screens(data / "xml", data / "screenshot", data / "activity")
    files = numbered(data / "action", ".action")
    steps = [
        _action(turn, files[number], screen) if number in files else Step(turn, None)
        for turn, (number, screen) in enumerate(screens.items(), 1)
    ]
    if steps and steps[-1].action is None:
        steps.pop()
    episode = assemble(folder, list(screens.values()), steps if files else None)
    if (apps := data / "installed_apps" / "installed_apps.txt").exists():
        episode.packages = [name.removeprefix("package:") for name in read_text(apps).split()]
    return episode


def _action(turn: int, path: Path, screen: Screen) -> Step:
    """``KIND|arg1|arg2|width|height``, where typed text can itself hold a ``|``."""
    line = read_text(path).strip()
    kind, _, rest = line.partition("|")
    kind = kind.strip().upper().removeprefix("PRESS_")
    if kind in _PLAIN:
        return Step(turn, _PLAIN[kind])
    if kind == "TYPE" and rest.count("|") >= 3:
        return Step(turn, Action("input_text", text=rest.rsplit("|", 3)[0]))
    points = _pairs(rest)
    if (kind == "CLICK" and points) or (kind == "SWIPE" and len(points) == 2):
        return gesture(turn, points[0], points[-1] if kind == "SWIPE" else points[0], screen)
    raise UsageError(f"{path}: cannot read the action {line[:80]!r}")
