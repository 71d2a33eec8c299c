"""An adb server for one episode: it shows one device of the real server, and watches its use.

The requests are those of adb's ``SERVICES.TXT``. What is not known to be harmless to the other
devices and their workers is refused.
"""

from __future__ import annotations

import re
import shlex
import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

from ...core.errors import DeviceError
from ...devices.link import Link
from .briefing import LOOPBACK
from .recorder import Recorder, Refused

_QUERY = re.compile(
    r"host(?:-serial:(?P<serial>.+?)|-transport-id:(?P<id>\d+)|-local|-usb)?:(?P<query>"
    r"features|get-(?:state|serialno|devpath)|wait-for-[\w-]+|(?:kill)?forward:.+"
    r"|list-forward|killforward-all)"
)
_TRANSPORT = re.compile(
    r"host:(?:(?P<numbered>tport):(?:serial:(?P<serial>.+)|any|local|usb)"
    r"|transport(?::(?P<plain>.+)|-id:(?P<id>\d+)|-any|-local|-usb))"
)
#: These take the device away, and with it the episode's score.
_DISRUPTIVE = ("reboot", "tcpip", "usb", "sideload", "sideload-host")
_UIAUTOMATOR2 = re.compile(r"tcp:(?:9008|7912|6790)\b")
#: The last packet of shell protocol 2, less the exit status.
_EXIT = b"\x03\x01\x00\x00\x00"
_CHUNK = 64 * 1024


class AdbProxy(socketserver.ThreadingTCPServer):
    """Serves from a thread of its own while it is entered."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, link: Link, recorder: Recorder) -> None:
        super().__init__((LOOPBACK, 0), _Connection)
        self.link, self.recorder, self.port = link, recorder, self.server_address[1]
        #: The numbers by which the real server has known the device.
        self.transport_ids: set[str] = set()
        self.sockets: set[socket.socket] = set()
        #: Once the agent has restarted adbd, a lost connection is its own doing.
        self.restarted = False

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.recorder.close()
        self.shutdown()
        self.server_close()
        for stream in list(self.sockets):  # which ends what the agent left running in a shell
            _hang_up(stream)


class _Connection(socketserver.BaseRequestHandler):
    server: AdbProxy
    request: socket.socket

    def handle(self) -> None:
        self.serial, self.recorder = self.server.link.serial, self.server.recorder
        with self._tracked(self.request), suppress(EOFError, OSError, ValueError):
            try:
                self._host(_read(self.request))
            except Refused as refusal:
                self.request.sendall(b"FAIL" + _framed(str(refusal)))
            # Closing with input unread would reset the connection, and lose the reply.
            self.request.shutdown(socket.SHUT_WR)
            self.request.settimeout(5)
            while self.request.recv(4096):
                pass

    @contextmanager
    def _tracked(self, stream: socket.socket) -> Iterator[None]:
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.server.sockets.add(stream)
        try:
            yield
        finally:
            self.server.sockets.discard(stream)

    @contextmanager
    def _upstream(self, request: str) -> Iterator[socket.socket]:
        link = self.server.link
        try:
            stream = socket.create_connection(link.server, link.timeout)
        except OSError:
            raise self._broke(f"no adb server answers at {link.server}") from None
        with stream, self._tracked(stream):
            stream.sendall(_framed(request))
            yield stream

    def _broke(self, cause: str) -> Refused:
        if not self.server.restarted:
            self.recorder.broke(DeviceError(f"{self.serial}: {cause}"))
        return Refused(cause)

    def _ask(self, request: str) -> str:
        with self._upstream(request) as stream:
            status, text = _receive(stream, 4), _read(stream)
        if status != b"OKAY":
            raise Refused(text)
        return text

    def _own_lines(self, request: str) -> str:
        lines = self._ask(request).splitlines(keepends=True)
        return "".join(line for line in lines if line.split()[:1] == [self.serial])

    def _reply(self, text: str) -> None:
        self.request.sendall(b"OKAY" + _framed(text))

    def _host(self, request: str) -> None:
        if request in ("host:version", "host:host-features"):
            self._reply(self._ask(request))
        elif re.fullmatch(r"host:(track-)?devices(-l)?", request):
            self._reply(listing := self._own_lines(request.replace("track-", "")))
            self.server.transport_ids.update(re.findall(r"transport_id:(\d+)", listing))
            if "track-" in request:
                self.request.recv(1)
        elif request == f"host:connect:{self.serial}":
            self._reply(f"already connected to {self.serial}")
        elif found := _QUERY.fullmatch(request):
            self._require_own(found["serial"], found["id"])
            self._query(found["query"])
        elif found := _TRANSPORT.fullmatch(request):
            self._require_own(found["serial"] or found["plain"], found["id"])
            self._transport(numbered=bool(found["numbered"]))
        else:
            raise Refused(f"droidagent refuses {request[:100]}: other devices share the server")

    def _require_own(self, serial: str | None, number: str | None) -> None:
        if serial not in (None, self.serial) or (
            number and number not in self.server.transport_ids
        ):
            raise Refused(f"device '{serial or number}' not found")

    def _query(self, query: str) -> None:
        own = f"host-serial:{self.serial}:"
        if query == "list-forward":
            self._reply(self._own_lines(own + query))
        elif query.startswith("killforward"):  # the server would remove any device's
            forwards = self._own_lines(own + "list-forward").splitlines()
            ports = [line.split()[1] for line in forwards]
            if wanted := query.partition(":")[2]:
                if wanted not in ports:
                    raise Refused(f"listener '{wanted}' not found")
                ports = [wanted]
            for port in ports:
                with self._upstream(f"{own}killforward:{port}") as stream:
                    _receive(stream, 4)
            self.request.sendall(b"OKAYOKAY")
        else:
            if query.startswith("forward:"):
                self.recorder.admit()
                self._tunnel(query.rpartition(";")[2])
            with self._upstream(own + query) as stream:
                self._relay(stream)

    def _tunnel(self, target: str) -> None:
        ui_automation = bool(_UIAUTOMATOR2.match(target))
        self.recorder.lose_sight(f"a connection to {target}", ui_automation=ui_automation)

    def _transport(self, *, numbered: bool) -> None:
        self.recorder.admit()
        with self._upstream(f"host:tport:serial:{self.serial}") as stream:
            try:
                if _receive(stream, 4) != b"OKAY":
                    raise self._broke(_read(stream))
                number = _receive(stream, 8)
            except (EOFError, OSError):
                raise self._broke("the adb server gave the agent no answer") from None
            self.server.transport_ids.add(str(int.from_bytes(number, "little")))
            self.request.sendall(b"OKAY" + number * numbered)
            if (request := _read(self.request)).startswith("host"):  # as `adb forward` does
                self._host(request)
            else:
                self._service(request, stream)

    def _service(self, request: str, stream: socket.socket) -> None:
        head, _, script = request.partition(":")
        name, *options = head.split(",")
        if name in _DISRUPTIVE:
            raise Refused(f"droidagent refuses {name}: the episode needs its device")
        self.server.restarted |= name in ("root", "unroot")
        if name in ("abb", "abb_exec"):
            script = shlex.join(script.split("\0"))
        elif name not in ("shell", "exec"):
            script = ""
            if name == "tcp" or name.startswith("local"):
                self._tunnel(request)
        elif not script.strip():
            self.recorder.lose_sight("an interactive shell")
        with self.recorder.running(script) as step:
            stream.sendall(_framed(request))
            last = self._relay(stream)
            if "v2" not in options or last is None:  # only that protocol tells how it ended
                return
            if last[:-1] != _EXIT:
                self._broke("the agent's connection dropped")
            elif step and last[-1]:
                step.error = step.error or f"the command exited {last[-1]}"

    def _relay(self, stream: socket.socket) -> bytes | None:
        """Pass bytes both ways. Give the device's last few, unless the agent hung up first."""
        hung_up = threading.Event()

        def send() -> None:
            with suppress(OSError):
                while data := self.request.recv(_CHUNK):
                    stream.sendall(data)
            hung_up.set()
            with suppress(OSError):
                stream.shutdown(socket.SHUT_WR)

        def receive() -> bytes:
            with suppress(ConnectionResetError):
                return stream.recv(_CHUNK)
            return b""

        stream.settimeout(None)
        threading.Thread(target=send, daemon=True).start()
        last = b""
        while data := receive():
            last = (last + data)[-len(_EXIT) - 1 :]
            self.request.sendall(data)
        return None if hung_up.is_set() and last[:-1] != _EXIT else last


def _receive(stream: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (more := stream.recv(size - len(data))):
            raise EOFError
        data += more
    return data


def _read(stream: socket.socket) -> str:
    return _receive(stream, int(_receive(stream, 4), 16)).decode(errors="surrogateescape")


def _framed(text: str) -> bytes:
    data = text.encode(errors="surrogateescape")[:0xFFFF]
    return b"%04x%s" % (len(data), data)


def _hang_up(stream: socket.socket) -> None:
    with suppress(OSError):
        stream.shutdown(socket.SHUT_RDWR)
