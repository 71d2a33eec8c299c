"""The terminal: progress, live steps and the closing summary."""

from __future__ import annotations

import sys
import time
from collections.abc import Generator

import pytest

from ...agents.live import LiveEpisode
from ...core.episode import Step
from ...core.result import Result, final
from ...report.progress import Progress
from ...report.terminal import live_step, printable, summary
from ..run import Run
from .page import Page


class Console:
    """On the controller."""

    def __init__(self, run: Run, page: Page, every: float) -> None:
        self.run, self.page, self.every = run, page, every
        self.shown = time.monotonic()
        budgets = {planned.nodeid: planned.max_steps for planned in run.plan if planned.task}
        self.progress = Progress(budgets, run.results, self.shown)

    def pytest_droid_result(self, result: Result) -> None:
        self.progress.add(result)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self.progress.finish(nodeid)
        if (now := time.monotonic()) - self.shown >= self.every:
            self.shown = now
            _write_line(self.run.config, self.progress.line(now))

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self.run.results:
            terminalreporter.section("droidagent")
            for line in summary(final(self.run.results)):
                terminalreporter.line(line)
            terminalreporter.line(f"Run folder: {self.run.folder.path}")
            terminalreporter.line(printable(self.page.note))


class LiveSteps:
    """On a worker, under ``-s -v``."""

    def __init__(self, run: Run) -> None:
        self.run = run

    @pytest.hookimpl(wrapper=True)
    def pytest_droid_play(self, live: LiveEpisode) -> Generator[None, object, object]:
        episode = live.episode

        def show(text: str) -> None:
            if self.run.is_controller:
                _write_line(self.run.config, text)
            else:  # xdist passes on a worker's standard error alone, mixed with the others'
                lines = (f"[{episode.task}-{episode.trial}]{line}\n" for line in text.split("\n"))
                sys.stderr.write("".join(lines))

        def listen(step: Step) -> None:
            show(live_step(step))

        show(printable(f"  goal: {episode.goal}"))
        live.listeners.append(listen)
        return (yield)


def _write_line(config: pytest.Config, text: str) -> None:
    if terminal := config.pluginmanager.get_plugin("terminalreporter"):
        terminal.ensure_newline()
        if config.get_terminal_writer().width_of_current_line:  # a row of dots
            terminal.line("")
        terminal.line(text)
        terminal.flush()
