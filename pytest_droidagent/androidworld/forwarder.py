"""The accessibility forwarder and the emulator's gRPC port, short of importing android_world."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..core.errors import DeviceError, HarnessError, UsageError
from ..devices import console
from ..devices.device import Device
from .loading import load

PACKAGE = "com.google.androidenv.accessibilityforwarder"
SERVICE = f"{PACKAGE}/{PACKAGE}.AccessibilityForwarder"
REMEDY = "Start the emulator on this machine with -grpc PORT, a port of its own, or use avd:NAME."
_ENABLED = "enabled_accessibility_services"


def grpc_port(device: Device) -> int | None:
    """The port that this very emulator names: a guess could give another's screenshots."""
    if not (device.link.server.is_local and console.port_of(device.serial)):
        return None
    try:
        lines = Path(device.link.emu("avd discoverypath").strip()).read_text("utf-8").splitlines()
    except (DeviceError, OSError):
        return None
    facts = dict(line.partition("=")[::2] for line in lines)
    # Without -grpc the port is open only to those with a token, and android_env sends none.
    locked = "grpc.token" in facts or "grpc.jwks" in facts
    return (
        int(facts["grpc.port"]) if facts.get("grpc.port", "").isdecimal() and not locked else None
    )


def is_on(device: Device) -> bool:
    return PACKAGE in device.shell(f"settings get secure {_ENABLED}")


def switch(device: Device, *, on: bool) -> None:
    """Start or stop the forwarder. Other services, such as an agent's own, stay enabled."""
    listed = device.shell(f"settings get secure {_ENABLED}").strip().split(":")
    services = [service for service in listed if "/" in service]
    wanted = [service for service in services if PACKAGE not in service] + [SERVICE] * on
    if wanted != services:
        change = ["put", "secure", _ENABLED, ":".join(wanted)]
        device.shell(["settings", *(change if wanted else ["delete", *change[1:3]])], check=True)


@contextmanager
def attached(device: Device, port: int) -> Iterator[None]:
    """Observe the device through android_world's stock environment."""
    try:
        load("env.env_launcher")
    except UsageError as error:
        raise HarnessError(str(error)) from None
    from .stock import stock_environment

    with stock_environment(device, port):
        yield
    with suppress(DeviceError):
        switch(device, on=False)
