"""The class on which users write tasks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from random import Random

    from ..core.action import Action
    from ..core.screen import Screen
    from ..devices.device import Device

    #: One step of a solution. A dict may name its element by ``"target": {"text": "Save"}``.
    Move = Action | Mapping[str, Any] | Callable[[Screen], Action | Mapping[str, Any]]


class Task:
    """Something for an agent to do. A subclass with a ``goal`` is a task, named as the class."""

    #: A format string over ``params``.
    goal: str = ""
    max_steps: int = 20
    #: These three reach ``-k`` as keywords. Apps go by name or by package.
    apps: Sequence[str] = ()
    tags: Sequence[str] = ()
    difficulty: str | None = None
    #: The fewest actions that solve it, without the closing status.
    optimal_steps: int | None = None

    #: What ``make_params`` gave.
    params: dict[str, Any]
    #: The agent's last ``answer``, for ``check`` to read.
    answer: str | None = None

    def make_params(self, rng: Random) -> Mapping[str, Any]:
        """The values of one instance. Draw them from ``rng`` alone, so that the seed decides."""
        return {}

    def setup(self, device: Device) -> None:
        """Make the starting state. The device shows its home screen, and its network is on."""

    def check(self, device: Device) -> bool | float:
        """Whether the goal was reached, or a reward from 0 to 1.

        It runs once, after the device has had time to store what the agent did. A task without
        a check is judged by its state file.
        """
        raise NotImplementedError

    def teardown(self, device: Device) -> None:
        """Undo the set-up. It runs whatever happened, also after a ``setup`` that raised."""

    def solution(self) -> Iterable[Move] | None:
        """The moves that the ``scripted`` agent plays."""
        return None
