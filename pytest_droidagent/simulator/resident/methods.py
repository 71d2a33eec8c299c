"""The server's JSON-RPC methods, as far as clients use them to look, tap and type."""

import base64
import io
import random
import time
from collections.abc import Callable
from typing import Any

from ...core.element import Element
from ..apps.app import System
from ..ui import draw, dump
from ..ui.keys import key_name
from ..ui.view import HEIGHT, WIDTH
from . import selectors
from .selectors import Selector

_DONT_SUPPRESS_SERVICES = 1
_META_CTRL = 0x1000
_MILLISECONDS_A_STEP = 5
_KEY_WORDS = {"delete": "DEL", "left": "DPAD_LEFT", "right": "DPAD_RIGHT"}


class JavaException(Exception):
    """What a method throws. The client is told its class and its stack trace."""

    def __init__(self, class_name: str, message: str) -> None:
        self.class_name = class_name
        self.trace = f"{class_name}: {message}\n\tat com.wetest.uia2.stub.AutomatorServiceImpl"


class Methods:
    """The methods of one running server. They are called with the phone's lock held."""

    def __init__(self, phone: System) -> None:
        self._phone = phone
        self._windows = phone.windows
        self._configuration: dict[str, Any] = {"uiAutomationFlags": 0, "waitForIdleTimeout": 0}
        self._connected = True
        self._random = random.Random(0)
        self.table: dict[str, Callable[..., object]] = {
            "clearInputText": self.clear_input_text,
            "clearTextField": lambda selector: self.set_text(selector, ""),
            "click": self.click,
            "count": lambda selector: len(self._select(selector)),
            "deviceInfo": self.device_info,
            "drag": self.swipe,
            "dumpWindowHierarchy": self.dump_window_hierarchy,
            "exist": lambda selector: bool(self._select(selector)),
            "getClipboard": lambda: phone.clipboard or None,
            "getConfigurator": lambda: self._configuration,
            "getText": lambda selector: self._find(selector).text,
            "objInfo": lambda selector: selectors.describe(self._find(selector)),
            "pasteClipboard": lambda: phone.windows.press("PASTE"),
            "pressKey": self.press_key,
            "pressKeyCode": self.press_key_code,
            "setClipboard": self.set_clipboard,
            "setConfigurator": self.set_configurator,
            "setText": self.set_text,
            "swipe": self.swipe,
            "takeScreenshot": self.take_screenshot,
            "waitForExists": self.wait_for_exists,
            "waitForIdle": self.wait_for_idle,
        }

    def call(self, name: str, parameters: list[object]) -> object:
        if self._phone.is_fault_due("server-disconnect"):
            self._connected = False
        if not self._connected:
            raise JavaException("java.lang.IllegalStateException", "UiAutomation not connected")
        return self.table[name](*parameters)

    def dump_window_hierarchy(
        self, compressed: bool, greatest_depth: int = 50, active_only: bool = False
    ) -> str:
        """Return the tree as it is now, even in the middle of a transition."""
        phone = self._phone
        phone.counts["resident_trees"] += 1
        # New flags take effect as the server reconnects, which it does for a dump.
        flags = self._configuration["uiAutomationFlags"]
        phone.automation.suppress_services(not flags & _DONT_SUPPRESS_SERVICES)
        if phone.is_fault_due("deep-tree"):
            raise JavaException("java.lang.StackOverflowError", "stack size 1039KB")
        with phone.taking(phone.timing.resident_tree):
            frame = self._windows.frame()
            shown = dump.windows(frame, active_only=active_only)
            self._random.shuffle(shown)  # the real server keeps them in a hash set
            if phone.is_fault_due("empty-tree"):
                shown = []
            if phone.is_fault_due("shallow-tree"):
                greatest_depth = 3
            return dump.resident_hierarchy(frame, shown, greatest_depth)

    def take_screenshot(self, scale: float, quality: int) -> str:
        """Return a JPEG in base64. Like the real server, it ignores the scale."""
        self._phone.counts["screenshots"] += 1
        with self._phone.taking(self._phone.timing.resident_tree):
            image = draw.image(draw.appearance(self._windows.frame()))
            jpeg = io.BytesIO()
            image.convert("RGB").save(jpeg, "JPEG", quality=quality)
            return base64.encodebytes(jpeg.getvalue()).decode()

    def device_info(self) -> dict[str, object]:
        return {
            "currentPackageName": self._windows.frame().package,
            "displayWidth": WIDTH,
            "displayHeight": HEIGHT,
            "displayRotation": 0,
            "naturalOrientation": True,
            "productName": "droidagent",
            "screenOn": True,
            "sdkInt": int(self._phone.properties["ro.build.version.sdk"]),
        }

    def set_configurator(self, changes: dict[str, Any]) -> dict[str, Any]:
        self._configuration.update(changes)
        return self._configuration

    def wait_for_idle(self, milliseconds: int) -> None:
        if self._phone.realistic:
            second = self._phone.timing.second
            self._windows.wait_for_idle(quiet=second / 2, limit=second * milliseconds / 1000)

    def wait_for_exists(self, selector: Selector, milliseconds: int) -> bool:
        deadline = time.monotonic() + milliseconds / 1000
        while not self._select(selector):
            if time.monotonic() >= deadline:
                return False
            self._phone.wait(0.05)
        return True

    def click(self, x: float, y: float, milliseconds: int = 100) -> bool:
        self._windows.swipe(int(x), int(y), int(x), int(y), milliseconds)
        return True

    def swipe(self, x: float, y: float, to_x: float, to_y: float, steps: int) -> bool:
        self._windows.swipe(int(x), int(y), int(to_x), int(to_y), steps * _MILLISECONDS_A_STEP)
        return True

    def press_key(self, word: str) -> bool:
        self._windows.press(_KEY_WORDS.get(word.lower(), word.upper()))
        return True

    def press_key_code(self, code: int, meta_state: int = 0) -> bool:
        key = key_name(str(code))
        self._windows.press(f"CTRL_LEFT+{key}" if meta_state & _META_CTRL else key)
        return True

    def set_clipboard(self, label: str | None, text: str | None) -> None:
        self._phone.clipboard = str(text or "")

    def clear_input_text(self) -> None:
        self._windows.press("CTRL_LEFT+A")
        self._windows.press("DEL")

    def set_text(self, selector: Selector, text: str | None) -> bool:
        """Tap the element and replace its text. No keys are sent, so none can be lost."""
        self.click(*self._find(selector).bounds.center)
        field = self._windows.top.front.focus
        if field is None:
            return False
        with self._windows.transition(animated=False):
            field.selection = (0, len(field.text))
            field.replace_selection(text or "")
        return True

    def _select(self, selector: Selector) -> list[Element]:
        frame = self._windows.frame()
        xml = dump.resident_hierarchy(frame, dump.windows(frame, active_only=False))
        return selectors.select(xml, selector)

    def _find(self, selector: Selector) -> Element:
        found = self._select(selector)
        if not found:
            raise JavaException("androidx.test.uiautomator.UiObjectNotFoundException", "UiSelector")
        return found[0]
