"""Plays the reruns that the referee asks for, and reports an item as it rules."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import replace
from typing import TYPE_CHECKING

import pytest

from ...core.secrets import mask_data
from ...gate import digests
from ...report.terminal import printable
from ..attempts import Attempt, add_section
from ..keys import CASE
from ..run import Run
from ..states import state_path
from . import SAVE

if TYPE_CHECKING:
    from ...core.result import Result
    from ...gate.referee import Ruling


class Worker:
    def __init__(self, run: Run) -> None:
        self.run = run

    @pytest.hookimpl(wrapper=True)
    def pytest_droid_item(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> Generator[None, Attempt, Attempt]:
        attempt = yield
        if CASE not in item.stash:
            return attempt
        self._stamp(item, attempt)
        if SAVE.get(item.config):
            _excuse(attempt, "recorded in the baseline")
        elif self.run.brief["gated"]:
            attempt, ruling = self._confirm(item, nextitem, attempt)
            if ruling.charge:
                _charge(attempt, printable(f"Regression: {ruling.charge}"))
            elif ruling.excuse:
                _excuse(attempt, ruling.excuse)
        return attempt

    def _stamp(self, item: pytest.Item, attempt: Attempt) -> None:
        spec = item.stash[CASE].spec
        for result in attempt.results:
            result.digests = result.digests or {
                "checker": digests.of_checker(spec.source),
                "state file": digests.of_states(state_path(item.config, spec.suite, spec.name)),
            }

    def _confirm(
        self, item: pytest.Item, nextitem: pytest.Item | None, attempt: Attempt
    ) -> tuple[Attempt, Ruling]:
        case, results = item.stash[CASE], list(attempt.results)
        ruling, number = self._ask(item, results, may_rerun=True), 0
        try:
            while ruling.rerun is not None:
                number += 1
                item.stash[CASE] = replace(case, trial=ruling.rerun, rerun=number)
                again = item.config.hook.pytest_droid_attempt(item=item, nextitem=nextitem)
                self._stamp(item, again)
                results += again.results
                # What is neither a verdict nor the harness's trouble must not be hidden.
                broke = _call(again) and again.verdict == "broken" and not again.errored
                if broke:
                    attempt = again
                elif again.reports[-1].failed:
                    attempt.reports[-1] = again.reports[-1]  # a tear-down that failed
                ruling = self._ask(item, results, may_rerun=bool(again.results) and not broke)
        finally:
            item.stash[CASE] = case
        attempt.results = results
        return attempt, ruling

    def _ask(self, item: pytest.Item, results: list[Result], *, may_rerun: bool) -> Ruling:
        from ...gate.referee import Ruling

        may_rerun &= not (item.session.shouldfail or item.session.shouldstop)
        lines = mask_data([result.to_dict() for result in results])  # as they are stored
        return Ruling(*self.run.ask("referee", item.nodeid, lines, may_rerun))


def _call(attempt: Attempt) -> pytest.TestReport | None:
    return next((report for report in attempt.reports if report.when == "call"), None)


def _excuse(attempt: Attempt, reason: str) -> None:
    """Only an assertion that failed after a finished episode can be expected."""
    finished = attempt.results and attempt.verdict == "failed"
    if finished and (report := _call(attempt)) and report.failed:
        report.outcome, report.wasxfail = "skipped", reason


def _charge(attempt: Attempt, text: str) -> None:
    if not (report := _call(attempt)):
        return
    if report.failed:
        add_section(report, "droidagent gate", text)
    else:
        vars(report).pop("wasxfail", None)
        report.outcome, report.longrepr = "failed", text
