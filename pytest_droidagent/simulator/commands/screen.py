"""The commands that see and touch the screen."""

from ..ui import draw, dump
from ..ui.view import HEIGHT, WIDTH
from .call import Call, Command, Failure, lines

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


def dumpsys(call: Call) -> str:
    windows = call.phone.windows
    front = windows.frame().component
    window = f"Window{{1 u0 {front}}}"
    listing = f"  Window #0 {window}:\n      Surface: shown=true layer=0\n    isVisible=true\n"
    displays = f"  mCurrentFocus={window}\n    mCurrentRotation=ROTATION_0\n"
    frame = f"[0, 0, {WIDTH}, {HEIGHT}]"
    match call.args:
        case ["window", "windows"]:
            return f"WINDOW MANAGER WINDOWS (dumpsys window windows)\n{listing}"
        case ["window", *_]:
            return f"WINDOW MANAGER DISPLAY CONTENTS (dumpsys window displays)\n{displays}{listing}"
        case ["activity", "recents"]:
            return "ACTIVITY MANAGER RECENT TASKS (dumpsys activity recents)\n" + lines(
                f"  * Recent #{rank}: Task{{#{task.id} A={task.package}}}\n    id={task.id}"
                for rank, task in enumerate(reversed(windows.tasks))
            )
        case ["activity", *_]:
            return (
                f"  topResumedActivity=ActivityRecord{{1 u0 {front}}} t{windows.tasks[-1].id}}}\n"
            )
        case ["input"]:
            return (
                "      SurfaceOrientation: 0\n  Viewport INTERNAL: displayId=0, orientation=0,"
                f" logicalFrame={frame}, physicalFrame={frame}, isActive=[1]\n"
            )
        case ["display"]:
            size = f"deviceWidth={WIDTH}, deviceHeight={HEIGHT}"
            return f"  DisplayViewport{{type=INTERNAL, valid=true, orientation=0, {size}}}\n"
    raise Failure(f"Can't find service: {''.join(call.args[:1])}", 0)


def wm(call: Call) -> str:
    match call.args:
        case ["size"]:
            return f"Physical size: {WIDTH}x{HEIGHT}\n"
        case ["density"]:
            return "Physical density: 420\n"
    raise call.unsupported()


COMMANDS: dict[str, Command] = {
    **{command.__name__: command for command in (dumpsys, screencap, uiautomator, wm)},
    "input": input_,
}
