"""The connection to one device through an adb server: adbutils, with an overall deadline."""

from __future__ import annotations

import os
import re
import socket
import struct
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import adbutils

from ..core.errors import DeviceError, UsageError, describe
from ..core.network import is_loopback
from ..core.secrets import mask
from . import console

#: adb writes a request's length as four hex digits.
MAX_COMMAND = 0xFFFF - 64
_TYPED_TEXT = re.compile(r"""(?<=input text )(?:'[^']*'|"'"|\S)+""")


def for_message(command: str) -> str:
    """Return a command with no secret in it.

    Typed text is left out, since a secret that is typed word by word would not be recognized.
    """
    return _TYPED_TEXT.sub("...", mask(command))


class DeviceCommandError(DeviceError):
    """The device answered, but would not do as it was told."""


class Server(NamedTuple):
    """The address of an adb server."""

    host: str
    port: int

    @classmethod
    def parse(cls, address: str | None) -> Server:
        """Read ``HOST:PORT``; with no address, adb's own default."""
        if address is None:
            host = os.environ.get("ANDROID_ADB_SERVER_HOST", "127.0.0.1")
            address = f"{host}:{os.environ.get('ANDROID_ADB_SERVER_PORT', 5037)}"
        host, _, port = address.strip().removeprefix("tcp:").rpartition(":")
        if not (host and port.isdecimal() and 0 < int(port) < 65536):
            raise UsageError(f"an adb server's address is HOST:PORT, not {address!r}")
        return cls(host.strip("[]"), int(port))

    @property
    def is_local(self) -> bool:
        return is_loopback(self.host)

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


class Completed(NamedTuple):
    """A shell command's exit status and output."""

    status: int
    stdout: bytes
    stderr: bytes

    @property
    def text(self) -> str:
        return (self.stdout + self.stderr).decode(errors="replace")


class _Socket(socket.socket):
    """A socket with one deadline for a whole call, where adbutils would time each read."""

    deadline: float

    def _limit_to_deadline(self) -> None:
        """Give the next read or write only the time that is left."""
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError
        self.settimeout(left)

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        self._limit_to_deadline()
        return super().recv(size, flags)

    def recv_into(self, buffer: Any, nbytes: int = 0, flags: int = 0) -> int:
        self._limit_to_deadline()
        return super().recv_into(buffer, nbytes, flags)

    def send(self, data: Any, flags: int = 0, /) -> int:
        self._limit_to_deadline()
        self.sendall(data, flags)  # adbutils ignores a short write
        return len(data)


class _Connection(adbutils.AdbConnection):
    """A connection that neither starts a local adb server nor sleeps as it closes."""

    def __init__(self, server: Server, deadline: float) -> None:
        plain = socket.create_connection(server, max(0.001, deadline - time.monotonic()))
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket = _Socket(fileno=plain.detach())
        self._socket.deadline = deadline
        super().__init__(*server)

    def _safe_connect(self) -> socket.socket:
        return self._socket

    def close(self) -> None:
        self._socket.close()


class Client(adbutils.AdbClient):
    """An adbutils client, to be used inside :meth:`call`."""

    def __init__(self, server: Server) -> None:
        super().__init__(*server)
        self.server = server
        self._call = threading.local()
        self._version: int | None = None

    def make_connection(self, timeout: float | None = None) -> _Connection:
        connection = _Connection(self.server, self._call.deadline)
        self._call.connections.append(connection)
        return connection

    def server_version(self) -> int:
        # adbutils would ask again, on a connection of its own, before every command.
        self._version = self._version or super().server_version()
        return self._version

    @contextmanager
    def call(self, what: str, timeout: float) -> Iterator[None]:
        """Bound all that is done inside, and turn each way of failing into a ``DeviceError``."""
        self._call.deadline = time.monotonic() + timeout
        self._call.connections = []
        try:
            yield
        except (TimeoutError, adbutils.AdbTimeout):
            raise DeviceError(f"{what}: no answer within {timeout:g} s") from None
        except ConnectionRefusedError:
            raise DeviceError(f"{what}: no adb server answers at {self.server}") from None
        except (EOFError, ConnectionError, AssertionError, struct.error):
            raise DeviceError(f"{what}: the connection dropped") from None
        except (adbutils.AdbError, OSError, ValueError) as error:
            raise DeviceError(f"{what}: {describe(error)}") from None
        finally:
            for connection in self._call.connections:
                connection.close()


class Link:
    """Shell commands, files and services of one device. Every call ends within ``timeout``."""

    def __init__(self, server: Server, serial: str, timeout: float = 60) -> None:
        self.server = server
        self.serial = serial
        self.timeout = timeout
        self._client = Client(server)
        self._device = self._client.device(serial)
        #: One event for each call under way, which is set when that call ends.
        self.under_way: set[threading.Event] = set()
        #: The seconds spent on calls that failed.
        self.lost = 0.0

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Account for a wait on the device, so that its silence is not put down to the agent."""
        start = time.monotonic()
        over = threading.Event()
        try:
            self.under_way.add(over)
            yield
        except DeviceError:
            self.lost += time.monotonic() - start
            raise
        finally:
            self.under_way.discard(over)
            over.set()

    @contextmanager
    def _call(self, what: str, timeout: float | None = None) -> Iterator[None]:
        what = for_message(what)
        brief = what if len(what) < 80 else what[:77] + "..."
        with self.waiting(), self._client.call(f"{self.serial}: {brief}", timeout or self.timeout):
            yield

    def run(self, command: str, timeout: float | None = None) -> Completed:
        """Run a shell command, and return its exit status and output."""
        if not command.strip() or len(command.encode()) > MAX_COMMAND:
            raise ValueError(f"a shell command has 1 to {MAX_COMMAND} bytes; push longer data")
        with self._call(command, timeout):
            # Only this protocol tells a whole reply from one that was cut short.
            reply = self._device.shell2(command, v2=True, encoding=None)
        if not (reply.stdout or reply.stderr):  # before Android 7 the two are one stream
            return Completed(reply.returncode, reply.output, b"")
        return Completed(reply.returncode, reply.stdout, reply.stderr)

    def write(self, path: str, data: bytes) -> None:
        """Write a file on the device. Each MiB adds a second to the deadline."""
        with self._call(f"push {path}", self.timeout + len(data) / 2**20):
            self._device.sync.push(data, path, mode=0o644, check=True)

    def read(self, path: str) -> bytes:
        """Return the content of a file on the device, or raise ``FileNotFoundError``."""
        with self._call(f"pull {path}"):
            if self._device.sync.stat(path).mode:
                return bytes(self._device.sync.read_bytes(path))
        raise FileNotFoundError(f"{path} does not exist on {self.serial}, or cannot be read")

    def service(self, name: str) -> str:
        """Return the reply of one of adbd's own services, such as ``root:``."""
        with self._call(name):
            return str(self._open(name).read_until_close())

    @contextmanager
    def connected(self, service: str, timeout: float | None = None) -> Iterator[socket.socket]:
        """Give a socket to a service, such as ``tcp:9008``. The whole block has one deadline."""
        with self._call(service, timeout):
            yield self._open(service).conn

    def open_stream(self, service: str) -> socket.socket:
        """Return a socket to a service that has no deadline, and that the caller must close."""
        with self.connected(service) as bounded:
            stream = socket.socket(fileno=bounded.detach())
        stream.settimeout(None)
        return stream

    def _open(self, service: str) -> Any:
        connection = self._device.open_transport()
        connection.send_command(service)
        connection.check_okay()
        return connection

    def emu(self, command: str) -> str:
        """Return the reply of the emulator's console, which adb's server has no part in."""
        port = console.port_of(self.serial) or self.run(f"getprop {console.PROPERTY}").text.strip()
        if not str(port).isdecimal():
            raise DeviceCommandError(
                f"{self.serial}: its name does not tell the port of an emulator's console. "
                f"If it has one, run: adb shell setprop {console.PROPERTY} PORT"
            )
        with self.waiting():
            try:
                return console.ask((self.server.host, int(port)), command, self.timeout)
            except console.Refused as refusal:
                raise DeviceCommandError(mask(f"{self.serial}: emu {command}: {refusal}")) from None
            except (OSError, EOFError) as error:
                where = f"{self.server.host}:{port}"
                raise DeviceError(f"{self.serial}: console {where}: {describe(error)}") from None
