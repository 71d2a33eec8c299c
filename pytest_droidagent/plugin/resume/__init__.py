"""Finishes a run that was cut short."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from ..option import Option, add

if TYPE_CHECKING:
    from ..run import Run

RESUME = Option[Path | None](
    "resume", "RUN", "Play only what is missing or errored in this run folder.", Path, None
)


def pytest_addoption(parser: pytest.Parser) -> None:
    add(parser, RESUME)


def pytest_droid_activate(run: Run) -> None:
    from .resuming import Resuming

    run.config.pluginmanager.register(Resuming(run, RESUME.get(run.config)))
