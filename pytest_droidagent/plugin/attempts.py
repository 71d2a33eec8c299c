"""Runs an item, and turns what happened into pytest's reports and our results."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Generator
from dataclasses import dataclass, field

import pytest
from _pytest.pathlib import bestrelpath
from _pytest.runner import runtestprotocol

from ..agents.live import LiveEpisode
from ..core import secrets
from ..core.episode import Episode
from ..core.errors import HarnessError, ModelError, describe
from ..core.result import Result, Verdict
from ..report.overview import story
from ..report.terminal import explain, printable
from ..runner import agents
from ..runner.episode import blank_episode
from ..storage.episodes import EpisodeWriter
from . import option
from .keys import ATTEMPT, CASE, RUN, RUN_FIXTURE
from .remote import Mirror


class HandedBack(Exception):
    """This worker's device is retired. Another will run the item, and report it."""


@dataclass
class Attempt:
    """One pass through an item's set-up, body and tear-down."""

    item: pytest.Item
    reports: list[pytest.TestReport] = field(default_factory=list)
    #: What each phase raised.
    raised: dict[str, BaseException] = field(default_factory=dict)
    writers: dict[Episode, EpisodeWriter] = field(default_factory=dict)
    #: The lines for ``metrics.jsonl``; whoever repeats an attempt puts the earlier ones first.
    results: list[Result] = field(default_factory=list)
    #: What the ``agent`` fixture made, and from which name.
    named_agent: tuple[object, str | None] | None = None

    @property
    def episodes(self) -> list[Episode]:
        return list(self.writers)

    @property
    def errored(self) -> bool:
        """Whether something other than the agent or an assertion broke, before the tear-down."""
        void = any(episode.outcome == "error" for episode in self.episodes)
        return void or isinstance(self.raised.get("setup") or self.raised.get("call"), HarnessError)

    @property
    def verdict(self) -> Verdict:
        raised = self.raised.get("setup") or self.raised.get("call")
        if self.errored:
            return "broken"
        return (
            "passed" if not raised else "failed" if isinstance(raised, AssertionError) else "broken"
        )

    def begin(self, episode: Episode, agent: object) -> EpisodeWriter:
        """Label an episode with what produced it, and give it a folder."""
        run, case = self.item.config.stash[RUN], self.item.stash[CASE]
        episode.variant = case.variant + (f" #{len(self.writers) + 1}" if self.writers else "")
        episode.agent = getattr(agent, "__qualname__", type(agent).__qualname__)
        if agent is None or (self.named_agent and self.named_agent[0] is agent):
            episode.agent = run.agent_name(self.item) or ""
        episode.model, episode.command = run.settings.model, self._command()
        writer = self.writers[episode] = EpisodeWriter(run.folder.new_episode(episode.key))
        return writer

    def _command(self) -> str:
        config, trials = self.item.config, self.item.stash[CASE].trial + 1
        path = bestrelpath(config.invocation_params.dir, self.item.path)
        words = ["pytest", f"{path}::{self.item.nodeid.partition('::')[2]}"]
        words += option.episode_arguments(config) + [f"--droid-trials={trials}"] * (trials > 1)
        return shlex.join(words)

    def conclude(self) -> None:
        run, case = self.item.config.stash[RUN], self.item.stash.get(CASE, None)
        cause = self.raised.get("setup") or self.raised.get("call")
        if case and cause and not self.writers and (self.errored or self.reports[0].failed):
            episode = blank_episode(case.spec, run.settings.seed, case.trial)
            episode.max_steps = case.max_steps or episode.max_steps
            self.begin(episode, None)
        if self.errored or self.reports[0].failed:
            for episode in self.episodes:
                if cause and (episode.outcome != "error" or not episode.error):
                    episode.void(describe(cause))
        if self.errored:
            self._report_as_error()
        for episode, writer in self.writers.items():
            if late := self.raised.get("teardown"):
                episode.notes.append(f"The tear-down failed: {describe(late)}")
            writer.write(episode)
            result = run.folder.result_of(episode, verdict=self.verdict, nodeid=self.item.nodeid)
            result.rerun = case.rerun if case else 0
            self.results.append(result)
            if (report := self.reports[-2]).failed:
                add_section(report, f"episode {episode.task}-{episode.trial}", explain(episode))
                if result.outcome == "failure":
                    _add_to_summary(report, story(result))

    def _report_as_error(self) -> None:
        """pytest, JUnit and CI services know an error only as a failure outside the call phase."""
        *_, report, teardown = self.reports
        if not report.failed:  # the test swallowed it, or is marked xfail
            causes = [episode.error for episode in self.episodes if episode.error]
            report.longrepr = "\n".join(causes) or describe(next(iter(self.raised.values())))
        vars(report).pop("wasxfail", None)
        report.outcome, report.when = "failed", "setup"
        self.reports = [report, teardown]


def add_section(report: pytest.TestReport, title: str, text: str) -> None:
    """Add to a failure's own message, which reaches JUnit XML and is never hidden."""
    if hasattr(report.longrepr, "addsection"):
        report.longrepr.addsection(title, text)  # type: ignore[union-attr]
    else:
        report.longrepr = f"{report.longrepr}\n\n{title}\n{text}"


def _add_to_summary(report: pytest.TestReport, text: str) -> None:
    """The short summary shows one line of a failure, which would be "assert False"."""
    if crash := getattr(report.longrepr, "reprcrash", None):
        first, newline, rest = crash.message.partition("\n")
        crash.message = f"{first} ({printable(text.splitlines()[0][:200])}){newline}{rest}"


def _rewrite(reports: list[pytest.TestReport], change: Callable[[str], str]) -> None:
    """Change the text of reports, which the terminal shows and JUnit XML stores."""
    for report in reports:
        report.sections = [(title, change(text)) for title, text in report.sections]
        if isinstance(report.longrepr, tuple):  # a skip
            report.longrepr = (*report.longrepr[:2], change(report.longrepr[2]))
        elif (text := change(report.longreprtext)) != report.longreprtext:
            report.longrepr = text


def attempt_once(item: pytest.Item, nextitem: pytest.Item | None) -> Attempt:
    attempt = item.stash[ATTEMPT] = Attempt(item)
    try:
        attempt.reports = runtestprotocol(item, log=False, nextitem=nextitem)
    finally:
        del item.stash[ATTEMPT]  # items live as long as the session; their episodes must not
    attempt.conclude()
    return attempt


@pytest.hookimpl(trylast=True)
def pytest_droid_attempt(item: pytest.Item, nextitem: pytest.Item | None) -> Attempt:
    return attempt_once(item, nextitem)


@pytest.hookimpl(trylast=True)
def pytest_droid_item(item: pytest.Item, nextitem: pytest.Item | None) -> Attempt:
    attempt: Attempt = item.config.hook.pytest_droid_attempt(item=item, nextitem=nextitem)
    return attempt


@pytest.hookimpl(trylast=True)
def pytest_droid_play(live: LiveEpisode, agent: object) -> bool:
    agents.play(agent, live)
    return True


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    if RUN_FIXTURE not in getattr(item, "fixturenames", ()):
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    run = item.config.stash[RUN]
    try:
        attempt: Attempt = item.config.hook.pytest_droid_item(item=item, nextitem=nextitem)
    except HandedBack:
        return True
    news = [result.to_dict() for result in attempt.results if id(result) not in run.on_record]
    vars(attempt.reports[-1])["droid_results"] = secrets.mask_data(news)
    if news and isinstance(run.folder, Mirror):
        run.folder.ship()
        _rewrite(attempt.reports, run.folder.as_on_controller)
    if secrets.any_declared():
        _rewrite(attempt.reports, secrets.mask)
    for report in attempt.reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if call.excinfo and (attempt := item.stash.get(ATTEMPT, None)):
        attempt.raised[call.when] = error = call.excinfo.value
        # Only a task's own frames would help: not ours, nor those of the model's client.
        plain = error.__cause__ is None or isinstance(error, ModelError)
        if isinstance(error, HarnessError) and plain and report.failed:
            report.longrepr = call.excinfo.getrepr(style="value", chain=False)
    return report
