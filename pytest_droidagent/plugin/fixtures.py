"""The fixtures that tests ask for."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import pytest

from ..core.errors import TaskUnavailable
from .keys import ATTEMPT, CASE, RUN

if TYPE_CHECKING:
    from ..tasks.instance import TaskInstance
    from .collection import Case
    from .emulator import Emulator
    from .run import Run


@pytest.fixture
def _droid_run(request: pytest.FixtureRequest) -> Run:
    if ATTEMPT not in request.node.stash:
        pytest.fail(
            "name droidagent's fixtures as arguments, so that collection can see them; and do not "
            "run these tests under another plugin that takes over the run of an item",
            pytrace=False,
        )
    return request.config.stash[RUN]


@pytest.fixture
def _droid_case(request: pytest.FixtureRequest, _droid_run: Run) -> Case:
    case: Case = request.node.stash[CASE]
    return case


@pytest.fixture
def _droid_agent() -> None:
    """Shows that an item takes its agent from ``--droid-agent``."""


@pytest.fixture
def _droid_device(request: pytest.FixtureRequest, _droid_run: Run) -> Emulator:
    from .emulator import Emulator

    device = request.config.hook.pytest_droid_device(run=_droid_run, item=request.node)
    return Emulator(device, request.node)


@pytest.fixture
def emulator(_droid_device: Emulator) -> Emulator:
    """This worker's Android device. ``emulator.run(agent, android_task)`` plays an episode."""
    return _droid_device


@pytest.fixture
def android_task(
    _droid_run: Run, _droid_case: Case, _droid_device: Emulator
) -> Iterator[TaskInstance]:
    """A task that is set up on the device. The test runs once for each task and trial."""
    case = _droid_case
    task = case.spec.instance(_droid_device.device, _droid_run.settings.seed, case.trial)
    with ExitStack() as stack:
        try:
            stack.enter_context(task.active())
        except TaskUnavailable as reason:
            pytest.skip(str(reason))
        task.max_steps = case.max_steps or task.max_steps
        yield task


@pytest.fixture
def agent(
    request: pytest.FixtureRequest, _droid_run: Run, _droid_agent: None, android_task: TaskInstance
) -> Any:
    """A fresh agent, from ``--droid-agent``."""
    from ..runner.agents import resolve

    name = _droid_run.agent_name(request.node)
    try:
        built = resolve(name, _droid_run.settings)(android_task)
    except TaskUnavailable as reason:
        pytest.skip(str(reason))
    request.node.stash[ATTEMPT].named_agent = (built, name)
    return built


@pytest.fixture
def android_world_env(_droid_device: Emulator) -> Any:
    """The device as android_world's ``AsyncEnv``, for agents that are written against it."""
    from ..androidworld.suite import environment

    return environment(_droid_device.device)
