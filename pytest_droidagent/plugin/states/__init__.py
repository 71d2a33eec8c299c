"""The ``essential_states`` fixture, and its options."""

from __future__ import annotations

from pathlib import Path

import pytest

from ..option import Option, add

STATES_DIR = Option[Path | None](
    "states-dir",
    "DIR",
    "The folder of the state files. Default: states/ in the rootdir.",
    Path,
    None,
    shapes_episode=True,
)


def pytest_addoption(parser: pytest.Parser) -> None:
    add(parser, STATES_DIR)


def states_dir(config: pytest.Config) -> Path:
    return STATES_DIR.get(config) or config.rootpath / "states"


def state_path(config: pytest.Config, suite: str, task: str) -> Path:
    from ...states.location import state_file

    return state_file(states_dir(config), suite, task)
