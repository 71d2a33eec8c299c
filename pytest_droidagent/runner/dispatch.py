"""Deals jobs to workers, and finds another worker for a job that was lost.

pytest or xdist gives each item to a worker, which asks here what to do with it. All that follows
from an item goes into one queue, from which any worker takes when it has finished a job. Under
xdist each worker's requests come in a thread of their own.
"""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace

from .agenda import Agenda, Work
from .messages import FinishJob, ItemReport, Job, JobOutcome, Orders, Stop

#: The seconds after which a waiting worker looks again whether pytest is stopping.
_POLL_SECONDS = 0.5


@dataclass
class _Worker:
    job: Job | None = None
    #: The items that it was given.
    items: set[str] = field(default_factory=set)
    #: Whether it may still cause more work. It cannot once it waits, or has ended.
    is_busy: bool = True
    has_ended: bool = False
    #: Whether its emulator would first have to boot, which takes longer than most jobs.
    needs_boot: bool = False
    is_retired: bool = False


class Dispatcher:
    """Holds the queue of work, and knows what each worker is doing."""

    def __init__(
        self,
        agenda: Agenda,
        slots: int,
        *,
        unbooted: Collection[int] = (),
        is_stopping: Callable[[], bool] = lambda: False,
        resume_advice: str = "",
    ) -> None:
        self._agenda = agenda
        self._workers = [_Worker(needs_boot=slot in unbooted) for slot in range(slots)]
        self._pytest_is_stopping = is_stopping
        self._resume_advice = resume_advice
        self._changed = threading.Condition()
        self._queue: deque[Work] = deque()
        #: The items of crashed workers. We see to those, even if xdist deals them again.
        self._taken_over: set[str] = set()
        #: What to report of each item that has been played, should the run end before it is.
        self._unreported: dict[str, ItemReport] = {}
        self.stop: Stop | None = None

    def start_item(self, slot: int, nodeid: str) -> Orders:
        with self._changed:
            worker = self._workers[slot]
            if self._is_stopping or nodeid in self._taken_over:
                return Orders(stop=self.stop)
            worker.items.add(nodeid)
            work = self._agenda.start(nodeid)
            if worker.is_retired:
                self._enqueue(work, first=False)
                return Orders()
            self._enqueue(work)
            return self._orders_for(worker)

    def finish_job(self, slot: int, finished: FinishJob) -> Orders:
        with self._changed:
            worker = self._workers[slot]
            job = worker.job
            if job is None:
                raise RuntimeError(f"worker {slot} finished a job that it did not have")
            worker.job = None
            if finished.device_retired:
                self._retire(worker, finished.device_retired)
            stopping = finished.run_stopping or self._is_stopping
            if finished.device_failed and not stopping and worker.is_retired:
                self._repeat(job, finished.outcome)  # with all its repeats, on another device
            elif finished.device_failed and not stopping and job.repeats_left:
                self._repeat(replace(job, repeats_left=job.repeats_left - 1), finished.outcome)
            else:
                self._enqueue(self._agenda.finish(job, finished.outcome, stopping=stopping))
            if finished.worker_ending:
                return Orders()
            return self._orders_for(worker)

    def wait_for_work(self, slot: int) -> Orders:
        """Give a worker its next orders, waiting for as long as another may still cause work."""
        with self._changed:
            worker = self._workers[slot]
            worker.is_busy = False
            self._changed.notify_all()
            while not (worker.is_retired or worker.has_ended):
                if not (worker.needs_boot and self._has_booted_worker()):
                    orders = self._orders_for(worker)
                    if orders.job or orders.report:
                        worker.is_busy = True
                        return orders
                if self._is_stopping or not self._may_have_work():
                    break
                self._changed.wait(_POLL_SECONDS)
            worker.has_ended = True
            self._changed.notify_all()
            return Orders(stop=self.stop)

    def worker_started(self, slot: int) -> None:
        """Note that a crashed worker has been replaced."""
        with self._changed:
            old = self._workers[slot]
            self._workers[slot] = _Worker(needs_boot=old.needs_boot, is_retired=old.is_retired)

    def worker_ended(self, slot: int, record_crash: Callable[[Job], JobOutcome] | None) -> None:
        """Note that a worker is gone. ``record_crash`` is given if it crashed."""
        with self._changed:
            worker = self._workers[slot]
            job = worker.job
            worker.job = None
            worker.is_busy = False
            worker.has_ended = True
            if record_crash:
                self._taken_over |= worker.items
            if record_crash and job:
                outcome = record_crash(job)
                if outcome.errored and job.repeats_left:
                    self._repeat(replace(job, repeats_left=job.repeats_left - 1), outcome)
                else:
                    self._enqueue(self._agenda.finish(job, outcome))
            self._changed.notify_all()

    def take_over(self, nodeid: str) -> None:
        """See to an item that xdist had given to a worker which crashed."""
        with self._changed:
            if nodeid not in self._taken_over:  # it crashed before it began the item
                self._taken_over.add(nodeid)
                self._enqueue(self._agenda.start(nodeid))

    def stop_run(self, stop: Stop) -> None:
        """Deal no more jobs. The first reason stands."""
        with self._changed:
            self.stop = self.stop or stop
            self._changed.notify_all()

    def mark_reported(self, nodeid: str) -> None:
        with self._changed:
            self._unreported.pop(nodeid, None)

    def close(self) -> list[ItemReport]:
        """Give the reports of the items that were played, and that no worker has reported."""
        with self._changed:
            self._enqueue(self._agenda.close())
            for worker in self._workers:
                worker.has_ended = True
            self._changed.notify_all()
            return list(self._unreported.values())

    @property
    def _is_stopping(self) -> bool:
        return self.stop is not None or self._pytest_is_stopping()

    def _may_have_work(self) -> bool:
        return bool(self._queue) or any(worker.is_busy for worker in self._workers)

    def _has_booted_worker(self) -> bool:
        return any(
            not (worker.needs_boot or worker.is_retired or worker.has_ended)
            for worker in self._workers
        )

    def _retire(self, worker: _Worker, cause: str) -> None:
        worker.is_retired = True
        if all(each.is_retired for each in self._workers):
            self.stop_run(Stop(f"no device is left. {cause}{self._resume_advice}"))

    def _repeat(self, job: Job, spoiled: JobOutcome) -> None:
        if not job.is_extra:
            self._unreported[job.nodeid] = ItemReport(job.nodeid, spoiled)
        self._enqueue([job])

    def _enqueue(self, work: list[Work], *, first: bool = True) -> None:
        for each in work:
            if isinstance(each, ItemReport):
                self._unreported[each.nodeid] = each
        if first:
            self._queue.extendleft(reversed(work))
        else:
            self._queue.extend(work)
        self._changed.notify_all()

    def _orders_for(self, worker: _Worker) -> Orders:
        """Take from the queue a report, if one comes first, and then a job to play."""
        report = None
        if self._queue and isinstance(self._queue[0], ItemReport):
            report = self._queue[0]
            self._queue.popleft()
        can_play = not (worker.is_retired or self._is_stopping)
        if can_play and self._queue and isinstance(self._queue[0], Job):
            worker.job = self._queue[0]
            worker.needs_boot = False
            self._queue.popleft()
        return Orders(report, worker.job, self.stop)
