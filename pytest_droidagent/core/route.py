"""A route: what a good episode did, in few enough words for a baseline to keep.

A baseline is committed, so a route holds no text that the agent typed or answered, unless the
goal says it too. Of other text it keeps the length.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from .action import TAPS, Action, plainest_form
from .comparison import same_tree
from .element import Element, Point, short_id
from .episode import Episode, Step
from .goals import is_in_goal
from .screen import Screen
from .secrets import mask
from .touch import aimed_control, finger_path, takes_touches, touch_point, touched_control
from .words import plural

_BACK = Action("navigate_back")
_LONGEST_NAME = 60
_WITHHELD = re.compile(r"<([\d,]+) characters?>")
#: The kinds of move that carry the agent's own text.
WITH_TEXT = ("input_text", "answer")
#: The kind of a step that was no valid action. A route has none.
INVALID = "invalid"


class Verb(NamedTuple):
    """The words for one kind of move."""

    #: How its caption starts.
    order: str
    #: What an agent does, and what the baseline did.
    present: str
    past: str


VERBS = {
    "click": Verb("Tap", "taps", "tapped"),
    "double_tap": Verb("Double-tap", "double-taps", "double-tapped"),
    "long_press": Verb("Long-press", "long-presses", "long-pressed"),
    "input_text": Verb("Type", "types", "typed"),
    "keyboard_enter": Verb("Press Enter", "presses Enter", "pressed Enter"),
    "scroll": Verb("Scroll", "scrolls", "scrolled"),
    "swipe": Verb("Swipe", "swipes", "swiped"),
    "navigate_home": Verb("Go home", "goes home", "went home"),
    "navigate_back": Verb("Go back", "goes back", "went back"),
    "open_app": Verb("Open", "opens an app", "opened an app"),
    "wait": Verb("Wait", "waits", "waited"),
    "answer": Verb("Answer", "answers", "answered"),
    "status": Verb("Declare the task", "ends the episode", "ended the episode"),
    "drag": Verb("Drag", "drags", "dragged"),
    "key": Verb("Press the key", "presses a key", "pressed a key"),
    INVALID: Verb("No valid action", "gives no valid action", "gave no valid action"),
}


def verb_of(kind: str) -> Verb:
    """Return the words for a kind of move, also for one that a later release has added."""
    return VERBS.get(kind, Verb(kind, f"does {kind}", f"did {kind}"))


class Move(NamedTuple):
    """One step, without what differs between two plays of it: indices, pixels and times."""

    #: The action's type.
    kind: str
    #: The name of the control that it touched or, if that has none, the place.
    control: str | Point = ""
    #: Its text, direction, app, key or claim.
    value: str = ""
    #: The activity on which it was taken, without its package.
    screen: str = ""

    def __str__(self) -> str:
        value = self.value
        if self.kind in WITH_TEXT and not is_withheld(value):
            value = f"“{_shortened(value)}”"
        place = ""
        if isinstance(self.control, tuple):
            place = f"at {self.control}"
        elif self.control:
            place = f"in “{self.control}”" if self.kind == "input_text" else f"“{self.control}”"
        return " ".join(word for word in (verb_of(self.kind).order, value, place) if word)


@dataclass(frozen=True)
class Route:
    """The moves of an episode that passed, and the instance on which it did."""

    trial: int
    goal: str
    moves: tuple[Move, ...]

    @classmethod
    def of(cls, episode: Episode) -> Route:
        """Return an episode's route, in which its own text is withheld."""
        goal = mask(episode.goal)
        moves = []
        needless = set(_needless_steps(episode))
        for index, move in enumerate(moves_of(episode)):
            if move.kind == INVALID or index in needless:
                continue
            is_private = move.kind in WITH_TEXT and _is_own_text(move.value, goal)
            moves.append(move._replace(value=withheld(move.value)) if is_private else move)
        return cls(episode.trial, goal, tuple(moves))


def _needless_steps(episode: Episode) -> Iterator[int]:
    """Yield the taps that hit nothing, and those that were taken back at once with their Back."""
    actions = [plainest_form(step.action) if step.action else None for step in episode.steps]
    for index, (action, next_action) in enumerate(pairwise(actions)):
        if action is None or action.action_type not in TAPS:
            continue
        screen = screen_at(episode, index)
        if same_screen(screen, screen_at(episode, index + 1)):
            if touches_nothing(episode.steps[index], screen):
                yield index
        elif next_action == _BACK and same_screen(screen, screen_at(episode, index + 2)):
            yield from (index, index + 1)


def screen_at(episode: Episode, index: int) -> Screen:
    """Return one of an episode's screens, or an empty one if it was not kept."""
    return episode.screens[index] if index < len(episode.screens) else Screen()


def same_screen(a: Screen, b: Screen) -> bool:
    """Whether two screens have trees, and those are the same."""
    return bool(a.roots) and same_tree(a, b)


def touches_nothing(step: Step, screen: Screen) -> bool:
    """Whether the tree shows that a step touched no control."""
    point = touch_point(step, screen)
    if point is None or not screen.roots:
        return False
    control = control_at(screen, point)
    return control is None or not takes_touches(control)


def withheld(text: str) -> str:
    """Return what a route keeps of a text that the goal does not hold."""
    return f"<{plural(length_of(text), 'character')}>"


def is_withheld(value: str) -> bool:
    """Whether a move's value only stands for its text."""
    return _WITHHELD.fullmatch(value) is not None


def length_of(value: str) -> int:
    """Return the length of a move's text, also if that is withheld."""
    match = _WITHHELD.fullmatch(value)
    return int(match[1].replace(",", "")) if match else len(value)


def _is_own_text(text: str, goal: str) -> bool:
    return bool(text) and not is_in_goal(text, goal)


def _shortened(text: str) -> str:
    """Return a text on one line and, if it is long, without its middle."""
    text = text.replace("\n", "\\n")
    if len(text) <= 2 * _LONGEST_NAME:
        return text
    return f"{text[:_LONGEST_NAME]}…{text[-_LONGEST_NAME:]}"


def moves_of(episode: Episode) -> list[Move]:
    """Return a move for each step of an episode, with declared secrets masked."""
    goal = mask(episode.goal)
    own_texts: list[str] = []
    moves = []
    for index, step in enumerate(episode.steps):
        screen = screen_at(episode, index)
        move = _move_of(step, screen, _Naming(goal, own_texts))
        if move.kind == "input_text" and _is_own_text(move.value, goal):
            own_texts.append(move.value)
            if _types_password(step, screen):
                move = move._replace(value=withheld(move.value))
        moves.append(move)
    return moves


def _types_password(step: Step, screen: Screen) -> bool:
    point = touch_point(step, screen)
    if point is None:
        return any(node.password and node.focused for node in screen.nodes)
    control = control_at(screen, point)
    return control is not None and control.password


def screen_name(screen: Screen) -> str:
    """Return the name of a screen's activity, without its package."""
    return screen.activity.rpartition("/")[2].rpartition(".")[2]


def control_at(screen: Screen, point: Point) -> Element | None:
    """Return the control that a touch was aimed at, or else the large view that took it."""
    touched = touched_control(screen, point)
    if touched and touched.editable:
        return touched
    return aimed_control(screen, point)


def names_of(control: Element) -> list[str]:
    """Return all that a control may be called, with the best name first."""
    if control.editable:  # its text is its content, or with API 33 and earlier its hint
        content = "" if control.password else control.text
        names = [control.hint, control.description, short_id(control), content]
    else:
        names = [*(node.label for node in control.walk() if not node.password), short_id(control)]
    return [" ".join(mask(name).split())[:_LONGEST_NAME] for name in names if name.strip()]


class _Naming(NamedTuple):
    """Chooses among the names of a control."""

    goal: str
    #: What the agent has typed so far that is not in the goal. The screen may show it.
    own_texts: Sequence[str]

    def name(self, screen: Screen, point: Point) -> str | Point:
        control = control_at(screen, point)
        names = names_of(control) if control else []
        names = [name for name in names if not self._shows_own_text(name)]
        if not names:
            return point
        # The goal names the row of a list, whose first label may be an initial or a date.
        in_goal = [name for name in names if len(name) > 2 and is_in_goal(name, self.goal)]
        is_field = control is not None and control.editable
        return in_goal[0] if in_goal and not is_field else names[0]

    def _shows_own_text(self, name: str) -> bool:
        starts = (" ".join(text.split())[: _LONGEST_NAME // 2] for text in self.own_texts)
        return any(is_in_goal(start, name) or name.startswith(start) for start in starts if start)


def _move_of(step: Step, screen: Screen, naming: _Naming) -> Move:
    if step.action is None or step.error:
        return Move(INVALID, screen=screen_name(screen))
    action = plainest_form(step.action)
    point = touch_point(step, screen)
    control = naming.name(screen, point) if point else ""
    value = _drag_direction(step, screen) or mask(_value_of(action))
    return Move(action.action_type, control, value, screen_name(screen))


def _value_of(action: Action) -> str:
    if action.action_type == "status":
        return "infeasible" if action.goal_status == "infeasible" else "complete"
    key = (action.keycode or "").removeprefix("KEYCODE_")
    return action.text or action.direction or action.app_name or key


def _drag_direction(step: Step, screen: Screen) -> str:
    """Return the way in which a drag mostly went; for any other step, an empty string."""
    match finger_path(step, screen):
        case (x, y), (to_x, to_y) if abs(to_y - y) >= abs(to_x - x):
            return "down" if to_y > y else "up"
        case (x, _), (to_x, _):
            return "right" if to_x > x else "left"
    return ""
