"""Tells whether a device is fit for an episode, which takes more than having booted."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from ..core.errors import DeviceError
from . import dumpsys, host, launching
from .device import Device
from .link import DeviceCommandError

#: Names the run that prepared the device. It is not persistent, so a restart clears it.
PREPARED = "debug.droidagent.prepared"
_DIALOG = re.compile(r"Application (?:Not Responding|Error): (\S+)")
_DISMISS = "am broadcast -a android.intent.action.CLOSE_SYSTEM_DIALOGS"
_UNLOCK = "input keyevent KEYCODE_WAKEUP; wm dismiss-keyguard"
_HOME = "input keyevent 3"


class Status(NamedTuple):
    """What one quick command tells of a device."""

    booted: bool
    #: The token of the run that prepared it, if any has since it booted.
    prepared_by: str
    #: The title of the window that takes input.
    focus: str


def read_status(device: Device) -> Status:
    """Ask the device for its status, in one round trip."""
    said = device.shell(
        f'echo "booted=$(getprop sys.boot_completed) by=$(getprop {PREPARED})"; {dumpsys.FOCUS}'
    )
    marker = re.search(r"by=(\w*)", said)
    return Status("booted=1" in said, marker[1] if marker else "", dumpsys.focused_window(said))


def system_hangs(device: Device, status: Status) -> bool:
    """Whether a dialog says that Android itself hangs. One about an app is the agent's affair."""
    dialog = _DIALOG.match(status.focus)
    if dialog is None:
        return False
    package = dialog[1]
    return package in ("system", "com.android.systemui") or launching.is_home(device.run, package)


def await_ready(device: Device, seconds: float, give_up: Callable[[], None]) -> Status:
    """Wait until it has booted and its launcher has the focus. ``give_up`` may raise."""
    deadline = time.monotonic() + seconds
    rounds = 0
    while True:
        give_up()
        try:
            status = read_status(device)
            if not status.booted:
                trouble = f"{device.serial} has not finished booting"
            elif launching.is_home_window(device.run, status.focus):
                return status
            else:
                trouble = f"{device.serial}: the focus is on {status.focus or 'nothing'}"
                device.shell(f"{_DISMISS}; {_UNLOCK}; {_HOME}" if rounds else _HOME)
        except DeviceError as error:
            trouble = str(error)
            host.connect(device.link.server, device.serial)
        if time.monotonic() > deadline and rounds > 1:
            raise DeviceError(f"not ready after {seconds:g} s: {trouble}")
        time.sleep(min(1, 0.1 * rounds))
        rounds += 1


def try_root(device: Device) -> None:
    """Get root if the image allows it. A Google Play image does not, and tasks may need none."""
    with suppress(DeviceCommandError):
        device.root()


def logcat(device: Device) -> str:
    """Return the end of the device's log, or why it could not be read."""
    try:
        return device.shell("logcat -d -t 2000", timeout=min(device.link.timeout, 10))
    except DeviceError as error:
        return f"The log could not be read: {error}\n"
