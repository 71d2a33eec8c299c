"""The hooks that a project's ``conftest.py`` may implement."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ..devices.device import Device


def pytest_droid_prepare_device(device: Device, config: pytest.Config) -> None:
    """Log in, grant permissions. Called for each device, and again after it has restarted.

    The apps of ``--droid-apk`` are installed. ``device.slot`` numbers the devices from 0.
    """


def pytest_droid_secrets(config: pytest.Config) -> Iterable[str] | None:
    """Values, such as passwords, that are to be masked in all stored text."""
