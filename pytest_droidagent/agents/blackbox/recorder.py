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
from ...core.touch import nodes_under, touched_name
from ..live import LiveEpisode
from .inputs import Input, Reading
from .watcher import Watcher, foreign_service

BETWEEN = "not seen: one command held the inputs before and after it"
TOO_SOON = "not seen: the input came before the screen had been read"
#: How many commands of typing make one step. An agent that types for ever still runs out of steps.
_MAX_KEYSTROKES = 1000
_SERVER_CLASS = "com.wetest.uia2.Main"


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
        #: The commands that the last step has taken in. Only typing takes in more than one.
        self._keystrokes = 0
        #: Whether the agent calls uiautomator2's server through the proxy.
        self._calls_are_read = False
        self._screens_missed = 0
        self._scratch_files: set[str] = set()
        #: The commands since the last step that are no input, and may have changed the device.
        self._other_commands: list[str] = []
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

    def share_server(self) -> None:
        """Have uiautomator2's server ready for a call of the agent's."""
        with _refusing_on_fault():
            self._calls_are_read = True
            self._watcher.share_server()

    @contextmanager
    def running(self, reading: Reading) -> Iterator[Step | None]:
        """Record the inputs of a command or a call, and yield the last step while it runs."""
        with _refusing_on_fault():
            self._make_room_for(reading)
            self._scratch_files.update(reading.scratch_files)
            self._other_commands += reading.other_commands
            step = self._record(reading.inputs) if reading.inputs else None
            start = time.monotonic()
            dumping = self._watcher.agent_dumping(after_input=bool(step))
            with dumping if reading.dumps else nullcontext():
                yield step
        if step or reading.looks:
            self._live.excuse(time.monotonic() - start)
        if step or reading.looks or reading.changes_screen:
            self._watcher.look_ahead()

    def _make_room_for(self, reading: Reading) -> None:
        """Get out of the way of what a command starts on the device."""
        if reading.unreadable and _SERVER_CLASS in reading.unreadable and self._calls_are_read:
            self._watcher.leave_ui_automation_alone()
        elif reading.unreadable:
            self.lose_sight(f"`{reading.unreadable}`", ui_automation=reading.takes_ui_automation)
        service = foreign_service(reading.enabled_services)
        if service:
            self._watcher.leave_service_alone(service)

    def _record(self, found: list[Input]) -> Step:
        """Add the steps of one command, and return the last."""
        live = self._live
        with self._lock:
            self.admit()
            if self._continue_typing(found[0]):
                found = found[1:]
            if live.turn + len(found) > live.task.max_steps:
                live.ending = "steps"
                raise Refused(f"the episode has used its {live.task.max_steps} steps")
            if found:
                self._add_step(found[0], self._screen_before_input())
            for later in found[1:]:
                self._add_step(later, Screen(partial=BETWEEN))
            self._keystrokes += 1
            self._watcher.note_input()
            return live.episode.steps[-1]

    def _screen_before_input(self) -> Screen:
        screen = self._watcher.screen_before_input()
        if screen is None:
            self._screens_missed += 1
            return Screen(partial=TOO_SOON)
        return screen

    def _continue_typing(self, more: Input) -> bool:
        """Make an input part of the last step, if both edit a text, and tell whether it did."""
        if not 0 < self._keystrokes < _MAX_KEYSTROKES:
            return False
        step = self._live.episode.steps[-1]
        joined = more.joined_to(step.action)
        if joined is None:
            return False
        step.action = joined
        step.commands += (more.command,)
        return True

    def _add_step(self, given: Input, screen: Screen) -> None:
        self._live.turn += 1
        self._keystrokes = 0
        action = given.action
        if given.drag and _begins_on_slider(given.drag, screen):
            action = given.drag
        step = self._live.record(action, given.error, screen)
        step.commands = (given.command,)
        self._file_other_commands(step)
        if action is None:
            step.target = given.command[:100]
        elif given.field:
            step.target = given.field[:100]
        elif action.action_type in (*TAPS, "drag") and any(screen.size):
            try:
                step.point = action.point(screen)
            except InvalidAction as error:
                step.error = str(error)
            if step.point:
                step.target = touched_name(screen, step.point)
        self._live.announce(step)

    def _file_other_commands(self, step: Step) -> None:
        step.other_commands += tuple(self._other_commands)
        self._other_commands.clear()

    def close(self) -> None:
        """Refuse all further requests. A step that is being recorded is finished first."""
        with self._lock:
            self._closed = True

    def remove_scratch_files(self) -> None:
        """Delete the agent's screenshots and dumps, which a check of storage would count."""
        if self._scratch_files:
            with self._live.on_device():
                self._live.device.shell(["rm", "-f", *sorted(self._scratch_files)])

    def conclude(self, *, done: bool) -> None:
        """Note it if the steps could not be counted, and add the agent's claim to be ``done``."""
        live = self._live
        unseen = self._why_unseen()
        if unseen:
            live.episode.steps_seen = False
            live.episode.notes.append(f"The agent's steps could not be seen: {unseen}.")
        if self._screens_missed:
            live.episode.notes.append(
                f"The screens of {self._screens_missed} of the steps were not recorded, since the "
                "agent acted before they had been read. --droid-watch trees makes it wait."
            )
        if done:
            live.turn = live.turn or 1  # to exit is no input, so it costs no turn of its own
            live.observe()
            live.listeners.insert(0, self._file_other_commands)
            live.act(Action("status", goal_status="complete"))

    def _why_unseen(self) -> str | None:
        if not self._contacted:
            return "it never came to the adb proxy"
        if self._unseen or self._live.episode.steps:
            return self._unseen
        if not self._first_screen.same_as(self._live.observe()):
            return "the screen changed with no input command"
        return None


def _begins_on_slider(drag: Action, screen: Screen) -> bool:
    nodes = nodes_under(screen, (int(drag.x or 0), int(drag.y or 0)))
    return any(node.class_name.endswith(("SeekBar", "Slider", "RatingBar")) for node in nodes)


@contextmanager
def _refusing_on_fault() -> Iterator[None]:
    """Tell the agent of a device's fault, which ``LiveEpisode`` has noted, by a refusal."""
    try:
        yield
    except HarnessError as error:
        raise Refused(str(error)) from None
