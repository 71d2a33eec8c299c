"""The controller's part in a run. It owns the run folder and the devices, and answers workers."""

from __future__ import annotations

import shlex
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..androidworld.known import SIMULATOR_EDITION
from ..core.episode import Episode, Key
from ..core.errors import UsageError
from ..core.files import inside, write_bytes
from ..core.result import Result, TaskKey
from ..devices import leases
from ..devices.link import Server
from ..devices.pool import Pool
from ..storage.episodes import EpisodeWriter
from ..storage.run import RunFolder
from ..storage.summary import RunSummary, SelectedTask
from . import cassettes, checks, code, instances, messages, options, resume, since, sources
from .agenda import Agenda
from .attempt import StorageError, now, storing
from .caps import Spending
from .devices import Preparation
from .dispatch import Dispatcher
from .gating import RunGate
from .lone_round import LoneRoundGate, arguments_to_repeat
from .messages import Briefing, Collected, FinishJob, Job, JobOutcome, Orders, Request, Stop
from .option import OptionValues
from .plan import PlannedItem, settings_of
from .resume import EarlierRun


class Controller:
    """Starts a run, answers its workers and stores their results.

    ``remote`` says for each worker whether it may be on another machine. ``replay`` plays recorded
    trials for ``--droid-since``.
    """

    dispatcher: Dispatcher

    def __init__(
        self,
        values: OptionValues,
        collected: Collected,
        remote: Sequence[bool],
        replay: since.Replay = lambda trials: [],
    ) -> None:
        self.choice = instances.choose(values, collected.plan)
        sifted = since.sift(values, self.choice.plan, replay)
        #: The reports of the items that need not be played. They are no part of the plan.
        self._untouched = since.reports(sifted, self.choice.plan)
        plan = [item for item in self.choice.plan if item.nodeid not in self._untouched]
        agent_names = {item.agent for item in collected.plan}
        self.is_empty_shard = collected.is_empty_shard
        self.values = values
        self.plan = {item.nodeid: item for item in plan}
        self.settings = settings_of(values, agent_names)
        self.summary = RunSummary(
            self.settings,
            started=now(),
            planned=len({item.key for item in plan if item.task}),
            shard=values[options.SHARD],
            round=values[options.ROUND],
            arguments=arguments_to_repeat(values),
            options=resume.options_to_keep(values) | self.choice.causes,
            selected=_selected_tasks(plan),
            excluded=sorted(set(values[options.EXCLUDE])),
            simulator_edition=SIMULATOR_EDITION,
            code=code.fingerprint(values, agent_names),
            since=sifted,
        )
        gate_class = LoneRoundGate if self.summary.round else RunGate
        self.gate = gate_class(values, plan, self.summary)
        self.spending = Spending(values[options.MAX_COST])
        self.earlier = EarlierRun()
        #: ``None`` if no item plays an episode.
        self.folder: RunFolder | None = None
        #: Every attempt so far, as in ``metrics.jsonl``.
        self.results: list[Result] = []
        #: Lines for the terminal, each once.
        self.notices: list[str] = []
        #: Says how the code has changed since a resumed run began, if it has.
        self.code_warning: str | None = None
        self._remote = remote
        self._pool: Pool | None = None
        self._token = Preparation().token
        self._allow_resident = False
        self._held = ExitStack()
        #: By slot, the results of the job in progress, once they are stored.
        self._stored_for_job: dict[int, list[Result]] = {}
        self._appending = threading.Lock()

    def start(self, is_stopping: Callable[[], bool], *, stops_at_failures: bool = False) -> None:
        """Make the run folder and start the devices.

        Whatever can be refused is refused before, with a ``UsageError``. ``is_stopping`` says
        whether pytest has decided to end the run, as it does if it ``stops_at_failures``.
        """
        plan = list(self.plan.values())
        self._read_earlier_run()
        unplayed = self.earlier.unplayed(plan)
        self.gate.open(self.results)
        if self.summary.since and not any(self._remote):  # the workers could not know what is left
            checks.check_key(self.values, plan)
        self.gate.check_conditions(self.results, self._claim_devices(needed=bool(unplayed)))
        self._allow_resident = self._may_observe_by_resident()
        if self.summary.planned or self.is_empty_shard or self._untouched:
            self._open_folder()
        unbooted: list[int] = []
        if self._pool:
            # Further rounds have work for every device, however little a resumed run has left.
            devices_wanted = len(plan) if self.gate.plays_rounds else len(unplayed)
            self._pool.start(devices_wanted)
            if sources.request_of(self.values).avd:
                unbooted = list(self._pool.addresses)[devices_wanted:]
        agenda = Agenda(
            plan,
            self.gate,
            self.earlier,
            self.values[options.RETRIES],
            announce=self.notices.append,
            stops_at_failures=stops_at_failures,
        )
        self.dispatcher = Dispatcher(
            agenda,
            len(self._remote),
            unbooted=unbooted,
            is_stopping=is_stopping,
            resume_advice=self.resume_advice,
        )

    def _read_earlier_run(self) -> None:
        path = self.values[options.RESUME]
        if path is None:
            return
        if self.values.is_typed(options.OUT) and self.values[options.OUT] != path:
            raise UsageError("--droid-resume writes to the run's own folder; leave out --droid-out")
        folder = RunFolder(path)
        before = folder.read_summary()
        resume.refuse_changes(path, before, self.summary)
        self._check_code(path, before)
        self._lease(path)
        self.results = list(folder.results())
        self.earlier = EarlierRun(path, self.results)
        self.summary.started = before.started
        self.summary.arguments = before.arguments  # this selection may be narrower
        self.summary.resumed = [*before.resumed, now()]
        if self.summary.planned:
            self.summary.planned = max(self.summary.planned, before.planned)
        # A narrower selection does not finish what the run had set out to play.
        self.summary.selected = resume.merge_selections(before.selected, self.summary.selected)
        self.summary.planned_trials = before.planned_trials
        self.summary.plan(item.key for item in self.plan.values() if item.task)

    def _check_code(self, path: Path, before: RunSummary) -> None:
        """Keep results of other code from being judged as this code's. Otherwise, only name it."""
        changes = code.changes(before.code, self.summary.code)
        if not changes:
            return
        source_changed = before.code["source"] != self.summary.code["source"]
        if source_changed and options.judging_options(self.values):
            raise UsageError(
                f"cannot resume {path}: {'; '.join(changes)}. Its results are of other code, "
                "so they cannot be judged or saved with new ones. Start a new run."
            )
        self.code_warning = f"Some results are from before a change: {'; '.join(changes)}."
        self.summary.code = before.code  # so that a later resumption sees the change too

    def _lease(self, path: Path) -> None:
        if not leases.take(str(path.resolve()), self._held):
            raise UsageError(f"another run is still writing to {path}")

    def _claim_devices(self, *, needed: bool) -> set[str]:
        """Lease a device for each worker, and give their kinds. None is started yet.

        The controller holds them, so that a worker's crash leaves no emulator behind.
        """
        request = sources.request_of(self.values)
        server = Server.parse(request.adb_server)
        if sources.is_simulated(request.device):
            return {"simulated"}
        # A remote worker finds a device on its own machine, unless all share one adb server.
        slots = [
            slot
            for slot, is_remote in enumerate(self._remote)
            if not (is_remote and server.is_local)
        ]
        if not (slots and needed):
            return set()
        self._pool = self._held.enter_context(closing(Pool(request)))
        self._pool.claim(slots)
        return self._pool.kinds()

    def _may_observe_by_resident(self) -> bool:
        """Say whether ``auto`` may choose the resident server.

        Its trees differ a little from adb's, so it may not join trials that were seen with adb.
        """
        if self.settings.device == "sim":
            return False
        methods = set(self.gate.observation)
        methods.update(result.device.observation for result in self.results if result.goal)
        methods.update(cassettes.observation_methods(self.values, self.plan.values()))
        return "adb" not in methods

    def _open_folder(self) -> None:
        resumed = self.values[options.RESUME]
        if resumed:
            self.folder = RunFolder(resumed)
        else:
            self.folder = RunFolder.create(self.values[options.OUT], self.values.root)
            self._lease(self.folder.path)
        self.gate.folder = self.folder.path
        try:
            self.write_summary()
        except StorageError as error:
            raise UsageError(str(error)) from None

    @property
    def resume_advice(self) -> str:
        if self.folder is None:
            return ""
        return f"\nTo go on, add --droid-resume {shlex.quote(str(self.folder.path))}"

    def write_summary(self) -> None:
        if self.folder:
            self.summary.count(self.results)
            with storing():
                self.folder.write_summary(self.summary)

    def close(self) -> None:
        """End the emulators that were launched, and give up every lease."""
        self._held.close()

    def answer(self, slot: int, request: Request[Any]) -> Any:
        """Answer the worker in this slot. Under xdist each call has a thread of its own."""
        match request:
            case messages.GetBriefing():
                return self._briefing(slot)
            case messages.StartItem(nodeid) if nodeid in self._untouched:
                return Orders(report=self._untouched[nodeid])
            case messages.StartItem(nodeid):
                return self.dispatcher.start_item(slot, nodeid)
            case messages.StoreResults(results):
                self._stored_for_job[slot] = results
                return self._store(results)
            case messages.GetRoutes(suite, variant, task):
                return self.gate.routes_of(TaskKey(suite, variant, task))
            case messages.FinishJob():
                return self._finish_job(slot, request)
            case messages.WaitForWork():
                return self.dispatcher.wait_for_work(slot)
            case messages.AddCost(dollars):
                return self.spending.add(dollars)
            case messages.RelaunchEmulator() if self._pool:
                return self._pool.relaunch(slot)
            case messages.TakeSpareDevice() if self._pool:
                return self._pool.spare(slot)
            case messages.NameEpisode(suite, variant, task, trial) if self.folder:
                with self._stopping_if_unwritable():
                    episode_folder = self.folder.new_episode(Key(suite, variant, task, trial))
                return episode_folder.relative_to(self.folder.path).as_posix()
            case messages.StoreFiles(contents) if self.folder:
                with suppress(StorageError), self._stopping_if_unwritable():
                    for name, data in contents.items():
                        write_bytes(inside(self.folder.path / "episodes", name), data)
                return None
        raise RuntimeError(f"this run cannot answer {type(request).__name__}")

    def _briefing(self, slot: int) -> Briefing:
        return Briefing(
            folder=str(self.folder.path) if self.folder else None,
            is_remote=self._remote[slot],
            slot=slot,
            address=self._pool.addresses.get(slot) if self._pool else None,
            token=self._token,
            allow_resident=self._allow_resident,
        )

    def _store(self, results: Sequence[Result]) -> None:
        """Append results to ``metrics.jsonl``. If that fails, the run ends."""
        if self.folder is None:
            return
        with suppress(StorageError), self._stopping_if_unwritable(), self._appending:
            for result in results:
                self.folder.append(result)
                self.results.append(result)

    @contextmanager
    def _stopping_if_unwritable(self) -> Iterator[None]:
        """End the run, and raise ``StorageError``, if the block cannot write to its folder."""
        try:
            with storing():
                yield
        except StorageError as error:
            self._stop_for_storage(str(error))
            raise

    def _stop_for_storage(self, cause: str) -> None:
        self.dispatcher.stop_run(Stop(f"{cause}{self.resume_advice}"))

    def _finish_job(self, slot: int, finished: FinishJob) -> Orders:
        stored = self._stored_for_job.pop(slot, [])
        if finished.outcome.results == stored:  # they came twice, and one copy is enough to keep
            finished = replace(finished, outcome=replace(finished.outcome, results=stored))
        notices = list(finished.notices)
        if finished.device_retired and len(self._remote) > 1:
            notices.append(finished.device_retired)
        self.notices += [notice for notice in notices if notice not in self.notices]
        if finished.storage_error:
            self._stop_for_storage(finished.storage_error)
        if finished.account_error:
            reason = f"{finished.account_error}{self.resume_advice}"
            self.dispatcher.stop_run(Stop(reason, is_failure=True))
        over_cap = self.spending.add(0)
        if over_cap:
            self.dispatcher.stop_run(Stop(over_cap, is_failure=True))
        return self.dispatcher.finish_job(slot, finished)

    def worker_ended(self, slot: int, *, crashed: bool) -> None:
        stored = self._stored_for_job.pop(slot, [])
        record_crash = partial(self._record_crash, stored) if crashed else None
        self.dispatcher.worker_ended(slot, record_crash)

    def _record_crash(self, stored: list[Result], job: Job) -> JobOutcome:
        """Give the outcome of a job whose worker crashed, and store a void episode for it.

        If its episodes had been ``stored`` by then, they stand.
        """
        if stored and all(result.outcome != "error" for result in stored):
            message = f"This failed, and its worker then crashed.\ntrace: {stored[-1].trace}"
            return JobOutcome(stored[-1].verdict, stored, message=message)
        item = self.plan[job.nodeid]
        results = []
        if item.task and self.folder:
            episode = Episode(
                task=item.task,
                suite=item.suite,
                variant=item.variant,
                trial=job.trial,
                seed=self.settings.seed,
                max_steps=item.max_steps,
                agent=item.agent or "",
                model=self.settings.model,
                started=now(),
            )
            episode.void("the worker crashed")
            with suppress(StorageError), self._stopping_if_unwritable():
                EpisodeWriter(self.folder.new_episode(episode.key)).write(episode)
            results.append(
                self.folder.result_of(episode, nodeid=job.nodeid, rerun=job.rerun, round=job.round)
            )
            self._store(results)
        message = f"the worker crashed while running {job.nodeid!r}"
        return JobOutcome("broken", results, errored=True, message=message)


def _selected_tasks(plan: Sequence[PlannedItem]) -> list[SelectedTask]:
    selected = {
        SelectedTask(item.suite, item.variant, item.task, item.max_steps)
        for item in plan
        if item.task
    }
    return sorted(selected)
