"""The ``emulator`` fixture's value."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pytest

from ..core.episode import Episode
from ..devices.device import Device
from ..report.terminal import printable
from ..runner.attempt import Attempt
from ..runner.episode import Engine
from ..tasks.instance import TaskInstance

# To a type checker and an editor it is a device; at run time it forwards to one.
_Base = Device if TYPE_CHECKING else object


class Emulator(_Base):  # type: ignore[misc,valid-type]
    """A worker's device, which can also play episodes for the test in progress."""

    def __init__(self, device: Device, engine: Engine, attempt: Attempt) -> None:
        self.device = device
        self._engine = engine
        self._attempt = attempt

    def __getattr__(self, name: str) -> Any:
        return getattr(self.device, name)

    def run(self, agent: object, task: TaskInstance) -> Episode:
        """Let the agent play the task, and give the scored episode."""
        __tracebackhide__ = True
        if not isinstance(task, TaskInstance):
            raise TypeError(f"expected run(agent, android_task), but the task is {task!r}")
        episode = self._engine.play(agent, task, self._attempt)
        if episode.parting:
            pytest.fail(printable(episode.parting), pytrace=False)
        miss = self._engine.metering.cassette_miss
        if miss:
            pytest.fail(printable(str(miss)), pytrace=False)
        return episode

    def __repr__(self) -> str:
        return f"<Emulator {self.device.serial}>"
