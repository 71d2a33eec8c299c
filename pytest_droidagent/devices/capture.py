"""What all ways to observe a device share: their protocol, and the reasons for a partial screen."""

import io
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, runtime_checkable

from PIL import Image

from ..core.element import Element
from ..core.errors import DeviceError
from ..core.screen import Screen, is_blank
from . import dumpsys
from .link import Link

#: Begins every reason for which a screen has no tree.
NO_HIERARCHY = "no hierarchy"
NEVER_IDLE = f"{NO_HIERARCHY}: the screen never became idle"
NO_TREE = f"{NO_HIERARCHY}: only screenshots were recorded"
BLACK = "the screenshot is black: the window is secure or the display is off"
SPLASH = "a splash screen is in front"

_PNG = b"\x89PNG\r\n\x1a\n"


class BadCapture(DeviceError):
    """The device answered, but with no usable screen. Another look may do better."""


class UnreadScreen(DeviceError):
    """A screen's tree was needed, and could not be read even after waiting."""


class Observer(Protocol):
    """A way to see the screen."""

    #: The observation method, as results name it.
    method: str

    def look(self, *, screenshot: bool) -> Screen:
        """Return the screen as it is now, settled or not."""


@runtime_checkable
class Releasable(Protocol):
    """An observer that keeps something running which clashes with other users of UiAutomation."""

    def release(self) -> None:
        """Stop what is running, until the next look."""


def flag(screen: Screen, reason: str) -> None:
    """Add a reason why the screen is partial."""
    screen.partial = f"{screen.partial}; {reason}" if screen.partial else reason


def is_flagged(screen: Screen, reason: str) -> bool:
    """Whether this is among the reasons why the screen is partial."""
    return reason in (screen.partial or "")


def app_nodes(screen: Screen) -> list[Element]:
    """Return the screen's nodes, without those of the system bars and the keyboard."""
    nodes: list[Element] = []
    for root in screen.roots:
        if not _is_system_bar(root) and ".inputmethod." not in root.package:
            nodes.extend(root.walk())
    return nodes


def _is_system_bar(root: Element) -> bool:
    """Whether a window is a strip of System UI's. Its notification shade fills the display."""
    short, long = sorted((root.bounds.width, root.bounds.height))
    return root.package in ("", "com.android.systemui") and long >= 2.5 * short


def has_tree(screen: Screen) -> bool:
    """Whether the tree of the app in front was read."""
    return bool(app_nodes(screen)) and not is_flagged(screen, SPLASH)


def screen_from(roots: Sequence[Element], windows: str) -> Screen:
    """Make a screen from its tree and the output of ``dumpsys window windows``."""
    screen = Screen(roots, dumpsys.foreground_activity(windows))
    if dumpsys.shows_splash(windows):
        flag(screen, SPLASH)
    return screen


def add_screencap(screen: Screen, output: bytes, windows: str) -> None:
    """Give a screen the PNG that ``screencap`` printed. A secure window may leave it none."""
    if output or not dumpsys.is_secure(windows):
        screen.screenshot = whole_png(output)
    if is_black(screen):
        flag(screen, BLACK)


def look_at_once(
    link: Link,
    read_tree: Callable[[], Sequence[Element]],
    grab_pixels: Callable[[], Image.Image | bytes] | None,
) -> Screen:
    """Take a screenshot and then a tree; meanwhile, encode the one and ask for the activity.

    ``grab_pixels`` returns an image or the output of ``screencap``. ``None`` takes no screenshot.
    """
    pixels = grab_pixels() if grab_pixels else None
    with ThreadPoolExecutor(2) as threads:
        asking = threads.submit(link.run, dumpsys.WINDOWS)
        if isinstance(pixels, Image.Image):
            encoding = threads.submit(_encode, pixels)
        roots = read_tree()
    windows = asking.result().text
    screen = screen_from(roots, windows)
    if isinstance(pixels, bytes):
        add_screencap(screen, pixels, windows)
    elif pixels is not None:
        screen.screenshot, black = encoding.result()
        if black:
            flag(screen, BLACK)
    return screen


def _encode(image: Image.Image) -> tuple[bytes, bool]:
    """Return an image as a PNG, and whether it is black."""
    if image.mode != "RGB":
        image = image.convert("RGB")
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=4)  # nearly the size of level 6, and quicker
    return png.getvalue(), is_blank(image)


def whole_png(output: bytes) -> bytes:
    """Return the PNG in ``screencap``'s output, which starts with a warning on some devices."""
    start = output.find(_PNG)
    if start < 0:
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
    image = screen.image
    return image is None or is_blank(image)
