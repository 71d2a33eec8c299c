"""The ``emulator`` fixture's value."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pytest

from ..agents.live import LiveEpisode
from ..core.episode import Episode
from ..devices.device import Device
from ..runner.episode import new_episode, run_episode
from ..tasks.instance import TaskInstance
from .keys import ATTEMPT, RUN

# To a type checker and an editor it is a device; at run time it forwards to one.
_Base = Device if TYPE_CHECKING else object


class Emulator(_Base):  # type: ignore[misc,valid-type]
    """A worker's device, which can also run episodes for one item."""

    def __init__(self, device: Device, item: pytest.Item) -> None:
        self.device, self._item = device, item

    def __getattr__(self, name: str) -> Any:
        return getattr(self.device, name)

    def run(self, agent: object, task: TaskInstance) -> Episode:
        """Let the agent play the task, and give the scored episode."""
        __tracebackhide__ = True
        if not isinstance(task, TaskInstance):
            raise TypeError(f"expected run(agent, android_task), but the task is {task!r}")
        item, hook = self._item, self._item.config.hook
        episode = new_episode(task)
        writer = item.stash[ATTEMPT].begin(episode, agent)
        live = LiveEpisode(episode, task, writer.keep)
        try:
            run_episode(
                live,
                lambda: hook.pytest_droid_play(item=item, live=live, agent=agent),
                item.config.stash[RUN].settings.scoring,
                lambda episode: hook.pytest_droid_judge(item=item, episode=episode),
            )
        finally:
            writer.write(episode)
            hook.pytest_droid_episode(item=item, episode=episode)
        return episode

    def __repr__(self) -> str:
        return f"<Emulator {self.device.serial}>"
