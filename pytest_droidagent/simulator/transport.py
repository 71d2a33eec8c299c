"""The phone as a device behind a real adb server: adbd's side of adb's ``protocol.txt``."""

from __future__ import annotations

import itertools
import queue
import socket
import struct
import threading
from contextlib import suppress

from . import daemon
from .faults import Faults
from .listener import Listener
from .streams import Service, receive

#: The version from which payloads carry no checksum.
_VERSION = 0x01000001
_LONGEST_PAYLOAD = 256 * 1024
_HEADER = struct.Struct("<4s4II")
_BANNER = f"device::ro.product.name=droidagent;features={daemon.FEATURES}"


class Adbd(Listener):
    """The port to which an adb server connects, as it does to an emulator's."""

    def __init__(self, faults: Faults, port: int = 0) -> None:
        #: The adb servers' connections.
        self.connections: set[socket.socket] = set()
        self._faults = faults
        super().__init__(port, self._carry)

    def _carry(self, connection: socket.socket) -> None:
        self.connections.add(connection)
        transport = _Transport(connection, self._faults)
        try:
            transport.run()
        finally:
            self.connections.discard(connection)
            for stream in list(transport.streams.values()):
                stream.hang_up()


class _Transport:
    """One adb server's connection, which carries many streams."""

    def __init__(self, connection: socket.socket, faults: Faults) -> None:
        self._connection = connection
        self._faults = faults
        self._sending = threading.Lock()
        self.streams: dict[int, _Stream] = {}

    def send(self, verb: bytes, first: int, second: int, data: bytes = b"") -> None:
        magic = int.from_bytes(verb, "little") ^ 0xFFFFFFFF
        checksum = sum(data) if verb == b"CNXN" else 0
        with self._sending:
            self._connection.sendall(
                _HEADER.pack(verb, first, second, len(data), checksum, magic) + data
            )

    def run(self) -> None:
        numbers = itertools.count(1)
        while not self._faults.dead:
            header = receive(self._connection, _HEADER.size)
            verb, theirs, ours, size, _, _ = _HEADER.unpack(header)
            data = receive(self._connection, size)
            if verb == b"CNXN":
                self.send(b"CNXN", _VERSION, _LONGEST_PAYLOAD, _BANNER.encode())
            elif verb == b"OPEN":
                self._open(next(numbers), theirs, data.rstrip(b"\0").decode(errors="replace"))
            else:
                self._deliver(ours, verb, data)

    def _deliver(self, ours: int, verb: bytes, data: bytes) -> None:
        stream = self.streams.get(ours)
        if stream:
            stream.deliver(verb, data)

    def _open(self, ours: int, theirs: int, request: str) -> None:
        service = self._faults.service(request)
        if service is None:
            self.send(b"CLSE", 0, theirs)
            return
        stream = _Stream(self, ours, theirs)
        self.streams[ours] = stream
        self.send(b"OKAY", ours, theirs)
        threading.Thread(target=self._serve, args=(service, stream), daemon=True).start()

    def _serve(self, service: Service, stream: _Stream) -> None:
        rooted = self._faults.phone.rooted
        with suppress(EOFError, OSError):
            service(stream)
        del self.streams[stream.ours]
        stream.hang_up()
        with suppress(OSError):
            self.send(b"CLSE", stream.ours, stream.theirs)
            if rooted != self._faults.phone.rooted:  # adbd restarts, and every stream goes with it
                self._connection.shutdown(socket.SHUT_RDWR)


class _Stream:
    """One stream of a connection. Each side knows it by a number of its own."""

    def __init__(self, transport: _Transport, ours: int, theirs: int) -> None:
        self.ours = ours
        self.theirs = theirs
        self._transport = transport
        self._incoming: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        #: For each packet sent, whether the server took it.
        self._taken: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self._unread = b""
        self._open = True

    def deliver(self, verb: bytes, data: bytes) -> None:
        if verb == b"WRTE":
            self._incoming.put(data)
            self._transport.send(b"OKAY", self.ours, self.theirs)
        elif verb == b"OKAY":
            self._taken.put(True)
        else:
            self.hang_up()

    def hang_up(self) -> None:
        self._open = False
        self._incoming.put(b"")
        self._taken.put(False)

    def recv(self, size: int) -> bytes:
        if not self._unread and (self._open or not self._incoming.empty()):
            self._unread = self._incoming.get()
        data = self._unread[:size]
        self._unread = self._unread[size:]
        return data

    def sendall(self, data: bytes) -> None:
        for start in range(0, len(data), _LONGEST_PAYLOAD):
            if self._open:
                self._transport.send(
                    b"WRTE", self.ours, self.theirs, data[start : start + _LONGEST_PAYLOAD]
                )
            if not (self._open and self._taken.get()):
                raise BrokenPipeError
