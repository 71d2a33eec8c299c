"""Names what is wrong with one failed episode, in a way that episodes with one cause share.

An episode shows several things, of which the later ones mostly follow from the earlier. So it gets
the first symptom of ``symptom_of`` that it has. One that shows none is alike only within its task.
"""

from __future__ import annotations

import hashlib
import re
from contextlib import suppress
from pathlib import PureWindowsPath
from typing import NamedTuple

from ..core.action import TAPS
from ..core.coordinates import unscaled_hint
from ..core.element import Element, Point
from ..core.episode import ENDINGS, Episode
from ..core.errors import UsageError
from ..core.loops import stalled_steps
from ..core.route import (
    INVALID,
    WITH_TEXT,
    Move,
    is_withheld,
    length_of,
    screen_name,
    touches_nothing,
    verb_of,
)
from ..core.route_parting import RouteParting, controls_named
from ..core.screen import Screen
from ..states.explaining import read_record
from ..storage.results.result_set import exception_digest
from .remarks import first_line

#: An episode that ends with this many steps that get nowhere is stuck.
STUCK_STEPS = 3
#: How far apart two factors may be, as a share, to count as one scale.
_SAME_FACTOR = 0.03
_OPPOSITE = {"up": "down", "down": "up", "left": "right", "right": "left"}
#: A traceback's frame: its file, its function and its line of code.
_FRAME = re.compile(r'^  File "(.+)", line (\d+), in (.+)\n(?:    (.*))?', re.MULTILINE)
_LIBRARY = re.compile(r"(site|dist)-packages|[/\\][Ll]ib[/\\]python|[/\\]pytest_droidagent[/\\]")


class Symptom(NamedTuple):
    """What is wrong with an episode."""

    #: Is equal for episodes that are alike. A baseline keeps it, so it holds no message.
    key: str
    #: The same in a sentence.
    summary: str


_UNSCALED = Symptom("unscaled", "Taps miss their control, as if the coordinates were not scaled")


def symptom_of(episode: Episode, parting: RouteParting | None, fewest_steps: int | None) -> Symptom:
    """Return a failed episode's symptom. ``fewest_steps`` are those of the baseline's passes."""
    if episode.success:  # only its test failed
        return _missed_state(episode) or _failed_test(episode)
    missed = _missed_state(episode)
    if missed and parting and parting.rejoins:  # the step at which it strayed may be harmless
        return missed
    return (
        _telling_mistake(episode, parting)
        or _exception(episode)
        or _other_way(parting)
        or _invalid_to_the_end(episode)
        or _stuck(episode)
        or missed
        or _ending(episode, fewest_steps)
    )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:8]


def _telling_mistake(episode: Episode, parting: RouteParting | None) -> Symptom | None:
    """Name the mistakes that are the same on any screen, and that explain whatever follows."""
    if parting is None:
        return _UNSCALED if unscaled_hint(episode) else None
    for attempt in parting.tries():
        symptom = _UNSCALED if _is_on_another_scale(attempt) else _slip(attempt)
        if symptom:
            return symptom
    return None


def _is_on_another_scale(parting: RouteParting) -> bool:
    """Whether the touch at the parting would have hit the baseline's control on another scale."""
    move = parting.move
    expected = parting.expected
    if move is None or expected is None or move.kind not in (expected.kind, INVALID):
        return False
    action = parting.episode.steps[parting.index].action
    if action is None or action.x is None or action.y is None:
        return False
    if action.action_type not in (*TAPS, "input_text") or move.control == expected.control:
        return False
    point = int(action.x), int(action.y)
    if min(point) < 1:  # shares of the screen are refused as pixels
        return move.kind == INVALID and min(action.x, action.y) >= 0
    if any(node.bounds.center == point for node in parting.screen.nodes):
        return False  # it was aimed well, at something else
    controls = controls_named(parting.screen, expected.control)
    if not controls:
        return unscaled_hint(parting.episode) is not None
    return any(_hits_if_scaled(point, control, parting.screen) for control in controls)


def _hits_if_scaled(point: Point, control: Element, screen: Screen) -> bool:
    """Whether a point is the control's in thousandths of the screen, or on a resized screenshot."""
    x, y = point
    width, height = screen.size
    if control.bounds.contains(x * width / 1000, y * height / 1000):
        return True
    for node in control.walk():
        centre_x, centre_y = node.bounds.center
        if abs(centre_x / x - centre_y / y) <= _SAME_FACTOR * centre_y / y:
            return True
    return False


def _slip(parting: RouteParting) -> Symptom | None:
    """Name an invalid action, or the baseline's own action done the wrong way or only in part."""
    if parting.move is None:
        return None
    move = parting.move
    expected = parting.expected
    if move.kind == INVALID:
        return _invalid_action(parting.episode.steps[parting.index].error or "")
    if expected is None or move.kind != expected.kind:
        return None
    verb = verb_of(move.kind)
    if move.kind not in WITH_TEXT and _OPPOSITE.get(move.value) == expected.value:
        summary = f"{verb.present.capitalize()} the opposite way to the baseline"
        return Symptom(f"reversed {move.kind}", summary)
    if move.kind == "input_text" and _lacks_text(move, expected, parting):
        return Symptom("dropped text", "Types only part of the text that the baseline typed")
    return None


def _lacks_text(move: Move, expected: Move, parting: RouteParting) -> bool:
    """Whether a move typed the expected text into its field, but for some of the characters."""
    if move.control != expected.control or length_of(move.value) >= length_of(expected.value):
        return False
    if is_withheld(expected.value):
        return parting.same_instance
    characters = iter(expected.value)
    return all(character in characters for character in move.value)


def _invalid_action(error: str) -> Symptom:
    general = re.sub(r"'[^']*'|\d+", "…", first_line(error))
    return Symptom(f"invalid {_digest(general)}", f"Gives an invalid action: {general}")


def _invalid_to_the_end(episode: Episode) -> Symptom | None:
    last_steps = episode.steps[-STUCK_STEPS:]
    if len(last_steps) < STUCK_STEPS or not all(step.error for step in last_steps):
        return None
    return _invalid_action(last_steps[-1].error or "")


def _exception(episode: Episode) -> Symptom | None:
    """Name an exception by its type and by the line of the agent's own code that it came from."""
    if episode.ending != "raised":
        return None
    message = first_line(episode.error or "an exception")
    frames = _FRAME.findall(episode.traceback or "")
    if not frames:
        return Symptom(f"raised {exception_digest(message)}", f"Raises {message}")
    own_frames = [frame for frame in frames if not _LIBRARY.search(frame[0])]
    path, line, function, code = (own_frames or frames)[-1]
    file = PureWindowsPath(path).name  # which knows both separators
    kind = message.partition(":")[0]
    # The code stands for the line's number, which any edit above it would change.
    key = f"raised {kind} {_digest(f'{file} {function} {code}')}"
    return Symptom(key, f"Raises {message}, in {function} at {file}:{line}")


def _other_way(parting: RouteParting | None) -> Symptom | None:
    """Name what the episode did at the parting, against what the baseline did."""
    if parting is None or parting.move is None:
        return None
    move = parting.move
    expected = parting.expected
    if move.kind == "status":
        return _claim(move.value)
    if expected is None or expected.kind == "status":
        return Symptom("went on", "Goes on where the baseline ended the episode")
    if move.screen and expected.screen and move.screen != expected.screen:
        summary = f"Is on the screen {move.screen} where the baseline was on another"
        return Symptom(f"on {move.screen}", summary)
    if move.kind != expected.kind:
        now = verb_of(move.kind).present
        summary = f"{now[0].upper()}{now[1:]} where the baseline {verb_of(expected.kind).past}"
        return Symptom(f"{move.kind} for {expected.kind}", summary)
    return _same_kind(parting, move, expected)


def _claim(claim: str) -> Symptom:
    if claim == "infeasible":
        return Symptom("gave up", "Declares the task infeasible")
    return Symptom("early claim", "Declares the task complete too early")


def _same_kind(parting: RouteParting, move: Move, expected: Move) -> Symptom:
    """Name how a move differs from one of its own kind."""
    verb = verb_of(move.kind)
    if move.kind == "open_app":
        return Symptom("other app", "Opens another app than the baseline")
    if move.kind == "answer":
        return Symptom("other answer", "Gives another answer than the baseline")
    if move.kind == "input_text" and move.control == expected.control:
        return Symptom("other text", "Types other text than the baseline")
    does = f"{verb.present[0].upper()}{verb.present[1:]}"
    if move.control == expected.control:
        return Symptom(f"other {move.kind}", f"{does} otherwise than the baseline")
    episode = parting.episode
    had_no_effect = episode.changed(parting.index) is not True
    if had_no_effect and touches_nothing(episode.steps[parting.index], parting.screen):
        return Symptom(f"{move.kind} on nothing", f"{does} where there is no control")
    if move.kind == "input_text":
        return Symptom("other field", "Types in another field than the baseline")
    return Symptom(f"other {move.kind}", f"{does} another control than the baseline")


def _stuck(episode: Episode) -> Symptom | None:
    """Name the screen on which an episode's last actions got nowhere."""
    actions = [
        index
        for index, step in enumerate(episode.steps)
        if step.action and step.action.action_type != "status"
    ]
    last = actions[-STUCK_STEPS:]
    if len(last) < STUCK_STEPS or not set(last) <= set(stalled_steps(episode)):
        return None
    screen = episode.screens[last[-1]]
    name = screen_name(screen)
    if not name:
        return None
    package = screen.activity.partition("/")[0]
    return Symptom(f"stuck {package}/{name}", f"Gets stuck on the screen {name} of {package}")


def _missed_state(episode: Episode) -> Symptom | None:
    record = None
    if episode.trace:
        with suppress(UsageError):
            record = read_record(episode.trace)
    if not (record and record.get("missed")):
        return None
    name = record["missed"]["name"]
    return Symptom(f"missed {_digest(name)}", f"Does not meet the essential state “{name}”")


def _failed_test(episode: Episode) -> Symptom:
    summary = f"Succeeds at {episode.task}, but fails another assertion of its test"
    return Symptom(f"test of {episode.task}", summary)


def _ending(episode: Episode, fewest_steps: int | None) -> Symptom:
    if episode.ending == "infeasible":
        return _claim("infeasible")
    is_early = episode.turns == 1 or episode.turns < (fewest_steps or 0)
    if episode.ending == "done" and episode.steps_seen and is_early:
        return _claim("complete")
    if episode.ending in ("time", "tokens"):
        return Symptom(f"out of {episode.ending}", f"Runs out of {episode.ending}")
    summary = f"Fails {episode.task} with no sign of why: {ENDINGS[episode.ending]}"
    return Symptom(f"{episode.ending} in {episode.task}", summary)
