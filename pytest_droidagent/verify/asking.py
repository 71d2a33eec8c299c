"""Makes the model calls of any number of episodes, a few at a time."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import TYPE_CHECKING

from ..core.errors import ModelError

if TYPE_CHECKING:
    from ..models.client import Client
    from .questions import Question
    from .review import Review

JOBS = 4


def ask(
    client: Client,
    reviews: Sequence[Review],
    jobs: int = JOBS,
    advance: Callable[[], object] = lambda: None,
) -> str | None:
    """Get every missing verdict. If the service fails, stop, and give the cause.

    Whatever stops it, the calls that are under way are waited for and saved.
    """
    stop = threading.Event()

    def verify(
        review: Review,
        question: Question,
        repeat: int,
        history: threading.Event | None,
        described: threading.Event,
    ) -> None:
        try:
            if not stop.is_set():
                review.describe(client, question, repeat)
            # The step before was handed out earlier, so it never waits for this thread.
            if history:
                history.wait()
            described.set()
            if not stop.is_set():
                review.judge(client, question, repeat)
        except BaseException:
            stop.set()  # first, or a later step would be judged with a hole in its history
            described.set()
            raise

    try:
        with ThreadPoolExecutor(jobs) as pool:
            try:
                futures = []
                for review in reviews:
                    history = None
                    for question, repeat in review.pending():
                        done = threading.Event()
                        futures.append(pool.submit(verify, review, question, repeat, history, done))
                        history = done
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
