"""Gives each worker its device."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import pytest

from ..option import Option, add, number

if TYPE_CHECKING:
    from ..run import Run

DEVICE = Option(
    "device",
    "DEVICE",
    "sim (the simulated phone), or serials separated by commas. Default: sim.",
    str,
    "sim",
    shapes_episode=True,
)
ADB_SERVER = Option[str | None](
    "adb-server", "HOST:PORT", "The adb server. Default: adb's own.", str, None, shapes_episode=True
)
SETTLE = Option(
    "settle",
    "SECONDS",
    "How long an action may take to show before it is held to have changed nothing. Default: 1.",
    number(0),
    1.0,
    shapes_episode=True,
)


def pytest_addoption(parser: pytest.Parser) -> None:
    add(parser, DEVICE, ADB_SERVER, SETTLE)


def pytest_droid_activate(run: Run) -> None:
    from .assignment import Assignment

    run.settings = replace(run.settings, device=DEVICE.get(run.config))
    run.config.pluginmanager.register(Assignment(run))
