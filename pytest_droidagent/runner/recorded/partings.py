"""Tells in words how an episode left its recording."""

from __future__ import annotations

from collections.abc import Sequence

from ...core.element import name_of
from ...core.episode import ENDINGS, Episode, Step
from ...core.screen import Screen
from ...core.touch import touch_point, touched_name
from .walk import Place

_MOST_LABELS = 30
_LONGEST_LABEL = 40
_LONGEST_ACTION = 300


def describe(step: Step, episode: Episode, places: Sequence[Place]) -> str:
    """Return a line that sums the parting up, and then both actions and the screen."""
    places = [place.past_optional_moves() for place in places]
    screen = places[0].screen
    lines = [
        f"The agent left the recording at step {step.turn}, so its outcome is unknown.",
        f"agent:      {_action(step, screen, episode)}",
    ]
    for recorded in dict.fromkeys(_recorded_action(place) for place in places):
        lines.append(f"recording:  {recorded}")
    lines.append(f"screen:     {screen.activity or 'of an unrecorded activity'}")
    lines.append(f"            {_labels(screen) or screen.partial or 'with no text'}")
    if screen.screenshot and not isinstance(screen.screenshot, bytes):
        lines.append(f"screenshot: {screen.screenshot}")
    return "\n".join(lines)


def _recorded_action(place: Place) -> str:
    episode = place.track.episode
    if not episode.steps_seen:
        return "its agent's steps could not be seen"
    if place.stage is None:
        return f"no more steps, as {ENDINGS[episode.ending]}"
    return _action(place.stage.step, place.screen, episode)


def _action(step: Step, screen: Screen, episode: Episode) -> str:
    text = str(step.action or "an action that could not be read")[:_LONGEST_ACTION]
    point = touch_point(step, screen)
    target = step.target or (point and touched_name(screen, point))
    if target:
        text += f" on {target!r}"
    if step.action and step.action.action_type == "status":
        text += " with no answer" if episode.answer is None else f", answering {episode.answer!r}"
    if step.error:
        text += f"  [invalid: {step.error}]"
    if step.other_commands:
        text += f", after `{'; '.join(step.other_commands)[:_LONGEST_ACTION]}`"
    return text


def _labels(screen: Screen) -> str:
    names = [name_of(element) for element in screen.elements if element.label]
    shown = [repr(name[:_LONGEST_LABEL]) for name in names[:_MOST_LABELS]]
    if len(names) > _MOST_LABELS:
        shown.append(f"and {len(names) - _MOST_LABELS} more")
    return ", ".join(shown)
