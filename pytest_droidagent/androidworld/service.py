"""Switches the accessibility forwarder's service on and off."""

from ..devices.device import Device

PACKAGE = "com.google.androidenv.accessibilityforwarder"
SERVICE = f"{PACKAGE}/{PACKAGE}.AccessibilityForwarder"
_SETTING = "enabled_accessibility_services"


def _enabled_services(device: Device) -> list[str]:
    listed = device.shell(f"settings get secure {_SETTING}").strip().split(":")
    return [service for service in listed if "/" in service]


def is_on(device: Device) -> bool:
    """Whether the forwarder is among the enabled accessibility services."""
    return any(PACKAGE in service for service in _enabled_services(device))


def switch(device: Device, *, on: bool) -> None:
    """Enable or disable the forwarder. Other services, such as an agent's own, stay enabled."""
    services = _enabled_services(device)
    wanted = [service for service in services if PACKAGE not in service]
    if on:
        wanted.append(SERVICE)
    if wanted == services:
        return
    if wanted:
        device.shell(["settings", "put", "secure", _SETTING, ":".join(wanted)], check=True)
    else:
        device.shell(["settings", "delete", "secure", _SETTING], check=True)


def stop(device: Device) -> None:
    """Disable the forwarder and end its process, whose sending thread outlives the service."""
    switch(device, on=False)
    device.shell(["am", "force-stop", PACKAGE])
