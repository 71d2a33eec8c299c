"""Plays an ``EnvironmentInteractingAgent``, which observes and acts by itself."""

import re
from typing import Any

from ..agents.live import LiveEpisode
from ..core.errors import InvalidAction
from .suite import environment

_DEFAULT_PAUSE = 1.0


def play(agent: Any, live: LiveEpisode) -> None:
    env, steps = environment(live.device), live.episode.steps
    if agent.transition_pause == _DEFAULT_PAUSE:  # set as android_world's run.py sets it
        agent.transition_pause = 0.2 if live.task.spec.suite.startswith("miniwob") else None
    with env.recording(live):
        agent.reset(live.task.starts_at_home)
        agent.set_max_steps(live.task.max_steps)
        for _ in live.turns():
            first, inputs = len(steps), env.adb.inputs
            try:
                result = agent.step(live.episode.goal)
            except InvalidAction:
                if len(steps) == first:
                    raise
                continue
            # Nothing else of ``data`` is read: its raw responses hold the request's key.
            reply = str(result.data.get("action_output") or "")
            if result.done:
                gave_up = re.search(r"goal_status\W+infeasible", reply)
                status = "infeasible" if gave_up else "complete"
                live.act({"action_type": "status", "goal_status": status})
            elif len(steps) == first:
                unseen = env.adb.inputs > inputs  # it sent adb commands of its own
                live.announce(live.record(None, None if unseen else "the agent took no action"))
            steps[first].thought = reply.partition("Action:")[0].removeprefix("Reason:").strip()
    live.episode.answer = env.interaction_cache or live.episode.answer
