"""Attaches android_world's stock environment to an emulator. It imports that package late."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..core.errors import DeviceError, HarnessError, UsageError
from ..devices import console
from ..devices.device import Device
from .loading import load
from .service import PACKAGE, SERVICE, is_on, switch

__all__ = ["PACKAGE", "REMEDY", "SERVICE", "attached", "grpc_port", "is_on", "switch"]

REMEDY = "Start the emulator on this machine with -grpc PORT, a port of its own, or use avd:NAME."


def grpc_port(device: Device) -> int | None:
    """The emulator's open gRPC port, as it names it. A guess could give another's screenshots."""
    if not (device.link.server.is_local and console.port_of(device.serial)):
        return None
    try:
        lines = Path(device.link.emu("avd discoverypath").strip()).read_text("utf-8").splitlines()
    except (DeviceError, OSError):
        return None
    facts = dict(line.partition("=")[::2] for line in lines)
    # Without -grpc the port is open only to those with a token, and android_env sends none.
    if "grpc.token" in facts or "grpc.jwks" in facts:
        return None
    port = facts.get("grpc.port", "")
    return int(port) if port.isdecimal() else None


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
