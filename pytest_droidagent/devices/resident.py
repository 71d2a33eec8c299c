"""Observes a device through uiautomator2's resident server, which gives a tree without waiting."""

import re
import threading
from contextlib import suppress

from PIL import Image

from ..core import hierarchy
from ..core.element import Element
from ..core.errors import DeviceError, HierarchyError
from ..core.screen import Screen
from . import capture
from .capture import BadCapture
from .dumps import AdbObserver
from .emulator_grpc import GrpcScreenshots
from .link import Link
from .resident_server import CallFailed, ResidentServer

#: The server drops deeper nodes with no sign. This is just within what the parser reads.
_DEPTH = hierarchy.MAX_DEPTH - 6
_NUMBER = re.compile(r"-?[\d.]+(E-?\d+)?")


class ResidentObserver:
    """Starts the server when it is first needed, and again whenever it has ended."""

    method = "resident"

    def __init__(self, link: Link) -> None:
        self._link = link
        self._server = ResidentServer(link)
        self._dumps = AdbObserver(link)
        self._grpc: GrpcScreenshots | None = None
        self._started = False
        self._rotated = False
        self._lock = threading.RLock()  # a black box's thread may stop the server

    def look(self, *, screenshot: bool) -> Screen:
        """Return the screen as it is now. The screenshot is taken before the tree."""
        with self._lock:
            try:
                return self._look(screenshot)
            except BadCapture:
                raise
            except DeviceError as error:
                # adbd has restarted, or the server has lost its connection to Android.
                self.release()
                if isinstance(error, CallFailed) and "StackOverflowError" in str(error):
                    return self._dumps.look(screenshot=screenshot)  # the tree is too deep for it
                return self._look(screenshot)

    def _look(self, screenshot: bool) -> Screen:
        if not self._started:
            self._server.start()
            self._started = True
        grab_pixels = self._grab_pixels if screenshot else None
        return capture.look_at_once(self._link, self._read_tree, grab_pixels)

    def _read_tree(self) -> list[Element]:
        """Return the active window's tree, which is the one that a plain dump has."""
        compressed = False
        active_window_only = True
        xml = self._server.call("dumpWindowHierarchy", compressed, _DEPTH, active_window_only)
        try:
            roots = hierarchy.parse(str(xml or ""))
        except HierarchyError as error:
            raise BadCapture(f"{self._link.serial}: {error}") from None
        self._rotated = bool(re.search(r'<hierarchy rotation="[123]"', xml))
        for root in roots:
            _forget_bar_values(root)
        return roots

    def _grab_pixels(self) -> Image.Image | bytes:
        """Return the emulator's frame where it can be used, or else ``screencap``'s output."""
        # The emulator's frame turns with the emulated device, and not with Android's display.
        if self._grpc and not self._rotated:
            with suppress(DeviceError):  # as when the display is off; screencap tells
                return self._grpc.grab()
        return self._link.run("screencap -p").stdout

    def use_grpc(self, port: int) -> None:
        """Take screenshots from this port of the emulator, or raise ``DeviceError``."""
        try:
            grpc = GrpcScreenshots(port, min(self._link.timeout, 5))
        except ImportError:
            raise DeviceError(
                "grpcio is not installed. Run: pip install 'pytest-droidagent[grpc]'"
            ) from None
        try:
            frame = grpc.grab()
            plain = Screen(screenshot=capture.whole_png(self._link.run("screencap -p").stdout))
            if frame.size != plain.size:
                raise DeviceError(f"gRPC's frame is {frame.size}, and screencap's {plain.size}")
        except DeviceError:
            grpc.close()
            raise
        self._grpc = grpc

    def is_shared(self) -> bool:
        """Whether a server that was not started here answers on the device."""
        return not self._started and self._server.answers()

    def release(self) -> None:
        """Free UiAutomation for another client. The next look starts the server again."""
        with self._lock:
            self._started = False
            self._server.stop()

    def close(self) -> None:
        self.release()
        if self._grpc:
            self._grpc.close()
            self._grpc = None


def _forget_bar_values(root: Element) -> None:
    """Clear the value that the server gives as a bar's text.

    A plain dump has none, and a bar that advances would keep the tree from settling.
    """
    for node in root.walk():
        if node.class_name.endswith(("ProgressBar", "SeekBar")) and _NUMBER.fullmatch(node.text):
            node.text = ""
