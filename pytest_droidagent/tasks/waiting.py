"""Waits for state that a device stores some time after the tap or command that changed it."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..devices.device import Device

#: How long an app may take to store a change, as a multiple of the settle time.
STORING_TIME = 2.5
#: How many seconds a set-up waits for the state that it asked for. A real radio is this slow.
SETUP_DEADLINE = 15.0
_POLL_SECONDS = 0.2


def wait_for_storing(device: Device) -> None:
    """Wait until all that has been done on the device so far must have been stored.

    A check that was polled until it passed could catch the moment between a change and its
    undoing. Some checks also act on the device. So the wait is fixed, and the check runs once.
    """
    if device.properties.get("debug.droidagent.instant") != "1":
        time.sleep(STORING_TIME * device.settling.patience)


def wait_until(is_ready: Callable[[], bool]) -> bool:
    """Ask until the answer is yes or a set-up's deadline has passed, and give the last answer."""
    deadline = time.monotonic() + SETUP_DEADLINE
    while not is_ready():
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True
