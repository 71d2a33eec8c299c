"""An adb server on loopback, with simulated phones attached."""

from __future__ import annotations

import re
import socket
import socketserver
import struct
import threading
from contextlib import suppress
from typing import Self

from . import daemon
from .console import Console
from .faults import Faults
from .phone import Phone

#: That of platform-tools since 29. The adb client kills a server of another version.
VERSION = 41
_QUERY = re.compile(
    r"host(?:-serial:(?P<serial>.+?)|-transport-id:(?P<id>\d+)|-local|-usb)?"
    r":(?P<query>features|get-state|get-serialno|wait-for-.+)"
)
_TRANSPORT = re.compile(
    r"host:(?:(?P<numbered>tport):(?:serial:(?P<serial>.+)|any|local)"
    r"|transport(?::(?P<plain>.+)|-id:(?P<id>\d+)|-any|-local))"
)


class Simulator(socketserver.ThreadingTCPServer):
    """Serves from a thread of its own while it is entered."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 64

    def __init__(
        self,
        devices: int = 1,
        port: int = 0,
        transition: float = 0,
        *,
        realistic: bool = False,
        time_scale: float | None = None,
    ) -> None:
        self.phones = {
            f"sim-{number}": Phone(transition, realistic=realistic, time_scale=time_scale)
            for number in range(devices)
        }
        super().__init__(("127.0.0.1", port), _Connection)
        self.port: int = self.server_address[1]
        self.faults = {serial: Faults(phone) for serial, phone in self.phones.items()}
        self._consoles = [Console(faults) for faults in self.faults.values()]

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()

    def server_close(self) -> None:
        super().server_close()
        for console in getattr(self, "_consoles", ()):  # there are none if the port was taken
            console.close()

    @property
    def attached(self) -> list[str]:
        return [serial for serial, faults in self.faults.items() if not faults.dead]


class _Refused(Exception):
    pass


class _Connection(socketserver.BaseRequestHandler):
    server: Simulator
    request: socket.socket

    def handle(self) -> None:
        self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(EOFError, OSError):
            try:
                self._host(self._read())
            except _Refused as refusal:
                self._reply(str(refusal), b"FAIL")
            # Closing with input unread would reset the connection, and lose the reply.
            self.request.shutdown(socket.SHUT_WR)
            self.request.settimeout(5)
            while self.request.recv(4096):
                pass

    def _read(self) -> str:
        if not re.fullmatch(rb"[0-9a-fA-F]{4}", length := daemon.receive(self.request, 4)):
            raise EOFError
        return daemon.receive(self.request, int(length, 16)).decode(errors="replace")

    def _reply(self, text: str, status: bytes = b"OKAY") -> None:
        self.request.sendall(b"%s%04x%s" % (status, len(text.encode()), text.encode()))

    def _host(self, request: str) -> None:
        serials = self.server.attached
        if request == "host:version":
            self._reply(f"{VERSION:04x}")
        elif request == "host:devices":
            self._reply("".join(f"{serial}\tdevice\n" for serial in serials))
        elif request == "host:devices-l":
            rows = enumerate(serials, 1)
            self._reply("".join(f"{serial} device transport_id:{i}\n" for i, serial in rows))
        elif request == "host:host-features":
            self._reply(daemon.FEATURES)
        elif request == "host:kill":
            self.request.sendall(b"OKAY")
            self.server.__exit__()
        elif found := _QUERY.fullmatch(request):
            serial = self._select(found["serial"], found["id"])
            answers = {"features": daemon.FEATURES, "get-state": "device", "get-serialno": serial}
            if found["query"] in answers:
                self._reply(answers[found["query"]])
            else:
                self.request.sendall(b"OKAYOKAY")
        elif found := _TRANSPORT.fullmatch(request):
            serial = self._select(found["serial"] or found["plain"], found["id"])
            number = struct.pack("<Q", serials.index(serial) + 1)
            self.request.sendall(b"OKAY" + number * bool(found["numbered"]))
            if not (service := self.server.faults[serial].service(self._read())):
                raise _Refused("closed")
            self.request.sendall(b"OKAY")
            service(self.request)
        else:
            raise _Refused("unknown host service")

    def _select(self, serial: str | None, number: str | None) -> str:
        serials = self.server.attached
        if number:
            serials = serials[int(number) - 1 : int(number)]
        if serial and serial not in serials:
            raise _Refused(f"device '{serial}' not found")
        if not serial and len(serials) != 1:
            raise _Refused(
                "more than one device/emulator" if serials else "no devices/emulators found"
            )
        return serial or serials[0]
