"""Verifies a run's episodes, and tells of what it found."""

from __future__ import annotations

from collections.abc import Generator
from functools import cached_property
from typing import TYPE_CHECKING

import pytest

from ...core.episode import Episode
from ...core.errors import UsageError, describe
from ...core.result import final
from ...models.service import DEFAULT_MODEL, Service
from ...report.terminal import printable
from ..attempts import Attempt, add_section

if TYPE_CHECKING:
    from ...models.client import Client
    from ...verify.verdicts import Verdicts
    from ..run import Run

#: After this many episodes in a row, a service that is down is no longer waited for.
MAX_OUTAGES = 3


class Verifier:
    def __init__(self, run: Run, which: str, model: str | None) -> None:
        self.run, self.which, self.model = run, which, model
        self.service: Service | None = None
        #: Why there is no service, though none was turned down.
        self.lack: str | None = None
        self.outages: list[str] = []

    def pytest_droid_check(self) -> None:
        """Find the service now: during an item, the environment names the agent's proxy."""
        if self.model and self.model.lower() == "none":
            return
        try:
            self.service = Service.find(
                self.run.config.invocation_params.dir, self.run.config.rootpath
            )
        except UsageError as error:
            if self.model and self.which != "none":
                raise
            self.lack = str(error)

    @cached_property
    def client(self) -> Client | None:
        if not self.service:
            return None
        from ...models.client import Client

        client = Client(self.model or self.run.settings.model or DEFAULT_MODEL, self.service)
        self.run.config.add_cleanup(client.close)
        return client

    def verify(self, episode: Episode) -> Verdicts:
        """A second use on one episode asks nothing again."""
        from ...verify.asking import ask
        from ...verify.review import Review
        from ...verify.trace import Trace

        if not isinstance(episode, Episode) or episode.trace is None:
            raise TypeError(f"expected the episode that emulator.run gave, got {episode!r}")
        review = Review(Trace(episode, episode.trace), self.client.model if self.client else None)
        review.resume()
        if not review.has_actions:
            review.verdicts.error = "the episode records no actions"
        elif self.lack:
            review.verdicts.error = f"only loops were looked for: {self.lack}"
        review.begin()
        if self.client and review.pending():
            if len(self.outages) >= MAX_OUTAGES:
                review.give_up(f"given up after {MAX_OUTAGES} outages: {self.outages[-1]}")
            else:
                outage = ask(self.client, [review])
                self.outages = [*self.outages, outage] if outage else []
        return review.verdicts

    @pytest.hookimpl(wrapper=True)
    def pytest_droid_item(self) -> Generator[None, Attempt, Attempt]:
        attempt = yield
        failed = attempt.verdict != "passed"
        for episode in attempt.episodes if self.which != "none" else ():
            wanted = self.which == "all" or failed or not episode.success
            if wanted and episode.outcome != "error":
                advice = self._advise(episode)
                if report := next((report for report in attempt.reports if report.failed), None):
                    add_section(report, f"verification {episode.task}-{episode.trial}", advice)
        return attempt

    def _advise(self, episode: Episode) -> str:
        from ...verify.text import explain

        try:
            verdicts = self.verify(episode)
        except (OSError, UsageError) as error:
            return printable(f"not verified:  {describe(error)}")
        lines = list(explain(verdicts, episode.trace or self.run.folder.path))
        lines += [f"incomplete:    {verdicts.error}"] if verdicts.error else []
        return printable("\n".join(lines))

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        """A test that passed has no message of its own to hold the advice."""
        if self.which == "none" or not self.run.results:
            return
        from ...verify.text import headline
        from ...verify.verdicts import read_verdicts

        verified = [
            (result.nodeid, verdicts)
            for result in final(self.run.results)
            if result.trace and (verdicts := read_verdicts(self.run.folder.path / result.trace))
        ]
        if not verified:
            return
        suspects = [(name, first) for name, each in verified if (first := each.first_suspect)]
        errors = [each.error for _, each in verified if each.error]
        tokens = sum(each.tokens or 0 for _, each in verified)
        lines = [f"{name}: {headline(first)}" for name, first in suspects]
        lines.append(
            f"Verified episodes with a suspect step: {len(suspects)} of {len(verified)}. "
            "This is advice, and fails no test." + f" It took {tokens:,} tokens." * bool(tokens)
        )
        lines += [f"Incomplete for {len(errors)}: {errors[0]}"] if errors else []
        terminalreporter.section("droidagent verification")
        for line in lines:
            terminalreporter.line(printable(line))
