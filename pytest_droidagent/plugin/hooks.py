"""The hooks through which the plugin's features take part in a run. They are private.

The *controller* owns the run folder and the terminal; a *worker* runs items. Without xdist one
process is both. A hook may raise ``UsageError`` up to and including ``pytest_droid_start``.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from ..agents.live import LiveEpisode
    from ..core.episode import Episode
    from ..core.result import Result
    from ..devices.device import Device
    from .attempts import Attempt
    from .run import Run


def pytest_droid_activate(run: Run) -> None:
    """Everywhere, before parametrizing: register plugins, and adjust ``run.settings``."""


def pytest_droid_check(run: Run) -> None:
    """Everywhere, once ``run.plan`` is known and before anything is made or started."""


@pytest.hookspec(firstresult=True)
def pytest_droid_folder(run: Run) -> Any:
    """Controller: the ``RunFolder`` to write to."""


def pytest_droid_start(run: Run) -> None:
    """Controller: the run folder exists, and no item has run."""


def pytest_droid_brief(run: Run, node: Any, brief: dict[str, Any]) -> None:
    """Controller: add plain data to a worker's ``run.brief``. ``node`` is xdist's, or ``None``."""


@pytest.hookspec(firstresult=True)
def pytest_droid_item(item: pytest.Item, nextitem: pytest.Item | None) -> Attempt | None:
    """Worker: run an item, and give what is to be reported of it."""


@pytest.hookspec(firstresult=True)
def pytest_droid_attempt(item: pytest.Item, nextitem: pytest.Item | None) -> Attempt | None:
    """Worker: take an item through set-up, body and tear-down, reporting nothing."""


@pytest.hookspec(firstresult=True)
def pytest_droid_device(run: Run, item: pytest.Item) -> Device | None:
    """Worker: its device, ready for this item."""


@pytest.hookspec(firstresult=True)
def pytest_droid_play(item: pytest.Item, live: LiveEpisode, agent: object) -> bool | None:
    """Worker: let the agent play. Wrap this to watch, meter or bound it."""


@pytest.hookspec(firstresult=True)
def pytest_droid_judge(item: pytest.Item, episode: Episode) -> float | None:
    """Worker: the reward of a task that has no check."""


def pytest_droid_episode(item: pytest.Item, episode: Episode) -> None:
    """Worker: an episode is scored or void. The task is still set up; assertions come next."""


def pytest_droid_result(run: Run, result: Result) -> None:
    """Controller: a line was added to ``metrics.jsonl``."""


def pytest_droid_finish(run: Run, session: pytest.Session) -> None:
    """Controller: no more will run. ``run.summary`` is written before this hook and after it."""
