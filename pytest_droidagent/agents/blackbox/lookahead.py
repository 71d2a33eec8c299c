"""Looks at the screen while the agent thinks, so that its next input need not wait for a look."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait

from ...core.screen import Screen
from ...devices import capture

OUTDATED = "the screen may have changed since this look"


class Lookahead:
    """Keeps the screen for the next step ready. Any thread may call it.

    ``look`` runs on one thread of its own, and is told whether it is the first since an input.
    """

    def __init__(self, look: Callable[[bool], Screen], first: Screen) -> None:
        self._look = look
        self._thread = ThreadPoolExecutor(1, "droidagent-lookahead")
        self._lock = threading.RLock()
        self._closed = False
        #: The latest screen and the look that follows it. Both are from after the last input.
        self._seen: Screen | None = first
        self._looking: Future[Screen] | None = None

    def refresh(self) -> None:
        """Begin a look, unless one is under way."""
        with self._lock:
            if self._closed or (self._looking and not self._looking.done()):
                return
            if self._looking and not self._looking.exception():
                self._seen = self._looking.result()
            self._looking = self._thread.submit(self._look, self._seen is None)

    def catch_up(self, seconds: float | None) -> None:
        """Wait until the screen has been seen since the last input, or for at most this long."""
        with self._lock:
            if self._seen is None and self._looking is None:
                self.refresh()
            looking = self._looking
        if looking:
            wait([looking], seconds)

    def screen(self, seconds: float | None) -> Screen | None:
        """Return the screen, or ``None`` if it is not seen in this time. Raise a look's error."""
        with self._lock:
            if self._looking and self._looking.done() and self._looking.exception():
                self.refresh()  # the cause may be over, as when the agent has restarted adbd
        self.catch_up(seconds)
        with self._lock:
            if self._looking is None:
                return self._seen
            if self._looking.done():
                return self._looking.result()
            if self._seen is None:
                return None
            earlier = Screen(self._seen.roots, self._seen.activity, self._seen.screenshot)
            earlier.partial = self._seen.partial
            capture.flag(earlier, OUTDATED)
            return earlier

    def forget(self) -> None:
        """Drop what has been seen, and the result of a look under way, as an input is given."""
        with self._lock:
            if self._looking:
                self._looking.cancel()
            self._looking = None
            self._seen = None

    def close(self) -> None:
        """Wait for the look under way, and begin no other."""
        with self._lock:
            self._closed = True
            self.forget()
        self._thread.shutdown()
