"""A trajectory of DroidRun, or of mobilerun as it is now called.

``ui_states/`` and ``screenshots/`` have one screen for each turn, ``trajectory.json`` has the
agent's events, and ``macro.json`` has what the device did.
"""

from pathlib import Path
from typing import Any

from ....core.action import Action
from ....core.episode import Episode, Step
from ....core.screen import Screen
from .. import parts
from . import macro
from .screens import UiState, screen_before, ui_state
from .steps import step_of
from .turns import Call, Turn, turns_of


def is_trajectory(folder: Path) -> bool:
    """Tell whether a folder has DroidRun's screens."""
    return (folder / "ui_states").is_dir()


def read_trajectory(folder: Path) -> Episode:
    """Read a trajectory. Its actions come from the agent's events, or else from the macro."""
    with parts.refusing_damage(f"the DroidRun trajectory {folder}"):
        states = _read_states(folder)
        log = _read_optional(folder / "macro.json")
        goal = str(log.get("description", ""))
        turns = _read_turns(folder, log.get("actions", []))
        claim = turns[-1].claim if turns else None
        # A run that has hit its limit, or is stopped, begins one more turn without a look.
        if len(turns) == len(states) + 1 and turns[-1] == Turn():
            turns.pop()

        if turns and len(states) - len(turns) in (0, 1):
            screens, steps = _pair(turns, states)
            episode = parts.assemble(folder, screens, steps, goal)
        else:
            episode = parts.assemble(folder, [state.screen for state in states], None, goal)
            if turns:
                episode.notes.append(
                    f"The trajectory has {len(states)} screens for {len(turns)} turns, so it does "
                    "not tell which action was taken on which screen."
                )
    episode.ending = claim or episode.ending
    return episode


def _read_optional(path: Path) -> Any:
    return parts.read_data(path) if path.exists() else {}


def _read_states(folder: Path) -> list[UiState]:
    """Return the state of each turn. Where a file is missing, the screen is unrecorded."""
    images = parts.numbered(folder / "screenshots", *parts.IMAGES)
    files = parts.numbered(folder / "ui_states", ".json")
    count = max(files, default=-1) + 1
    if count > parts.MAX_SCREENS:
        raise ValueError(f"its screens are numbered past {parts.MAX_SCREENS:,}")
    states = []
    for number in range(count):
        if number in files:
            states.append(ui_state(parts.read_data(files[number]), images.get(number)))
        else:
            states.append(UiState(parts.unrecorded_screen(), elements={}))
    return states


def _read_turns(folder: Path, entries: list[parts.Json]) -> list[Turn]:
    turns = turns_of(_read_optional(folder / "trajectory.json"))
    if not turns:
        return macro.turns_of_macro(entries)
    calls = [call for turn in turns for call in turn.calls]
    if not macro.attach(entries, calls):
        # The device did more than the events say, maybe in a turn that seems to have no action.
        for turn in turns[:-1]:
            turn.calls = turn.calls or [Call()]
    return turns


def _pair(turns: list[Turn], states: list[UiState]) -> tuple[list[Screen], list[Step]]:
    """Return the screens and the steps, so that each step has the index of its screen."""
    screens = []
    steps = []
    for number, (turn, state) in enumerate(zip(turns, states, strict=False), 1):
        screen = state.screen
        for position, call in enumerate(turn.calls):
            if position and not turn.calls[position - 1].error:
                screen = _screen_within_turn(call)
            step = step_of(number, call, state, screen)
            step.subtask = turn.subgoal
            step.thought = turn.thought
            screens.append(screen)
            steps.append(step)
        if not turn.calls:
            screens.append(screen)
            if number < len(states):
                steps.append(_step_without_call(number, turn))
    screens += [state.screen for state in states[len(turns) :]]
    return screens, steps


def _screen_within_turn(call: Call) -> Screen:
    """Return the screen that an earlier call of the same turn left for this one."""
    recorded = screen_before(call.logged[0]) if call.logged else None
    return recorded or parts.unrecorded_screen()


def _step_without_call(number: int, turn: Turn) -> Step:
    if turn.claim is None:
        return Step(number, None, error=parts.NO_ACTION, subtask=turn.subgoal, thought=turn.thought)
    status = "complete" if turn.claim == "done" else "infeasible"
    return Step(number, Action("status", goal_status=status))
