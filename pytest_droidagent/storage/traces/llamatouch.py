"""LlamaTouch's traces: a reference that a person recorded, and an agent's run in AgentEnv."""

import re
from pathlib import Path

from ...core.action import Action
from ...core.episode import Episode, Step
from ...core.errors import UsageError
from ...core.screen import Screen
from .parts import IMAGES, Position, assemble, gesture, numbered, read_screen, read_text

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?"
_PAIR = re.compile(rf"[(\[]\s*({_NUMBER})[\s,]+({_NUMBER})\s*[)\]]")
#: The actions that take no arguments.
_SIMPLE_ACTIONS = {
    "BACK": Action("navigate_back"),
    "HOME": Action("navigate_home"),
    "ENTER": Action("keyboard_enter"),
    "STATUS_TASK_COMPLETE": Action("status", goal_status="complete"),
    "STATUS_TASK_IMPOSSIBLE": Action("status", goal_status="infeasible"),
}


class _ScreenFiles:
    """The numbered dumps, screenshots and activity names of a trace."""

    def __init__(self, dumps: Path, images: Path, activities: Path) -> None:
        self._dumps = numbered(dumps, ".xml")
        self._images = numbered(images, *IMAGES)
        self._activities = numbered(activities, ".activity")

    def read(self, number: int) -> Screen:
        activity = ""
        if number in self._activities:
            activity = read_text(self._activities[number]).strip()
        if activity == "null":
            activity = ""
        return read_screen(self._dumps.get(number), self._images.get(number), activity)

    def read_all(self) -> dict[int, Screen]:
        numbers = sorted(self._dumps.keys() | self._images.keys())
        return {number: self.read(number) for number in numbers}


def is_reference(folder: Path) -> bool:
    """Tell whether a folder has any of the files that only a reference has."""
    patterns = ("eventStructs.txt", "instruction.txt", "*.ess", "*.activity")
    return any(any(folder.glob(pattern)) for pattern in patterns)


def reference_screen(folder: Path, number: int) -> Screen:
    """Read one screen of a reference."""
    return _ScreenFiles(folder, folder, folder).read(number)


def read_reference(folder: Path) -> Episode:
    """Read a reference. Its actions and its goal may each be missing."""
    screens = list(_ScreenFiles(folder, folder, folder).read_all().values())
    events = folder / "eventStructs.txt"
    steps = _reference_steps(events, screens) if events.exists() else None
    instruction = folder / "instruction.txt"
    text = read_text(instruction).strip() if instruction.exists() else ""
    goal = text.split("\n", 1)[-1].strip()  # a first line of several is not part of the goal
    return assemble(folder, screens, steps, goal)


def _reference_steps(events: Path, screens: list[Screen]) -> list[Step]:
    all_lines = enumerate(read_text(events).split("\n"), 1)
    lines = [(number, line) for number, line in all_lines if line.strip()]
    if len(lines) > len(screens):
        raise UsageError(f"{events} has {len(lines)} actions for {len(screens)} screens")
    steps = []
    for turn, (number, line) in enumerate(lines, 1):
        step = _reference_step(turn, line, screens[turn - 1])
        if step is None:
            raise UsageError(f"{events}, line {number}: cannot read the action {line[:80]!r}")
        steps.append(step)
    if len(steps) < len(screens):
        steps.append(Step(len(steps) + 1, _SIMPLE_ACTIONS["STATUS_TASK_COMPLETE"]))
    return steps


def _reference_step(turn: int, line: str, screen: Screen) -> Step | None:
    """Return the step on a line such as ``[Input] text``, or ``None`` if it cannot be read."""
    kind, _, arguments = line.lstrip().removeprefix("[").partition("]")
    kind = kind.upper()
    if kind == "INPUT":
        return Step(turn, Action("input_text", text=arguments.removeprefix(" ")))
    if kind in _SIMPLE_ACTIONS:
        return Step(turn, _SIMPLE_ACTIONS[kind])
    pairs = _number_pairs(arguments)
    if (kind, len(pairs)) not in (("CLICK", 2), ("SWIPE", 3)):
        return None
    # The first pair is the size of the recording window, which is not the screenshot's.
    width, height = pairs[0]
    if not width or not height:
        return None
    positions = [(x / width, y / height) for x, y in pairs[1:]]
    return gesture(turn, positions[0], positions[-1], screen)


def is_agent_trace(folder: Path) -> bool:
    """Tell whether a folder is laid out as AgentEnv saves a run."""
    if (folder / "captured_data").is_dir():
        return True
    has_other_parts = any((folder / name).is_dir() for name in ("screenshot", "action", "activity"))
    return has_other_parts and bool(numbered(folder / "xml", ".xml"))


def read_agent_trace(folder: Path) -> Episode:
    """Read an agent's run. Its JSON hierarchies only repeat the XML, and are not needed."""
    data = folder / "captured_data" if (folder / "captured_data").is_dir() else folder
    screens = _ScreenFiles(data / "xml", data / "screenshot", data / "activity").read_all()
    actions = numbered(data / "action", ".action")
    steps = []
    for turn, (number, screen) in enumerate(screens.items(), 1):
        if number in actions:
            steps.append(_agent_step(turn, actions[number], screen))
        elif turn < len(screens):  # the last screen may only show the outcome
            steps.append(Step(turn, None))
    episode = assemble(folder, list(screens.values()), steps if actions else None)
    apps = data / "installed_apps" / "installed_apps.txt"
    if apps.exists():
        episode.packages = [name.removeprefix("package:") for name in read_text(apps).split()]
    return episode


def _agent_step(turn: int, path: Path, screen: Screen) -> Step:
    """Read a file with ``KIND|arg1|arg2|width|height``. Typed text can itself hold a ``|``."""
    line = read_text(path).strip()
    kind, _, arguments = line.partition("|")
    kind = kind.strip().upper().removeprefix("PRESS_")
    if kind in _SIMPLE_ACTIONS:
        return Step(turn, _SIMPLE_ACTIONS[kind])
    if kind == "TYPE" and arguments.count("|") >= 3:
        return Step(turn, Action("input_text", text=arguments.rsplit("|", 3)[0]))
    positions = _number_pairs(arguments)
    if kind == "CLICK" and positions:
        return gesture(turn, positions[0], positions[0], screen)
    if kind == "SWIPE" and len(positions) == 2:
        return gesture(turn, positions[0], positions[1], screen)
    raise UsageError(f"{path}: cannot read the action {line[:80]!r}")


def _number_pairs(text: str) -> list[Position]:
    return [(float(x), float(y)) for x, y in _PAIR.findall(text)]
