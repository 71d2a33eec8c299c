"""One running instance of an Android Virtual Device."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from ..core.errors import DeviceError
from . import guard, host, leases
from .link import Link, Server

#: The emulator takes an even console port in this range, and adb has the next one.
CONSOLE_PORTS = range(5554, 5683, 2)
#: The gRPC port is this far above the console's, as android_world's 8554 is above its 5554.
_GRPC_PORT_OFFSET = 3000
_LOG_TAIL_BYTES = 64 * 1024
_SHUTDOWN_SECONDS = 30


def output(log: Path) -> str:
    """Return the end of what an emulator has printed."""
    with suppress(FileNotFoundError), log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - _LOG_TAIL_BYTES))
        return file.read().decode(errors="replace")
    return ""


def raise_if_ended(serial: str, log: Path) -> None:
    """Raise ``DeviceError``, with the emulator's last lines, if it is not running."""
    if not log.exists():
        raise DeviceError(f"{serial} has not been launched")
    said = output(log)
    if guard.ENDED in said:
        last = [line for line in said.splitlines() if line.strip()][-15:]
        raise DeviceError("\n  ".join([f"{serial} exited, saying:", *last]))


class Instance:
    """An emulator process. Its ports are leased until ``held`` closes, and outlast a relaunch."""

    def __init__(
        self, command: Sequence[str], server: Server, folder: Path, held: ExitStack
    ) -> None:
        groups = ((port, port + 1, port + _GRPC_PORT_OFFSET) for port in CONSOLE_PORTS)
        console_port, adb_port, self.grpc_port = leases.ports(groups, held)
        self.server = server
        self.serial = f"emulator-{console_port}"
        self.log = folder / f"{self.serial}.txt"
        ports = ["-ports", f"{console_port},{adb_port}", "-grpc", str(self.grpc_port)]
        # Before the user's arguments: all that follows ``-qemu`` goes to QEMU.
        self._command = [command[0], *ports, *command[1:]]
        self._guard: subprocess.Popen[bytes] | None = None

    def launch(self) -> None:
        """Start the emulator with a new log, after ending any that this instance still runs."""
        self.stop()
        self.log.unlink(missing_ok=True)
        # To a file: a pipe would be held open by the crash handler.
        with self.log.open("ab") as log:
            self._guard = subprocess.Popen(
                [sys.executable, "-I", "-S", guard.__file__, *self._command],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env=os.environ | {"ANDROID_ADB_SERVER_PORT": str(self.server.port)},
                start_new_session=True,  # Ctrl-C is for us, who then end it in good order
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )

    def signal_stop(self) -> None:
        """Tell the emulator to end, without waiting for it."""
        pipe = self._guard.stdin if self._guard else None
        if pipe and not pipe.closed:
            with suppress(OSError), pipe:
                pipe.write(b"\n")

    def shut_down(self) -> None:
        """Have Android power itself off, and wait for that. It may refuse.

        Android writes some state, such as a granted permission, only after a delay or as it shuts
        down, so an emulator that keeps its changes must not just be stopped.
        """
        if self._guard is None or self._guard.poll() is not None:
            return
        with suppress(DeviceError):  # the connection may drop before the reply comes
            reply = Link(self.server, self.serial, _SHUTDOWN_SECONDS).run("svc power shutdown")
            if reply.status:
                return
        with suppress(subprocess.TimeoutExpired):
            self._guard.wait(_SHUTDOWN_SECONDS)

    def stop(self) -> None:
        """End the emulator, and wait until it has gone."""
        self.signal_stop()
        if self._guard:
            self._guard.wait()


def await_launch(instances: Sequence[Instance], timeout: float) -> None:
    """Wait until adb has reached them all, and raise as soon as one exits instead."""
    deadline = time.monotonic() + timeout
    while instances and time.monotonic() < deadline:
        for instance in instances:
            raise_if_ended(instance.serial, instance.log)
        states = host.states(instances[0].server)
        if all(states.get(instance.serial) == "device" for instance in instances):
            return
        time.sleep(0.1)
