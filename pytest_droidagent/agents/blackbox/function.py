"""An agent that is a Python callable, sync or async, and plays a whole episode in one call."""

from __future__ import annotations

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict
from inspect import Parameter
from typing import Any

import adbutils

from ...core.errors import did_you_mean
from .briefing import LOOPBACK, NAMES, Briefing


def takes_goal(target: Callable[..., object]) -> bool:
    """Whether this is an agent itself, and not the factory of one."""
    if inspect.isclass(target):
        return False
    try:
        goal = inspect.signature(target).parameters.get("goal")
    except (TypeError, ValueError):  # it has no signature to read
        return False
    return goal is not None and goal.default is Parameter.empty


def run(agent: Callable[..., object], briefing: Briefing, over: Callable[[], bool]) -> object:
    """Call the agent, and return its result. An async one is cancelled once it is ``over``."""
    positional, named = _arguments(agent, briefing)
    with _default_client_at(briefing.adb_port):
        result = agent(*positional, **named)
        return _wait(result, over) if inspect.isawaitable(result) else result


def _arguments(
    agent: Callable[..., object], briefing: Briefing
) -> tuple[list[Any], dict[str, Any]]:
    """Return the positional and the named arguments for an agent.

    Each parameter gets the fact of its name. The first gets the goal, whatever its name.
    """
    facts = asdict(briefing)
    positional: list[Any] = []
    named: dict[str, Any] = {}
    parameters = inspect.signature(agent).parameters
    for position, (name, parameter) in enumerate(parameters.items()):
        required = parameter.default is Parameter.empty
        if parameter.kind is Parameter.VAR_KEYWORD:
            rest = {key: value for key, value in facts.items() if key not in parameters}
            if positional:  # the first of those was the goal
                rest.pop("goal", None)
            named |= rest
        elif name in facts and parameter.kind is Parameter.POSITIONAL_ONLY:
            positional.append(facts[name])
        elif name in facts:
            if required or facts[name] != "":  # an unknown fact leaves a default alone
                named[name] = facts[name]
        elif position == 0 and parameter.kind is not Parameter.KEYWORD_ONLY:
            positional.append(briefing.goal)
        elif required and parameter.kind is not Parameter.VAR_POSITIONAL:
            raise TypeError(
                f"nothing is known as the agent's parameter {name!r}.{did_you_mean(name, NAMES)} "
                f"A callable may take {', '.join(NAMES)}; a step agent needs a method `step`."
            )
    return positional, named


@contextmanager
def _default_client_at(port: int) -> Iterator[None]:
    """Point ``adbutils.adb`` at the proxy. It read the environment once, as it was imported."""
    state = vars(adbutils.adb)
    before = dict(state)
    state.update(vars(adbutils.AdbClient(LOOPBACK, port)))
    try:
        yield
    finally:
        state.update(before)


def _wait(awaitable: Awaitable[object], over: Callable[[], bool]) -> object:
    """Return an async agent's result, or ``None`` if the episode is over first."""
    if not _loop_is_running():
        return asyncio.run(_until_over(awaitable, over))
    # An async test has this thread's loop, so the agent needs another thread.
    abandoned = threading.Event()
    agent = _until_over(awaitable, lambda: over() or abandoned.is_set())
    with ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(asyncio.run, agent).result()
        finally:
            abandoned.set()


async def _until_over(awaitable: Awaitable[object], over: Callable[[], bool]) -> object:
    task = asyncio.ensure_future(awaitable)
    while not (task.done() or over()):
        await asyncio.wait([task], timeout=0.05)
    if task.cancelled():
        raise RuntimeError("the agent's task was cancelled")
    return task.result() if task.done() else None


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
