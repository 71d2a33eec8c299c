"""What the display shows between an input and its result."""

import time
from typing import Literal, NamedTuple

from ..timing import Timing
from .frame import Frame
from .view import WHOLE_SCREEN, WIDTH, Placed, place, shift
from .widgets import window

#: ``old`` still shows the screen from before the input, ``empty`` has no tree, and ``moving``
#: shows the new screen on its way in.
Phase = Literal["old", "empty", "splash", "moving", "settled"]
#: How far to the right of its place a new screen starts, in pixels.
_SLIDE = WIDTH // 4


class _Stage(NamedTuple):
    phase: Phase
    start: float
    end: float


class Animation:
    """A run of phases that starts now. They follow the host's clock, so nothing has to run."""

    def __init__(self, before: Frame, phases: dict[Phase, float]) -> None:
        self._before = before
        self._stages = []
        self.start = self.end = time.monotonic()
        for phase, seconds in phases.items():
            self._stages.append(_Stage(phase, self.end, self.end + seconds))
            self.end += seconds

    def phase(self, now: float) -> Phase:
        stage = self._stage(now)
        return stage.phase if stage else "settled"

    def frame(self, settled: Frame, now: float) -> Frame:
        """Return what shows at this moment, on the way to ``settled``."""
        stage = self._stage(now)
        if stage is None:
            return settled
        if stage.phase == "old":
            return self._before
        if stage.phase == "empty":
            return self._before._replace(component=settled.component, has_tree=False)
        if stage.phase == "splash":
            return settled._replace(layers=[_blank_window()], focus=None, keyboard=None)
        share_left = (stage.end - now) / (stage.end - stage.start)
        front = shift(settled.layers[-1], 1 + int(_SLIDE * share_left))
        return settled._replace(layers=[*settled.layers[:-1], front])

    def _stage(self, now: float) -> _Stage | None:
        return next((stage for stage in self._stages if now < stage.end), None)


def app_start(before: Frame, timing: Timing) -> Animation:
    """Return the start of an app: a blank window under its activity's name, then its page."""
    return Animation(before, {"splash": timing.splash, "moving": timing.transition})


def transition(before: Frame, after: Frame, timing: Timing) -> Animation:
    """Return the change from one screen to another."""
    quarter = timing.transition / 4
    if before.component == after.component:
        return Animation(before, {"old": quarter, "moving": 3 * quarter})
    return Animation(before, {"old": quarter, "empty": quarter, "moving": 2 * quarter})


def _blank_window() -> Placed:
    return place(window(), {}, 0, 0, WHOLE_SCREEN)
