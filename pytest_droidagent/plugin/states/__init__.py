"""The ``essential_states`` fixture, and its options."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from ..option import Option, add, flag

if TYPE_CHECKING:
    from ..run import Run
    from .snapshot import EssentialStates

#: The public fixture asks for this one, which tells ours from a project's own of the same name.
STATES_FIXTURE = "_droid_states"
STATES_DIR = Option[Path | None](
    "states-dir",
    "DIR",
    "The folder of the state files. Default: states/ in the rootdir.",
    Path,
    None,
    shapes_episode=True,
)
OVERWRITE = flag(
    "states-overwrite",
    "Let --snapshot-update replace, and --droid-states-prune remove, files edited by hand.",
)
PRUNE = flag("states-prune", "Remove the state files of tasks that the suite no longer has.")


def pytest_addoption(parser: pytest.Parser) -> None:
    add(parser, STATES_DIR, OVERWRITE, PRUNE)


def states_dir(config: pytest.Config) -> Path:
    return STATES_DIR.get(config) or config.rootpath / "states"


def state_path(config: pytest.Config, suite: str, task: str) -> Path:
    from ...states.location import state_file

    return state_file(states_dir(config), suite, task)


def pytest_droid_activate(run: Run) -> None:
    from .comparing import Comparing
    from .updating import Updating

    run.config.pluginmanager.register(Comparing(run), STATES_FIXTURE)
    if run.is_controller:
        run.config.pluginmanager.register(Updating(run))


@pytest.fixture
def _droid_states() -> None:
    """Shows that an item compares its episodes with the state file."""


@pytest.fixture
def essential_states(
    request: pytest.FixtureRequest, _droid_states: None, android_task: object
) -> EssentialStates:
    """The states that a good episode of this task passes through: ``episode == essential_states``.

    ``--snapshot-update`` learns them from the episodes that succeed.
    """
    from .snapshot import EssentialStates

    return EssentialStates.of(request.node)
