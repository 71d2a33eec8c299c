"""Lends a ``droidagent`` command the ini file and the hooks of the pytest project around it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pytest

from ..core.errors import UsageError
from ..runner.option import OptionValues
from . import internals
from .options import values_of

if TYPE_CHECKING:
    from ..devices.device import Device


@dataclass(frozen=True)
class Project:
    config: pytest.Config

    @property
    def values(self) -> OptionValues:
        return values_of(self.config)

    def prepare_device(self, device: Device) -> None:
        self.config.hook.pytest_droid_prepare_device(device=device, config=self.config)

    def secrets(self) -> list[object]:
        """Give the values that the project asks to have masked."""
        values: list[object] = []
        for returned in self.config.hook.pytest_droid_secrets(config=self.config):
            values += [returned] if isinstance(returned, str) else returned
        return values


class _InsteadOfTests:
    """A pytest plugin that runs a command in place of a session."""

    def __init__(self, command: Callable[[Project], int]) -> None:
        self._command = command
        self.has_run = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> int:
        self.has_run = True
        internals.configure(config)
        return self._command(Project(config))


def run_in_project(command: Callable[[Project], int]) -> int:
    """Run a command once pytest has read the ini file and its first ``conftest.py`` files."""
    plugin = _InsteadOfTests(command)
    code = pytest.main(["--capture=no"], plugins=[plugin])
    if not plugin.has_run:  # pytest has said why
        raise UsageError("pytest cannot load the project in this folder")
    return int(code)
