"""Plays a command through the real controller and gate, with stand-ins for pytest and workers."""

from collections import deque
from contextlib import ExitStack

from pytest_droidagent.core.episode import DeviceInfo
from pytest_droidagent.core.errors import UsageError
from pytest_droidagent.core.result import Result
from pytest_droidagent.gate.wording import as_text
from pytest_droidagent.runner import lone_round, messages, options, sharding
from pytest_droidagent.runner.closing import close_run
from pytest_droidagent.runner.controller import Controller
from pytest_droidagent.runner.option import OptionValues
from pytest_droidagent.runner.plan import PlannedItem, settings_of

from .script import KILLED, Ending

MAX_STEPS = 4
DOLLARS_AN_EPISODE = 1.0
_ERRORS = ("no key", "outage", "dropped")


class _Killed(Exception):
    pass


def play(command, folder, rng=None):
    """Give the command's ending. With ``rng``, several workers take turns at random, and crash."""
    values = _values_of(command, folder)
    workers = rng.randint(1, 3) if rng else 1
    with ExitStack() as stack:
        try:
            controller = Controller(values, _collect(command, values), [False] * workers)
            stack.callback(controller.close)
            controller.start(is_stopping=lambda: False)
        except UsageError as refusal:
            return Ending(is_green=False, text=str(refusal))
        session = _Session(command, controller, workers, rng)
        try:
            session.run()
        except _Killed:
            return KILLED
        return session.finish()


def _values_of(command, folder):
    by_name = {option.name: option for option in options.declared()}
    typed = {by_name[name]: value for name, value in command.options.items()}
    ini = {options.SUITE: ["my_tasks"]}
    return OptionValues(typed, ini, folder, folder, arguments=command.arguments)


def _collect(command, values):
    tasks = sorted(command.selected)
    trials = settings_of(values, ()).trials
    if values[options.ROUND]:
        playing = {key.task for key in lone_round.tests_that_play(values)}
        tasks = [task for task in tasks if task in playing]
        trials = 1
    if values[options.SHARD]:
        number, count = values[options.SHARD]
        shards = sharding.split(dict.fromkeys(tasks, MAX_STEPS), count)
        tasks = [task for task in tasks if shards[task] == number]
    plan = []
    for task in tasks:
        for trial in range(trials):
            nodeid = f"test_agent.py::test_agent[{task}-{trial}]"
            variant = "test_agent.py::test_agent"
            plan.append(PlannedItem(nodeid, task, "my_tasks", variant, trial, MAX_STEPS))
    return messages.Collected(plan, is_empty_shard=not plan)


class _Session:
    """Does what pytest and the workers do: asks for jobs, ends them, and takes the reports."""

    def __init__(self, command, controller, workers, rng):
        self._command = command
        self._controller = controller
        self._rng = rng
        self._unstarted = deque(controller.plan)
        #: The orders of each worker that has not ended, by its slot.
        self._orders = dict.fromkeys(range(workers), messages.Orders())
        self._jobs_played = 0
        self._reported = []
        self._failed_items = []

    def run(self):
        while self._orders:
            slot = self._rng.choice(list(self._orders)) if self._rng else 0
            self._advance(slot)

    def _advance(self, slot):
        """Let a worker follow its orders, or else ask for more."""
        controller = self._controller
        orders = self._orders.pop(slot)
        if orders.report:
            self._report(orders.report)
        if orders.job and self._rng and self._rng.random() < 0.02:
            controller.worker_ended(slot, crashed=True)
            controller.dispatcher.worker_started(slot)
            self._orders[slot] = messages.Orders()
        elif orders.job:
            self._orders[slot] = controller.answer(slot, self._play(slot, orders.job))
        elif self._unstarted and not orders.stop:
            start = messages.StartItem(self._unstarted.popleft())
            self._orders[slot] = controller.answer(slot, start)
        elif self._orders:  # waiting for the others would block this one thread
            controller.worker_ended(slot, crashed=False)
        else:
            orders = controller.answer(slot, messages.WaitForWork())
            if orders.job or orders.report:
                self._orders[slot] = orders

    def _play(self, slot, job):
        item = self._controller.plan[job.nodeid]
        fate = self._command.fate(self._jobs_played, item.task, job.trial)
        self._jobs_played += 1
        if fate == "killed":
            raise _Killed
        if fate == "skipped":
            return messages.FinishJob(messages.JobOutcome("broken", body_ran=False))
        result = _result_of(item, job, fate)
        self._controller.answer(slot, messages.AddCost(DOLLARS_AN_EPISODE))
        self._controller.answer(slot, messages.StoreResults([result]))
        return messages.FinishJob(
            messages.JobOutcome(result.verdict, [result], errored=fate in _ERRORS),
            device_failed=fate == "dropped",
            account_error="there is no key" if fate == "no key" else None,
        )

    def _report(self, report):
        self._controller.dispatcher.mark_reported(report.nodeid)
        self._reported.append(report.nodeid)
        outcome = report.outcome
        fails_assertion = outcome.status == "failed" and self._command.project.style == "assert"
        is_charged = report.charge and outcome.results
        if outcome.errored or is_charged or (fails_assertion and not report.excuse):
            self._failed_items.append(report.nodeid)

    def finish(self):
        controller = self._controller
        for leftover in controller.dispatcher.close():
            self._report(leftover)
        was_stopped = controller.dispatcher.stop is not None
        if not was_stopped:
            assert sorted(self._reported) == sorted(controller.plan), "each item has one report"
        closed = close_run(
            controller,
            controller.folder,
            interrupted=was_stopped,
            failed_items=self._failed_items,
            states_updated=False,
        )
        controller.write_summary()
        is_green = not (closed.failed or was_stopped or self._failed_items)
        if closed.verdict is None:
            return Ending(is_green, text=closed.baseline_text)
        failures = [f"FAILED {nodeid}" for nodeid in self._failed_items]
        text = "\n".join([*controller.notices, as_text(closed.verdict), *failures])
        return Ending(is_green, closed.verdict.verdict, text)


def _result_of(item, job, fate):
    result = Result(
        item.task,
        goal=f"Answer in {item.task}.",
        suite=item.suite,
        variant=item.variant,
        trial=job.trial,
        max_steps=item.max_steps,
        agent="Agent",
        device=DeviceInfo("simulated"),
        nodeid=job.nodeid,
        rerun=job.rerun,
        round=job.round,
    )
    if fate in _ERRORS:
        result.error = fate
        return result
    is_success = fate == "success"
    result.ending = "done"
    result.outcome = fate
    result.verdict = "passed" if is_success else "failed"
    result.reward = result.checked = float(is_success)
    result.score = 90 if is_success else 5
    result.steps = 2
    result.actions = 1
    result.state_changes = 0
    return result
