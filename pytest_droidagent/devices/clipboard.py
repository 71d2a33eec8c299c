"""Lends the device's clipboard to text that ``input text`` cannot type.

The shell has no command for the clipboard, so uiautomator2's resident server reads and sets it.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from ..core.errors import DeviceError
from .link import Link
from .resident_server import ResidentServer


class NoClipboard(Exception):
    """The device answers, but its clipboard cannot be used. The message says why."""


@contextmanager
def holding(link: Link, text: str) -> Iterator[None]:
    """Have the clipboard hold ``text`` inside the block, and what it held before after it.

    A server that is running is used. Otherwise one is started, for which UiAutomation must be free.
    """
    server = ResidentServer(link)
    with ExitStack() as afterwards:
        afterwards.callback(server.stop)
        before = _start_and_read(server, link)
        afterwards.callback(server.call, "setClipboard", None, before)
        server.call("setClipboard", None, text)
        if server.call("getClipboard") != text:
            raise NoClipboard("the device did not let the resident server set the clipboard")
        yield


def _start_and_read(server: ResidentServer, link: Link) -> str:
    """Start the server, and return the clipboard's text.

    It tries twice, so that a passing fault is not taken for something that the device lacks.
    """
    with suppress(DeviceError):
        server.start()
        return str(server.call("getClipboard") or "")
    server.stop()
    try:
        server.start()
        return str(server.call("getClipboard") or "")
    except DeviceError as error:
        link.run("echo")  # which raises if the device itself is gone
        raise NoClipboard(str(error)) from None
