"""The phone's input methods, two of which type what a broadcast tells them to.

As on Android, two secure settings hold which are enabled and which one is selected.
"""

import base64

from .apps.app import Intent, System
from .state import ADB_KEYBOARD, GBOARD
from .ui.keys import key_name

#: uiautomator2's keyboard, which is there once its client has installed the APK.
_U2_PACKAGE = "com.github.uiautomator"
_U2_KEYBOARD = f"{_U2_PACKAGE}/.AdbKeyboard"
_SELECTED = "default_input_method"
_ENABLED = "enabled_input_methods"


class InputMethods:
    """Lists and switches a phone's input methods, and gives broadcasts to the selected one."""

    def __init__(self, phone: System) -> None:
        self._phone = phone
        self._windows = phone.windows

    @property
    def installed(self) -> list[str]:
        if _U2_PACKAGE in self._phone.apps:
            return [GBOARD, ADB_KEYBOARD, _U2_KEYBOARD]
        return [GBOARD, ADB_KEYBOARD]

    @property
    def enabled(self) -> list[str]:
        listed = self._phone.setting("secure", _ENABLED).split(":")
        return [method for method in self.installed if method in listed]

    @property
    def selected(self) -> str:
        return self._phone.setting("secure", _SELECTED)

    def select(self, method: str) -> None:
        self._phone.store_setting("secure", _SELECTED, method)

    def enable(self, method: str) -> None:
        if method not in self.enabled:
            self._phone.store_setting("secure", _ENABLED, ":".join([*self.enabled, method]))

    def disable(self, method: str) -> None:
        """Disable an input method. If it was selected, the first of the others takes over."""
        others = [other for other in self.enabled if other != method]
        self._phone.store_setting("secure", _ENABLED, ":".join(others))
        if self.selected == method:
            self.select(others[0] if others else "")

    def receive(self, intent: Intent) -> str | None:
        """Do what a broadcast asks, and return its result if the keyboard gives one."""
        if self.selected == ADB_KEYBOARD:
            self._receive_as_adb_keyboard(intent)
        elif self.selected == _U2_KEYBOARD and self._receive_as_u2_keyboard(intent):
            return "result=-1"
        return None

    def _receive_as_adb_keyboard(self, intent: Intent) -> None:
        extras = intent.extras
        match intent.action.split("_", 2):
            case ["ADB", "INPUT", "TEXT"]:
                self._commit(extras.get("msg", ""))
            case ["ADB", "INPUT", "B64"]:
                self._commit(_decode(extras.get("msg", "")))
            case ["ADB", "INPUT", "CHARS"] if "chars" in extras:
                self._commit("".join(chr(int(code)) for code in extras["chars"].split(",")))
            case ["ADB", "INPUT", "CODE"]:
                self._windows.press(key_name(extras.get("code", "")))
            case ["ADB", "CLEAR", "TEXT"]:
                self._clear()
            case ["ADB", "EDITOR", "CODE"] | ["ADB", "ACTION", _]:
                self._windows.press("ENTER")

    def _receive_as_u2_keyboard(self, intent: Intent) -> bool:
        """Do what a broadcast asks, and tell whether this keyboard knows it."""
        match intent.action:
            case "ADB_KEYBOARD_INPUT_TEXT":
                self._commit(_decode(intent.extras.get("text", "")))
            case "ADB_KEYBOARD_CLEAR_TEXT":
                self._clear()
            case "ADB_KEYBOARD_EDITOR_CODE" | "ADB_KEYBOARD_SMART_ENTER":
                self._windows.press("ENTER")
            case "ADB_KEYBOARD_HIDE":
                with self._windows.transition():
                    self._windows.top.front.wants_keyboard = False
            case _:
                return False
        return True

    def _commit(self, text: str) -> None:
        """Put text into the focused box. No keys are sent, so none can be lost."""
        with self._windows.transition(animated=False):
            self._windows.top.front.type(text)

    def _clear(self) -> None:
        field = self._windows.top.front.focus
        if field:
            field.selection = (0, len(field.text))
            self._commit("")


def _decode(text: str) -> str:
    return base64.b64decode(text).decode(errors="replace")
