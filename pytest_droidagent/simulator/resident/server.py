"""The server's life, and its HTTP."""

import json
import re
import threading
from http import HTTPStatus

from ..apps.app import System
from ..streams import Stream, Terminal, receive
from .methods import JavaException, Methods

#: How often the running server looks whether it should end, in seconds.
_POLL = 0.01
_LONGEST_HEAD = 8192


class ResidentServer:
    """One run of ``com.wetest.uia2.Main``. It holds UiAutomation until it ends."""

    def __init__(self, phone: System, port: int, methods: Methods | None = None) -> None:
        self._phone = phone
        self._port = port
        self._methods = methods or Methods(phone)
        self._stopped = threading.Event()

    def run(self, terminal: Terminal) -> None:
        """Serve until the client hangs up, ``/stop`` is asked for, or adbd restarts."""
        phone = self._phone
        restarts = phone.adbd_restarts
        terminal.watch_for_hang_up(self._stopped)
        terminal.print("[server] INFO: [UiAutomator2Server] Starting Server")
        phone.wait(phone.timing.resident_start / 2)
        with phone.automation.held_by("uiautomator2"):
            phone.wait(phone.timing.resident_start / 2)
            phone.ports[self._port] = self._serve
            try:
                terminal.print(f"[server] INFO: http server listening on *:{self._port}")
                while not self._stopped.is_set() and phone.adbd_restarts == restarts:
                    phone.wait(_POLL)
            finally:
                self._stopped.set()
                del phone.ports[self._port]

    def _serve(self, stream: Stream) -> None:
        """Answer one request. If the server ends meanwhile, the connection just closes."""
        path, body = _read_request(stream)
        with self._phone.lock:
            if path == "/jsonrpc/0" and self._phone.is_fault_due("server-crash"):
                self._stopped.set()
                return
            response = self._respond(path, body)
        if path == "/stop" or not self._stopped.is_set():
            stream.sendall(response)

    def _respond(self, path: str, body: bytes) -> bytes:
        if path == "/ping":
            return _response(HTTPStatus.OK, "text/html", "pong")
        if path == "/stop":
            self._stopped.set()
            return _response(HTTPStatus.OK, "text/html", "Server stopped!!!")
        if path != "/jsonrpc/0":
            return _response(HTTPStatus.NOT_FOUND, "text/plain", "Not Found!!!")
        reply = {"jsonrpc": "2.0", **self._call(body)}
        return _response(HTTPStatus.OK, "application/json", json.dumps(reply, ensure_ascii=False))

    def _call(self, body: bytes) -> dict[str, object]:
        """Run a JSON-RPC request, and return the id with the result or the error."""
        try:
            request = json.loads(body)
            name = str(request["method"])
        except (ValueError, KeyError, TypeError):
            return {"id": None, "error": {"code": -32700, "message": "JSON parse error"}}
        error: dict[str, object] = {"code": -32601, "message": "method not found"}
        if name in self._methods.table:
            try:
                result = self._methods.call(name, request.get("params") or [])
                return {"id": request.get("id"), "result": result}
            except JavaException as thrown:
                error = {"code": -32001, "message": thrown.class_name, "data": thrown.trace}
            except (TypeError, ValueError, AttributeError, OverflowError, re.error):
                error = {"code": -32602, "message": "method parameters invalid"}
        return {"id": request.get("id"), "error": error}


def _read_request(stream: Stream) -> tuple[str, bytes]:
    """Return an HTTP request's path and body."""
    head = b""
    while not head.endswith(b"\r\n\r\n") and len(head) < _LONGEST_HEAD:
        head += receive(stream, 1)
    path = re.match(rb"\w+ ([^ ?]*)", head)
    length = re.search(rb"(?im)^content-length: *(\d{1,9})", head)
    body = receive(stream, int(length[1])) if length else b""
    return path[1].decode(errors="replace") if path else "", body


def _response(status: HTTPStatus, content_type: str, text: str) -> bytes:
    body = text.encode(errors="replace")
    head = (
        f"HTTP/1.1 {status.value} {status.phrase} \r\n"
        f"Content-Type: {content_type}\r\n"
        "Connection: close\r\n"
        f"Content-Length: {len(body)}\r\n\r\n"
    )
    return head.encode() + body
