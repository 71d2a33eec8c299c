"""Decides what follows each job: the gate's reruns, a further round, or the item's report.

The gate goes through three stages, and each begins only when the one before has ended on every
worker. So the number of workers changes neither the episodes nor the verdict.

1. Every item plays its own trial. If the suite as a whole is then worse, nothing more is played.
2. The suspects are rerun.
3. With ``--droid-detect``, the suite plays further rounds for as long as the gate asks for them.

A task's item that ends last carries the gate's ruling, and waits for as long as that can change.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from ..core.result import Result, TaskKey
from ..core.words import plural
from .gating import RunGate, task_of
from .messages import ItemReport, Job, JobOutcome
from .plan import PlannedItem
from .resume import EarlierRun

Work = Job | ItemReport


@dataclass
class _TaskProgress:
    """How far one test has come with one task."""

    #: The item that ended last. The gate's own episodes are passes through its test.
    item: PlannedItem
    #: The items whose own trial has not ended.
    unfinished: set[str] = field(default_factory=set)
    #: The results of all its jobs that have ended for good.
    results: list[Result] = field(default_factory=list)
    #: The report of the item that waits for the gate's ruling.
    waiting: ItemReport | None = None
    #: The numbers of the reruns and of the rounds that were asked for.
    reruns_asked: set[int] = field(default_factory=set)
    rounds_asked: set[int] = field(default_factory=set)
    may_rerun: bool = True

    def note_extra(self, extra: JobOutcome) -> None:
        """Note how a rerun or a round went. A fault of the test's own code goes into its report."""
        test_broke = extra.body_ran and extra.status == "broken" and not extra.errored
        if test_broke or not extra.results:
            self.may_rerun = False
        if self.waiting is None:
            return
        first = self.waiting.outcome
        if test_broke:
            self.waiting = replace(self.waiting, outcome=extra)
        elif extra.teardown_failed and first.reports:
            *before_teardown, _ = first.reports
            *_, failed_teardown = extra.reports
            reports = [*before_teardown, failed_teardown]
            self.waiting = replace(self.waiting, outcome=replace(first, reports=reports))


class Agenda:
    """Knows how far each task has come. It plays nothing, and knows of no worker.

    ``announce`` takes a line for the terminal. A run that ``stops_at_failures``, as with ``-x``,
    wants its first failure soon, so there a suspect is rerun as soon as its own trials are in.
    """

    def __init__(
        self,
        plan: Sequence[PlannedItem],
        gate: RunGate,
        earlier: EarlierRun,
        retries: int,
        *,
        announce: Callable[[str], None] = lambda line: None,
        stops_at_failures: bool = False,
    ) -> None:
        self._items = {item.nodeid: item for item in plan}
        self._gate = gate
        self._earlier = earlier
        self._retries = retries
        self._announce = announce
        self._stops_at_failures = stops_at_failures
        self._tasks: dict[TaskKey, _TaskProgress] = {}
        for item in plan:
            if item.task:
                task = self._tasks.setdefault(task_of(item), _TaskProgress(item))
                task.unfinished.add(item.nodeid)
        #: The tasks whose first trials are not all in.
        self._unfinished = set(self._tasks)
        #: The results of the whole run, by which the suite is judged.
        self._results = earlier.without_errored_rounds()
        #: The number of reruns and of rounds' episodes that were asked for, and have not ended.
        self._extras_pending = 0
        self._may_ask_for_more = True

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
        if not item.task:
            return [ItemReport(job.nodeid, outcome)]
        task = self._tasks[task_of(item)]
        task.results += outcome.results
        self._results += outcome.results
        if stopping:
            self._may_ask_for_more = False
        if job.is_extra:
            self._extras_pending -= 1
            task.note_extra(outcome)
            return self._go_on_with([task])
        return self._finish_trial(task, item, ItemReport(job.nodeid, outcome))

    def _finish_trial(
        self, task: _TaskProgress, item: PlannedItem, report: ItemReport
    ) -> list[Work]:
        task.unfinished.discard(item.nodeid)
        if task.unfinished:
            return [self._with_ruling(report, task)]
        task.item = item
        task.waiting = report
        self._unfinished.discard(task_of(item))
        work = self._release_if_settled(task)
        if not self._unfinished:
            self._stop_if_suite_is_worse()
            work += self._go_on_with(list(self._tasks.values()))
        elif self._stops_at_failures:
            work += self._go_on_with([task])
        return work

    def _stop_if_suite_is_worse(self) -> None:
        if self._may_ask_for_more and self._gate.suite_is_worse(self._results):
            self._may_ask_for_more = False

    def _go_on_with(self, tasks: Sequence[_TaskProgress]) -> list[Work]:
        """Give what is due now that these tasks have come further: jobs first, then reports."""
        jobs: list[Work] = []
        reports: list[Work] = []
        for task in tasks:
            jobs += self._ask_for_reruns(task)
            reports += self._release_if_settled(task)
        if self._unfinished or self._extras_pending:
            return jobs + reports
        return (self._ask_for_round() or self.close()) + reports

    def _ask_for_reruns(self, task: _TaskProgress) -> list[Work]:
        """Give the reruns that the gate now wants. A resumed run takes them from its record."""
        jobs: list[Work] = []
        while self._may_ask_for_more and task.may_rerun:
            wanted = self._gate.next_reruns(task.results)
            new = [rerun for rerun in wanted if rerun.number not in task.reruns_asked]
            if not new:
                break
            for rerun in new:
                task.reruns_asked.add(rerun.number)
                recorded = self._earlier.outcome_of(task.item, rerun.number)
                if recorded:
                    task.results += recorded.results
                    task.note_extra(recorded)
                else:
                    jobs.append(Job(task.item.nodeid, rerun.trial, rerun.number, self._retries))
        self._extras_pending += len(jobs)
        return jobs

    def _ask_for_round(self) -> list[Work]:
        """Give the jobs of the round that the gate now wants, if it wants one."""
        wanted = self._gate.next_round(self._results) if self._may_ask_for_more else None
        if wanted is None:
            return []
        jobs: list[Work] = []
        for key, instance in wanted.instances.items():
            task = self._tasks.get(key)  # a resumed run may have a narrower selection
            if task and wanted.number not in task.rounds_asked:  # its test may have skipped
                task.rounds_asked.add(wanted.number)
                nodeid = task.item.nodeid
                jobs.append(Job(nodeid, instance, repeats_left=self._retries, round=wanted.number))
        self._extras_pending += len(jobs)
        if jobs:
            plan = f"round {wanted.number} plays {plural(len(jobs), 'episode')}"
            self._announce(f"droidagent: the gate cannot tell yet, so {plan}")
        return jobs

    def _release_if_settled(self, task: _TaskProgress) -> list[Work]:
        """Give the task's waiting report, if nothing that may still be played can change it."""
        if task.waiting is None or not self._gate.is_settled(task.results):
            return []
        report = self._with_ruling(task.waiting, task)
        task.waiting = None
        return [report]

    def _with_ruling(self, report: ItemReport, task: _TaskProgress) -> ItemReport:
        outcome = report.outcome
        ruling = self._gate.rule_on(outcome.results, task.results, complete=not task.unfinished)
        # Only an assertion that failed after a finished episode can be expected.
        can_be_expected = outcome.status == "failed" and bool(outcome.results)
        excuse = ruling.excuse if can_be_expected else None
        return replace(report, excuse=excuse, charge=ruling.charge)

    def close(self) -> list[Work]:
        """Give the reports that still wait, now that no more will be played."""
        if not any(task.waiting for task in self._tasks.values()):
            return []
        suspects = self._gate.suspects(self._results)
        reports: list[Work] = []
        for key, task in self._tasks.items():
            if task.waiting:
                report = self._with_ruling(task.waiting, task)
                reports.append(replace(report, charge=report.charge or suspects.get(key)))
                task.waiting = None
        return reports
