"""The fixtures that tests ask for."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

import pytest

from ..core.errors import TaskUnavailable

if TYPE_CHECKING:
    from ..core.episode import Episode
    from ..runner.attempt import Case
    from ..tasks.instance import TaskInstance
    from ..verify.verdicts import Verdicts
    from .emulator import Emulator
    from .running import RunningTest
    from .snapshot import EssentialStates


@pytest.fixture
def _droid_run(request: pytest.FixtureRequest) -> RunningTest:
    from .running import RUNNING

    if RUNNING not in request.node.stash:
        pytest.fail(
            "name droidagent's fixtures as arguments, so that collection can see them; and do not "
            "run these tests under another plugin that takes over the run of an item",
            pytrace=False,
        )
    running: RunningTest = request.node.stash[RUNNING]
    return running


@pytest.fixture
def _droid_case(_droid_run: RunningTest) -> Case | None:
    """Collection parametrizes this. A rerun may play another instance than the parameter names."""
    return _droid_run.attempt.case


@pytest.fixture
def _droid_agent() -> None:
    """Shows that an item takes its agent from ``--droid-agent``."""


@pytest.fixture
def _droid_states() -> None:
    """Shows that an item compares its episodes with the state file."""


@pytest.fixture
def _droid_device(_droid_run: RunningTest) -> Emulator:
    from ..runner import options, sources
    from .emulator import Emulator

    engine = _droid_run.worker.engine
    attempt = _droid_run.attempt
    if attempt.case is None and sources.is_recorded(engine.values[options.DEVICE]):
        pytest.skip("a recording has screens only for its tasks, and this test plays none")
    device = engine.device_for(attempt.case)
    return Emulator(device, engine, attempt)


@pytest.fixture
def emulator(_droid_device: Emulator) -> Emulator:
    """This worker's Android device. ``emulator.run(agent, android_task)`` plays an episode."""
    return _droid_device


@pytest.fixture
def android_task(
    _droid_run: RunningTest, _droid_case: Case, _droid_device: Emulator
) -> Iterator[TaskInstance]:
    """A task that is set up on the device. The test runs once for each task and trial."""
    engine = _droid_run.worker.engine
    with ExitStack() as stack:
        try:
            task = stack.enter_context(engine.set_up(_droid_case, _droid_device.device))
        except TaskUnavailable as reason:
            pytest.skip(str(reason))
        yield task


@pytest.fixture
def agent(_droid_run: RunningTest, _droid_agent: None, android_task: TaskInstance) -> Any:
    """A fresh agent, from ``--droid-agent``."""
    from ..runner.agents import resolve

    attempt = _droid_run.attempt
    make_agent = resolve(attempt.agent_name, _droid_run.worker.settings)
    try:
        attempt.named_agent = make_agent(android_task)
    except TaskUnavailable as reason:
        pytest.skip(str(reason))
    return attempt.named_agent


@pytest.fixture
def android_world_env(_droid_device: Emulator) -> Any:
    """The device as android_world's ``AsyncEnv``, for agents that are written against it."""
    from ..androidworld.suite import environment

    return environment(_droid_device.device)


@pytest.fixture
def essential_states(
    request: pytest.FixtureRequest,
    _droid_states: None,
    android_task: TaskInstance,
    _droid_run: RunningTest,
) -> EssentialStates:
    """The states that a good episode of this task passes through: ``episode == essential_states``.

    ``--snapshot-update`` learns them from the episodes that succeed.
    """
    from .snapshot import EssentialStates

    states = _droid_run.worker.engine.states
    compare = partial(states.compare, task=android_task, attempt=_droid_run.attempt)
    return EssentialStates.of(request.node, compare)


@pytest.fixture
def verify_actions(_droid_run: RunningTest) -> Callable[[Episode], Verdicts]:
    """Verifies the steps of an episode: ``assert not verify_actions(episode).loops``."""
    return _droid_run.worker.verifier.verify
