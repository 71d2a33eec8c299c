"""Turns what a black box sends to its device into the steps of its episode."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ...core.action import TAPS, Action
from ...core.element import name_of
from ...core.episode import Step
from ...core.errors import DeviceError, HarnessError, InvalidAction
from ...core.screen import Screen
from ...devices import capture, dumpsys
from ...devices.link import Link
from ..live import LiveEpisode
from . import inputs
from .inputs import Input

SCREENSHOTS = "screenshots"
NO_TREE = "no hierarchy: only screenshots were recorded"
BETWEEN = "not seen: one command held the inputs before and after it"
#: So that an agent which types for ever still runs out of steps.
_MAX_KEYSTROKES = 1000
_FORWARDER = "com.google.androidenv.accessibilityforwarder"


class Refused(Exception):
    """A request that is not passed on. The agent is told why."""


class ScreenshotCamera:
    """Leaves UiAutomation alone, which has one user at a time and mutes accessibility services."""

    method = SCREENSHOTS

    def __init__(self, link: Link) -> None:
        self._link = link

    def look(self, *, screenshot: bool) -> Screen:
        windows = self._link.run("dumpsys window windows").text
        screen = Screen((), dumpsys.foreground_activity(windows), partial=NO_TREE)
        if screenshot:
            png = self._link.run("screencap -p").stdout
            if png or not dumpsys.is_secure(windows):
                screen.screenshot = capture.whole_png(png)
        return screen


class Recorder:
    """Any thread may call it. ``watch`` is ``auto``, ``trees`` or ``screenshots``."""

    def __init__(self, live: LiveEpisode, watch: str) -> None:
        self.live, self._automatic = live, watch == "auto"
        self._lock = threading.RLock()
        self._closed = self._contacted = False
        self._unseen: str | None = None
        #: The commands that the last step has taken in, if it is typing.
        self._keystrokes = 0
        with live.on_device():
            if watch == SCREENSHOTS:
                self._give_up_trees("as asked")
            elif self._automatic and (service := self._foreign_service()):
                self._give_up_trees(f"so as not to mute the accessibility service {service}")
        self._first = live.observe()

    def _foreign_service(self) -> str | None:
        enabled = self.live.device.shell("settings get secure enabled_accessibility_services")
        packages = (entry.partition("/")[0] for entry in enabled.split(":") if "/" in entry)
        return next((package for package in packages if package != _FORWARDER), None)

    def _give_up_trees(self, why: str) -> None:
        device, episode = self.live.device, self.live.episode
        if episode.device.observation == SCREENSHOTS:
            return
        camera = ScreenshotCamera(device.link)
        self.live.look = lambda: device.settling.settled(camera, None, expect_change=False)
        episode.device = replace(episode.device, observation=SCREENSHOTS)
        episode.notes.append(f"Screens were recorded without their trees, {why}.")

    @property
    def over(self) -> bool:
        return self._closed or bool(self.live.ending or self.live.fault)

    def admit(self) -> None:
        """The agent is asking for its device."""
        if self.over:
            raise Refused("the episode is over")
        self._contacted = True

    def broke(self, error: DeviceError) -> None:
        if not self._closed:
            self.live.fault = self.live.fault or error

    def lose_sight(self, through: str, *, ui_automation: bool = False) -> None:
        """The agent has opened a way to act that cannot be read."""
        with self._lock:
            self._unseen = self._unseen or f"it used {through[:100]}"
            if ui_automation and self._automatic:
                self._give_up_trees("so as not to break the agent's own UiAutomation")

    @contextmanager
    def running(self, script: str) -> Iterator[Step | None]:
        """Record a shell command's inputs, and give the last of their steps while it runs."""
        reading = inputs.read(script)
        if reading.unreadable:
            through = f"`{reading.unreadable}`"
            self.lose_sight(through, ui_automation=reading.takes_ui_automation)
        step = self._record(reading.inputs) if reading.inputs else None
        start = time.monotonic()
        yield step
        if step or "screencap" in script or "uiautomator dump" in script:
            self.live.excuse(time.monotonic() - start)

    def _record(self, found: list[Input]) -> Step:
        live, steps = self.live, self.live.episode.steps
        with self._lock:
            self.admit()
            if found[0].typing and 0 < self._keystrokes < _MAX_KEYSTROKES:
                (typed, more), found = (steps[-1].action, found[0].action), found[1:]
                steps[-1].action = typed and more and inputs.typed_on(typed, more)
            if live.turn + len(found) > live.task.max_steps:
                live.ending = "steps"
                raise Refused(f"the episode has used its {live.task.max_steps} steps")
            try:
                for number, one in enumerate(found):
                    self._add(one, Screen(partial=BETWEEN) if number else live.observe())
            except HarnessError as error:
                raise Refused(str(error)) from None
            self._keystrokes += not found or found[-1].typing
            live.device.expect_change()
            return steps[-1]

    def _add(self, one: Input, screen: Screen) -> None:
        self.live.turn += 1
        self._keystrokes = 0
        step = self.live.record(one.action, one.error, screen)
        if one.action is None:
            step.target = one.command[:100]
        elif one.action.action_type in TAPS and any(screen.size):
            try:
                step.point = one.action.point(screen)
            except InvalidAction as error:
                step.error = str(error)
            step.target = _target(screen, step.point) if step.point else ""
        self.live.announce(step)

    def close(self) -> None:
        with self._lock:  # a step that is being taken is finished first
            self._closed = True

    def conclude(self, *, done: bool) -> None:
        """Add the agent's claim, and say so if its steps could not be counted."""
        live, episode = self.live, self.live.episode
        if not self._contacted:
            self._unseen = "it never came to the adb proxy"
        elif not self._unseen and not episode.steps and not self._first.same_as(live.observe()):
            self._unseen = "the screen changed with no input command"
        if self._unseen:
            episode.steps_seen = False
            episode.notes.append(f"The agent's steps could not be seen: {self._unseen}.")
        if done:
            live.turn = live.turn or 1  # to exit is no input, so it costs no turn of its own
            live.observe()
            live.act(Action("status", goal_status="complete"))


def _target(screen: Screen, point: tuple[int, int]) -> str:
    touched = [e for e in screen.elements if e.bounds.contains(*point)]
    element = min(touched, key=lambda e: e.bounds.area, default=None)
    return name_of(element) if element else ""
