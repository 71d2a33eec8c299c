"""Ends an episode whose time is up, also when the agent hangs."""

from __future__ import annotations

import ctypes
import itertools
import signal
import sys
import threading
import time
from collections.abc import Callable

from ..agents.live import CutShort, LiveEpisode
from ..core.errors import HarnessError

#: The seconds between interruptions of an agent that swallows them.
INSIST = 5
#: How many it gets before the last resort.
INTERRUPTIONS = 6


class _OutOfTime(CutShort):
    def __init__(self) -> None:
        super().__init__("time")


class Watchdog:
    """Raises ``CutShort`` in the thread that enters it. What the device wastes does not count."""

    def __init__(
        self, live: LiveEpisode, seconds: float, last_resort: Callable[[], None] | None = None
    ) -> None:
        self._live = live
        self._link = live.device.link
        self._seconds = seconds
        self._last_resort = last_resort
        self._over = threading.Event()
        self._expired = False
        self._player = threading.get_ident()
        # Only a signal ends a blocking call. SIGALRM is left to pytest-timeout and the agent.
        main = threading.current_thread() is threading.main_thread()
        self._signal = getattr(signal, "SIGUSR2", None) if main else None

    def __enter__(self) -> None:
        if self._signal:
            self._previous = signal.signal(self._signal, self._raise)
        self._deadline = time.monotonic() + self._seconds - self._link.lost
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            self._over.set()
        finally:
            self._over.set()  # the interruption may have come just then
            self._thread.join()
            if self._signal:
                signal.signal(self._signal, self._previous)
        if self._expired:
            self._live.raise_fault()
            if not isinstance(error, HarnessError | KeyboardInterrupt):
                raise _OutOfTime  # whatever the agent made of the first

    def _raise(self, *_: object) -> None:
        if not self._over.is_set():
            raise _OutOfTime

    def _left(self) -> float:
        return self._deadline + self._link.lost - time.monotonic()

    def _watch(self) -> None:
        while self._left() > 0:
            if self._over.wait(self._left()):
                return
            for call in list(self._link.under_way):  # it may be the device that hangs
                while not (call.wait(0.05) or self._over.is_set()):
                    pass
        for count in itertools.count(1):
            if self._over.is_set():
                return
            self._expired = True
            self._live.ending = "time"
            self._interrupt()
            if not self._over.wait(INSIST) and count >= INTERRUPTIONS and self._last_resort:
                self._last_resort()

    def _interrupt(self) -> None:
        if self._signal and sys.platform != "win32":
            signal.pthread_kill(self._player, self._signal)
        else:
            player = ctypes.c_ulong(self._player)
            exception = ctypes.py_object(_OutOfTime)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(player, exception)
