"""Plays an agent that is shown a screen and replies with an action."""

from typing import Protocol

from ..core.screen import Screen
from .live import LiveEpisode


class StepAgent(Protocol):
    def step(self, goal: str, screen: Screen) -> object: ...


def play(agent: StepAgent, live: LiveEpisode) -> None:
    for _ in live.turns():
        live.act(agent.step(live.episode.goal, live.observe()))
