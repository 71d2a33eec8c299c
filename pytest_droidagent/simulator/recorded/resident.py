"""uiautomator2's server on a recorded phone."""

import base64
import io
from collections.abc import Callable

from ...core.element import Element
from ...core.screen import Screen
from ..apps.app import System
from ..resident import selectors
from ..resident.methods import Methods
from ..resident.selectors import Selector
from . import looks

#: The methods that act. The screen that follows is the recording's affair.
_ACTING = (
    *("clearInputText", "clearTextField", "click", "drag", "injectInputEvent", "longClick"),
    *("pasteClipboard", "pressKey", "pressKeyCode", "setText", "swipe", "swipePoints"),
)


class RecordedMethods(Methods):
    """Answers from the recorded screen. ``look`` is told what is needed of it."""

    def __init__(self, phone: System, look: Callable[[str], Screen]) -> None:
        super().__init__(phone)
        self._look = look
        self.table.update(dict.fromkeys(_ACTING, lambda *parameters: True))

    def dump_window_hierarchy(
        self, compressed: bool, greatest_depth: int = 50, active_only: bool = False
    ) -> str:
        screen = self._look("tree")
        return looks.resident_dump(looks.app_windows(screen) if active_only else screen.roots)

    def take_screenshot(self, scale: float, quality: int) -> str:
        jpeg = io.BytesIO()
        looks.image(self._look("screenshot")).save(jpeg, "JPEG", quality=quality)
        return base64.encodebytes(jpeg.getvalue()).decode()

    def device_info(self) -> dict[str, object]:
        screen = self._look("")
        return super().device_info() | {
            "currentPackageName": screen.activity.partition("/")[0],
            "displayWidth": screen.size[0],
            "displayHeight": screen.size[1],
        }

    def _select(self, selector: Selector) -> list[Element]:
        return selectors.select(self.dump_window_hierarchy(compressed=False), selector)
