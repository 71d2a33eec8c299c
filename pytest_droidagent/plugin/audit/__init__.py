"""Flags the episodes of tasks that pass with no action."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from ..option import Option, add

if TYPE_CHECKING:
    from ..run import Run

AUDIT = Option[Path | None](
    "audit",
    "FILE",
    "A file from `droidagent audit --save`. Episodes of the tasks that it found to pass with no "
    "action are flagged.",
    Path,
    None,
)


def pytest_addoption(parser: pytest.Parser) -> None:
    add(parser, AUDIT)


def pytest_droid_activate(run: Run) -> None:
    from .flags import Flags

    run.config.pluginmanager.register(Flags(AUDIT.get(run.config)))
