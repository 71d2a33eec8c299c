"""Turns an agent's name into an agent, and plays each kind of agent in its way."""

import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..agents import stepping
from ..agents.blackbox import command, function
from ..agents.live import LiveEpisode
from ..agents.scripted import Idle, Scripted
from ..androidworld import loading
from ..core.errors import DroidError, TaskUnavailable, UsageError, did_you_mean
from ..core.screen import Screen
from ..core.settings import Settings
from ..models.service import DEFAULT_MODEL
from ..tasks.instance import TaskInstance
from . import importing

Factory = Callable[[TaskInstance], object]
CHOICES = (
    "scripted (plays a task's known solution), idle (says done at once), s2 (the reference "
    "agent), t3a or m3a (android_world's), module:factory or cmd:COMMAND"
)
#: The built-in agents that call ``--droid-model``, and so need a key.
MODEL_DRIVEN = ("s2", "t3a", "m3a")


def _scripted(task: TaskInstance) -> Scripted:
    if (moves := task.solution()) is None:
        raise TaskUnavailable(f"{task.name} has no known solution for the scripted agent to play")
    return Scripted(moves)


_MODEL_FREE: dict[str, Factory] = {"scripted": _scripted, "idle": lambda task: Idle()}


def _s2(model: str, options: dict[str, Any]) -> Factory:
    from ..agents.s2.agent import AgentS2
    from ..agents.s2.memory import Memory
    from ..models.client import Client

    advice, lessons = (options.get(name) and Path(options[name]) for name in ("advice", "memory"))
    memory = Memory.load(advice, lessons)
    return lambda task: AgentS2(Client(model), memory, options.get("text_only", False))


def _baseline(name: str, model: str) -> Factory:
    if not loading.installed():
        raise UsageError(
            f"{name} is part of android_world, which is not installed. Install it as "
            "https://github.com/google-research/android_world describes, or use --droid-agent s2."
        )
    from ..androidworld import baselines

    return partial(baselines.build, baselines.agent_class(name), model)


def resolve(name: str | None, settings: Settings | None = None) -> Factory:
    """Raises ``UsageError`` for all that can be seen to be wrong before an agent is made."""
    if not name:
        raise UsageError(f"no agent: give --droid-agent, or droid_agent in the ini file: {CHOICES}")
    if name in _MODEL_FREE:
        return _MODEL_FREE[name]
    if name in MODEL_DRIVEN:
        settings = settings or Settings(())
        model = settings.model or DEFAULT_MODEL
        return _s2(model, settings.agent_options) if name == "s2" else _baseline(name, model)
    if name.startswith(command.PREFIX):
        parsed = command.Command.parse(name)
        return lambda task: parsed
    if ":" not in name:
        hint = did_you_mean(name, (*_MODEL_FREE, *MODEL_DRIVEN))
        raise UsageError(f"unknown agent {name!r}.{hint} Use {CHOICES}.")
    if not callable(factory := importing.attribute(name)):
        raise UsageError(f"{name} cannot be called; name a class or function that makes the agent")
    if function.takes_goal(factory):
        return lambda task: factory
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
    elif callable(step := getattr(agent, "step", None)):
        stepping.play(step, live)
    else:
        raise TypeError(
            f"{reprlib.repr(agent)} is no agent. A factory or an agent fixture must return an "
            "object with step(goal, screen), an android_world agent, or a function of the goal."
        )
