"""Turns what a black box sends to its device into the steps of its episode."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from ...core.action import TAPS, Action
from ...core.episode import Step
from ...core.errors import DeviceError, HarnessError, InvalidAction
from ...core.screen import Screen
from ...core.touch import touched_name
from ..live import LiveEpisode
from . import inputs
from .inputs import Input
from .watcher import Watcher, foreign_service

BETWEEN = "not seen: one command held the inputs before and after it"
#: How many commands of typing make one step. An agent that types for ever still runs out of steps.
_MAX_KEYSTROKES = 1000


class Refused(Exception):
    """A request that is not passed on. The agent is told why."""


class Recorder:
    """Records a black box's steps, and holds it to its budget. Any thread may call it."""

    def __init__(self, live: LiveEpisode, watcher: Watcher) -> None:
        self._live = live
        self._watcher = watcher
        self._lock = threading.RLock()
        self._closed = False
        self._contacted = False
        #: Why the agent's steps could not be seen, once that is known.
        self._unseen: str | None = None
        #: The commands that the last step has taken in, if it is typing.
        self._keystrokes = 0
        self._first_screen = watcher.start()

    @property
    def over(self) -> bool:
        """Whether the episode has ended."""
        return self._closed or bool(self._live.ending or self._live.fault)

    def admit(self) -> None:
        """Note that the agent asks for its device. Raises ``Refused`` once the episode is over."""
        if self.over:
            raise Refused("the episode is over")
        self._contacted = True

    def report_fault(self, error: DeviceError) -> None:
        """Make the episode an error, unless the agent had already ended."""
        if not self._closed:
            self._live.fault = self._live.fault or error

    def lose_sight(self, through: str, *, ui_automation: bool = False) -> None:
        """Note that the agent has opened a way to act that cannot be read.

        It may run a dump through that. ``ui_automation`` says that it keeps UiAutomation.
        """
        with self._lock, _refusing_on_fault():
            self.admit()
            self._unseen = self._unseen or f"it used {through[:100]}"
            if ui_automation:
                self._watcher.leave_ui_automation_alone()
            else:
                self._watcher.give_way()

    @contextmanager
    def running(self, script: str) -> Iterator[Step | None]:
        """Record a shell command's inputs, and yield the last of their steps while it runs."""
        reading = inputs.read(script)
        with _refusing_on_fault():
            if reading.unreadable:
                through = f"`{reading.unreadable}`"
                self.lose_sight(through, ui_automation=reading.takes_ui_automation)
            service = foreign_service(reading.enabled_services)
            if service:
                self._watcher.leave_service_alone(service)
            step = self._record(reading.inputs) if reading.inputs else None
            start = time.monotonic()
            with self._watcher.agent_dumping() if reading.dumps else nullcontext():
                yield step
        if step or reading.dumps or "screencap" in script:
            self._live.excuse(time.monotonic() - start)

    def _record(self, found: list[Input]) -> Step:
        """Add the steps of one command, and return the last."""
        live = self._live
        with self._lock:
            self.admit()
            if found[0].is_typing and 0 < self._keystrokes < _MAX_KEYSTROKES:
                self._continue_typing(found[0])
                found = found[1:]
            if live.turn + len(found) > live.task.max_steps:
                live.ending = "steps"
                raise Refused(f"the episode has used its {live.task.max_steps} steps")
            if found:
                self._watcher.before_input()
                self._add_step(found[0], live.observe())
            for later in found[1:]:
                self._add_step(later, Screen(partial=BETWEEN))
            if not found or found[-1].is_typing:
                self._keystrokes += 1
            live.device.expect_change()
            return live.episode.steps[-1]

    def _continue_typing(self, more: Input) -> None:
        step = self._live.episode.steps[-1]
        if step.action and more.action:
            step.action = inputs.join_typing(step.action, more.action)

    def _add_step(self, given: Input, screen: Screen) -> None:
        self._live.turn += 1
        self._keystrokes = 0
        step = self._live.record(given.action, given.error, screen)
        if given.action is None:
            step.target = given.command[:100]
        elif given.action.action_type in TAPS and any(screen.size):
            try:
                step.point = given.action.point(screen)
            except InvalidAction as error:
                step.error = str(error)
            if step.point:
                step.target = touched_name(screen, step.point)
        self._live.announce(step)

    def close(self) -> None:
        """Refuse all further requests. A step that is being recorded is finished first."""
        with self._lock:
            self._closed = True

    def conclude(self, *, done: bool) -> None:
        """Note it if the steps could not be counted, and add the agent's claim to be ``done``."""
        live = self._live
        unseen = self._why_unseen()
        if unseen:
            live.episode.steps_seen = False
            live.episode.notes.append(f"The agent's steps could not be seen: {unseen}.")
        if done:
            live.turn = live.turn or 1  # to exit is no input, so it costs no turn of its own
            live.observe()
            live.act(Action("status", goal_status="complete"))

    def _why_unseen(self) -> str | None:
        if not self._contacted:
            return "it never came to the adb proxy"
        if self._unseen or self._live.episode.steps:
            return self._unseen
        if not self._first_screen.same_as(self._live.observe()):
            return "the screen changed with no input command"
        return None


@contextmanager
def _refusing_on_fault() -> Iterator[None]:
    """Tell the agent of a device's fault, which ``LiveEpisode`` has noted, by a refusal."""
    try:
        yield
    except HarnessError as error:
        raise Refused(str(error)) from None
