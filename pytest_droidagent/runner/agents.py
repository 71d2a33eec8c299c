"""Turns an agent's name into an agent. A new built-in agent is a row in ``BUILT_IN``."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..agents.blackbox import command, function
from ..agents.scripted import Idle, Scripted
from ..androidworld import loading
from ..core.errors import DroidError, TaskUnavailable, UsageError, did_you_mean
from ..core.screen import Screen
from ..core.settings import Settings
from ..models.service import DEFAULT_MODEL
from ..tasks.instance import TaskInstance
from . import importing

#: Makes a fresh agent for a task.
Factory = Callable[[TaskInstance], object]


@dataclass(frozen=True)
class BuiltInAgent:
    description: str
    #: Gives its factory, or raises ``UsageError`` if it cannot be made with these settings.
    load: Callable[[Settings], Factory]
    #: Whether it calls ``--droid-model``, and so needs a key.
    calls_model: bool = False


def _make_scripted(task: TaskInstance) -> Scripted:
    moves = task.solution()
    if moves is None:
        raise TaskUnavailable(f"{task.name} has no known solution for the scripted agent to play")
    return Scripted(moves)


def _make_idle(task: TaskInstance) -> Idle:
    return Idle()


def _load_s2(settings: Settings) -> Factory:
    from ..agents.s2.agent import AgentS2
    from ..agents.s2.memory import Memory
    from ..models.client import Client

    options: dict[str, Any] = settings.agent_options
    advice = Path(options["advice"]) if "advice" in options else None
    lessons = Path(options["memory"]) if "memory" in options else None
    memory = Memory.load(advice, lessons)
    model = settings.model or DEFAULT_MODEL
    return lambda task: AgentS2(Client(model), memory, options.get("text_only", False))


def _load_upstream(name: str, settings: Settings) -> Factory:
    if not loading.installed():
        raise UsageError(
            f"{name} is part of android_world, which is not installed. Install it as "
            "https://github.com/google-research/android_world describes, or use --droid-agent s2."
        )
    from ..androidworld import baselines

    return partial(baselines.build, baselines.agent_class(name), settings.model or DEFAULT_MODEL)


BUILT_IN = {
    "scripted": BuiltInAgent("plays a task's known solution", lambda settings: _make_scripted),
    "idle": BuiltInAgent("says done at once", lambda settings: _make_idle),
    "s2": BuiltInAgent("the reference agent", _load_s2, calls_model=True),
    "t3a": BuiltInAgent("android_world's", partial(_load_upstream, "t3a"), calls_model=True),
    "m3a": BuiltInAgent("android_world's", partial(_load_upstream, "m3a"), calls_model=True),
}


def calls_model(name: str | None) -> bool:
    """Say whether this is a built-in agent that needs a model."""
    return name in BUILT_IN and BUILT_IN[name].calls_model


def is_command(name: str | None) -> bool:
    return name is not None and name.startswith(command.PREFIX)


def resolve(name: str | None, settings: Settings | None = None) -> Factory:
    """Give the factory of the named agent.

    Raises ``UsageError`` for all that can be seen to be wrong before an agent is made.
    """
    if not name:
        raise UsageError(
            f"no agent: give --droid-agent, or droid_agent in the ini file: {_choices()}"
        )
    if name in BUILT_IN:
        return BUILT_IN[name].load(settings or Settings(suites=()))
    if is_command(name):
        parsed = command.Command.parse(name)
        return lambda task: parsed
    if ":" not in name:
        raise UsageError(f"unknown agent {name!r}.{did_you_mean(name, BUILT_IN)} Use {_choices()}.")
    return _load_users_agent(name)


def _choices() -> str:
    built_in = [f"{name} ({agent.description})" for name, agent in BUILT_IN.items()]
    return f"{', '.join(built_in)}, module:factory or cmd:COMMAND"


def _load_users_agent(name: str) -> Factory:
    found = importing.attribute(name)
    if not callable(found):
        raise UsageError(f"{name} cannot be called; name a class or function that makes the agent")
    if function.takes_goal(found):  # it is the agent itself
        return lambda task: found
    return lambda task: _call_factory(found)


@dataclass
class FailedFactory:
    """Stands in for an agent whose factory raised, and raises the same at its first step.

    So the episode is a failure. As an error it would be left out, and a crash would raise the mean.
    """

    error: BaseException

    def step(self, goal: str, screen: Screen) -> None:
        raise self.error


def _call_factory(factory: Callable[[], object]) -> object:
    try:
        return factory()
    except DroidError:
        raise
    except (Exception, SystemExit) as error:
        return FailedFactory(error)
