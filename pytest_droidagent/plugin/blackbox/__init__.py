"""Plays the agents that drive the device themselves."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

from ..devices import ADB_PATH
from ..keys import ATTEMPT
from ..option import Option, add, one_of
from ..options import AGENT

if TYPE_CHECKING:
    from ...agents.live import LiveEpisode
    from ..run import Run

WATCH = Option(
    "watch",
    "MODE",
    "What is recorded of a black-box agent's screens: trees as well, only screenshots, or auto: "
    "trees unless that could break the agent. Default: auto.",
    one_of("auto", "trees", "screenshots"),
    "auto",
    shapes_episode=True,
)


def pytest_addoption(parser: pytest.Parser) -> None:
    add(parser, WATCH)


def pytest_droid_check(run: Run) -> None:
    from ...agents.blackbox.command import PREFIX, Command

    for name in {planned.agent for planned in run.plan}:
        if name and name.startswith(PREFIX):
            Command.parse(name).program(AGENT.base(run.config))


def pytest_droid_play(item: pytest.Item, live: LiveEpisode, agent: object) -> bool | None:
    from ...agents.blackbox.play import is_black_box, play
    from ...core.files import write_bytes
    from ...devices import sdk

    def log(output: str) -> None:
        folder = item.stash[ATTEMPT].writers[live.episode].folder
        write_bytes(folder / "agent.log", output.encode())

    if not is_black_box(agent):
        return None
    config = item.config
    with live.on_device():
        adb = sdk.adb(ADB_PATH.get(config))
    play(agent, live, adb=adb, watch=WATCH.get(config), folder=AGENT.base(config), log=log)
    return True
