"""An episode while it is played. Every kind of agent acts through this, and so is recorded."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..core.action import Action, read_exactly
from ..core.coordinates import PIXELS, Scale, unscaled_hint
from ..core.element import name_of
from ..core.episode import Ending, Episode, Step
from ..core.errors import HarnessError, InvalidAction, describe
from ..core.screen import Screen
from ..devices.device import Device
from ..tasks.instance import TaskInstance


class CutShort(BaseException):
    """Ends an episode from inside the agent's call. ``except Exception`` does not stop it."""

    def __init__(self, ending: Ending) -> None:
        self.ending = ending


class LiveEpisode:
    """Counts an agent's turns, does its actions, and records both in ``episode``."""

    def __init__(
        self, episode: Episode, task: TaskInstance, keep: Callable[[Screen], Screen]
    ) -> None:
        self.episode = episode
        self.task = task
        self.device: Device = task.device
        #: Stores a screen, and gives a copy that holds no pixels.
        self._keep = keep
        #: Called with each step, once it is done.
        self.listeners: list[Callable[[Step], object]] = []
        self.turn = 0
        self.ending: Ending | None = None
        #: The first thing that broke, kept in case the agent swallows the exception.
        self.fault: HarnessError | None = None
        #: The model service's trouble. Unlike a fault, it is withdrawn if a retry succeeds.
        self.outage: HarnessError | None = None
        #: Returns the settled screen. A black box's watcher puts its own function here.
        self.look: Callable[[], Screen] = self._settled_screen
        #: Does an action on the device. A recording, which only shows screens, replaces it.
        self.perform: Callable[[Action], None] = lambda action: self.device.act(action)
        #: Returns the scale of the agent's coordinates, which may change from step to step.
        self.scale: Callable[[], Scale] = lambda: PIXELS
        self._screen: Screen | None = None
        #: Whether the agent gave coordinates, and they were taken as pixels.
        self._took_pixels = False
        self._thinking_since = time.monotonic()

    def turns(self) -> Iterator[int]:
        """Count the agent's turns until it ends the episode or has spent its budget."""
        while self.ending is None:
            self.turn += 1
            self._thinking_since = time.monotonic()
            yield self.turn
            self.raise_fault()
            if self.task.finished():
                self.ending = self.ending or "ended"
            elif self.turn >= self.task.max_steps:
                self.ending = self.ending or "steps"

    def raise_fault(self) -> None:
        """Raise the trouble of the device or of the model service, if there has been any."""
        trouble = self.fault or self.outage
        if trouble:
            raise trouble

    @contextmanager
    def on_device(self) -> Iterator[None]:
        """Keep a block's time, and what breaks in it, from counting against the agent."""
        start = time.monotonic()
        thinking_since = self._thinking_since
        try:
            yield
        except HarnessError as error:
            self.fault = self.fault or error
            raise
        finally:
            self._thinking_since = thinking_since + time.monotonic() - start

    def excuse(self, seconds: float) -> None:
        """Take seconds that the agent waited for the device off its time for this step."""
        self._thinking_since = min(time.monotonic(), self._thinking_since + seconds)

    def observe(self) -> Screen:
        """Return the settled screen, on which the next step is taken."""
        with self.on_device(), _blaming_the_harness():
            self._screen = self.look()
        return self._screen

    def _settled_screen(self) -> Screen:
        """Look at the screen, unless it has only just settled. A real dump takes seconds."""
        return self.device.just_settled() or self.device.observe()

    @property
    def screen(self) -> Screen:
        """The screen last observed, if nothing has been done since."""
        return self._screen or self.observe()

    @property
    def screens_so_far(self) -> list[Screen]:
        """The screens that have been observed. Unlike ``screen``, this never looks."""
        latest = self._screen
        return [*self.episode.screens, latest] if latest else list(self.episode.screens)

    def record(
        self, action: Action | None, error: str | None = None, screen: Screen | None = None
    ) -> Step:
        """Add a step that is taken on this screen, or else the present one."""
        screen = screen or self.screen
        step = Step(self.turn, action, error, seconds=time.monotonic() - self._thinking_since)
        self.episode.screens.append(self._keep(screen))
        self.episode.steps.append(step)
        self._screen = None
        self._thinking_since = time.monotonic()
        return step

    def act(self, reply: object) -> Step:
        """Record what the agent replied, and do it. If it is invalid, the step says why."""
        screen = self.screen
        step = self.record(None)
        try:
            step.action = self._in_pixels(read_exactly(reply), screen)
            self._carry_out(step.action, step, screen)
        except InvalidAction as error:
            step.error = str(error)
        self.announce(step)
        return step

    def _in_pixels(self, action: Action, screen: Screen) -> Action:
        if action.x is None and action.to_x is None:
            return action
        scale = self.scale()
        self._took_pixels = scale == PIXELS
        return Action.parse(scale.to_pixels(action, screen))

    def _carry_out(self, action: Action, step: Step, screen: Screen) -> None:
        if action.action_type == "status":
            self.ending = "infeasible" if action.goal_status == "infeasible" else "done"
            if action.text and self.episode.answer is None:
                self.episode.answer = action.text
        elif action.action_type == "answer":
            self.episode.answer = action.text
        else:
            step.point = action.point(screen)
            if step.point:
                element = action.element(screen)
                step.target = name_of(element) if element else ""
            with self.on_device(), _blaming_the_harness():
                self.perform(action)

    def announce(self, step: Step) -> None:
        """Tell the listeners of a step that is done."""
        for listener in self.listeners:
            listener(step)

    def part(self, how: str, turn: int | None = None) -> None:
        """End the episode as one that left its recording, at this turn or else the present one.

        The first parting stands, whatever the agent does or raises after it.
        """
        if self.episode.parting is None:
            self.episode.parting = how
            self.episode.parted_at = turn or self.turn or 1
        self.ending = "parted"

    def note_unscaled_taps(self) -> None:
        """Say in the notes of a failed episode if the agent seems to have meant no pixels."""
        if self._took_pixels and not self.episode.success:
            hint = unscaled_hint(self.episode)
            if hint:
                self.episode.add_note(hint)

    def finish(self) -> None:
        """Take the screen that follows the last step."""
        self.raise_fault()
        self.episode.screens.append(self._keep(self.observe()))
        if self.episode.parting:
            self.ending = "parted"
        self.episode.ending = self.ending or "done"


@contextmanager
def _blaming_the_harness() -> Iterator[None]:
    """Turn an unforeseen exception of our own code into an error, which no score counts."""
    try:
        yield
    except (HarnessError, InvalidAction):
        raise
    except Exception as error:
        raise HarnessError(f"looking or acting broke: {describe(error)}") from error
