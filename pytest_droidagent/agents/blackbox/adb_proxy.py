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
from ...devices.resident_server import PORT
from . import inputs, rpc, wire
from .briefing import LOOPBACK
from .recorder import Recorder, Refused

_LISTING = re.compile(r"host:(track-)?devices(-l)?")
#: A request to the server about one device.
_QUERY = re.compile(
    r"host(?:-serial:(?P<serial>.+?)|-transport-id:(?P<id>\d+)|-local|-usb)?:(?P<query>"
    r"features|get-(?:state|serialno|devpath)|wait-for-[\w-]+|(?:kill)?forward:.+"
    r"|list-forward|killforward-all)"
)
#: A request to be connected to a device. The ``tport`` form is answered with the device's number.
_TRANSPORT = re.compile(
    r"host:(?:(?P<numbered>tport):(?:serial:(?P<serial>.+)|any|local|usb)"
    r"|transport(?::(?P<plain>.+)|-id:(?P<id>\d+)|-any|-local|-usb))"
)
#: These services take the device away, and with it the episode's score.
_DISRUPTIVE = ("reboot", "tcpip", "usb", "sideload", "sideload-host")
#: The ports of uiautomator2's servers, new and old, and of Appium's.
_UI_AUTOMATION_PORTS = re.compile(r"tcp:(?:9008|7912|6790)\b")


class AdbProxy(socketserver.ThreadingTCPServer):
    """The server. It serves from a thread of its own while it is entered."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, link: Link, recorder: Recorder) -> None:
        super().__init__((LOOPBACK, 0), _Connection)
        self.link = link
        self.recorder = recorder
        self.calls = rpc.CallReader()
        self.port = self.server_address[1]
        #: The numbers by which the real server has known the device.
        self.transport_ids: set[str] = set()
        self.sockets: set[socket.socket] = set()
        #: Once the agent has restarted adbd, a lost connection is its own doing.
        self.adbd_restarted = False

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.recorder.close()
        self.shutdown()
        self.server_close()
        for stream in list(self.sockets):  # which ends what the agent left running in a shell
            with suppress(OSError):
                stream.shutdown(socket.SHUT_RDWR)


class _Connection(socketserver.BaseRequestHandler):
    """Serves one connection of the agent's."""

    server: AdbProxy
    request: socket.socket

    def setup(self) -> None:
        self.serial = self.server.link.serial
        self.recorder = self.server.recorder

    def handle(self) -> None:
        with self._tracked(self.request), suppress(EOFError, OSError, ValueError):
            try:
                self._serve_host_request(wire.read_message(self.request))
            except Refused as refusal:
                self.request.sendall(b"FAIL" + wire.message(str(refusal)))
            # Closing with input unread would reset the connection, and lose the reply.
            self.request.shutdown(socket.SHUT_WR)
            self.request.settimeout(5)
            while self.request.recv(4096):
                pass

    def _serve_host_request(self, request: str) -> None:
        """Serve a request that is meant for the adb server, and not for a device."""
        query = _QUERY.fullmatch(request)
        transport = _TRANSPORT.fullmatch(request)
        if request in ("host:version", "host:host-features"):
            self._reply(self._ask(request))
        elif _LISTING.fullmatch(request):
            self._list_devices(request)
        elif request == f"host:connect:{self.serial}":
            self._reply(f"already connected to {self.serial}")
        elif query:
            self._require_own_device(query["serial"], query["id"])
            self._serve_query(query["query"])
        elif transport:
            self._require_own_device(transport["serial"] or transport["plain"], transport["id"])
            self._serve_transport(numbered=bool(transport["numbered"]))
        else:
            raise Refused(f"droidagent refuses {request[:100]}: other devices share the server")

    def _list_devices(self, request: str) -> None:
        listing = self._own_lines(request.replace("track-", ""))
        self.server.transport_ids.update(re.findall(r"transport_id:(\d+)", listing))
        self._reply(listing)
        if "track-" in request:  # the list never changes, so only wait for the agent to hang up
            self.request.recv(1)

    def _require_own_device(self, serial: str | None, transport_id: str | None) -> None:
        if serial and serial != self.serial:
            raise Refused(f"device '{serial}' not found")
        if transport_id and transport_id not in self.server.transport_ids:
            raise Refused(f"device '{transport_id}' not found")

    def _serve_query(self, query: str) -> None:
        request = self._about_own_device(query)
        if query == "list-forward":
            self._reply(self._own_lines(request))
        elif query.startswith("killforward"):
            self._remove_forwards(query.partition(":")[2])
        else:
            if query.startswith("forward:"):
                self._note_tunnel(query.rpartition(";")[2])
            with self._upstream(request) as stream:
                wire.relay(self.request, stream)

    def _remove_forwards(self, wanted: str) -> None:
        """Remove one forward of the device, or all. The real server would remove any device's."""
        forwards = self._own_lines(self._about_own_device("list-forward")).splitlines()
        ports = [line.split()[1] for line in forwards]
        if wanted:
            if wanted not in ports:
                raise Refused(f"listener '{wanted}' not found")
            ports = [wanted]
        for port in ports:
            with self._upstream(self._about_own_device(f"killforward:{port}")) as stream:
                wire.read_exactly(stream, 4)
        self.request.sendall(b"OKAYOKAY")

    def _note_tunnel(self, target: str) -> None:
        ui_automation = bool(_UI_AUTOMATION_PORTS.match(target))
        self.recorder.lose_sight(f"a connection to {target}", ui_automation=ui_automation)

    def _serve_transport(self, *, numbered: bool) -> None:
        """Connect the agent to its device, and serve the request that follows."""
        self.recorder.admit()
        with self._upstream(f"host:tport:serial:{self.serial}") as stream:
            try:
                if wire.read_exactly(stream, 4) != b"OKAY":
                    raise self._device_failed(wire.read_message(stream))
                transport_id = wire.read_exactly(stream, 8)
            except (EOFError, OSError):
                raise self._device_failed("the adb server gave the agent no answer") from None
            self.server.transport_ids.add(str(int.from_bytes(transport_id, "little")))
            self.request.sendall(b"OKAY" + transport_id if numbered else b"OKAY")
            request = wire.read_message(self.request)
            if request.startswith("host"):  # as `adb forward` does
                self._serve_host_request(request)
            elif request == f"tcp:{PORT}":
                self._serve_call(request, stream)
            else:
                self._serve_device_request(request, stream)

    def _serve_device_request(self, request: str, stream: socket.socket) -> None:
        """Record a request to the device, such as ``shell,v2:input tap 1 2``, and pass it on."""
        head, _, argument = request.partition(":")
        service, *options = head.split(",")
        if service in _DISRUPTIVE:
            raise Refused(f"droidagent refuses {service}: the episode needs its device")
        if service in ("root", "unroot"):
            self.server.adbd_restarted = True
        elif service == "tcp" or service.startswith("local"):
            self._note_tunnel(request)
        elif service in ("shell", "exec") and not argument.strip():
            self.recorder.lose_sight("an interactive shell")
        with self.recorder.running(inputs.read(_script(service, argument))) as step:
            stream.sendall(wire.message(request))
            last_bytes = wire.relay(self.request, stream)
            if "v2" not in options or last_bytes is None:  # only that protocol tells how it ended
                return
            status = wire.exit_status(last_bytes)
            if status is None:
                self._device_failed("the agent's connection dropped")
            elif step and status:
                step.error = step.error or f"the command exited {status}"

    def _serve_call(self, request: str, stream: socket.socket) -> None:
        """Record one HTTP request to uiautomator2's server, and pass it on."""
        self.recorder.share_server()
        stream.sendall(wire.message(request))
        if wire.read_exactly(stream, 4) != b"OKAY":  # so the agent will start a server itself
            raise Refused(wire.read_message(stream))
        self.request.sendall(b"OKAY")
        head, body = wire.read_http_request(self.request)
        try:
            with self.recorder.running(self.server.calls.read(body)) as step:
                stream.sendall(head + body)
                response = wire.read_to_end(stream)
                if step:
                    step.error = step.error or rpc.failure_in(response)
        except Refused as refusal:
            response = rpc.refusal(str(refusal))
        self.request.sendall(response)

    def _device_failed(self, cause: str) -> Refused:
        """Report a fault of the device, and return the refusal that tells the agent of it."""
        if not self.server.adbd_restarted:
            self.recorder.report_fault(DeviceError(f"{self.serial}: {cause}"))
        return Refused(cause)

    def _about_own_device(self, query: str) -> str:
        return f"host-serial:{self.serial}:{query}"

    def _reply(self, text: str) -> None:
        self.request.sendall(b"OKAY" + wire.message(text))

    def _ask(self, request: str) -> str:
        """Return the real server's answer to a request."""
        with self._upstream(request) as stream:
            status = wire.read_exactly(stream, 4)
            text = wire.read_message(stream)
        if status != b"OKAY":
            raise Refused(text)
        return text

    def _own_lines(self, request: str) -> str:
        """Return the lines of the real server's answer that are about the agent's device."""
        lines = self._ask(request).splitlines(keepends=True)
        return "".join(line for line in lines if line.split()[:1] == [self.serial])

    @contextmanager
    def _upstream(self, request: str) -> Iterator[socket.socket]:
        """Send a request to the real server, and yield that connection."""
        link = self.server.link
        try:
            stream = socket.create_connection(link.server, link.timeout)
        except OSError:
            raise self._device_failed(f"no adb server answers at {link.server}") from None
        with stream, self._tracked(stream):
            stream.sendall(wire.message(request))
            yield stream

    @contextmanager
    def _tracked(self, stream: socket.socket) -> Iterator[None]:
        """Have the proxy hang up on this connection if the episode ends first."""
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.server.sockets.add(stream)
        try:
            yield
        finally:
            self.server.sockets.discard(stream)


def _script(service: str, argument: str) -> str:
    """Return the shell script that a request to the device amounts to, which may be empty."""
    if service in ("shell", "exec"):
        return argument
    if service in ("abb", "abb_exec"):
        return shlex.join(argument.split("\0"))
    return ""
