"""Things on the screen that move by themselves. Each is switched on by a system property."""

import time
from datetime import timedelta

from ..state import PhoneState
from .frame import Frame
from .view import WHOLE_SCREEN, Style, View, place

#: The status bar's clock gains a minute every second.
CLOCK = "debug.sim.clock"
#: The app in front shows a timer. The value is the number of seconds between its ticks.
TIMER = "debug.sim.timer"
#: The app in front shows a progress bar that never stops.
RESTLESS = "debug.sim.restless"


class Motion:
    """Adds the moving things to frames, and tells when they last changed."""

    def __init__(self, phone: PhoneState) -> None:
        self._phone = phone
        self._origin = time.monotonic()

    def add_to(self, frame: Frame) -> Frame:
        seconds = (time.monotonic() - self._origin) / self._phone.timing.second
        if self._number(CLOCK):
            shown = self._phone.now + timedelta(minutes=int(seconds))
            frame = frame._replace(clock=f"{shown:%H:%M}")
        period = self._number(TIMER)
        if period:
            minutes, rest = divmod(int(seconds // period), 60)
            timer = View("TextView", (640, 128, 170, 50), id="timer", style=Style(36))
            timer.text = f"{minutes:02}:{rest:02}"
            frame = _with_view(frame, timer)
        if self._number(RESTLESS):
            bar = View("SeekBar", (200, 140, 400, 24), id="progress", progress=seconds / 7 % 1)
            frame = _with_view(frame, bar)
        return frame

    def last_change(self, now: float) -> float:
        """Return when the app's window last changed by itself, on the host's monotonic clock."""
        if self._number(RESTLESS):
            return now
        period = self._number(TIMER) * self._phone.timing.second
        if period:
            return now - (now - self._origin) % period
        return self._origin

    def _number(self, name: str) -> float:
        try:
            return max(0, float(self._phone.properties.get(name, "")))
        except ValueError:
            return 0


def _with_view(frame: Frame, view: View) -> Frame:
    front = frame.layers[-1]
    added = place(view, {}, front.bounds.left, front.bounds.top, WHOLE_SCREEN)
    front = front._replace(children=[*front.children, added])
    return frame._replace(layers=[*frame.layers[:-1], front])
