"""Reads, writes and relays the bytes of adb's protocol."""

import http.client
import socket
import threading
from contextlib import suppress

#: The last packet of shell protocol 2, less its final byte, which is the exit status.
_EXIT_PACKET = b"\x03\x01\x00\x00\x00"
_CHUNK = 64 * 1024
_LONGEST_MESSAGE = 0xFFFF


def read_exactly(stream: socket.socket, size: int) -> bytes:
    """Return this many bytes. Raises ``EOFError`` if the stream ends first."""
    data = b""
    while len(data) < size:
        more = stream.recv(size - len(data))
        if not more:
            raise EOFError
        data += more
    return data


def read_message(stream: socket.socket) -> str:
    """Return a text that follows its length in four hexadecimal digits."""
    size = int(read_exactly(stream, 4), 16)
    return read_exactly(stream, size).decode(errors="surrogateescape")


def message(text: str) -> bytes:
    """Return a text as it is sent, after its length."""
    data = text.encode(errors="surrogateescape")[:_LONGEST_MESSAGE]
    return b"%04x%s" % (len(data), data)


def exit_status(last_bytes: bytes) -> int | None:
    """Return the status with which a stream of shell protocol 2 ended, if it told one."""
    return last_bytes[-1] if last_bytes[:-1] == _EXIT_PACKET else None


def read_http_request(stream: socket.socket) -> tuple[bytes, bytes]:
    """Return an HTTP request's head and body. The head asks for no second request to follow."""
    with stream.makefile("rb") as incoming:
        first_line = incoming.readline(_CHUNK)
        if not first_line:
            raise EOFError
        try:
            headers = http.client.parse_headers(incoming)
        except http.client.HTTPException as error:
            raise ValueError(error) from None
        body = incoming.read(max(0, int(headers.get("Content-Length", 0))))
    del headers["Connection"]
    headers["Connection"] = "close"
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return first_line + lines.encode("latin-1") + b"\r\n", body


def read_to_end(stream: socket.socket) -> bytes:
    """Return all that comes until the stream ends, however long that takes."""
    stream.settimeout(None)
    return b"".join(iter(lambda: _receive(stream), b""))


def relay(agent: socket.socket, device: socket.socket) -> bytes | None:
    """Pass bytes both ways until the device's side ends, and return its last few.

    Returns ``None`` if the agent hung up before the device told an exit status.
    """
    agent_hung_up = threading.Event()

    def pass_to_device(source: socket.socket, target: socket.socket) -> None:
        with source, target:
            with suppress(OSError):
                while data := source.recv(_CHUNK):
                    target.sendall(data)
            agent_hung_up.set()
            with suppress(OSError):
                target.shutdown(socket.SHUT_WR)

    device.settimeout(None)
    # The thread outlives this call, so it gets descriptors of its own. The callers' are closed
    # meanwhile, and their numbers may by then be another connection's.
    copies = agent.dup(), device.dup()
    threading.Thread(target=pass_to_device, args=copies, daemon=True).start()
    last_bytes = b""
    while data := _receive(device):
        last_bytes = (last_bytes + data)[-len(_EXIT_PACKET) - 1 :]
        agent.sendall(data)
    if agent_hung_up.is_set() and exit_status(last_bytes) is None:
        return None
    return last_bytes


def _receive(stream: socket.socket) -> bytes:
    """Return the next bytes of a stream, or none once it has ended or was reset."""
    try:
        return stream.recv(_CHUNK)
    except ConnectionResetError:
        return b""
