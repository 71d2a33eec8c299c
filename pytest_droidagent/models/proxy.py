"""The loopback server through which an agent reaches its model."""

from __future__ import annotations

import re
import secrets
import socketserver
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, unquote, urlsplit

from ..core.errors import ModelError
from .calls import Answer, Call
from .dialects import DIALECTS

MAX_REQUEST = 100 * 2**20
#: The secret part of the address, the dialect unless it is OpenAI's, and the call.
_ROUTE = re.compile(
    rf"/(?P<ticket>\w+)(?:/(?P<dialect>{'|'.join(DIALECTS.keys() - {'openai'})}))?"
    r"(?P<path>(?:/+[\w:@%-][\w:@%.-]*)+)/?",
    re.ASCII,
)
_STRANGER = (
    "this address does not belong to the episode that is being played. "
    "Build the model client in the agent's factory, so that each episode has its own."
)


class ModelProxy(socketserver.ThreadingTCPServer):
    """Serves whoever knows an address that it gave out, for as long as that is open."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.served: dict[str, Callable[[Call], Answer]] = {}
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def open(self, serve: Callable[[Call], Answer]) -> str:
        """Return a new address, which nobody can guess, whose calls go to ``serve``."""
        ticket = secrets.token_hex(16)
        self.served[ticket] = serve
        return f"http://127.0.0.1:{self.server_address[1]}/{ticket}"

    def revoke(self, address: str) -> None:
        """Refuse all further calls to an address."""
        del self.served[address.rpartition("/")[2]]

    def close(self) -> None:
        self.shutdown()
        self.server_close()


def refuse_unknown_address() -> Answer:
    """Return the refusal of a call that belongs to no episode in progress."""
    return Answer.refusal(403, "not_this_episode", _STRANGER)


class _Handler(BaseHTTPRequestHandler):
    """Serves one connection of an agent's."""

    server: ModelProxy
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(OSError):  # the agent hung up
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_POST(self) -> None:
        try:
            data = self._read_body()
        except ValueError as error:
            self.close_connection = True
            answer = Answer.refusal(400, "bad_request", str(error))
        else:
            answer = self._answer(data)
        self.send_response(answer.status)
        for name, value in answer.headers.items():
            self.send_header(name, value.encode("latin-1", "replace").decode("latin-1"))
        if answer.events is None:
            self.send_header("content-length", str(len(answer.data)))
            self.end_headers()
            self.wfile.write(answer.data)
        else:
            self._stream(answer.events)

    do_GET = do_DELETE = do_PUT = do_PATCH = do_POST

    def _read_body(self) -> bytes:
        """Return the request's body. Raises ``ValueError`` if it is malformed or too long."""
        if "chunked" not in self.headers.get("transfer-encoding", "").lower():
            return self._read_part(int(self.headers.get("content-length", 0)), so_far=0)
        data = bytearray()
        while size := self._read_chunk_size():
            data += self._read_part(size, so_far=len(data))
            self.rfile.readline(2)  # the line break after a chunk
        self.rfile.readline(2)
        return bytes(data)

    def _read_chunk_size(self) -> int:
        digits, _, _extensions = self.rfile.readline(100).partition(b";")
        return int(digits, 16)

    def _read_part(self, size: int, so_far: int) -> bytes:
        if not 0 <= size <= MAX_REQUEST - so_far:
            raise ValueError(f"the limit for a request is {MAX_REQUEST // 2**20} MB")
        return self.rfile.read(size)

    def _answer(self, data: bytes) -> Answer:
        url = urlsplit(self.path)
        route = _ROUTE.fullmatch(url.path)
        if not route or ".." in unquote(route["path"]).split("/"):
            return refuse_unknown_address()
        serve = self.server.served.get(route["ticket"])
        if not serve:
            return refuse_unknown_address()
        headers = {name.lower(): value for name, value in self.headers.items()}
        role = headers.get("x-droid-role", "").strip()[:40] or "agent"
        dialect = DIALECTS[route["dialect"] or "openai"]
        path = route["path"].lstrip("/")
        query = dict(parse_qsl(url.query))
        call = Call(self.command, path, data, role, query, headers, dialect.name)
        return serve(dialect.normalised(call))

    def _stream(self, events: Iterable[str]) -> None:
        """Send each event as a chunk, as soon as it arrives."""
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        try:
            for event in events:
                data = f"{event}\n\n".encode(errors="replace")
                # What the agent does not wait for is paid for all the same, so read on.
                with suppress(OSError):
                    self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        except ModelError:
            self.close_connection = True  # the agent sees it break off, as we did
        else:
            self.wfile.write(b"0\r\n\r\n")
