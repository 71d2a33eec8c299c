"""Controller: starts the longest items first, and finds another worker for one that was lost."""

from __future__ import annotations

import shlex
from collections import Counter
from functools import cached_property
from typing import Any

import pytest
from xdist.scheduler import LoadScheduling

from ..core.episode import Episode
from ..core.result import Result
from ..storage.episodes import EpisodeWriter
from .durations import Durations
from .run import Planned, Run, now


def specs(config: pytest.Config) -> list[Any]:
    """xdist's description of the worker in each slot; without xdist, one ``None``."""
    session = config.pluginmanager.get_plugin("dsession")
    return list(session.nodemanager.specs) if session else [None]


def slot_of(node: Any) -> int:
    """A crashed worker's replacement has a new id, but the very same spec."""
    return [spec is node.gateway.spec for spec in specs(node.config)].index(True)


def none_left(run: Run, cause: str) -> str:
    folder = run.brief["folder"] if run.is_worker else run.has_episodes and run.folder.path
    advice = f"\nTo go on, add --droid-resume {shlex.quote(str(folder))}" if folder else ""
    return f"no device is left. {cause}{advice}"


class Dispatch:
    """Keeps the record of what workers could not report themselves."""

    def __init__(self, run: Run, retries: int) -> None:
        self.run, self._retries = run, retries
        self.durations = Durations(run)
        self._scheduler: LongestFirst | None = None
        #: What workers said of an item before they dropped it: a cause, and results.
        self._handed_back: dict[str, tuple[str, list[dict[str, Any]]]] = {}
        self._abandoned: dict[str, tuple[str, list[dict[str, Any]]]] = {}
        self._crashes: Counter[str] = Counter()
        #: Why an item that was begun has no report yet.
        self._owed: dict[str, str] = {}
        self.reported: set[str] = set()

    @cached_property
    def _planned(self) -> dict[str, Planned]:
        return {planned.nodeid: planned for planned in self.run.plan}

    def pytest_droid_start(self) -> None:
        services = self.run.services
        services["hand back"] = lambda nodeid, *said: self._handed_back.update({nodeid: said})
        services["abandon"] = lambda nodeid, *said: self._abandoned.update({nodeid: said})
        # xdist chose before collection, when we could not know that this run is ours.
        session = self.run.config.pluginmanager.get_plugin("dsession")
        if session and type(session.sched) is LoadScheduling:
            session.sched = self._scheduler = LongestFirst(self, session)

    def pytest_droid_brief(self, brief: dict[str, Any]) -> None:
        brief["hand_back"] = self._scheduler is not None

    def take_back(self, nodeid: str) -> str | None:
        """Why the worker that has just ended this item did not run it, if so."""
        cause, results = self._handed_back.pop(nodeid, (None, []))
        for data in results:
            self.run.add(Result.from_dict(data))
        if cause and results:
            self._owed[nodeid] = cause
        return cause

    def repeat_after_crash(self, nodeid: str) -> bool:
        if nodeid not in self._planned or nodeid in self._abandoned:
            return False
        self._crashes[nodeid] += 1
        if repeat := self._crashes[nodeid] <= self._retries:
            self._owed[nodeid] = "its worker crashed"
            self._record_crash(self._planned[nodeid])
        return repeat

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str, report: pytest.TestReport) -> None:
        if said := self._abandoned.pop(crashitem, None):
            report.when, report.longrepr = "call", said[0]
            vars(report)["droid_results"] = said[1]
        elif planned := self._planned.get(crashitem):
            report.when = "setup"  # an error, as pytest and JUnit know one
            self._record_crash(planned)
        self._owed.pop(crashitem, None)

    def _record_crash(self, planned: Planned) -> None:
        if not planned.task:
            return
        run, facts = self.run, planned.key._asdict()
        episode = Episode(**facts, seed=run.settings.seed, max_steps=planned.max_steps)
        episode.agent, episode.model = planned.agent or "", run.settings.model
        episode.started = now()
        episode.void("the worker crashed")
        EpisodeWriter(run.folder.new_episode(episode.key)).write(episode)
        run.add(run.folder.result_of(episode, nodeid=planned.nodeid))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "teardown":
            self.reported.add(report.nodeid)
            self._owed.pop(report.nodeid, None)
        elif (
            report.when == "call"
            and (planned := self._planned.get(report.nodeid))
            and report.duration
        ):
            self.durations.note(planned, report.duration)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.durations.save()
        for nodeid, cause in list(self._owed.items()):
            path, said = nodeid.partition("::")[0], f"{cause}\nNo other worker could take it."
            report = pytest.TestReport(nodeid, (path, None, nodeid), {}, "failed", said, "setup")
            session.config.hook.pytest_runtest_logreport(report=report)
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


class LongestFirst(LoadScheduling):
    """A worker starts an item only when it also holds the next, or has been told to shut down.

    So each holds two and no more, and the first two rounds are dealt forwards and backwards.
    """

    collection: list[str] | None

    def __init__(self, dispatch: Dispatch, session: Any) -> None:
        super().__init__(dispatch.run.config)
        self.node2pending = session.sched.node2pending
        self._dispatch, self._session = dispatch, session
        #: Why each retired worker is so; and those that have ended, whose devices are sound.
        self._retired: dict[Any, str] = {}
        self._resting: list[Any] = []

    @property
    def tests_finished(self) -> bool:
        """Not before the last item is in, since it may be handed back."""
        return bool(self.collection_is_completed and not self.has_pending)

    def schedule(self) -> None:
        if self.collection is None:
            if not self._check_nodes_have_same_collection():
                return
            self.collection = ids = next(iter(self.node2collection.values()))
            seconds = self._dispatch.durations.estimates()
            self.pending[:] = sorted(range(len(ids)), key=lambda index: -seconds.get(ids[index], 0))
            nodes = sorted(filter(self.node2collection.__contains__, self.nodes), key=slot_of)
            for node in nodes + nodes[::-1]:
                self._send_tests(node, 1)
        self._feed_all()

    def _feed_all(self) -> None:
        for node in self.nodes:
            self.check_schedule(node)

    def check_schedule(self, node: Any, duration: float = 0) -> None:
        if node.shutting_down or self.collection is None or node not in self.node2collection:
            return
        if node not in self._retired:
            self._send_tests(node, 2 - len(self.node2pending[node]))
        if len(self.node2pending[node]) < 2:
            node.shutdown()

    def mark_test_complete(self, node: Any, item_index: int, duration: float = 0) -> None:
        self.node2pending[node].remove(item_index)
        if self.collection and (cause := self._dispatch.take_back(self.collection[item_index])):
            if node not in self._retired:
                self._session.report_line(f"\n{cause}")
            self._retired[node] = cause
            self.pending.insert(0, item_index)
        self._feed_all()
        self._find_a_worker()

    def remove_node(self, node: Any) -> str | None:
        held = self.node2pending.pop(node)
        if not held and hasattr(node, "workeroutput"):  # it has ended, and not crashed
            self._resting += [node] * (node not in self._retired)
            self._find_a_worker(leaving=node)
            return None
        lost = self.collection[held[0]] if held and self.collection else None
        if lost and lost not in self._dispatch.reported and self._dispatch.repeat_after_crash(lost):
            lost = None
        else:
            held = held[1:]
        self.pending[:0] = held
        self._feed_all()
        return None if lost in self._dispatch.reported else lost

    def _find_a_worker(self, leaving: Any = None) -> None:
        """A worker that was told to shut down takes no more, so its device may need a new one."""
        session = self._session
        active = session._active_nodes - {leaving}
        if not self.pending or session.shuttingdown or any(not n.shutting_down for n in active):
            return
        if self._resting:
            (node := self._resting.pop()).ensure_teardown()
            session._clone_node(node)
        elif active <= self._retired.keys():
            session.shouldstop = none_left(self._dispatch.run, [*self._retired.values()][-1])
