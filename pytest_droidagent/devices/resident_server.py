"""Runs uiautomator2's server on a device, and calls it over the device's own link.

Only the jar is taken from that package. Its Python client would restart the server by itself,
register an exit handler, and may install a keyboard.
"""

import hashlib
import http.client
import importlib.util
import json
import socket
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..core.errors import DeviceError, describe
from .link import DeviceCommandError, Link

#: uiautomator2's own port, so that an agent which uses that package shares the server.
PORT = 9008
#: Not uiautomator2's own path, to which such an agent pushes its version.
_JAR = "/data/local/tmp/droidagent-u2.jar"
_COMMAND = f"CLASSPATH={_JAR} app_process / com.wetest.uia2.Main -p {PORT}"
_START_SECONDS = 30
_STOP_SECONDS = 5
_POLL_SECONDS = 0.05
#: Android's ``FLAG_DONT_SUPPRESS_ACCESSIBILITY_SERVICES``.
_KEEP_ACCESSIBILITY_SERVICES = 1


class CallFailed(DeviceError):
    """The server answered a call with a Java exception."""


def local_jar() -> Path:
    """Return the jar in the installed package, without importing the package."""
    spec = importlib.util.find_spec("uiautomator2")
    if spec and spec.origin:
        jar = Path(spec.origin).parent / "assets" / "u2.jar"
        if jar.is_file():
            return jar
    raise DeviceCommandError(
        "the resident server's jar is missing. Run: pip install 'uiautomator2>=3.7,<4'"
    )


class _Process:
    """A command that runs for as long as its stream is open, and so never outlives this process."""

    def __init__(self, link: Link, command: str) -> None:
        self._stream = link.open_stream(f"shell:{command}")
        self._lines: deque[str] = deque(maxlen=200)
        # Unread output would fill the stream, and block the command.
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        with suppress(OSError), self._stream, self._stream.makefile("rb") as lines:
            for line in lines:
                self._lines.append(line.decode(errors="replace").strip())

    @property
    def ended(self) -> bool:
        return not self._reader.is_alive()

    def last_words(self) -> str:
        """Return the line that best says why the command ended."""
        lines = [line for line in self._lines if line]
        exceptions = [line for line in lines if "Exception" in line and not line.startswith("at ")]
        return (exceptions or lines or ["it printed nothing"])[-1][:300]

    def end(self) -> None:
        with suppress(OSError):
            self._stream.shutdown(socket.SHUT_RDWR)


class ResidentServer:
    """The server on one device. One that somebody else started is used, and never stopped."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._process: _Process | None = None

    def answers(self) -> bool:
        """Whether a server answers on the device, whoever started it."""
        try:
            return self._request("GET", "/ping", timeout=_STOP_SECONDS).strip() == b"pong"
        except DeviceError:
            return False

    def start(self) -> None:
        """Start the server, unless one answers already, and wait until it listens."""
        if self.answers():
            return
        self.stop()
        self._push_jar()
        self._process = _Process(self._link, _COMMAND)
        try:
            with self._link.waiting():
                self._await_listening(self._process)
        except BaseException:
            self.stop()
            raise
        with suppress(CallFailed):  # the trees are right without it
            self.call("setConfigurator", {"uiAutomationFlags": _KEEP_ACCESSIBILITY_SERVICES})

    def _push_jar(self) -> None:
        """Copy the server's jar to the device, unless the same one is there."""
        jar = local_jar().read_bytes()
        digest = hashlib.md5(jar, usedforsecurity=False).hexdigest()
        if digest not in self._link.run(f"md5sum {_JAR}").text:
            self._link.write(_JAR, jar)

    def _await_listening(self, process: _Process) -> None:
        seconds = min(_START_SECONDS, self._link.timeout)
        deadline = time.monotonic() + seconds
        while not self.answers():
            if process.ended:
                raise DeviceError(
                    f"{self._link.serial}: the resident server exited: {process.last_words()}"
                )
            if time.monotonic() > deadline:
                raise DeviceError(
                    f"{self._link.serial}: the resident server did not listen within {seconds:g} s"
                )
            time.sleep(_POLL_SECONDS)

    def stop(self) -> None:
        """End the server that was started here, and wait until it has let go of UiAutomation."""
        process = self._process
        if process is None:
            return
        self._process = None
        if process.ended:
            return
        process.end()
        deadline = time.monotonic() + _STOP_SECONDS
        while self._is_port_open():
            if time.monotonic() > deadline:  # the hang-up did not end it
                with suppress(DeviceError):
                    self._request("GET", "/stop", timeout=_STOP_SECONDS)
                return
            time.sleep(_POLL_SECONDS)

    def _is_port_open(self) -> bool:
        """Whether adb accepts the port. A server that is ending no longer answers, but holds it."""
        try:
            with self._link.connected(f"tcp:{PORT}", _STOP_SECONDS):
                return True
        except DeviceError:
            return False

    def call(self, method: str, *parameters: object) -> Any:
        """Return the result of a JSON-RPC method, or raise ``CallFailed``."""
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}
        body = self._request("POST", "/jsonrpc/0", json.dumps(request))
        failed = f"{self._link.serial}: the resident server's {method} failed"
        try:
            reply = json.loads(body)
        except ValueError:
            reply = None
        if not isinstance(reply, dict):
            raise CallFailed(f"{failed}: it answered {body[:100]!r}")
        if reply.get("error"):
            raise CallFailed(f"{failed}: {str(reply['error'])[:300]}")
        return reply.get("result")

    def _request(
        self, verb: str, path: str, body: str | None = None, timeout: float | None = None
    ) -> bytes:
        # The server leaks memory when it compresses a reply.
        headers = {"Accept-Encoding": "", "Content-Type": "application/json"}
        with self._link.connected(f"tcp:{PORT}", timeout) as stream:
            connection = http.client.HTTPConnection("localhost", PORT)
            connection.sock = stream
            try:
                connection.request(verb, path, body, headers)
                with connection.getresponse() as response:
                    return response.read()
            except http.client.HTTPException as error:
                raise DeviceError(
                    f"{self._link.serial}: the resident server's reply broke: {describe(error)}"
                ) from None
