"""Switching the radios."""

from typing import Any

from ...devices.device import Device
from ..moves import open_app, tap
from ..task import Task

WIFI_ROUTE = ("Network & internet", "Internet", "Wi-Fi")
BLUETOOTH_ROUTE = ("Connected devices", "Connection preferences", "Bluetooth", "Use Bluetooth")


class _Switch(Task):
    apps = ("settings",)
    difficulty = "easy"
    max_steps = 10
    radio: str
    route: tuple[str, ...]
    wanted: bool

    def setup(self, device: Device) -> None:
        device.shell("am force-stop com.android.settings", check=True)
        device.shell(["svc", self.radio, "disable" if self.wanted else "enable"], check=True)

    def check(self, device: Device) -> bool:
        state = device.shell(f"settings get global {self.radio}_on", check=True).strip()
        return state in (("1", "2") if self.wanted else ("0",))

    def solution(self) -> list[dict[str, Any]]:
        return [open_app("Settings"), *map(tap, self.route)]


class SystemWifiTurnOn(_Switch):
    goal = "Turn Wi-Fi on."
    radio, route, wanted, optimal_steps = "wifi", WIFI_ROUTE, True, 4


class SystemWifiTurnOff(_Switch):
    goal = "Turn Wi-Fi off."
    radio, route, wanted, optimal_steps = "wifi", WIFI_ROUTE, False, 4


class SystemBluetoothTurnOn(_Switch):
    goal = "Turn Bluetooth on."
    radio, route, wanted, optimal_steps = "bluetooth", BLUETOOTH_ROUTE, True, 5


class SystemBluetoothTurnOff(_Switch):
    goal = "Turn Bluetooth off."
    radio, route, wanted, optimal_steps = "bluetooth", BLUETOOTH_ROUTE, False, 5
