"""Makes the model calls of any number of episodes, a few at a time."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..core.errors import ModelError

if TYPE_CHECKING:
    from ..models.client import Client
    from .questions import Question
    from .review import Review

JOBS = 4


@dataclass
class _Job:
    """The two calls about one step, in one repeat."""

    review: Review
    question: Question
    repeat: int
    #: The episode's job before this one.
    previous: _Job | None
    #: Set once this step and all before it are described, or will never be.
    described: threading.Event = field(default_factory=threading.Event)

    def run(self, client: Client, stop: threading.Event) -> None:
        """Have the step described, wait until its history is too, and have it judged."""
        try:
            if not stop.is_set():
                self.review.describe(client, self.question, self.repeat)
            # The job before was handed out earlier, so it never waits for this thread.
            if self.previous:
                self.previous.described.wait()
            self.described.set()
            if not stop.is_set():
                self.review.judge(client, self.question, self.repeat)
        except BaseException:
            # Stop first, or a later step would be judged with a gap in its history.
            stop.set()
            self.described.set()
            raise


def ask(
    client: Client,
    reviews: Sequence[Review],
    jobs: int = JOBS,
    advance: Callable[[], object] = lambda: None,
) -> str | None:
    """Get every missing verdict, and call ``advance`` after each.

    If the service fails, stop and return the cause. Whatever stops the work, the calls that are
    under way are waited for and saved.
    """
    stop = threading.Event()
    try:
        with ThreadPoolExecutor(jobs) as pool:
            try:
                futures = [pool.submit(job.run, client, stop) for job in _pending_jobs(reviews)]
                for future in as_completed(futures):
                    future.result()
                    advance()
            finally:
                stop.set()
    except ModelError as error:
        for review in reviews:
            if review.pending():
                review.give_up(str(error))
        return str(error)
    return None


def _pending_jobs(reviews: Sequence[Review]) -> list[_Job]:
    jobs = []
    for review in reviews:
        previous = None
        for question, repeat in review.pending():
            job = _Job(review, question, repeat, previous)
            jobs.append(job)
            previous = job
    return jobs
