"""Shows the controller's run through pytest: progress, JUnit XML, the summary and the exit code."""

from __future__ import annotations

import os
import time
from collections import defaultdict
from typing import Any

import pytest

from ..core.result import Result, Spent, final
from ..core.words import plural
from ..gate.verdict import Verdict
from ..gate.wording import as_text
from ..report.progress import Progress
from ..report.running import RunningReport
from ..report.terminal import printable, summary
from ..runner import caps, idle_passes, options, verifying
from ..runner.attempt import StorageError
from ..runner.closing import Closing, close_run
from ..runner.controller import Controller
from ..runner.durations import Durations
from ..storage.run import RunFolder
from . import internals, reports, scheduling, terminal

_DURATIONS_KEY = "droidagent/durations"
_NORMAL_ENDINGS = (
    pytest.ExitCode.OK,
    pytest.ExitCode.TESTS_FAILED,
    pytest.ExitCode.NO_TESTS_COLLECTED,
)


class ControllerPlugin:
    """Follows the reports that pytest logs, and closes the run when the session ends."""

    def __init__(self, config: pytest.Config, controller: Controller) -> None:
        self._config = config
        self._controller = controller
        self._cache: pytest.Cache | None = getattr(config, "cache", None)
        past = self._cache.get(_DURATIONS_KEY, {}) if self._cache else {}
        self.durations = Durations(
            controller.settings.device, past if isinstance(past, dict) else {}
        )
        self._closing = Closing()
        self._failed_items: list[str] = []
        self._unreported = set(controller.plan)
        self._html: RunningReport | None = None
        if controller.folder:
            self._html = RunningReport(controller.folder, controller.settings.scoring)
        self._progress_shown = time.monotonic()
        budgets = {item.nodeid: item.max_steps for item in controller.plan.values() if item.task}
        self._progress = Progress(budgets, controller.results, self._progress_shown)
        self._results_by_item: dict[str, list[Result]] = defaultdict(list)
        for result in controller.results:
            self._results_by_item[result.nodeid].append(result)
        #: By item, the results that the line of progress does not count yet.
        self._uncounted: dict[str, list[Result]] = defaultdict(list)
        #: How many of the controller's results and notices have been taken in here.
        self._results_seen = len(controller.results)
        self._notices_seen = 0

    def _take_in_results(self) -> None:
        """Take in the results that workers have stored since the last call."""
        for result in self._controller.results[self._results_seen :]:
            self._results_seen += 1
            self._results_by_item[result.nodeid].append(result)
            self._uncounted[result.nodeid].append(result)
            if self._html:
                self._html.add(result)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and report.nodeid not in self._failed_items:
            self._failed_items.append(report.nodeid)
        item = self._controller.plan.get(report.nodeid)
        if item is None:
            return
        if report.when == "call" and report.duration and not hasattr(report, "context"):
            self.durations.note(item, report.duration)
        if report.when == "teardown" and report.nodeid in self._unreported:
            self._take_in_results()
            self._add_junit_properties(report)
            self._unreported.remove(report.nodeid)
            self._note_progress(report.nodeid)
            self._progress.finish(report.nodeid)
            self._controller.dispatcher.mark_reported(report.nodeid)

    def _note_progress(self, nodeid: str) -> None:
        """Count an item's new results. With one it is done, though the gate may hold its report."""
        for result in self._uncounted.pop(nodeid, []):
            self._progress.add(result)
            if result.outcome != "error":
                self._progress.finish(nodeid)

    def _add_junit_properties(self, report: pytest.TestReport) -> None:
        folder = self._controller.folder
        for number, result in enumerate(final(self._results_by_item[report.nodeid]), 1):
            trace = None
            if folder and result.trace:
                here = self._config.invocation_params.dir
                trace = os.path.relpath(folder.path / result.trace, here)
            figures = {
                "score": result.score,
                "steps": result.steps,
                "tokens": result.tokens,
                "trace": trace,
            }
            suffix = f"_{number}" if number > 1 else ""
            for name, value in figures.items():
                report.user_properties.append((name + suffix, "null" if value is None else value))

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self._take_in_results()
        self._note_progress(nodeid)
        for notice in self._controller.notices[self._notices_seen :]:
            self._notices_seen += 1
            terminal.write_line(self._config, printable(notice))
        now = time.monotonic()
        is_due = now - self._progress_shown >= self._controller.values[options.PROGRESS]
        if is_due and self._controller.folder:
            self._progress_shown = now
            terminal.write_line(self._config, self._progress.line(now))

    @pytest.hookimpl(tryfirst=True)  # before JUnit XML is written
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._report_leftovers(session)
        durations = self.durations.updated()
        if self._cache and durations:
            self._cache.set(_DURATIONS_KEY, durations)
        if self._controller.folder:
            self._close_run(session, self._controller.folder)

    @pytest.hookimpl(trylast=True, specname="pytest_sessionfinish")  # after syrupy sets the code
    def pytest_sessionfinish_correcting_the_code(self, session: pytest.Session) -> None:
        """Fail a run that a cap or a key has stopped, and pass a shard that had nothing to do."""
        stop = self._controller.dispatcher.stop
        found_nothing = session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED
        if stop and stop.is_failure:  # xdist would call it interrupted
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        elif found_nothing and self._controller.is_empty_shard and not self._closing.failed:
            session.exitstatus = pytest.ExitCode.OK

    def _report_leftovers(self, session: pytest.Session) -> None:
        """Report the items that were played, and that no worker was left to report."""
        for leftover in self._controller.dispatcher.close():
            for report in reports.to_show(self._config, leftover, item=None):
                self._config.hook.pytest_runtest_logreport(report=report)
                if report.failed:
                    _fail(session)

    def _close_run(self, session: pytest.Session, folder: RunFolder) -> None:
        controller = self._controller
        ended_normally = session.exitstatus in _NORMAL_ENDINGS
        was_stopped = bool(session.shouldfail or session.shouldstop) or not ended_normally
        if self._unreported and not was_stopped:  # as when xdist gives up on crashing workers
            count = plural(len(self._unreported), "selected item")
            terminal.write_line(self._config, f"No worker ran {count}.{controller.resume_advice}")
            was_stopped = True
            _fail(session)
        self._closing = close_run(
            controller,
            folder,
            interrupted=was_stopped,
            failed_items=self._failed_items,
            states_updated=self._config.getoption("update_snapshots", False),
        )
        if self._closing.failed:
            _fail(session)
        verdict = self._closing.verdict
        if verdict and verdict.verdict != "pass" and not controller.gate.is_shown_by_items(verdict):
            report_verdict(self._config, verdict)
        try:
            controller.write_summary()
        except StorageError as error:
            if controller.dispatcher.stop is None:  # otherwise it has been said
                terminal.write_line(self._config, f"{error}{controller.resume_advice}")
            _fail(session)
            return
        self._take_in_results()
        if self._html:
            self._html.finish(controller.summary, controller.results)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        controller = self._controller
        results = controller.results
        if results and controller.folder and self._html:
            terminalreporter.section("droidagent")
            for line in summary(final(results)):
                terminalreporter.line(line)
            spent = Spent.of(results)
            has_repeats = spent.episodes > len(final(results))
            if spent.is_measured and has_repeats and not self._closing.verdict:  # which says it
                terminalreporter.line(f"The whole run spent {spent}.")
            terminalreporter.line(f"Run folder: {controller.folder.path}")
            terminalreporter.line(printable(self._html.note))
            for line in [
                *idle_passes.warnings(results),
                *caps.warnings(controller.values, results),
            ]:
                terminalreporter.line(line, yellow=True)
            if controller.values[options.VERIFY] != "none":
                lines = verifying.summary_lines(controller.folder.path, results)
                terminal.write_section(terminalreporter, "droidagent verification", lines)
        if controller.code_warning:
            terminalreporter.line(controller.code_warning, yellow=True)
        closing = self._closing
        terminal.write_section(terminalreporter, "essential states", closing.state_lines)
        terminal.write_section(terminalreporter, "droidagent baseline", [closing.baseline_text])
        if closing.verdict:
            terminal.write_verdict(terminalreporter, closing.verdict)


class XdistPlugin:
    """Tells the controller which of xdist's workers come and go."""

    def __init__(self, config: pytest.Config, controller: Controller, durations: Durations) -> None:
        self._controller = controller
        unplayed = controller.earlier.unplayed(list(controller.plan.values()))
        scheduling.install(config, durations.estimate(unplayed))
        internals.intercept_crashed_items(config, self._take_over)

    def _take_over(self, nodeid: str) -> bool:
        if nodeid not in self._controller.plan:
            return False
        self._controller.dispatcher.take_over(nodeid)
        return True

    def pytest_configure_node(self, node: Any) -> None:
        self._controller.dispatcher.worker_started(internals.slot_of(node))

    def pytest_testnodedown(self, node: Any, error: object) -> None:
        self._controller.worker_ended(internals.slot_of(node), crashed=error is not None)


def report_verdict(config: pytest.Config, verdict: Verdict) -> None:
    """Give the verdict a test case in JUnit XML, and a word in the terminal's last line."""
    nodeid = "droidagent::gate"
    location = ("droidagent", None, "gate")
    text = printable(as_text(verdict))
    failure = pytest.TestReport(nodeid, location, {}, "failed", text, "call")
    teardown = pytest.TestReport(nodeid, location, {}, "passed", None, "teardown")
    internals.add_to_junit(config, failure, teardown)
    internals.add_to_last_line(config, verdict.verdict, failure)


def _fail(session: pytest.Session) -> None:
    if session.exitstatus == pytest.ExitCode.OK:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
