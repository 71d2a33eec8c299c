"""The dispatcher, with threads for workers and random faults."""

import random
import threading
from collections import Counter, deque
from types import SimpleNamespace

import pytest

from pytest_droidagent.gate.reruns import Rerun, Ruling
from pytest_droidagent.gate.rounds import Round
from pytest_droidagent.runner.agenda import Agenda
from pytest_droidagent.runner.dispatch import Dispatcher
from pytest_droidagent.runner.gating import task_of
from pytest_droidagent.runner.messages import FinishJob, JobOutcome
from pytest_droidagent.runner.plan import PlannedItem
from pytest_droidagent.runner.resume import EarlierRun

RERUNS = 3
ROUNDS = (2, 3)


class Gate:
    """Wants three reruns of every task, and then two further rounds."""

    def __init__(self, plan):
        self._tasks = {task_of(item) for item in plan}

    def suite_is_worse(self, results):
        return False

    def is_settled(self, results):
        return False

    def suspects(self, results):
        return {}

    def next_round(self, results):
        number = max(result.round or 1 for result in results) + 1
        return Round(number, dict.fromkeys(self._tasks, number)) if number in ROUNDS else None

    def next_reruns(self, results):
        ended = {result.rerun for result in results}
        return [Rerun(number, number) for number in range(1, RERUNS + 1) if number not in ended]

    def rule_on(self, own, results, *, complete):
        return Ruling()


def work(dispatcher, slot, rng, items, played, reported):
    """Be one worker, whose device may fail or be retired, and which may crash and be replaced."""

    def follow(orders):
        while orders.report or orders.job:
            if orders.report:
                reported.append(orders.report.nodeid)
                dispatcher.mark_reported(orders.report.nodeid)
            if not orders.job:
                return
            job = orders.job
            fate = rng.choices(["sound", "fault", "retired", "crash"], [20, 3, slot, 1])[0]
            spoiled = JobOutcome("broken", errored=True)
            if fate == "crash":
                dispatcher.worker_ended(slot, lambda job, outcome=spoiled: outcome)
                dispatcher.worker_started(slot)
                return
            if fate == "sound":
                played.append((job.nodeid, job.rerun, job.round))
                result = SimpleNamespace(rerun=job.rerun, round=job.round)
                finished = FinishJob(JobOutcome("passed", [result]))
            else:
                retired = "it is gone" if fate == "retired" else None
                finished = FinishJob(spoiled, device_failed=True, device_retired=retired)
            orders = dispatcher.finish_job(slot, finished)

    while True:
        try:
            nodeid = items.popleft()
        except IndexError:
            break
        follow(dispatcher.start_item(slot, nodeid))
    while (orders := dispatcher.wait_for_work(slot)).job or orders.report:
        follow(orders)


@pytest.mark.parametrize("seed", range(100))
def test_each_job_is_played_once_and_each_item_is_reported_once(seed):
    rng = random.Random(seed)
    tasks, trials, slots = rng.randint(1, 6), rng.randint(1, 3), rng.randint(1, 4)
    plan = [
        PlannedItem(f"T{task}-{trial}", f"T{task}", trial=trial)
        for task in range(tasks)
        for trial in range(trials)
    ]
    agenda = Agenda(plan, Gate(plan), EarlierRun(), retries=100)
    dispatcher = Dispatcher(agenda, slots, unbooted=range(rng.randint(1, slots), slots))
    items, played, reported = deque(item.nodeid for item in plan), [], []
    threads = [
        threading.Thread(
            target=work,
            args=(dispatcher, slot, random.Random(rng.random()), items, played, reported),
            daemon=True,
        )
        for slot in range(slots)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(60)
        assert not thread.is_alive()

    assert dispatcher.close() == []
    assert sorted(reported) == sorted(item.nodeid for item in plan)
    assert set(Counter(played).values()) == {1}
    assert len(played) == tasks * (trials + RERUNS + len(ROUNDS))
    stages = [(round_number, rerun > 0) for _, rerun, round_number in played]
    assert stages == sorted(stages), "no stage begins before the last has ended"
