"""Waits for a screen to settle, by looking at it."""

import time
from dataclasses import dataclass

from ..core.screen import Screen
from .capture import BLACK, NEVER_IDLE, BadCapture, Camera

UNSETTLED = "the screen was still changing"


@dataclass(frozen=True)
class Settling:
    """All in seconds."""

    #: How long an action may take to show before it is held to have changed nothing.
    patience: float = 1.0
    #: The least time between two looks that must agree: two frames at 60 Hz.
    gap: float = 0.034
    #: When to stop waiting for a screen that keeps changing, as android_world does.
    limit: float = 6.0
    #: How many unusable captures in a row make a device error.
    attempts: int = 4

    def settled(self, camera: Camera, last: Screen | None, *, expect_change: bool) -> Screen:
        """Look until two trees in a row agree, with the screenshot taken between them.

        ``last`` is the screen seen before. With no action since, it is the first of the two.
        """
        start = time.monotonic()
        previous = None if expect_change else last
        before = last.fingerprint if last and expect_change else None
        pairs = 0
        while True:
            looked = time.monotonic()
            screen = self._look(camera, screenshot=previous is not None)
            waited = time.monotonic() - start
            if expect_change:  # with no earlier screen, this one may be from before the action
                before = before or screen.fingerprint
            if previous is not None:
                pairs += 1
                partial = screen.partial or ""
                early = screen.fingerprint == before or BLACK in partial
                steady = screen.fingerprint == previous.fingerprint
                if NEVER_IDLE in partial or (steady and not (early and waited < self.patience)):
                    return screen
                # On a slow device one pair of looks can outlast the limit.
                if waited > max(self.limit, self.patience) and pairs > 2:
                    screen.partial = screen.partial or UNSETTLED
                    return screen
            previous = screen
            time.sleep(max(0, looked + self.gap - time.monotonic()))

    def _look(self, camera: Camera, *, screenshot: bool) -> Screen:
        for attempt in range(1, self.attempts):
            try:
                return camera.look(screenshot=screenshot)
            except BadCapture:
                time.sleep(self.gap * attempt**2)
        return camera.look(screenshot=screenshot)
