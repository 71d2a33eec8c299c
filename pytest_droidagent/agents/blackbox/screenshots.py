"""Sees a screen as a screenshot and an activity alone, which needs no UiAutomation."""

import time

from ...core.screen import Screen
from ...devices import capture, dumpsys
from ...devices.device import Device

SCREENSHOTS = "screenshots"
# With no tree, a splash or a transition cannot be told from the screen that follows, so each is
# given its time. Both are shares of the settle time.
_TRANSITION = 0.5
_APP_START = 1.5


class ScreenshotObserver:
    """An observer that reads no tree."""

    method = SCREENSHOTS

    def __init__(self, device: Device) -> None:
        self._device = device

    def look(self, *, screenshot: bool) -> Screen:
        """Return the screen as it is now, settled or not."""
        link = self._device.link
        windows = link.run(dumpsys.WINDOWS).text
        screen = capture.screen_from((), windows)
        capture.flag(screen, capture.NO_TREE)
        if screenshot:
            capture.add_screencap(screen, link.run("screencap -p").stdout, windows)
        return screen

    def settled(self, acted_at: float, activity_before: str) -> Screen:
        """Return the screen, once an input that was given at ``acted_at`` has had time to show."""
        settling = self._device.settling
        _sleep_until(acted_at + _TRANSITION * settling.patience)
        if self.look(screenshot=False).activity != activity_before:
            _sleep_until(acted_at + _APP_START * settling.patience)
        return settling.settled(self, None, expect_change=False)


def _sleep_until(moment: float) -> None:
    time.sleep(max(0, moment - time.monotonic()))
