"""The services of the phone's adbd, each on a stream of its own (adb's ``SERVICES.TXT``)."""

import struct
from functools import partial

from . import sync
from .phone import Phone
from .shell import Shell, Streams
from .streams import Service, Stream, Terminal, chunks, receive

FEATURES = "shell_v2,fixed_push_mkdir"
_STDIN, _STDOUT, _STDERR, _EXIT, _CLOSE_STDIN = range(5)


def service(phone: Phone, request: str) -> Service | None:
    """Return what serves a request such as ``shell,v2,raw:ls``, or ``None`` if nothing does."""
    name, _, argument = request.partition(":")
    match name.split(","):
        case ["shell", *options] if "v2" in options:
            return partial(_shell_v2, phone, argument)
        case ["shell" | "exec", *_]:
            return partial(_shell, phone, argument)
        case ["sync"]:
            return partial(_sync, phone)
        case ["root" | "unroot"]:
            return partial(_restart, phone, name == "root")
        case ["tcp"] if argument.isdecimal() and len(argument) <= 5:
            return phone.ports.get(int(argument))
    return None


def _charge(phone: Phone) -> None:
    """Count a request, and let the time pass that any request takes."""
    with phone.lock:
        phone.counts["commands"] += 1
        phone.wait(phone.timing.command)


def _restart(phone: Phone, as_root: bool, stream: Stream) -> None:
    if as_root and phone.properties.get("ro.debuggable") == "0":
        stream.sendall(b"adbd cannot run as root in production builds\n")
    elif as_root and phone.rooted:
        stream.sendall(b"adbd is already running as root\n")
    elif not as_root and not phone.rooted:
        stream.sendall(b"adbd not running as root\n")
    else:
        phone.restart_adbd(as_root=as_root)
        stream.sendall(b"restarting adbd as %s\n" % (b"root" if as_root else b"non root"))


def _sync(phone: Phone, stream: Stream) -> None:
    _charge(phone)
    sync.serve(phone, stream)


def _shell(phone: Phone, command: str, stream: Stream) -> None:
    """Run a command for the first shell protocol, which has one output and no exit status."""
    _charge(phone)
    output = bytearray()
    Shell(phone, Terminal(stream)).run(command, Streams(stdout=output, stderr=output))
    stream.sendall(bytes(output))


def _shell_v2(phone: Phone, command: str, stream: Stream) -> None:
    """Run a command, or else the script on the standard input, and reply in packets."""
    script = command or _read_standard_input(stream)
    _charge(phone)
    streams = Streams()
    status = Shell(phone, Terminal(stream, partial(_packets, _STDOUT))).run(script, streams)
    output = _packets(_STDOUT, streams.stdout) + _packets(_STDERR, streams.stderr)
    stream.sendall(output + _packets(_EXIT, bytes([status])))


def _read_standard_input(stream: Stream) -> str:
    text = b""
    while True:
        kind, size = struct.unpack("<BI", receive(stream, 5))
        data = receive(stream, size)
        if kind == _CLOSE_STDIN:
            return text.decode(errors="replace")
        if kind == _STDIN:
            text += data


def _packets(kind: int, data: bytes | bytearray) -> bytes:
    return b"".join(struct.pack("<BI", kind, len(chunk)) + chunk for chunk in chunks(data))
