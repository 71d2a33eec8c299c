"""The services of the phone's adbd, each on a stream of its own (adb's ``SERVICES.TXT``)."""

import struct
from collections.abc import Callable
from typing import Protocol

from .commands.call import reachable
from .phone import Phone
from .shell import Shell, Streams

FEATURES = "shell_v2,fixed_push_mkdir"
_STDIN, _STDOUT, _STDERR, _EXIT, _CLOSE_STDIN = range(5)
_CHUNK = 64 * 1024


class Stream(Protocol):
    """A socket, or one of the many streams on an adb server's connection to the phone."""

    def recv(self, size: int, /) -> bytes: ...

    def sendall(self, data: bytes, /) -> None: ...


Service = Callable[[Stream], None]


def receive(stream: Stream, size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        if not (chunk := stream.recv(min(size - len(data), _CHUNK))):
            raise EOFError
        data += chunk
    return bytes(data)


def service(phone: Phone, request: str) -> Service | None:
    """What serves a request such as ``shell,v2,raw:ls``; ``None`` if nothing does."""
    name, _, argument = request.partition(":")
    match name.split(","):
        case ["shell", *options] if "v2" in options:
            return lambda stream: _shell_v2(phone, argument, stream)
        case ["shell" | "exec", *_]:
            return lambda stream: _shell(phone, argument, stream)
        case ["sync"]:
            return lambda stream: _sync(phone, stream)
        case ["root" | "unroot"]:
            return lambda stream: _restart(phone, name == "root", stream)
    return None


def _charge(phone: Phone) -> None:
    """Count a request, and let the time pass that any request takes."""
    with phone.lock:
        phone.counts["commands"] += 1
        phone.wait(phone.timing.command)


def _restart(phone: Phone, as_root: bool, stream: Stream) -> None:
    if as_root and phone.properties.get("ro.debuggable") == "0":
        stream.sendall(b"adbd cannot run as root in production builds\n")
    elif phone.rooted == as_root:
        stream.sendall(
            b"adbd is already running as root\n" if as_root else b"adbd not running as root\n"
        )
    else:
        phone.rooted = as_root
        stream.sendall(b"restarting adbd as %s\n" % (b"root" if as_root else b"non root"))


def _shell(phone: Phone, command: str, stream: Stream) -> None:
    output = bytearray()
    _charge(phone)
    Shell(phone).run(command, Streams(stdout=output, stderr=output))
    stream.sendall(bytes(output))


def _shell_v2(phone: Phone, command: str, stream: Stream) -> None:
    script, kind = b"", _CLOSE_STDIN if command else _STDIN
    while kind != _CLOSE_STDIN:  # with no command, the script comes on the standard input
        kind, size = struct.unpack("<BI", receive(stream, 5))
        script += receive(stream, size) * (kind == _STDIN)
    _charge(phone)
    status = Shell(phone).run(command or script.decode(errors="replace"), streams := Streams())
    outputs = {_STDOUT: streams.stdout, _STDERR: streams.stderr, _EXIT: bytearray([status])}
    chunks = (
        (k, data[i : i + _CHUNK])
        for k, data in outputs.items()
        for i in range(0, len(data), _CHUNK)
    )
    stream.sendall(b"".join(struct.pack("<BI", k, len(chunk)) + chunk for k, chunk in chunks))


def _sync(phone: Phone, stream: Stream) -> None:
    _charge(phone)
    while True:
        verb, size = struct.unpack("<4sI", receive(stream, 8))
        path = receive(stream, size).decode(errors="replace")
        if verb not in (b"STAT", b"LIST", b"RECV", b"SEND"):
            return
        upload = _upload(stream) if verb == b"SEND" else b""
        try:
            with phone.lock:
                reply = _sync_reply(phone, verb, path, upload)
        except OSError as error:
            message = f"open failed: {error.strerror}".encode()
            stream.sendall(struct.pack("<4sI", b"FAIL", len(message)) + message)
            return
        stream.sendall(reply)


def _upload(stream: Stream) -> bytes:
    data = bytearray()
    while (header := struct.unpack("<4sI", receive(stream, 8)))[0] == b"DATA":
        data += receive(stream, header[1])
    return bytes(data)


def _sync_reply(phone: Phone, verb: bytes, path: str, upload: bytes) -> bytes:
    def stat(path: str) -> bytes:
        try:
            node = phone.files.node(reachable(phone, path))
        except OSError:
            return bytes(12)
        return struct.pack("<3I", node.mode, node.size, int(node.modified.timestamp()))

    if verb == b"STAT":
        return b"STAT" + stat(path)
    if verb == b"LIST":
        names = phone.files.listdir(path) if any(stat(path)) else []
        entries = ((stat(f"{path}/{name}"), name.encode()) for name in names)
        listing = (b"DENT" + facts + struct.pack("<I", len(name)) + name for facts, name in entries)
        return b"".join(listing) + b"DONE" + bytes(16)
    if verb == b"SEND":
        path = reachable(phone, path.rpartition(",")[0], write=True)
        phone.files.write(path, upload, parents=True)
        return b"OKAY" + bytes(4)
    data = phone.files.read(reachable(phone, path))
    chunks = (data[start : start + _CHUNK] for start in range(0, len(data), _CHUNK))
    return b"".join(struct.pack("<4sI", b"DATA", len(c)) + c for c in chunks) + b"DONE" + bytes(4)
