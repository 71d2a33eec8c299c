"""Plays an agent that is shown a screen and replies with an action."""

import asyncio
import inspect
import threading
from collections.abc import Callable, Coroutine
from contextlib import closing, suppress
from functools import partial
from typing import Any

from ..core.errors import InvalidAction
from .journal import Journal
from .live import LiveEpisode


def play(step: Callable[..., object], live: LiveEpisode) -> None:
    """Call the agent's method ``step``, which may be ``async``, until the episode ends."""
    if _wants_journal(step):
        journal = Journal(live.episode)
        live.listeners.insert(0, journal._annotate)
        step = partial(step, journal=journal)
    with closing(_BackgroundLoop()) as loop:
        for _ in live.turns():
            try:
                reply = step(live.episode.goal, live.observe())
                if inspect.iscoroutine(reply):
                    reply = loop.run(reply)
            except InvalidAction as error:
                live.announce(live.record(None, str(error) or "the agent had no valid action"))
            else:
                live.act(reply)


def _wants_journal(step: Callable[..., object]) -> bool:
    try:
        return "journal" in inspect.signature(step).parameters
    except ValueError:  # a method of an extension module
        return False


class _BackgroundLoop:
    """Runs an episode's coroutines on one event loop, in a thread that starts with the first.

    Async clients are bound to their loop, and an async test already has this thread's.
    """

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._closed = False

    def run(self, coroutine: Coroutine[Any, Any, object]) -> object:
        """Wait for a coroutine, and return its result."""
        if self._loop is None:
            self._loop = asyncio.new_event_loop()
            threading.Thread(target=self._serve, args=(self._loop,), daemon=True).start()
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def close(self) -> None:
        if self._loop:
            self._loop.call_soon_threadsafe(self._stop, self._loop)

    def _serve(self, loop: asyncio.AbstractEventLoop) -> None:
        with asyncio.Runner(loop_factory=lambda: loop):  # which cancels what is left at the end
            while not self._closed:
                with suppress(SystemExit):  # it also reaches whoever waits for the step
                    loop.run_forever()

    def _stop(self, loop: asyncio.AbstractEventLoop) -> None:
        self._closed = True
        loop.stop()
