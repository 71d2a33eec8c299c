"""The byte streams on which the phone serves its clients."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

#: The most that one packet of adb's shell or sync protocol carries.
CHUNK = 64 * 1024


class Stream(Protocol):
    """A socket, or one of the many streams on an adb server's connection to the phone."""

    def recv(self, size: int, /) -> bytes: ...

    def sendall(self, data: bytes, /) -> None: ...


#: Serves one client, and returns when it is done.
Service = Callable[[Stream], None]


def receive(stream: Stream, size: int) -> bytes:
    """Return exactly ``size`` bytes, or raise ``EOFError``."""
    data = bytearray()
    while len(data) < size:
        chunk = stream.recv(min(size - len(data), CHUNK))
        if not chunk:
            raise EOFError
        data += chunk
    return bytes(data)


def drain(stream: Stream) -> None:
    """Read and discard everything, until the client hangs up."""
    with suppress(OSError):
        while stream.recv(CHUNK):
            pass


def chunks(data: bytes | bytearray) -> list[bytes]:
    """Split data into pieces that each fit a packet."""
    return [bytes(data[start : start + CHUNK]) for start in range(0, len(data), CHUNK)]


class Terminal:
    """The client of a shell, for a program that prints as it goes and runs until a hang-up."""

    def __init__(self, stream: Stream, encode: Callable[[bytes], bytes] = bytes) -> None:
        self._stream = stream
        self._encode = encode

    def print(self, line: str) -> None:
        with suppress(OSError, EOFError):
            self._stream.sendall(self._encode(f"{line}\n".encode()))

    def watch_for_hang_up(self, hung_up: threading.Event) -> None:
        """Set the event when the client goes away."""

        def watch() -> None:
            drain(self._stream)
            hung_up.set()

        threading.Thread(target=watch, daemon=True).start()
