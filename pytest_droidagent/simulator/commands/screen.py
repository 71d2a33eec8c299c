"""The commands that see and touch the screen."""

from collections.abc import Callable

from ..apps.app import System
from ..automation import ALREADY_REGISTERED, AlreadyRegistered
from ..ui import draw, dump
from ..ui.keys import key_name
from ..ui.view import HEIGHT, WIDTH
from .call import Call, Command, Failure

_NO_SUCH_KEY = (
    "Exception occurred while executing 'text':\n"
    "java.lang.NullPointerException: Attempt to get length of null array"
)


def _key_names(arguments: list[str]) -> list[str]:
    return [key_name(argument) for argument in arguments if not argument.startswith("-")]


def _numbers(*arguments: str) -> list[int]:
    return [int(float(argument)) for argument in arguments]


def input_(call: Call) -> None:
    windows = call.phone.windows
    args = call.args
    if args and args[0] in ("touchscreen", "keyboard"):
        args = args[1:]
    match args:
        case ["tap", x, y]:
            windows.swipe(*_numbers(x, y, x, y, "0"))
        case ["swipe" | "draganddrop", x, y, to_x, to_y, *rest]:
            milliseconds = rest[0] if rest else "300"
            windows.swipe(*_numbers(x, y, to_x, to_y, milliseconds))
        case ["text", text, *_]:
            if not text.isascii():
                raise Failure(_NO_SUCH_KEY, 255)
            windows.type(text.replace("%s", " "))
        case ["keyevent", *codes] if codes:
            for key in _key_names(codes):
                windows.press(key)
        case ["keycombination", *codes] if len(codes) > 1:
            windows.press("+".join(_key_names(codes)))
        case _:
            raise call.unsupported()


def screencap(call: Call, take: Callable[[], bytes] | None = None) -> bytes | None:
    """Print or save a screenshot. ``take`` gives it, if it is not of the phone's own apps."""
    options, paths = call.options("pd:")
    if "p" not in options and not "".join(paths).endswith(".png"):
        raise Failure("screencap: this phone gives only PNG; add -p")
    phone = call.phone
    phone.counts["screenshots"] += 1
    with phone.taking(phone.timing.screencap):
        png = take() if take else draw.screenshot(phone.windows.frame())
    if not paths:
        return png
    phone.files.write(call.path(paths[0], write=True), png)
    return None


def uiautomator(call: Call, take: Callable[[], bytes] | None = None) -> str:
    """Print or save a dump. ``take`` gives it, if it is not of the phone's own apps."""
    match call.options("", "compressed")[1]:
        case ["dump", *paths]:
            path = paths[0] if paths else "/sdcard/window_dump.xml"
        case _:
            raise call.unsupported()
    xml = take() if take else _dump_when_idle(call.phone)
    if path in ("/dev/tty", "/dev/stdout"):
        call.print(xml)
    else:
        call.phone.files.write(call.path(path, write=True), xml)
    return f"UI hierchary dumped to: {path}\n"  # sic


def _dump_when_idle(phone: System) -> bytes:
    """Connect to UiAutomation, wait for the screen to rest, and return its dump."""
    timing = phone.timing
    phone.counts["dumps"] += 1
    phone.wait(timing.dump_start)
    try:
        with phone.automation.held_by("uiautomator"):
            limit = timing.dump_limit - timing.dump_start
            if phone.realistic and not phone.windows.wait_for_idle(timing.dump_quiet, limit):
                raise Failure("ERROR: could not get idle state.", 0)
            return dump.hierarchy(phone.windows.frame(), hints=not phone.realistic)
    except AlreadyRegistered:
        # Android logs an uncaught exception and kills the process, so the shell says no more.
        phone.write_log("E", "AndroidRuntime", ALREADY_REGISTERED)
        raise Failure("Killed", 137) from None


def wm(call: Call) -> str:
    match call.args:
        case ["size"]:
            return f"Physical size: {WIDTH}x{HEIGHT}\n"
        case ["density"]:
            return "Physical density: 420\n"
    raise call.unsupported()


COMMANDS: dict[str, Command] = {
    "input": input_,
    "screencap": screencap,
    "uiautomator": uiautomator,
    "wm": wm,
}
