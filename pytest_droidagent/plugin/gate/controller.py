"""Checks the baseline before the run, referees during it, and gives the verdict after it."""

from __future__ import annotations

import os
import threading
from collections import Counter
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest
from _pytest.junitxml import xml_key
from _pytest.pathlib import bestrelpath

from ...core.errors import UsageError
from ...core.result import Result
from ...report.terminal import printable
from ...storage.samples.baseline import kept_from
from ...storage.samples.runs import of_run
from ...storage.samples.sample import Sample, TaskKey
from .. import option
from ..run import Run
from . import ALPHA, BASELINE, MODE, RERUN_CAP, SAVE, STEPS, TOKENS, TOLERANCE, rules

if TYPE_CHECKING:  # SciPy loads only in a run that needs it
    from ...gate.referee import Referee
    from ...gate.verdict import Verdict


class Controller:
    def __init__(self, run: Run) -> None:
        self.run, self.config = run, run.config
        self.rules = rules(run.config)
        self.target = SAVE.get(run.config)
        self.referee: Referee | None = None
        self._lock = threading.Lock()
        self._verdict: Verdict | None = None
        self._saving = ""
        self._started = False

    def _shown(self, path: Path) -> str:
        return bestrelpath(self.config.invocation_params.dir, path)

    def _sample(self) -> Sample:
        """The run so far."""
        summary = self.run.summary | {"settings": asdict(self.run.settings), "finished": True}
        path = self.run.folder.path if self.run.results else Path()
        sample = of_run(path, summary, self.run.results)
        kinds = ["simulated"] if self.run.settings.device == "sim" else self.run.device_kinds
        if sample.conditions and not sample.conditions.devices:  # no episode has shown them yet
            sample.conditions = replace(sample.conditions, devices=tuple(sorted(kinds)))
        return sample

    @pytest.hookimpl(trylast=True)
    def pytest_droid_check(self) -> None:
        plan = [planned for planned in self.run.plan if planned.task]
        self._items = {p.nodeid: TaskKey(p.suite, p.variant, p.task) for p in plan}
        budgets = {self._items[planned.nodeid]: planned.max_steps for planned in plan}
        self.run.summary["selected"] = [
            key._asdict() | {"max_steps": budget} for key, budget in sorted(budgets.items())
        ]
        gating = BASELINE, MODE, ALPHA, TOLERANCE, RERUN_CAP, STEPS, TOKENS
        typed = [each for each in gating if each.typed(self.config)]
        if self.target and BASELINE.typed(self.config):
            raise UsageError(f"{SAVE.flag} and {BASELINE.flag} are for different runs; give one")
        if typed and not (self.target or BASELINE.get(self.config)):
            raise UsageError(f"{typed[0].flag} has no effect without {BASELINE.flag}")
        if plan and self.target:
            self._check_target(self.target)
        elif plan and (path := BASELINE.get(self.config)):
            self._open_gate(path)

    def _check_target(self, target: Path) -> None:
        folder = next(parent for parent in target.parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise UsageError(f"{SAVE.flag}: cannot write in {folder}")
        kept_from(target, self._sample(), set(self._items.values()))

    def _open_gate(self, path: Path) -> None:
        from ...gate import judge, reach
        from ...gate.referee import Referee
        from ...storage.samples.baseline import read_baseline

        if not path.exists():
            raise UsageError(f"there is no baseline {path}. Save one with {SAVE.flag}.")
        baseline = replace(read_baseline(path), source=self._shown(path))
        judge.require_comparable(baseline, self._sample())
        played = Counter(self._items.values())
        selected = {key: old for key, old in baseline.tasks.items() if key.of_test in played}
        # A shard cannot see what the others selected, so it allows for all the baseline's tasks.
        sharded = self._sample().shard is not None
        self.rules = replace(self.rules, tasks=len(baseline.tasks if sharded else selected) or None)
        if selected:
            before = max(len(record.trials) for record in selected.values())
            reach.require_reach(baseline.source, before, max(played.values()), self.rules)
        self.referee = Referee(baseline, self.rules, self._items)
        self.run.services["referee"] = partial(self._answer, self.referee)
        self.run.summary["gating"] = {"baseline": baseline.digest, "rules": asdict(self.rules)}

    @pytest.hookimpl(trylast=True)
    def pytest_droid_start(self) -> None:
        """Check again, now that the kinds of device are known."""
        if not self.run.has_episodes:
            return
        if self.target:
            self._check_target(self.target)
        elif self.referee:
            from ...gate.judge import require_comparable

            require_comparable(self.referee.baseline, self._sample())
            self.run.add_to_header(f"{self.rules.mode} gate against {self.referee.baseline.source}")
        self._started = True

    def pytest_droid_brief(self, brief: dict[str, Any]) -> None:
        brief["gated"] = self.referee is not None

    def _answer(
        self, referee: Referee, nodeid: str, lines: list[dict[str, Any]], may_rerun: bool
    ) -> tuple[Any, ...]:
        results = [Result.from_dict(line) for line in lines]
        with self._lock:
            return tuple(referee.hear(nodeid, results, may_rerun=may_rerun))

    def _outcome(self, session: pytest.Session) -> Sample:
        cut_short = session.exitstatus not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        if cut_short or session.shouldfail or session.shouldstop:
            self.run.summary.setdefault("stopped", "it was interrupted")
        return replace(self._sample(), source=self._shown(self.run.folder.path))

    def pytest_droid_finish(self, session: pytest.Session) -> None:
        """After whatever says that the run was stopped, and before the report."""
        if not self._started:
            return
        candidate = self._outcome(session)
        if not self.referee and self.rules.min_score is None and self.rules.min_success is None:
            return
        from ...gate import judge, offline, wording

        if baseline := self.referee.baseline if self.referee else None:
            baseline.runs = offline.saved_from(baseline, self.run.folder.path)
        arguments = option.episode_arguments(self.config)
        self._verdict = verdict = judge.judge(baseline, candidate, self.rules, arguments)
        wording.write_step_summary(verdict)
        self.run.summary["gate"] = verdict.to_dict()
        if verdict.verdict != "pass":
            _fail(session)
            self._report(verdict, printable(wording.as_text(verdict)))

    def _report(self, verdict: Verdict, text: str) -> None:
        """What no failed item shows gets a test case in JUnit XML, and a word in the last line."""
        regressed = {TaskKey(task.suite, task.variant, task.task) for task in verdict.regressed}
        if not verdict.reasons and self.referee and regressed <= self.referee.charged:
            return
        report = partial(pytest.TestReport, "droidagent::gate", ("droidagent", None, "gate"), {})
        failure = report("failed", text, "call")
        if junit := self.config.stash.get(xml_key, None):
            junit.pytest_runtest_logreport(failure)
            junit.pytest_runtest_logreport(report("passed", None, "teardown"))
        if terminal := self.config.pluginmanager.get_plugin("terminalreporter"):
            terminal._add_stats(verdict.verdict, [failure])

    @pytest.hookimpl(specname="pytest_droid_finish", trylast=True)
    def pytest_droid_finish_saving(self, session: pytest.Session) -> None:
        """Last, as the same run may have written state files."""
        if not (self.target and self._started):
            return
        from .saving import save

        try:
            self._saving = save(
                self.run, self._outcome(session), self.target, self._shown(self.target)
            )
        except UsageError as error:
            self._saving = f"{self._shown(self.target)} was not written: {error}"
            _fail(session)

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._saving:
            terminalreporter.section("droidagent baseline")
            terminalreporter.line(printable(self._saving))
        if self._verdict:
            from ...gate.wording import as_text

            colour = {"pass": "green", "regression": "red"}.get(self._verdict.verdict, "yellow")
            headline, _, rest = printable(as_text(self._verdict)).partition("\n")
            terminalreporter.section("droidagent gate")
            terminalreporter.line(headline, bold=True, **{colour: True})
            terminalreporter.line(rest)


def _fail(session: pytest.Session) -> None:
    if session.exitstatus == pytest.ExitCode.OK:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
