"""An adb server on loopback, with simulated phones attached."""

from __future__ import annotations

import re
import socket
import socketserver
import struct
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from . import daemon
from .console import Console
from .faults import Faults
from .phone import Phone
from .streams import drain, receive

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
    """An adb server with ``devices`` phones. While it is entered, a thread of its own serves.

    ``realistic`` phones have a real emulator's costs and habits, and ``time_scale`` multiplies
    all their times. ``transition`` is how long a plain phone's display lags behind an input.
    ``phones`` are served in place of all that, if they are given.
    """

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
        phones: Sequence[Phone] = (),
    ) -> None:
        phones = phones or [
            Phone(transition, realistic=realistic, time_scale=time_scale) for _ in range(devices)
        ]
        self.phones = {f"sim-{number}": phone for number, phone in enumerate(phones)}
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
    """The server answers the request with FAIL and this message."""


class _Connection(socketserver.BaseRequestHandler):
    """One client of the server, with one request (adb's ``SERVICES.TXT``)."""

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
            drain(self.request)

    def _read(self) -> str:
        """Return the next request, which comes after its length in four hexadecimal digits."""
        length = receive(self.request, 4)
        if not re.fullmatch(rb"[0-9a-fA-F]{4}", length):
            raise EOFError
        return receive(self.request, int(length, 16)).decode(errors="replace")

    def _reply(self, text: str, status: bytes = b"OKAY") -> None:
        self.request.sendall(b"%s%04x%s" % (status, len(text.encode()), text.encode()))

    def _host(self, request: str) -> None:
        serials = self.server.attached
        query = _QUERY.fullmatch(request)
        transport = _TRANSPORT.fullmatch(request)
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
        elif query:
            self._answer(query["query"], self._select(query["serial"], query["id"]))
        elif transport:
            serial = self._select(transport["serial"] or transport["plain"], transport["id"])
            reply = b"OKAY"
            if transport["numbered"]:
                reply += struct.pack("<Q", serials.index(serial) + 1)
            self.request.sendall(reply)
            self._pass_to_phone(serial)
        else:
            raise _Refused("unknown host service")

    def _answer(self, query: str, serial: str) -> None:
        answers = {"features": daemon.FEATURES, "get-state": "device", "get-serialno": serial}
        if query in answers:
            self._reply(answers[query])
        else:  # it waits for a device, which is there already
            self.request.sendall(b"OKAYOKAY")

    def _pass_to_phone(self, serial: str) -> None:
        service = self.server.faults[serial].service(self._read())
        if service is None:
            raise _Refused("closed")
        self.request.sendall(b"OKAY")
        service(self.request)

    def _select(self, serial: str | None, number: str | None) -> str:
        """Return the serial of the phone that is named or numbered, or else of the only one."""
        serials = self.server.attached
        if number:
            serials = serials[int(number) - 1 : int(number)]
        if serial and serial not in serials:
            raise _Refused(f"device '{serial}' not found")
        if serial:
            return serial
        if not serials:
            raise _Refused("no devices/emulators found")
        if len(serials) > 1:
            raise _Refused("more than one device/emulator")
        return serials[0]
