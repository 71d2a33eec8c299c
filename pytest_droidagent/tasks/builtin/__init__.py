"""The built-in suite. It needs only adb, and suits the real apps as well as the simulated ones."""

from .contacts import ContactsAddContact
from .system import (
    SystemBluetoothTurnOff,
    SystemBluetoothTurnOn,
    SystemWifiTurnOff,
    SystemWifiTurnOn,
)

__all__ = [
    "ContactsAddContact",
    "SystemBluetoothTurnOff",
    "SystemBluetoothTurnOn",
    "SystemWifiTurnOff",
    "SystemWifiTurnOn",
]
