"""The device that a test is given on a recording."""

from __future__ import annotations

from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from ...core.episode import DeviceInfo, Episode
from ...core.errors import HarnessError, UsageError
from ...core.result import Result
from ...core.screen import Screen
from ...devices import capture
from ...devices.device import Device
from ...devices.link import Link, Server
from ...devices.settle import Settling
from ...simulator.recorded import looks
from ...storage.recording import Recording
from ..attempt import Case
from .following import Follower

if TYPE_CHECKING:
    from ...simulator.recorded.phone import RecordedPhone
    from ...simulator.server import Simulator

#: How many other episodes of an instance are read, at most.
MOST_KIN = 20


class RecordedDevice(Device):
    """The recorded phone. Commands reach it over adb, as they reach any device.

    Our own looks take the screen as it was stored. It had settled when it was recorded, and no
    dump could carry why it was partial.
    """

    def __init__(self, link: Link, recorded: Episode, follower: Follower) -> None:
        super().__init__(link, Settling(patience=0, gap=0, limit=0))
        self.recorded = recorded
        self.follower = follower

    @property
    def info(self) -> DeviceInfo:
        return replace(self.recorded.device, kind="recorded", serial=self.serial)

    @property
    def has_hints(self) -> bool:
        return self.follower.has_hints

    def _settled(self) -> Screen:
        screen = self.follower.screen(needs="" if self.follower.is_black_box else "screen")
        if screen.screenshot is not None:
            screen.screenshot = looks.png(screen)
        return screen

    def just_settled(self) -> None:
        """Never reuse a look, as a new one costs nothing."""

    def read_screen(self) -> Screen:
        """Return the screen. If it has no tree, none will come, so the episode parts."""
        screen = self._observe()
        if not capture.has_tree(screen):
            self.follower.part("The agent needs this screen's tree, which was not recorded.")
            self.follower.stop_if_parted()
        return screen

    def packages(self) -> list[str]:
        return self.recorded.packages or super().packages()

    def go_home(self) -> None:
        """Press Home, unless that is part of a set-up, which the first screen already shows."""
        if self.follower.has_begun:
            super().go_home()


class RecordedPhoneServer:
    """Serves a worker's recorded phone from its first use, and puts each test's instance on it."""

    def __init__(self) -> None:
        self._held = ExitStack()

    def close(self) -> None:
        self._held.close()

    @cached_property
    def _phone(self) -> RecordedPhone:
        from ...simulator.recorded.phone import RecordedPhone

        return RecordedPhone()

    @cached_property
    def _server(self) -> Simulator:
        from ...simulator.server import Simulator

        return self._held.enter_context(Simulator(phones=[self._phone]))

    def device_for(self, case: Case, recording: Recording, timeout: float) -> RecordedDevice:
        """Return the device, showing the first screen of the case's recorded episode."""
        result = recording.result_for(case.key)
        if result is None:
            raise HarnessError(f"the recording has no episode of {case.id}")
        try:
            recorded = recording.episode(result)
        except UsageError as error:
            raise HarnessError(str(error)) from None
        follower = Follower(recorded, partial(_kin_of, recorded, recording, result))
        self._phone.player = follower
        server = Server.parse(f"127.0.0.1:{self._server.port}")
        return RecordedDevice(Link(server, self._server.attached[0], timeout), recorded, follower)


def _kin_of(recorded: Episode, recording: Recording, result: Result) -> list[Episode]:
    """Read the other episodes of an instance. One that is missing or damaged cannot count."""
    episodes = []
    for other in recording.kin_of(result)[:MOST_KIN]:
        with suppress(UsageError):
            episodes.append(recording.episode(other))
    return [episode for episode in episodes if episode.params == recorded.params]
