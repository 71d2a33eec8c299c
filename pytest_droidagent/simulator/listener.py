"""A port on loopback whose connections are each served in a thread."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress


class Listener:
    """Passes each connection to ``serve``, until it is closed. Port 0 asks for a free one."""

    def __init__(self, port: int, serve: Callable[[socket.socket], None]) -> None:
        self._socket = socket.create_server(("127.0.0.1", port))
        self._serve = serve
        self.port: int = self._socket.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                connection, _ = self._socket.accept()
                threading.Thread(target=self._handle, args=(connection,), daemon=True).start()

    def _handle(self, connection: socket.socket) -> None:
        with connection, suppress(EOFError, OSError):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._serve(connection)

    def close(self) -> None:
        with self._socket, suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)  # on Linux, closing does not wake ``accept``
