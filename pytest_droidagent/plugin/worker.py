"""Runs our items as the controller orders. Each job is one call of ``pytest_runtest_protocol``.

A job's reports go to the controller first, and pytest hears of an item only when nothing more
will be played for it. So an item has one outcome, however often it was repeated or rerun.
"""

from __future__ import annotations

import os
import shlex
import warnings
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import pytest

from ..core.errors import HarnessError, ModelError
from ..core.secrets import mask
from ..runner import options
from ..runner.attempt import Attempt, Case
from ..runner.messages import ItemReport, Job, Orders, StartItem, WaitForWork
from ..runner.worker import Worker
from . import internals, reports, terminal
from .collection import CASE, agent_name_of
from .names import STATES_FIXTURE, asks_for, is_ours
from .running import RUNNING, RunningTest


class WorkerPlugin:
    """Takes the place of pytest's own protocol for the items that use our fixtures."""

    def __init__(self, session: pytest.Session, worker: Worker) -> None:
        self._session = session
        self._config = session.config
        self._worker = worker
        self._is_xdist_worker = hasattr(self._config, "workerinput")
        self._items = {item.nodeid: item for item in session.items if is_ours(item)}
        self._orders = Orders()
        #: Whether we have called the protocol ourselves, for an item that the controller named.
        self._is_following = False
        self._last_item: pytest.Item | None = None
        if self._is_xdist_worker:
            worker.engine.last_resort = worker.abandon
        if self._config.option.capture == "no" and self._config.get_verbosity() > 0:
            worker.engine.on_start = terminal.LiveSteps(self._config).follow

    @pytest.hookimpl(wrapper=True, tryfirst=True, specname="pytest_runtest_protocol")
    def pytest_runtest_protocol_and_what_follows(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> Generator[None, object, object]:
        """Run an item, and then the jobs that the controller has for this worker.

        This wrapper is the outermost, so other plugins see each job as a protocol of its own.
        """
        if self._is_following or not is_ours(item):
            return (yield)
        self._last_item = item
        self._orders = self._worker.ask(StartItem(item.nodeid))
        result = yield
        self._follow_orders(nextitem)
        if nextitem:
            self._tear_down_fixtures(keep_for=nextitem)
        return result

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        """After this worker's own items, take the jobs that other workers' items cause."""
        try:
            result = yield
            self._take_jobs_until_none_can_come()
        except (self._session.Failed, self._session.Interrupted):
            self._tear_down_fixtures(keep_for=None)
            raise
        self._tear_down_fixtures(keep_for=None)
        return result

    def _take_jobs_until_none_can_come(self) -> None:
        while not self._is_stopping:
            self._orders = Orders()
            with suppress(HarnessError):  # the controller has refused the run, or is gone
                self._orders = self._worker.ask(WaitForWork())
            if self._next_item() is None:
                return
            self._follow_orders(nextitem=None)

    @property
    def _is_stopping(self) -> bool:
        return bool(self._session.shouldfail or self._session.shouldstop)

    def _next_item(self) -> pytest.Item | None:
        """Give the item that the orders concern first."""
        if self._orders.report:
            return self._items[self._orders.report.nodeid]
        if self._orders.job and not self._is_stopping:
            return self._items[self._orders.job.nodeid]
        return None

    def _follow_orders(self, nextitem: pytest.Item | None) -> None:
        self._is_following = True
        try:
            while item := self._next_item():
                self._tear_down_fixtures(keep_for=item)
                self._last_item = item
                with internals.as_xdists_current_item(item):
                    self._config.hook.pytest_runtest_protocol(item=item, nextitem=nextitem)
        finally:
            self._is_following = False
        stop = self._orders.stop
        if stop and stop.is_failure:
            self._session.shouldfail = self._session.shouldfail or stop.reason
        elif stop:
            self._session.shouldstop = self._session.shouldstop or stop.reason

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> bool | None:
        """Carry out the orders that concern this item: play its job, report it, or both."""
        if not is_ours(item):
            return None
        if self._next_item() is not item:
            return True  # another worker will see to it, or the run is stopping
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        if self._orders.job and not self._orders.report:
            self._orders = self._play(item, self._orders.job, nextitem)
        report = self._orders.report
        if report and report.nodeid == item.nodeid:
            self._orders = replace(self._orders, report=None)
            is_last = nextitem is None and not (self._orders.job or self._is_xdist_worker)
            self._report(item, report, is_last=is_last)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    def _play(self, item: pytest.Item, job: Job, nextitem: pytest.Item | None) -> Orders:
        """Run the item's test for one job, store its results, and give the next orders."""
        worker = self._worker
        attempt = self._new_attempt(item, job)
        running = RunningTest(worker, attempt)
        # After the last item more jobs may come, so its shared fixtures are kept.
        keep_for = item.parent if nextitem in (None, item) else nextitem
        item.stash[RUNNING] = running
        try:
            with worker.engine.metering.of_test(attempt.case), _own_random_seed(item, attempt.case):
                phases = internals.run_without_reporting(item, keep_for)
                _cancel_timeout(item)
                ending = running.ending(phases)
        finally:
            del item.stash[RUNNING]  # items live as long as the session; their episodes must not

        outcome = worker.store(attempt, ending)
        advice = worker.advise(attempt, outcome)
        held = reports.of_attempt(phases, running, outcome, advice)
        outcome = replace(
            outcome,
            reports=reports.pack(self._config, held),
            body_ran=phases[0].passed,
            teardown_failed=held[-1].failed,
        )
        finished = worker.conclude(job, attempt, ending, outcome)
        return worker.ask(replace(finished, run_stopping=self._is_stopping))

    def _new_attempt(self, item: pytest.Item, job: Job) -> Attempt:
        attempt = Attempt(
            folder=self._worker.folder,
            nodeid=item.nodeid,
            agent_name=agent_name_of(item),
            compares_states=asks_for(item, STATES_FIXTURE),
        )
        if CASE in item.stash:
            attempt.case = replace(
                item.stash[CASE], trial=job.trial, rerun=job.rerun, round=job.round
            )
            attempt.command = self._command_for(item, attempt.case)
        return attempt

    def _command_for(self, item: pytest.Item, case: Case) -> str:
        """Give the command that plays this instance, which in a rerun is not the item's own."""
        path = os.path.relpath(item.path, self._config.invocation_params.dir)
        test, bracket, ids = item.nodeid.partition("::")[2].partition("[")
        ids = ids.replace(item.stash[CASE].id, case.id, 1)
        words = [
            "pytest",
            f"{path}::{test}{bracket}{ids}",
            *self._worker.values.episode_arguments(),
        ]
        # A baseline in the ini file would choose the instance again.
        if case.trial > 0 or options.BASELINE in self._worker.values.ini:
            words.append(f"{options.INSTANCE.flag}={case.trial}")
        return shlex.join(words)

    def _report(self, item: pytest.Item, report: ItemReport, *, is_last: bool) -> None:
        """Tell pytest how the item went."""
        shown = reports.to_show(self._config, report, item)
        if is_last:
            shown[-1] = _failed_teardown(item, keep_for=None) or shown[-1]
        for each in shown:
            item.ihook.pytest_runtest_logreport(report=each)

    def _tear_down_fixtures(self, keep_for: pytest.Item | None) -> None:
        """Tear down the shared fixtures that were kept, and that the next item does not need."""
        item = self._last_item
        if item is None:
            return
        failure = _failed_teardown(item, keep_for)
        if failure:
            with internals.as_xdists_current_item(item):
                item.ihook.pytest_runtest_logreport(report=failure)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, fixturedef: pytest.FixtureDef[Any], request: pytest.FixtureRequest
    ) -> Generator[None, object, object]:
        if fixturedef.scope != "function":
            with self._worker.engine.metering.for_shared_fixture():
                return (yield)
        value = yield
        if isinstance(value, pytest.Subtests) and RUNNING in request.node.stash:
            internals.hold_reports_of(value, request.node.stash[RUNNING].subtest_reports.append)
        return value

    @pytest.hookimpl(tryfirst=True)
    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage) -> None:
        """Mask the secrets in a warning, before the terminal or xdist takes it."""
        text = str(warning_message.message)
        if mask(text) != text:
            warning_message.message = mask(text)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        running = item.stash.get(RUNNING, None)
        if running is None:
            return (yield)
        running.is_in_body = True
        try:
            return (yield)
        finally:
            running.is_in_body = False

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if call.excinfo is None or RUNNING not in item.stash:
            return report
        error = call.excinfo.value
        item.stash[RUNNING].note_error(call.when, error)
        # Only a task's own frames would help: not ours, nor those of the model's client.
        has_no_useful_frames = error.__cause__ is None or isinstance(error, ModelError)
        if isinstance(error, HarnessError) and has_no_useful_frames and report.failed:
            report.longrepr = call.excinfo.getrepr(style="value", chain=False)
        return report


def _failed_teardown(item: pytest.Item, keep_for: pytest.Item | None) -> pytest.TestReport | None:
    """Tear down the shared fixtures that an item left, and give a report if one of them raised."""
    call = internals.tear_down_fixtures(item, keep_for)
    if call.excinfo is None:
        return None
    report: pytest.TestReport = item.ihook.pytest_runtest_makereport(item=item, call=call)
    reports.rewrite(report, mask)
    return report


def _cancel_timeout(item: pytest.Item) -> None:
    """Stop pytest-timeout's clock, so that it cannot strike while the results are stored."""
    if hasattr(item.config.hook, "pytest_timeout_cancel_timer"):
        item.config.hook.pytest_timeout_cancel_timer(item=item)


@contextmanager
def _own_random_seed(item: pytest.Item, case: Case | None) -> Iterator[None]:
    """Give a job its own share of pytest-randomly's seed.

    The gate takes episodes to be independent. With one seed, a rerun would repeat its bad luck.
    """
    option = item.config.option
    seed = getattr(option, "randomly_seed", None)
    if not isinstance(seed, int):
        yield
        return
    job = f"{item.nodeid} 0"
    if case and case.is_extra:  # which of its task's items plays it depends on the workers
        job = f"{case.key} {case.rerun} {case.round}"
    option.randomly_seed = zlib.crc32(f"{seed} {job}".encode())
    try:
        yield
    finally:
        option.randomly_seed = seed
