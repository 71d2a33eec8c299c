"""Turns an agent's name into an agent, and plays each kind of agent in its way."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..agents import stepping
from ..agents.live import LiveEpisode
from ..agents.scripted import Idle, Scripted
from ..androidworld import loading
from ..core.errors import DroidError, TaskUnavailable, UsageError, did_you_mean
from ..core.screen import Screen
from ..tasks.instance import TaskInstance
from . import importing
from .settings import Settings

Factory = Callable[[TaskInstance], object]
CHOICES = "scripted (plays a task's known solution), idle (says done at once) or module:factory"
#: The built-in agents that call ``--droid-model``, and so need a key.
MODEL_DRIVEN = ("s2", "t3a", "m3a")


def _scripted(task: TaskInstance) -> Scripted:
    if (moves := task.solution()) is None:
        raise TaskUnavailable(f"{task.name} has no known solution for the scripted agent to play")
    return Scripted(moves)


_BUILT_IN: dict[str, Factory] = {"scripted": _scripted, "idle": lambda task: Idle()}


def resolve(name: str | None, settings: Settings | None = None) -> Factory:
    if not name:
        raise UsageError(f"no agent: give --droid-agent, or droid_agent in the ini file: {CHOICES}")
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    if ":" not in name:
        raise UsageError(f"unknown agent {name!r}.{did_you_mean(name, _BUILT_IN)} Use {CHOICES}.")
    if not callable(factory := importing.attribute(name)):
        raise UsageError(f"{name} cannot be called; name a class or function that makes the agent")
    return lambda task: _build(factory)


@dataclass
class _Stillborn:
    """An agent whose factory raised. It fails its episode, so that crashing raises no mean."""

    error: BaseException

    def step(self, goal: str, screen: Screen) -> None:
        raise self.error


def _build(factory: Callable[[], object]) -> object:
    try:
        return factory()
    except DroidError:
        raise
    except (Exception, SystemExit) as error:
        return _Stillborn(error)


def play(agent: Any, live: LiveEpisode) -> None:
    if loading.is_agent(agent):
        from ..androidworld.agent import play

        play(agent, live)
    else:
        stepping.play(agent, live)
