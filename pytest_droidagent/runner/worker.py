"""A worker's part in a run: it has one device, and turns each attempt into stored results."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ..androidworld import loading
from ..core.episode import Episode
from ..core.errors import DeviceError, HarnessError, UsageError, describe
from ..core.result import Result, TestOutcome
from ..core.secrets import mask, mask_data
from ..devices.device import Device
from ..devices.link import DeviceCommandError
from ..devices.pool import DeviceAddress
from ..gate import digests
from ..storage.run import RunFolder
from . import agents, checks, messages, options, sources
from .attempt import Attempt
from .devices import DeviceManager
from .episode import Engine, blank_episode
from .idle_passes import IdlePasses
from .messages import Ask, Briefing, FinishJob, Job, JobOutcome
from .metering import Metering
from .option import OptionValues
from .plan import PlannedItem, settings_of
from .remote import MirroredFolder
from .states import Learning, StateJudge, state_path
from .verifying import Verifier

#: How many tasks in a row a device may lose, though it passes its checks, before it is retired.
LOST_TASKS = 3
_ABANDONED = "the agent ran out of time and could not be interrupted, so its worker was ended"


@dataclass(frozen=True)
class TestEnding:
    """What the test that played an attempt's episodes made of them."""

    status: TestOutcome
    #: What its set-up or its body raised.
    cause: BaseException | None = None
    setup_failed: bool = False
    teardown_error: BaseException | None = None

    @property
    def harness_error(self) -> HarnessError | None:
        """What broke the test, if that was the harness."""
        if self.status == "broken" and isinstance(self.cause, HarnessError):
            return self.cause
        return None


class _ControllersDevices:
    """The devices that the controller holds, as a ``DeviceManager`` asks for them."""

    def __init__(self, ask: Ask) -> None:
        self._ask = ask

    def relaunch(self, slot: int) -> None:
        self._ask(messages.RelaunchEmulator())

    def spare(self, slot: int) -> DeviceAddress | None:
        return self._ask(messages.TakeSpareDevice())


class Worker:
    """Gives the tests of one process their engine, and stores what they play.

    ``prepare_device`` is the project's hook, and ``ask`` the line to the controller.
    """

    def __init__(
        self,
        values: OptionValues,
        plan: Sequence[PlannedItem],
        ask: Ask,
        prepare_device: Callable[[Device], object],
        learning: Learning,
    ) -> None:
        self.values = values
        self.ask = ask
        self._plan = plan
        self._preparation = sources.preparation_of(values, prepare_device)
        self._held = ExitStack()
        self._manager: DeviceManager | None = None
        #: The tasks that the device has lost since it last served one.
        self._lost_tasks: set[str] = set()
        self.settings = settings_of(values, {item.agent for item in plan})
        self.verifier = Verifier(values, self.settings.model)
        self.engine = Engine(
            values,
            self.settings,
            self._device_manager,
            Metering(values, self._spend),
            StateJudge(values, learning),
            IdlePasses(values[options.AUDIT]),
        )
        self._held.callback(self.verifier.close)
        self._held.callback(self.engine.recorded_phone.close)
        self._held.callback(self.engine.metering.close)

    def check(self) -> None:
        """Raise ``UsageError`` if the plan cannot be played here."""
        for name in {item.agent for item in self._plan}:
            if name and ":" in name:
                with self.engine.metering.while_importing():
                    agents.resolve(name)
        checks.check_playable(self.values, self.settings, self._plan)

    def close(self) -> None:
        self._held.close()

    def _spend(self, dollars: float) -> str | None:
        if self.values[options.MAX_COST] is None:
            return None
        return self.ask(messages.AddCost(dollars))

    @cached_property
    def _briefing(self) -> Briefing:
        return self.ask(messages.GetBriefing())

    @cached_property
    def folder(self) -> RunFolder | None:
        briefing = self._briefing
        if briefing.folder is None:
            return None
        if briefing.is_remote:
            return self._held.enter_context(closing(MirroredFolder(self.ask, briefing.folder)))
        return RunFolder(Path(briefing.folder))

    def _device_manager(self) -> DeviceManager:
        if self._manager is None:
            self._manager = self._open_device()
        return self._manager

    def _open_device(self) -> DeviceManager:
        """Take the device that the controller holds for this worker, or else find one."""
        briefing = self._briefing
        request = sources.request_of(self.values)
        preparation = replace(
            self._preparation,
            upstream=any(item.suite in loading.FAMILIES for item in self._plan),
            allow_resident=briefing.allow_resident,
            # A command is likely to run uiautomator, which breaks the forwarder.
            allow_forwarder=not any(agents.is_command(item.agent) for item in self._plan),
            token=briefing.token,
        )
        address = briefing.address or DeviceAddress("", request.device)
        supplier = _ControllersDevices(self.ask)
        manager = DeviceManager(address, briefing.slot, supplier, request, preparation)
        if briefing.address:
            return self._held.enter_context(closing(manager))
        try:
            own = sources.open_device(request, preparation, briefing.slot)
            return self._held.enter_context(own)
        except (UsageError, DeviceError) as error:
            manager.retire(str(error))
            return manager

    def store(self, attempt: Attempt, ending: TestEnding) -> JobOutcome:
        """Store an attempt's episodes and results, now that its test has ended."""
        harness_broke = ending.harness_error is not None
        is_void = any(episode.outcome == "error" for episode in attempt.episodes)
        errored = harness_broke or is_void
        status = "broken" if errored else ending.status
        results = []
        with suppress(HarnessError):  # the run folder cannot be written, and that ends the run
            if ending.cause and (errored or ending.setup_failed):
                self._void_episodes(attempt, ending.cause)
            for episode in attempt.episodes:
                if ending.teardown_error:
                    episode.notes.append(f"The tear-down failed: {describe(ending.teardown_error)}")
                attempt.store_episode(episode)
                results.append(self._result_of(episode, attempt, status))
            if status != "passed" or not all(episode.success for episode in attempt.episodes):
                self._store_device_logs(attempt)
        if results:
            self._send_files()
            self.ask(messages.StoreResults(results))
        return JobOutcome(status, results, errored)

    def _void_episodes(self, attempt: Attempt, cause: BaseException) -> None:
        """Make the attempt's episodes errors. If it came to none, one stands for it."""
        case = attempt.case
        if case and not attempt.episodes:
            episode = blank_episode(case.spec, self.settings.seed, case.trial)
            episode.max_steps = case.max_steps or episode.max_steps
            episode.model = self.settings.model
            attempt.add(episode, agent=None)
        for episode in attempt.episodes:
            if episode.outcome != "error" or not episode.error:
                episode.void(describe(cause))

    def _result_of(self, episode: Episode, attempt: Attempt, status: TestOutcome) -> Result:
        """Give an episode's line for ``metrics.jsonl``, with its secrets masked."""
        if attempt.folder is None or attempt.case is None:
            raise RuntimeError(f"{attempt.nodeid} played an episode with no task of its own")
        spec = attempt.case.spec
        result = attempt.folder.result_of(episode, verdict=status, nodeid=attempt.nodeid)
        result.rerun = attempt.case.rerun
        result.round = attempt.case.round
        if attempt.case.recording is None:
            state_file = state_path(self.values, spec.suite, spec.name)
            result.digests = {
                "checker": digests.of_checker(spec.source),
                "state file": digests.of_states(state_file),
            }
        result.definitions = attempt.case.definitions
        return Result.from_dict(mask_data(result.to_dict()))

    def _store_device_logs(self, attempt: Attempt) -> None:
        if self._manager is None or not attempt.episodes:
            return
        for name, text in self._manager.logs().items():
            for episode in attempt.episodes:
                attempt.store_log(episode, name, mask(text))

    def _send_files(self) -> None:
        if isinstance(self.folder, MirroredFolder):
            self.folder.send_episodes()

    def advise(self, attempt: Attempt, outcome: JobOutcome) -> dict[Episode, str]:
        """Verify the episodes that ``--droid-verify`` asks for, and give the advice on each."""
        advice = {}
        if attempt.case and not attempt.case.is_extra:
            for episode in attempt.episodes:
                text = self.verifier.advise(episode, test_passed=outcome.status == "passed")
                if text:
                    advice[episode] = text
        if advice:
            self._send_files()
        return advice

    def for_reader(self, text: str) -> str:
        """Mask the secrets in a report's text, and give it the controller's paths."""
        if isinstance(self.folder, MirroredFolder):
            text = self.folder.as_on_controller(text)
        return mask(text)

    def conclude(
        self, job: Job, attempt: Attempt, ending: TestEnding, outcome: JobOutcome
    ) -> FinishJob:
        """Review how the device served a job, and give what the controller is to be told."""
        if isinstance(self.folder, MirroredFolder):
            self.folder.remove_episodes()
        storage_error = str(attempt.storage_error) if attempt.storage_error else None
        account_error = self.engine.metering.account_error if outcome.errored else None
        finished = FinishJob(
            outcome,
            storage_error=storage_error,
            account_error=mask(str(account_error)) if account_error else None,
        )
        manager = self._manager
        if manager is None:
            return finished
        raised = ending.harness_error
        fault = raised if isinstance(raised, DeviceError) else attempt.device_error
        if _needs_reviving(fault) or _needs_reviving(ending.teardown_error):
            manager.failed()
        elif fault is None:
            manager.served()
        if fault is None:
            self._lost_tasks.clear()
        elif _needs_reviving(fault) and not job.repeats_left and not manager.retired:
            self._lost_tasks.add(attempt.case.spec.name if attempt.case else job.nodeid)
            if len(self._lost_tasks) >= LOST_TASKS:
                manager.retire(f"it spoiled {LOST_TASKS} tasks in a row, the last with: {fault}")
        return replace(
            finished,
            device_failed=fault is not None,
            device_retired=mask(manager.retired) if manager.retired else None,
            notices=[mask(note) for note in manager.notes],
        )

    def abandon(self, attempt: Attempt, episode: Episode) -> None:
        """Record the failure of an agent that heeds no interruption, and end this process.

        xdist then replaces the worker.
        """
        episode.ending = "time"
        episode.reward = 0.0
        self.settings.scoring.apply(episode)
        try:
            outcome = self.store(attempt, TestEnding("failed"))
            self.ask(FinishJob(replace(outcome, message=_ABANDONED), worker_ending=True))
        finally:
            os._exit(1)


def _needs_reviving(error: BaseException | None) -> bool:
    """Say whether the device itself failed. A command that it refused is no sign of that."""
    return isinstance(error, DeviceError) and not isinstance(error, DeviceCommandError)
