"""Undoes what earlier tasks did to the clock and the network, and touches nothing else."""

from __future__ import annotations

import re
import time
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

if TYPE_CHECKING:
    from .device import Device

_SWITCHES = ("auto_time", "airplane_mode_on", "wifi_on", "mobile_data")
_STORING_SECONDS = 3
_CONNECTING_SECONDS = 15
#: Each device's clock when it was last read, and the host's.
_clocks: WeakKeyDictionary[Device, tuple[int, float]] = WeakKeyDictionary()


def _read(device: Device) -> dict[str, str]:
    """Return the value of each switch, and the device's time as ``now``."""
    values = [f"{name}=$(settings get global {name})" for name in _SWITCHES] + ["now=$(date +%s)"]
    return dict(re.findall(r"(\w+)=(\w*)", device.shell(f'echo "{" ".join(values)}"')))


def is_offline(device: Device) -> bool:
    """Whether the device's switches leave it with no network."""
    state = _read(device)
    return state["airplane_mode_on"] == "1" or state["wifi_on"] == state["mobile_data"] == "0"


def restore(device: Device, *, clock: bool = True) -> None:
    """Turn the network on and wait for it; with ``clock``, also undo a change of the time."""
    state = _read(device)
    if clock and state["now"].isdecimal():
        _restore_clock(device, int(state["now"]), automatic=state["auto_time"] != "0")
    commands = []
    if state["airplane_mode_on"] == "1":
        commands.append("cmd connectivity airplane-mode disable")
        commands.append("settings put global airplane_mode_on 0")
    if state["wifi_on"] in ("0", "3"):  # 3: off for the flight
        commands.append("svc wifi enable")
    if state["mobile_data"] == "0":
        commands.append("svc data enable")
    if commands:
        device.shell("; ".join(commands))
        _await_network(device)


def _await_network(device: Device) -> None:
    """Wait until the switches are stored and a network is up. A device may never do either."""
    start = time.monotonic()
    while time.monotonic() - start < _STORING_SECONDS:
        state = _read(device)
        if state["wifi_on"] not in ("0", "3") and state["mobile_data"] != "0":
            break
        time.sleep(0.1)
    while time.monotonic() - start < min(device.link.timeout, _CONNECTING_SECONDS):
        default = device.shell("dumpsys connectivity | grep 'Active default network'")
        if "network: none" not in default:
            break
        time.sleep(0.5)


def _restore_clock(device: Device, now: int, *, automatic: bool) -> None:
    """Set the real time if a task has changed the clock.

    android_world turns automatic time off; a task may also just set the date.
    """
    device_time_before, host_time_before = _clocks.get(device, (now, time.time()))
    elapsed = time.time() - host_time_before
    ran_normally = device_time_before - 60 <= now <= device_time_before + elapsed + 3600
    if not (automatic and ran_normally):
        now = int(time.time())
        # Setting the date takes root, without which it cannot have been set wrong.
        device.shell(
            f"date -u @{now}; settings put global auto_time 1; settings put global auto_time_zone 1"
        )
    _clocks[device] = now, time.time()
