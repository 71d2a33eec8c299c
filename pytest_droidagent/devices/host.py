"""Requests to the adb server itself. Others share it, so it is never stopped."""

import re
import subprocess
from contextlib import suppress
from pathlib import Path

from ..core.errors import DeviceError
from . import console, sdk
from .link import Client, Server

_TIMEOUT = 20


def is_address(serial: str) -> bool:
    """Whether a serial is ``HOST:PORT``."""
    return bool(re.fullmatch(r".+:\d+", serial))


def states(server: Server) -> dict[str, str]:
    """Return ``device``, ``offline`` or ``unauthorized`` for each device's serial."""
    client = Client(server)
    with client.call("adb devices", _TIMEOUT):
        return {found.serial: found.state for found in client.list()}


def ensure_running(server: Server, adb_path: Path | None) -> None:
    """Start a server on this machine if none answers, as any adb command would."""
    try:
        states(server)
    except DeviceError as error:
        if not server.is_local:
            raise
        command = [sdk.adb(adb_path), "-P", str(server.port), "start-server"]
        with suppress(subprocess.TimeoutExpired):
            done = subprocess.run(command, capture_output=True, timeout=_TIMEOUT, check=False)
            if done.returncode:
                said = done.stderr.decode(errors="replace").strip()
                raise DeviceError(f"{error}, and none could be started: {said}") from None
        states(server)


def _request(server: Server, request: str) -> None:
    """Send a request and ignore the answer. Whether it had its effect shows in :func:`states`."""
    client = Client(server)
    with suppress(DeviceError), client.call(request, _TIMEOUT):
        connection = client.make_connection()
        connection.send_command(request)
        connection.read_until_close()


def connect(server: Server, serial: str) -> None:
    """Tell the server of a device that it may not find by itself."""
    port = console.port_of(serial)
    if port:  # a server looks for only the first sixteen emulators
        _request(server, f"host:emulator:{port + 1}")
    elif is_address(serial):
        _request(server, f"host:connect:{serial}")


def reconnect(server: Server, serial: str) -> None:
    """Have the server drop its connection to this one device, and make another."""
    if is_address(serial):
        _request(server, f"host:disconnect:{serial}")
    else:
        _request(server, f"host-serial:{serial}:reconnect")
    connect(server, serial)
