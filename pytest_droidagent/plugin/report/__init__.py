"""What a run shows of itself: in the terminal, in JUnit XML and in ``report.html``."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import pytest

from ..option import Option, add, number

if TYPE_CHECKING:
    from ..run import Run


def _seconds(text: str) -> float:
    try:
        return math.inf if text.strip().lower() == "off" else number(0)(text)
    except ValueError:
        raise ValueError(f"expected a number of seconds or off, got {text!r}") from None


PROGRESS = Option[float](
    "progress",
    "SECONDS",
    "The least time between two lines of progress, or off. Default: 15.",
    _seconds,
    15,
)


def pytest_addoption(parser: pytest.Parser) -> None:
    add(parser, PROGRESS)


def pytest_droid_activate(run: Run) -> None:
    from .console import LiveSteps

    if run.is_worker and run.config.option.capture == "no" and run.config.get_verbosity() > 0:
        run.config.pluginmanager.register(LiveSteps(run), "droidagent-live-steps")


def pytest_droid_start(run: Run) -> None:
    from .console import Console
    from .junit import Properties
    from .page import Page

    if run.has_episodes:
        register = run.config.pluginmanager.register
        register(Properties(run), "droidagent-properties")
        register(page := Page(run), "droidagent-page")
        if run.config.pluginmanager.has_plugin("terminalreporter"):
            register(Console(run, page, PROGRESS.get(run.config)), "droidagent-console")
