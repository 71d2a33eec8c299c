"""The commands that see and touch the screen."""

from ..ui import draw, dump
from ..ui.view import HEIGHT, WIDTH
from .call import Call, Command, Failure

_KEYS = {
    "3": "HOME",
    "4": "BACK",
    "21": "DPAD_LEFT",
    "22": "DPAD_RIGHT",
    "29": "A",
    "31": "C",
    "50": "V",
    "52": "X",
    "61": "TAB",
    "62": "SPACE",
    "66": "ENTER",
    "67": "DEL",
    "112": "FORWARD_DEL",
    "113": "CTRL_LEFT",
    "122": "MOVE_HOME",
    "123": "MOVE_END",
    "277": "CUT",
    "278": "COPY",
    "279": "PASTE",
}
_NO_SUCH_KEY = (
    "Exception occurred while executing 'text':\n"
    "java.lang.NullPointerException: Attempt to get length of null array"
)


def _keys(codes: list[str]) -> list[str]:
    return [_KEYS.get(code, code.removeprefix("KEYCODE_")) for code in codes if code[:1] != "-"]


def input_(call: Call) -> None:
    windows = call.phone.windows
    args = call.args[call.args[:1] in (["touchscreen"], ["keyboard"]) :]
    with windows.transition():
        match args:
            case ["tap", x, y]:
                windows.swipe(*(int(float(n)) for n in (x, y, x, y, "0")))
            case ["swipe" | "draganddrop", x1, y1, x2, y2, *time]:
                windows.swipe(*(int(float(n)) for n in (x1, y1, x2, y2, [*time, "300"][0])))
            case ["text", text, *_]:
                if not text.isascii():
                    raise Failure(_NO_SUCH_KEY, 255)
                windows.top.front.type(text.replace("%s", " "))
            case ["keyevent", *codes] if codes:
                for key in _keys(codes):
                    windows.press(key)
            case ["keycombination", *codes] if len(codes) > 1:
                windows.press("+".join(_keys(codes)))
            case _:
                raise call.unsupported()


def screencap(call: Call) -> bytes | None:
    options, paths = call.options("pd:")
    if "p" not in options and not "".join(paths).endswith(".png"):
        raise Failure("screencap: this phone gives only PNG; add -p")
    png = draw.screenshot(call.phone.windows.frame())
    if not paths:
        return png
    call.phone.files.write(call.path(paths[0], write=True), png)
    return None


def uiautomator(call: Call) -> str:
    match call.options("", "compressed")[1]:
        case ["dump", *paths]:
            path = paths[0] if paths else "/sdcard/window_dump.xml"
        case _:
            raise call.unsupported()
    xml = dump.hierarchy(call.phone.windows.frame())
    if path in ("/dev/tty", "/dev/stdout"):
        call.print(xml)
    else:
        call.phone.files.write(call.path(path, write=True), xml)
    return f"UI hierchary dumped to: {path}\n"  # sic


def wm(call: Call) -> str:
    match call.args:
        case ["size"]:
            return f"Physical size: {WIDTH}x{HEIGHT}\n"
        case ["density"]:
            return "Physical density: 420\n"
    raise call.unsupported()


COMMANDS: dict[str, Command] = {
    **{command.__name__: command for command in (screencap, uiautomator, wm)},
    "input": input_,
}
