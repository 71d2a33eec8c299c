"""Solutions to android_world's tasks, from their parameters."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from ..tasks.builtin.contacts import add_contact
from ..tasks.builtin.system import BLUETOOTH_ROUTE, WIFI_ROUTE
from ..tasks.moves import open_app, tap

if TYPE_CHECKING:
    from ..tasks.task import Move

Solver = Callable[[dict[str, Any]], Iterable["Move"]]


def _settings(route: tuple[str, ...]) -> Solver:
    return lambda params: [open_app("Settings"), *map(tap, route)]


def _add_contact(params: dict[str, Any]) -> Iterable[Move]:
    first, _, last = params["name"].partition(" ")
    return add_contact(first, last, params["number"])


SOLUTIONS: dict[str, Solver] = {
    "ContactsAddContact": _add_contact,
    "SystemBluetoothTurnOff": _settings(BLUETOOTH_ROUTE),
    "SystemBluetoothTurnOn": _settings(BLUETOOTH_ROUTE),
    "SystemWifiTurnOff": _settings(WIFI_ROUTE),
    "SystemWifiTurnOn": _settings(WIFI_ROUTE),
}
