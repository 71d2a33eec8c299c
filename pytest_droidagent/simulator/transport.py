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

#: The version from which payloads carry no checksum, and the longest payload.
_VERSION, _PAYLOAD = 0x01000001, 256 * 1024
_HEADER = struct.Struct("<4s4II")
_BANNER = f"device::ro.product.name=droidagent;features={daemon.FEATURES}"


class Adbd(Listener):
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
    def __init__(self, connection: socket.socket, faults: Faults) -> None:
        self._connection, self._faults = connection, faults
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
            header = daemon.receive(self._connection, _HEADER.size)
            verb, theirs, ours, size, _, _ = _HEADER.unpack(header)
            data = daemon.receive(self._connection, size)
            if verb == b"CNXN":
                self.send(b"CNXN", _VERSION, _PAYLOAD, _BANNER.encode())
            elif verb == b"OPEN":
                self._open(next(numbers), theirs, data.rstrip(b"\0").decode(errors="replace"))
            elif stream := self.streams.get(ours):
                stream.deliver(verb, data)

    def _open(self, ours: int, theirs: int, request: str) -> None:
        if not (service := self._faults.service(request)):
            self.send(b"CLSE", 0, theirs)
            return
        stream = self.streams[ours] = _Stream(self, ours, theirs)
        self.send(b"OKAY", ours, theirs)
        threading.Thread(target=self._serve, args=(service, stream), daemon=True).start()

    def _serve(self, service: daemon.Service, stream: _Stream) -> None:
        rooted = self._faults.phone.rooted
        with suppress(EOFError, OSError):
            service(stream)
        del self.streams[stream.ids[0]]
        with suppress(OSError):
            self.send(b"CLSE", *stream.ids)
            if rooted != self._faults.phone.rooted:  # adbd restarts, and every stream goes with it
                self._connection.shutdown(socket.SHUT_RDWR)


class _Stream:
    def __init__(self, transport: _Transport, *ids: int) -> None:
        self._transport, self.ids = transport, (ids[0], ids[1])
        self._incoming: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._taken: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self._unread, self._open = b"", True

    def deliver(self, verb: bytes, data: bytes) -> None:
        if verb == b"WRTE":
            self._incoming.put(data)
            self._transport.send(b"OKAY", *self.ids)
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
        data, self._unread = self._unread[:size], self._unread[size:]
        return data

    def sendall(self, data: bytes) -> None:
        for start in range(0, len(data), _PAYLOAD):
            if self._open:
                self._transport.send(b"WRTE", *self.ids, data[start : start + _PAYLOAD])
            if not (self._open and self._taken.get()):
                raise BrokenPipeError
