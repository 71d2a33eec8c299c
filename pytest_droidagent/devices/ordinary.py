"""Undoes what earlier tasks did to the clock and the network, and touches nothing else."""

from __future__ import annotations

import re
import time
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

if TYPE_CHECKING:
    from .device import Device

_SWITCHES = ("auto_time", "airplane_mode_on", "wifi_on", "mobile_data")
#: Each device's clock when it was last read, and the host's.
_clocks: WeakKeyDictionary[Device, tuple[int, float]] = WeakKeyDictionary()


def _read(device: Device) -> dict[str, str]:
    values = [f"{name}=$(settings get global {name})" for name in _SWITCHES] + ["now=$(date +%s)"]
    return dict(re.findall(r"(\w+)=(\w*)", device.shell(f'echo "{" ".join(values)}"')))


def is_offline(device: Device) -> bool:
    state = _read(device)
    return state["airplane_mode_on"] == "1" or state["wifi_on"] == state["mobile_data"] == "0"


def restore(device: Device, *, clock: bool = True) -> None:
    state = _read(device)
    if clock and state["now"].isdecimal():
        _restore_clock(device, int(state["now"]), automatic=state["auto_time"] != "0")
    commands = []
    if state["airplane_mode_on"] == "1":
        commands += ["cmd connectivity airplane-mode disable"]
        commands += ["settings put global airplane_mode_on 0"]
    commands += ["svc wifi enable"] * (state["wifi_on"] in ("0", "3"))  # 3: off for the flight
    commands += ["svc data enable"] * (state["mobile_data"] == "0")
    if commands:
        device.shell("; ".join(commands))
        deadline = time.monotonic() + min(device.link.timeout, 15)
        unconnected = "dumpsys connectivity | grep 'Active default network'"
        while "network: none" in device.shell(unconnected) and time.monotonic() < deadline:
            time.sleep(0.5)


def _restore_clock(device: Device, now: int, *, automatic: bool) -> None:
    """android_world turns automatic time off; a task may also just set the date."""
    before, then = _clocks.get(device, (now, time.time()))
    if not (automatic and before - 60 <= now <= before + (time.time() - then) + 3600):
        now = int(time.time())
        # Setting the date takes root, without which it cannot have been set wrong.
        device.shell(
            f"date -u @{now}; settings put global auto_time 1; settings put global auto_time_zone 1"
        )
    _clocks[device] = now, time.time()
