"""Plays an agent that is shown a screen and replies with an action."""

import asyncio
import inspect
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial

from ..core.errors import InvalidAction
from .journal import Journal
from .live import LiveEpisode


def play(step: Callable[..., object], live: LiveEpisode) -> None:
    """``step`` is the agent's method of that name. It may be ``async``."""
    if _wants_journal(step):
        journal = Journal(live.episode)
        live.listeners.insert(0, journal._annotate)
        step = partial(step, journal=journal)
    with ExitStack() as stack:
        loop = cache(lambda: stack.enter_context(_event_loop()))
        for _ in live.turns():
            try:
                reply = step(live.episode.goal, live.observe())
                if inspect.iscoroutine(reply):
                    reply = asyncio.run_coroutine_threadsafe(reply, loop()).result()
            except InvalidAction as error:
                live.announce(live.record(None, str(error) or "the agent had no valid action"))
            else:
                live.act(reply)


def _wants_journal(step: Callable[..., object]) -> bool:
    try:
        return "journal" in inspect.signature(step).parameters
    except ValueError:  # a method of an extension module
        return False


@contextmanager
def _event_loop() -> Iterator[asyncio.AbstractEventLoop]:
    """One for an episode, as async clients are bound to theirs. An async test has this thread's."""
    loop = asyncio.new_event_loop()
    over = threading.Event()

    def serve() -> None:
        with asyncio.Runner(loop_factory=lambda: loop):
            while not over.is_set():
                with suppress(SystemExit):  # it also reaches whoever waits for the step
                    loop.run_forever()

    def stop() -> None:
        over.set()
        loop.stop()

    threading.Thread(target=serve, daemon=True).start()
    try:
        yield loop
    finally:
        loop.call_soon_threadsafe(stop)
