"""Worker: repeats what the device spoiled, and bounds the time that the agent may take."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator
from contextlib import nullcontext
from functools import partial

import pytest

from ...agents.live import CutShort, LiveEpisode
from ...core.episode import Episode
from ...core.errors import DeviceError, HarnessError
from ...core.files import write_bytes
from ...core.result import Result
from ...core.secrets import mask, mask_data
from ...devices.link import DeviceCommandError
from ...runner.devices import DeviceManager
from ...runner.watchdog import Watchdog
from ..attempts import Attempt, HandedBack
from ..keys import ATTEMPT, CASE
from ..remote import Mirror
from ..run import Run
from ..scheduling import none_left
from . import RETRIES, TIMEOUT
from .assignment import Assignment

#: How many tasks in a row a device may lose, though it passes its checks, before it is retired.
LOST_TASKS = 3


class Recovery:
    def __init__(self, run: Run, assignment: Assignment) -> None:
        self.run, self._assignment = run, assignment
        self._manager: DeviceManager | None = None
        self._repeating = False
        self._lost: set[str] = set()
        #: What the device did to the attempt under way, even if the test swallowed it.
        self._fault: DeviceError | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_droid_device(self) -> None:
        self._manager = self._assignment.manager

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_droid_attempt(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> Generator[None, Attempt, Attempt]:
        if self._repeating:
            return (yield)
        self._hand_back_if_retired(item, [])
        attempt = yield
        if not (manager := self._manager):
            return attempt
        earlier: list[Result] = []
        retries = RETRIES.get(item.config)
        while (fault := self._review(attempt, manager)) and retries and not manager.retired:
            earlier += attempt.results
            attempt, retries = self._repeat(item, nextitem), retries - 1
        attempt.results[:0] = earlier
        if not fault:
            self._lost.clear()
        elif not (manager.retired or isinstance(fault, DeviceCommandError)):
            self._lost.add(item.stash[CASE].spec.name if CASE in item.stash else item.nodeid)
            if len(self._lost) >= LOST_TASKS:
                manager.retire(f"it spoiled {LOST_TASKS} tasks in a row, the last with: {fault}")
        self._hand_back_if_retired(item, attempt.results)
        if manager.retired and not self.run.brief.get("hand_back"):
            item.session.shouldstop = none_left(self.run, manager.retired)
        return attempt

    def _repeat(self, item: pytest.Item, nextitem: pytest.Item | None) -> Attempt:
        """Through the hook, so that each attempt has a meter and a cassette of its own."""
        self._repeating = True
        try:
            attempt: Attempt = item.config.hook.pytest_droid_attempt(item=item, nextitem=nextitem)
        finally:
            self._repeating = False
        return attempt

    def _review(self, attempt: Attempt, manager: DeviceManager) -> DeviceError | None:
        """Store the logs of what went wrong, and give the fault that calls for a repeat."""
        raised = attempt.raised.get("setup") or attempt.raised.get("call")
        fault, self._fault = raised if isinstance(raised, DeviceError) else self._fault, None
        if attempt.verdict != "passed" or not all(e.success for e in attempt.episodes):
            for name, text in manager.logs().items() if attempt.writers else ():
                for writer in attempt.writers.values():
                    write_bytes(writer.folder / name, mask(text).encode())
        if isinstance(late := attempt.raised.get("teardown"), DeviceError):
            # The result stands, with a note; and an item has one outcome.
            attempt.reports[-1].outcome, attempt.reports[-1].longrepr = "passed", None
        if any(
            isinstance(e, DeviceError) and not isinstance(e, DeviceCommandError)
            for e in (fault, late)
        ):
            manager.failed()
        elif not fault:
            manager.served()
        return fault

    def _hand_back_if_retired(self, item: pytest.Item, results: list[Result]) -> None:
        # The gate's rerun stays here: elsewhere the item would begin again, with a second chance.
        rerun = CASE in item.stash and item.stash[CASE].rerun
        if (
            self._manager
            and self._manager.retired
            and self.run.brief.get("hand_back")
            and not rerun
        ):
            self._ask("hand back", item, mask(self._manager.retired), results)
            raise HandedBack

    def _ask(self, service: str, item: pytest.Item, cause: str, results: list[Result]) -> None:
        if results and isinstance(self.run.folder, Mirror):
            self.run.folder.ship()
        self.run.ask(service, item.nodeid, cause, mask_data([r.to_dict() for r in results]))

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_droid_play(
        self, item: pytest.Item, live: LiveEpisode
    ) -> Generator[None, bool, bool]:
        seconds = TIMEOUT.get(item.config)
        last_resort = None if self.run.is_controller else partial(self._abandon, item, live)
        try:
            with Watchdog(live, seconds, last_resort) if seconds else nullcontext():
                played = yield
        except HarnessError:
            raise
        except (Exception, SystemExit, CutShort):
            self._assignment.manager.confirm(live.device)
            raise
        self._assignment.manager.confirm(live.device)
        return played

    def pytest_droid_episode(self, episode: Episode) -> None:
        if episode.outcome == "error" and isinstance(error := sys.exception(), DeviceError):
            self._fault = error

    def _abandon(self, item: pytest.Item, live: LiveEpisode) -> None:
        """The agent heeds no interruption. Record its failure, and have xdist replace us."""
        episode, writer = live.episode, item.stash[ATTEMPT].writers[live.episode]
        episode.ending, episode.reward = "time", 0.0
        self.run.settings.scoring.apply(episode)
        writer.write(episode)
        result = self.run.folder.result_of(episode, verdict="failed", nodeid=item.nodeid)
        result.rerun = item.stash[CASE].rerun
        cause = "the agent ran out of time and could not be interrupted, so its worker was ended"
        self._ask("abandon", item, cause, [result])
        os._exit(1)
