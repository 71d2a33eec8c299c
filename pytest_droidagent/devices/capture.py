"""One look at a device's screen over plain adb."""

import io
import secrets
from typing import Protocol

from PIL import Image

from ..core import hierarchy
from ..core.errors import DeviceError, HierarchyError
from ..core.screen import Screen, is_blank
from . import dumpsys
from .link import Link

BLACK = "the screenshot is black: the window is secure or the display is off"
NEVER_IDLE = "no hierarchy: the screen never became idle"

#: Outside shared storage, which tasks list and score.
_DUMP = "/data/local/tmp/droidagent-dump.xml"
_PNG = b"\x89PNG\r\n\x1a\n"


class BadCapture(DeviceError):
    """The device answered, but with no usable screen. Another look may do better."""


class Camera(Protocol):
    """A way to see the screen."""

    #: The observation method, as results name it.
    method: str

    def look(self, *, screenshot: bool) -> Screen:
        """The screen as it is now, settled or not. A screenshot is taken before the tree."""


class AdbCamera:
    """``screencap``, ``uiautomator`` and ``dumpsys`` in one round trip."""

    method = "adb"

    def __init__(self, link: Link) -> None:
        self._link = link
        self._divider = secrets.token_hex(8)  # no screen can show it

    def look(self, *, screenshot: bool) -> Screen:
        commands = [
            "screencap -p" if screenshot else "true",
            # A failed dump exits 0 and leaves the last one in place.
            f"rm -f {_DUMP}; uiautomator dump {_DUMP} 2>&1; cat {_DUMP} 2>/dev/null",
            "dumpsys window windows",
        ]
        reply = self._link.run(f"; echo -n {self._divider}; ".join(commands))
        parts = reply.stdout.split(self._divider.encode())
        if len(parts) != len(commands):
            raise BadCapture(f"{self._link.serial}: the capture was cut short")
        png, dump, windows = parts[0], parts[1], parts[2].decode(errors="replace")
        try:
            never_idle = b"could not get idle state" in dump and b"<hierarchy" not in dump
            roots = [] if never_idle else hierarchy.parse(dump)
            screen = Screen(roots, dumpsys.foreground_activity(windows))
            if screenshot and (png or not dumpsys.is_secure(windows)):
                screen.screenshot = whole_png(png)
        except (HierarchyError, BadCapture) as error:
            raise BadCapture(f"{self._link.serial}: {error}") from None
        black = screenshot and is_black(screen)
        screen.partial = "; ".join([NEVER_IDLE] * never_idle + [BLACK] * black) or None
        return screen


def whole_png(output: bytes) -> bytes:
    """The PNG in ``screencap``'s output, which starts with a warning on some devices."""
    if (start := output.find(_PNG)) < 0:
        raise BadCapture(f"screencap gave no image: {output[:200].decode(errors='replace')!r}")
    png = output[start:]
    try:
        Image.open(io.BytesIO(png)).verify()  # every chunk's checksum, without decoding
    except (OSError, SyntaxError) as error:
        raise BadCapture(f"the screenshot is damaged or cut short: {error}") from None
    return png


def is_black(screen: Screen) -> bool:
    """Whether the screenshot shows nothing between the system bars."""
    width, height = screen.size
    if isinstance(screen.screenshot, bytes) and len(screen.screenshot) > 4096 + width * height / 32:
        return False  # even the fastest deflate packs a black frame tighter, so skip decoding
    return (image := screen.image) is None or is_blank(image)
