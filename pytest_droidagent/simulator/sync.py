"""adbd's service for pushing, pulling and listing files (adb's ``SYNC.TXT``)."""

import struct

from .commands.call import reachable
from .state import PhoneState
from .streams import Stream, chunks, receive

_HEADER = struct.Struct("<4sI")
_NO_SUCH_FILE = bytes(12)


def serve(phone: PhoneState, stream: Stream) -> None:
    """Answer requests until the client quits or one fails."""
    while True:
        verb, size = _HEADER.unpack(receive(stream, _HEADER.size))
        path = receive(stream, size).decode(errors="replace")
        if verb not in (b"STAT", b"LIST", b"RECV", b"SEND"):
            return
        upload = _read_upload(stream) if verb == b"SEND" else b""
        try:
            with phone.lock:
                reply = _reply(phone, verb, path, upload)
        except OSError as error:
            stream.sendall(_packet(b"FAIL", f"open failed: {error.strerror}".encode()))
            return
        stream.sendall(reply)


def _packet(verb: bytes, data: bytes = b"") -> bytes:
    return _HEADER.pack(verb, len(data)) + data


def _read_upload(stream: Stream) -> bytes:
    data = bytearray()
    while True:
        verb, size = _HEADER.unpack(receive(stream, _HEADER.size))
        if verb != b"DATA":
            return bytes(data)
        data += receive(stream, size)


def _reply(phone: PhoneState, verb: bytes, path: str, upload: bytes) -> bytes:
    if verb == b"STAT":
        return b"STAT" + _stat(phone, path)
    if verb == b"LIST":
        return _entries(phone, path) + b"DONE" + bytes(16)
    if verb == b"SEND":
        path, _, _mode = path.rpartition(",")
        phone.files.write(reachable(phone, path, write=True), upload, parents=True)
        return _packet(b"OKAY")
    data = phone.files.read(reachable(phone, path))
    return b"".join(_packet(b"DATA", chunk) for chunk in chunks(data)) + _packet(b"DONE")


def _stat(phone: PhoneState, path: str) -> bytes:
    try:
        node = phone.files.node(reachable(phone, path))
    except OSError:
        return _NO_SUCH_FILE
    return struct.pack("<3I", node.mode, node.size, int(node.modified.timestamp()))


def _entries(phone: PhoneState, folder: str) -> bytes:
    if _stat(phone, folder) == _NO_SUCH_FILE:
        return b""
    entries = b""
    for name in phone.files.listdir(folder):
        encoded = name.encode()
        entries += b"DENT" + _stat(phone, f"{folder}/{name}")
        entries += struct.pack("<I", len(encoded)) + encoded
    return entries
