"""Locks that every run on this machine honours, and that end with the process that holds them."""

import hashlib
import os
import socket
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..core.errors import UsageError
from ..core.network import is_loopback
from . import console, host
from .link import Server

#: Not under ``TMPDIR``, which differs from one CI job to the next.
FOLDER = Path("/tmp" if os.name == "posix" else tempfile.gettempdir()) / "droidagent-leases"


def take(name: str, held: ExitStack) -> bool:
    """Hold ``name`` until ``held`` closes. Return ``False`` if it is held already."""
    with suppress(FileExistsError):
        FOLDER.mkdir()
        FOLDER.chmod(0o777)  # other users' runs share the emulators
    path = FOLDER / hashlib.sha256(name.encode()).hexdigest()[:24]
    lock = FileLock(path, mode=0o666, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return False
    held.callback(lock.release)
    return True


def name_of(server: Server, serial: str) -> str:
    """Return a device's lease name, one for both ``emulator-5554`` and ``localhost:5555``."""
    machine = "" if server.is_local else server.host.lower()
    port = console.port_of(serial)
    if port:
        return f"{machine}:{port + 1}"
    if host.is_address(serial):
        address, _, number = serial.lower().rpartition(":")
        if is_loopback(address.strip("[]")):
            address = machine
        return f"{address}:{number}"
    return f"{machine}:{server.port}/{serial}"


def ports(candidates: Iterable[tuple[int, ...]], held: ExitStack) -> tuple[int, ...]:
    """Lease and return the first group of ports that nothing listens on and no run holds."""
    for group in candidates:
        if not all(map(_is_free, group)):
            continue  # without a moment's lease, which would turn away a run that attaches to it
        with ExitStack() as trial:
            if all(take(f":{port}", trial) and _is_free(port) for port in group):
                held.enter_context(trial.pop_all())
                return group
    raise UsageError("no port is left for another emulator; end some, or use fewer workers")


def _is_free(port: int) -> bool:
    """Whether nothing listens on a port.

    macOS lets a loopback address be bound beside a listener on every interface, such as ``-grpc``
    opens, so both are tried.
    """
    try:
        for address in ("127.0.0.1", ""):
            with socket.socket() as probe:
                if os.name == "posix":  # a connection that is still closing does not count
                    probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind((address, port))
    except OSError:
        return False
    return True
