"""An agent that is a Python callable, sync or async, and plays a whole episode in one call."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import Any

import adbutils

from ...core.errors import did_you_mean
from .briefing import LOOPBACK, NAMES, Briefing


def takes_goal(target: Callable[..., object]) -> bool:
    """Whether this is an agent itself, and not the factory of one."""
    with suppress(TypeError, ValueError):
        goal = inspect.signature(target).parameters.get("goal")
        return bool(goal and goal.default is goal.empty) and not inspect.isclass(target)
    return False


def run(agent: Callable[..., object], briefing: Briefing, over: Callable[[], bool]) -> object:
    """What it returned. An async one is cancelled once the episode is ``over``."""
    positional, named = _arguments(agent, briefing)
    with _default_client_at(briefing.adb_port):
        result = agent(*positional, **named)
        return _wait(result, over) if inspect.isawaitable(result) else result


def _arguments(
    agent: Callable[..., object], briefing: Briefing
) -> tuple[list[Any], dict[str, Any]]:
    """Each parameter gets the fact of its name. The first gets the goal, whatever its name."""
    facts = asdict(briefing)
    positional: list[Any] = []
    named: dict[str, Any] = {}
    parameters = inspect.signature(agent).parameters
    for number, (name, parameter) in enumerate(parameters.items()):
        if parameter.kind is parameter.VAR_KEYWORD:
            named |= {key: facts[key] for key in NAMES[bool(positional) :] if key not in parameters}
        elif name in facts and parameter.kind is not parameter.POSITIONAL_ONLY:
            if facts[name] != "" or parameter.default is parameter.empty:
                named[name] = facts[name]
        elif name in facts or (not number and parameter.kind is not parameter.KEYWORD_ONLY):
            positional.append(facts.get(name, briefing.goal))
        elif parameter.default is parameter.empty and parameter.kind != parameter.VAR_POSITIONAL:
            raise TypeError(
                f"nothing is known as the agent's parameter {name!r}.{did_you_mean(name, NAMES)} "
                f"A callable may take {', '.join(NAMES)}; a step agent needs a method `step`."
            )
    return positional, named


@contextmanager
def _default_client_at(port: int) -> Iterator[None]:
    """``adbutils.adb`` read the environment long ago, as it was imported."""
    state = vars(adbutils.adb)
    before = dict(state)
    state.update(vars(adbutils.AdbClient(LOOPBACK, port)))
    try:
        yield
    finally:
        state.update(before)


def _wait(awaitable: Awaitable[object], over: Callable[[], bool]) -> object:
    abandoned = False

    async def watch() -> object:
        task = asyncio.ensure_future(awaitable)
        while not (task.done() or over() or abandoned):
            await asyncio.wait([task], timeout=0.05)
        if task.cancelled():
            raise RuntimeError("the agent's task was cancelled")
        return task.result() if task.done() else None

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # an async test has this thread's loop
        with ThreadPoolExecutor(1) as pool:
            try:
                return pool.submit(asyncio.run, watch()).result()
            finally:
                abandoned = True
    return asyncio.run(watch())
