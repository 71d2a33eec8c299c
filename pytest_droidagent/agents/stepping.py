"""Plays an agent that is shown a screen and replies with an action."""

import asyncio
import inspect
from collections.abc import Callable
from contextlib import closing
from functools import partial

from ..core.errors import InvalidAction
from .journal import Journal
from .live import LiveEpisode


def play(step: Callable[..., object], live: LiveEpisode) -> None:
    """``step`` is the agent's method of that name. It may be ``async``."""
    if _wants_journal(step):
        journal = Journal(live.episode)
        live.listeners.insert(0, journal._annotate)
        step = partial(step, journal=journal)
    # One loop for the episode, as async clients are bound to theirs. It starts on first use.
    with closing(asyncio.Runner(loop_factory=asyncio.new_event_loop)) as loop:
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
