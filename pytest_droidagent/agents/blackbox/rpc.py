"""Reads an agent's JSON-RPC calls to uiautomator2's server as actions."""

from __future__ import annotations

import json
import re
import time
from typing import Any

from ...core.action import Action
from ...core.errors import InvalidAction
from . import moves
from .inputs import Input, Reading

#: The server moves a finger in steps of this length.
_MILLISECONDS_A_STEP = 5
_META_CTRL = 0x1000
_KEYCODE_A = 29
_KEYCODE_V = 50
#: The events of ``injectInputEvent``.
_DOWN = 0
_UP = 1
#: The words of ``pressKey`` that are not Android's names.
_KEY_WORDS = {
    "center": "DPAD_CENTER",
    "delete": "DEL",
    "down": "DPAD_DOWN",
    "left": "DPAD_LEFT",
    "recent": "APP_SWITCH",
    "right": "DPAD_RIGHT",
    "up": "DPAD_UP",
}
#: Methods by which the agent sees the screen.
_LOOKS = re.compile(r"dumpWindowHierarchy|takeScreenshot|waitForExists|waitUntilGone")
#: Other methods that leave the screen as it is.
_HARMLESS = re.compile(
    r"ping|deviceInfo|count|exist|objInfo\w*|childByInstance|makeToast|setConfigurator"
    r"|clearLast\w+|(?:get|is|has|waitFor)[A-Z]\w*"
)
#: Methods that search a list, which they scroll if their last parameter allows it.
_SEARCHES = ("childByText", "childByDescription")
#: The fields of a selector that best name an element.
_NAMING_FIELDS = ("text", "description", "resourceId")


class CallReader:
    """Reads the calls of one episode. It remembers the clipboard, and a finger that is down."""

    def __init__(self) -> None:
        self._clipboard: str | None = None
        #: Where and when the finger came down.
        self._finger: tuple[int, int, float] | None = None

    def read(self, body: bytes) -> Reading:
        """Return what a request does to the screen."""
        try:
            request = json.loads(body)
        except (ValueError, RecursionError):
            return Reading()  # nor can the server read it
        if not isinstance(request, dict):
            return Reading(unreadable="a batch of JSON-RPC calls")
        method = str(request.get("method"))
        parameters = request.get("params") or []
        if _LOOKS.fullmatch(method):
            return Reading(looks=True)
        if _HARMLESS.fullmatch(method):
            return Reading()
        call = f"{method} {json.dumps(parameters, ensure_ascii=False)}"
        try:
            return Reading(self._inputs(method, parameters, call))
        except InvalidAction as error:
            return Reading([Input(None, call, str(error))])
        except (TypeError, ValueError, OverflowError):
            return Reading([Input(None, call, f"cannot read {call[:100]!r}")])

    def _inputs(self, method: str, parameters: Any, call: str) -> list[Input]:
        match method, parameters:
            case "setClipboard", [_, text]:
                self._clipboard = str(text or "")
                return []
            case "injectInputEvent", [event, x, y, *_]:
                return self._finger_event(event, moves.whole(x), moves.whole(y), call)
            case "swipe", [x, y, to_x, to_y, steps]:
                return [Input.of_swipe(_stroke(x, y, to_x, to_y, steps), call)]
            case "swipePoints", [[x, y, to_x, to_y], steps]:
                return [Input.of_swipe(_stroke(x, y, to_x, to_y, steps), call)]
            case "setText", [dict(selector), text]:
                return [_replacing_text(selector, text, call)]
            case "clearTextField", [dict(selector)]:
                return [_replacing_text(selector, "", call)]
            case _, [*_, False] if method in _SEARCHES:
                return []
        return [Input(self._action(method, parameters), call)]

    def _action(self, method: str, parameters: Any) -> Action | None:
        """Return a call's action, or ``None`` if there is no word for it, as for a pinch."""
        match method, parameters:
            case "click" | "longClick", [dict(), *_]:
                return None
            case "click", [x, y]:
                return Action("click", x=moves.whole(x), y=moves.whole(y))
            case "click", [x, y, milliseconds]:
                return moves.touch(moves.whole(x), moves.whole(y), moves.whole(milliseconds))
            case "longClick", [x, y]:
                return Action("long_press", x=moves.whole(x), y=moves.whole(y))
            case "drag", [x, y, to_x, to_y, steps]:
                return _stroke(x, y, to_x, to_y, steps)
            case "pressKey", [str(word)]:
                return moves.key(_KEY_WORDS.get(word.lower(), word))
            case "pressKeyCode", [code] | [code, 0]:
                return moves.key(str(code))
            case "pressKeyCode", [code, meta] if meta & _META_CTRL and code == _KEYCODE_A:
                return moves.CLEAR
            case "pressKeyCode", [code, meta] if meta & _META_CTRL and code == _KEYCODE_V:
                return self._paste()
            case "pasteClipboard", _:
                return self._paste()
            case "clearInputText", _:
                return moves.CLEAR
        return None

    def _paste(self) -> Action:
        return moves.typing(self._clipboard) if self._clipboard else moves.key("PASTE")

    def _finger_event(self, event: int, x: int, y: int, call: str) -> list[Input]:
        """Return a gesture that is sent event by event, as its finger is lifted."""
        if event == _DOWN:
            self._finger = (x, y, time.monotonic())
        if event != _UP or self._finger is None:
            return []
        from_x, from_y, since = self._finger
        self._finger = None
        milliseconds = round((time.monotonic() - since) * 1000)
        return [Input(moves.drag(from_x, from_y, x, y, milliseconds), call)]


def failure_in(response: bytes) -> str | None:
    """Return why a call failed, if the server's HTTP response says that it did."""
    try:
        message = json.loads(response.partition(b"\r\n\r\n")[2])["error"]["message"]
    except (ValueError, LookupError, TypeError):
        return None
    return f"the call failed: {str(message)[:200]}"


def refusal(reason: str) -> bytes:
    """Return the HTTP response that tells a client why its call was not passed on."""
    error = {"code": -32000, "message": reason}
    body = json.dumps({"jsonrpc": "2.0", "id": None, "error": error})
    head = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nConnection: close\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode()


def _stroke(x: float, y: float, to_x: float, to_y: float, steps: int) -> Action:
    milliseconds = moves.whole(steps) * _MILLISECONDS_A_STEP
    return moves.drag(
        moves.whole(x), moves.whole(y), moves.whole(to_x), moves.whole(to_y), milliseconds
    )


def _replacing_text(selector: dict[str, Any], text: object, call: str) -> Input:
    action = Action("input_text", text=str(text or ""), clear_text=True, press_enter=False)
    names = [str(selector[field]) for field in _NAMING_FIELDS if field in selector]
    return Input(action, call, field=names[0] if names else "")
