"""Plays an ``EnvironmentInteractingAgent``, which observes and acts by itself."""

import re
from typing import Any

from ..agents.live import LiveEpisode
from ..core.errors import InvalidAction
from .suite import environment

_DEFAULT_PAUSE = 1.0


def play(agent: Any, live: LiveEpisode) -> None:
    """Call the agent's ``step`` once a turn, as android_world's runner does."""
    env = environment(live.device)
    steps = live.episode.steps
    if agent.transition_pause == _DEFAULT_PAUSE:  # set as android_world's run.py sets it
        agent.transition_pause = 0.2 if live.task.spec.suite.startswith("miniwob") else None
    with env.recording(live):
        agent.reset(live.task.starts_at_home)
        agent.set_max_steps(live.task.max_steps)
        for _ in live.turns():
            steps_before = len(steps)
            inputs_before = env.adb.inputs
            try:
                result = agent.step(live.episode.goal)
            except InvalidAction:
                if len(steps) == steps_before:
                    raise
                continue
            # Nothing else of ``data`` is read: its raw responses hold the request's key.
            reply = str(result.data.get("action_output") or "")
            if result.done:
                live.act({"action_type": "status", "goal_status": _goal_status(reply)})
            elif len(steps) == steps_before:
                sent_own_commands = env.adb.inputs > inputs_before
                error = None if sent_own_commands else "the agent took no action"
                live.announce(live.record(None, error))
            steps[steps_before].thought = _reason(reply)
    live.episode.answer = env.interaction_cache or live.episode.answer


def _goal_status(reply: str) -> str:
    """Return ``infeasible`` if the reply that ended the episode gave up, or else ``complete``."""
    return "infeasible" if re.search(r"goal_status\W+infeasible", reply) else "complete"


def _reason(reply: str) -> str:
    """The reason in a reply of the form "Reason: ... Action: ..."."""
    return reply.partition("Action:")[0].removeprefix("Reason:").strip()
