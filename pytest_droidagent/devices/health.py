"""Whether a device is fit for an episode. Having booted is not enough."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from ..core.errors import DeviceError
from . import host
from .device import Device
from .link import DeviceCommandError

#: Names the run that prepared the device. It is not persistent, so a restart clears it.
PREPARED = "debug.droidagent.prepared"
_LAUNCHER = re.compile(r"[\w.]*(launcher|trebuchet|\.home)[\w.]*/", re.IGNORECASE)
_DIALOG = re.compile(r"Application (?:Not Responding|Error): (\S+)")
_DISMISS = "am broadcast -a android.intent.action.CLOSE_SYSTEM_DIALOGS"
_UNLOCK = "input keyevent KEYCODE_WAKEUP; wm dismiss-keyguard"


class Pulse(NamedTuple):
    booted: bool
    prepared_by: str
    #: The title of the window that takes input.
    focus: str

    @classmethod
    def of(cls, device: Device) -> "Pulse":
        said = device.shell(
            f'echo "booted=$(getprop sys.boot_completed) by=$(getprop {PREPARED})"; '
            "dumpsys window | grep mCurrentFocus"
        )
        marker = re.search(r"by=(\w*)", said)
        focus = re.search(r"mCurrentFocus=Window\{\w+ u\d+ (.*)\}", said)
        return cls("booted=1" in said, marker[1] if marker else "", focus[1] if focus else "")

    @property
    def system_hangs(self) -> bool:
        """A dialog about an ordinary app is for the agent to deal with; this one is not."""
        about = found[1] if (found := _DIALOG.match(self.focus)) else ""
        return about in ("system", "com.android.systemui") or bool(_LAUNCHER.match(f"{about}/"))


def await_ready(device: Device, seconds: float, give_up: Callable[[], None]) -> Pulse:
    """Wait until it has booted and its launcher has the focus. ``give_up`` may raise."""
    deadline, rounds = time.monotonic() + seconds, 0
    while True:
        give_up()
        try:
            pulse = Pulse.of(device)
            if pulse.booted and _LAUNCHER.match(pulse.focus):
                return pulse
            trouble = f"{device.serial} has not finished booting"
            if pulse.booted:
                trouble = f"{device.serial}: the focus is on {pulse.focus or 'nothing'}"
                device.shell("; ".join([_DISMISS, _UNLOCK] * bool(rounds) + ["input keyevent 3"]))
        except DeviceError as error:
            trouble = str(error)
            host.connect(device.link.server, device.serial)
        if time.monotonic() > deadline and rounds > 1:
            raise DeviceError(f"not ready after {seconds:g} s: {trouble}")
        time.sleep(min(1, 0.1 * rounds))
        rounds += 1


def try_root(device: Device) -> None:
    """A Google Play image has no root, and the user's own tasks may need none."""
    with suppress(DeviceCommandError):
        device.root()


def logcat(device: Device) -> str:
    try:
        return device.shell("logcat -d -t 2000", timeout=min(device.link.timeout, 10))
    except DeviceError as error:
        return f"The log could not be read: {error}\n"
