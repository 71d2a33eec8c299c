"""Holds a run to its cost on every worker, and says which caps could not be held."""

from __future__ import annotations

import threading
from collections.abc import Generator

import pytest

from ...core.episode import Episode, EpisodeFacts
from ..attempts import Attempt
from ..run import Run
from . import MAX_COST, MAX_TOKENS


class Caps:
    """The controller keeps the sum. Workers, which may be on other machines, ask at each call."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.max_tokens, self.max_cost = MAX_TOKENS.get(run.config), MAX_COST.get(run.config)
        self._spent = 0.0
        self._lock = threading.Lock()
        run.services["spend"] = self._add

    def _add(self, dollars: float) -> float:
        with self._lock:
            self._spent = round(self._spent + dollars, 10)
            return self._spent

    def spend(self, dollars: float) -> str | None:
        """Add to the run's cost, and give the reason if the run has to stop."""
        if self.max_cost is None or (spent := self.run.ask("spend", dollars)) < self.max_cost:
            return None
        return f"the run has spent ${spent:.4g}, and {MAX_COST.flag} is {self.max_cost:g}"

    @pytest.hookimpl(wrapper=True)
    def pytest_droid_attempt(self, item: pytest.Item) -> Generator[None, Attempt, Attempt]:
        attempt = yield
        if reason := self.spend(0):
            item.session.shouldfail = item.session.shouldfail or reason
        return attempt

    def _unheld(self, episode: EpisodeFacts) -> list[str]:
        unheld = {
            MAX_TOKENS.flag: self.max_tokens and episode.tokens is None,
            MAX_COST.flag: self.max_cost and episode.cost is None,
        }
        return [cap for cap in unheld if unheld[cap] and episode.ending != "error"]

    @pytest.hookimpl(tryfirst=True)
    def pytest_droid_episode(self, episode: Episode) -> None:
        cause = "its calls had no usage or price" if episode.usage else "no model call was seen"
        episode.notes += [f"{cap} was not enforced: {cause}." for cap in self._unheld(episode)]

    @pytest.hookimpl(tryfirst=True)
    def pytest_droid_finish(self, session: pytest.Session) -> None:
        if reason := self.spend(0):
            self.run.summary["stopped"] = reason
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        unheld = [cap for result in self.run.results for cap in self._unheld(result)]
        for cap in sorted(set(unheld)):
            terminalreporter.line(
                f"{cap} was not enforced in {unheld.count(cap)} of {len(self.run.results)} "
                "episodes: their model calls were not seen, or had no usage or price.",
                yellow=True,
            )
