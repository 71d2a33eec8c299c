"""Decides what follows each job: the gate's reruns, or the item's report.

A task is judged on all its trials, wherever they were played. The item that ends last waits for
the task's reruns, and its report carries the gate's ruling.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..core.result import Result, TaskKey
from .gating import RunGate, task_of
from .messages import ItemReport, Job, JobOutcome
from .plan import PlannedItem
from .resume import EarlierRun

Work = Job | ItemReport


@dataclass
class _TaskProgress:
    """How far one test has come with one task."""

    #: The items whose own trial has not ended.
    unfinished: set[str] = field(default_factory=set)
    #: The results of all its jobs that have ended for good.
    results: list[Result] = field(default_factory=list)
    #: The report of the item that waits for the reruns.
    waiting: ItemReport | None = None
    #: The numbers of the reruns that were asked for, and of those that have not ended.
    reruns_asked: set[int] = field(default_factory=set)
    reruns_pending: set[int] = field(default_factory=set)
    may_rerun: bool = True


class Agenda:
    """Knows how far each task has come. It plays nothing, and knows of no worker."""

    def __init__(
        self, plan: Sequence[PlannedItem], gate: RunGate, earlier: EarlierRun, retries: int
    ) -> None:
        self._items = {item.nodeid: item for item in plan}
        self._gate = gate
        self._earlier = earlier
        self._retries = retries
        self._tasks: dict[TaskKey, _TaskProgress] = {}
        for item in plan:
            if item.task:
                self._tasks.setdefault(task_of(item), _TaskProgress()).unfinished.add(item.nodeid)

    def start(self, nodeid: str) -> list[Work]:
        """Give the work that an item begins with."""
        item = self._items[nodeid]
        job = Job(nodeid, item.trial, repeats_left=self._retries)
        recorded = self._earlier.outcome_of(item, rerun=0)
        if recorded:
            return self.finish(job, recorded)
        return [job]

    def finish(self, job: Job, outcome: JobOutcome, *, stopping: bool = False) -> list[Work]:
        """Take the outcome of a job that will not be repeated, and give the work that follows."""
        item = self._items[job.nodeid]
        report = ItemReport(job.nodeid, outcome)
        if not item.task:
            return [report]
        task = self._tasks[task_of(item)]
        task.results += outcome.results
        if stopping:
            task.may_rerun = False
        if job.rerun:
            _note_rerun(task, job.rerun, outcome)
        else:
            task.unfinished.discard(job.nodeid)
            if task.unfinished or not self._gate.confirms:
                return [self._with_ruling(report, task)]
            task.waiting = report
        reruns = self._ask_for_reruns(item, task)
        if task.reruns_pending:
            return reruns
        return self._release(task)

    def _ask_for_reruns(self, item: PlannedItem, task: _TaskProgress) -> list[Work]:
        """Give the reruns that the gate now wants. A resumed run takes them from its record."""
        jobs: list[Work] = []
        while task.may_rerun:
            wanted = self._gate.next_reruns(task.results)
            new = [rerun for rerun in wanted if rerun.number not in task.reruns_asked]
            if not new:
                break
            for rerun in new:
                task.reruns_asked.add(rerun.number)
                recorded = self._earlier.outcome_of(item, rerun.number)
                if recorded:
                    task.results += recorded.results
                    _note_rerun(task, rerun.number, recorded)
                else:
                    task.reruns_pending.add(rerun.number)
                    jobs.append(Job(item.nodeid, rerun.trial, rerun.number, self._retries))
        return jobs

    def _release(self, task: _TaskProgress) -> list[Work]:
        """Give the report that was waiting, if there is one."""
        report = task.waiting
        task.waiting = None
        return [self._with_ruling(report, task)] if report else []

    def _with_ruling(self, report: ItemReport, task: _TaskProgress) -> ItemReport:
        outcome = report.outcome
        ruling = self._gate.rule_on(outcome.results, task.results, complete=not task.unfinished)
        # Only an assertion that failed after a finished episode can be expected.
        can_be_expected = outcome.status == "failed" and bool(outcome.results)
        excuse = ruling.excuse if can_be_expected else None
        return replace(report, excuse=excuse, charge=ruling.charge)

    def close(self) -> list[Work]:
        """Give the reports that still wait for reruns, now that no more will be played."""
        reports = []
        for task in self._tasks.values():
            reports += self._release(task)
        return reports


def _note_rerun(task: _TaskProgress, number: int, rerun: JobOutcome) -> None:
    """Note that a rerun has ended. A fault of the test's own code goes into the item's report."""
    task.reruns_pending.discard(number)
    test_broke = rerun.body_ran and rerun.status == "broken" and not rerun.errored
    if test_broke or not rerun.results:
        task.may_rerun = False
    if task.waiting is None:
        return
    first = task.waiting.outcome
    if test_broke:
        task.waiting = replace(task.waiting, outcome=rerun)
    elif rerun.teardown_failed and first.reports:
        *before_teardown, _ = first.reports
        *_, failed_teardown = rerun.reports
        reports = [*before_teardown, failed_teardown]
        task.waiting = replace(task.waiting, outcome=replace(first, reports=reports))
