"""One pass through an item's set-up, body and tear-down, as pytest sees it."""

from __future__ import annotations

import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field

import pytest

from ..core.result import TestOutcome
from ..devices.link import DeviceCommandError
from ..runner.attempt import Attempt
from ..runner.worker import TestEnding, Worker


@dataclass
class RunningTest:
    """The test in progress. The fixtures reach the engine through it."""

    worker: Worker
    attempt: Attempt
    #: What each phase raised. Each ``subtests`` block adds to the body's.
    setup_error: BaseException | None = None
    body_errors: list[BaseException] = field(default_factory=list)
    teardown_error: BaseException | None = None
    is_in_body: bool = False
    subtest_reports: list[pytest.TestReport] = field(default_factory=list)

    def note_error(self, phase: str, error: BaseException) -> None:
        """Note what a phase raised. A model client that lacks its key is no fault of the test."""
        if phase != "teardown":
            error = self.worker.engine.metering.note_exception(error) or error
        if phase == "setup":
            self.setup_error = error
        elif phase == "teardown":
            self.teardown_error = error
        elif not (self.is_in_body and _is_skip(error)):  # a skipped subtest changes nothing
            self.body_errors.append(error)

    def ending(self, phases: Sequence[pytest.TestReport]) -> TestEnding:
        """Say how the test ended. An error that is no test failure counts before any that is."""
        setup, *_ = phases
        was_waived = phases[-2].skipped  # by a skip, a call of xfail or an xfail mark
        episodes = self.attempt.episodes
        errors = [self.setup_error] if self.setup_error else self.body_errors
        accidents = [error for error in errors if not self._is_judgement(error)]
        status: TestOutcome
        if not errors:
            status, cause = "passed", None
        elif self.worker.engine.metering.cassette_miss:  # it says nothing of the agent
            status, cause = "broken", errors[0]
        elif accidents and was_waived and episodes:
            # The test gave no judgement, but a finished episode is evidence all the same.
            is_sound = accidents == errors and all(episode.success for episode in episodes)
            status = "passed" if is_sound else "failed"
            cause = accidents[0]
        elif accidents:
            status, cause = "broken", accidents[0]
        else:
            status, cause = "failed", errors[0]
        return TestEnding(status, cause, setup.failed, self.teardown_error)

    def _is_judgement(self, error: BaseException) -> bool:
        """Say whether an error is the test's way to say that its episode was bad."""
        if isinstance(error, DeviceCommandError):  # as on reading a file that the agent never made
            return any(episode.outcome == "failure" for episode in self.attempt.episodes)
        return _is_test_failure(error)


#: On an item, while it runs.
RUNNING = pytest.StashKey[RunningTest]()


def _is_skip(error: BaseException) -> bool:
    return isinstance(error, pytest.skip.Exception | pytest.xfail.Exception)


def _is_test_failure(error: BaseException) -> bool:
    """Say whether the test itself found the episode bad, by ``assert`` or ``pytest.fail``."""
    if isinstance(error, AssertionError):
        return True
    if _is_skip(error) or not isinstance(error, pytest.fail.Exception):
        return False
    modules = {
        frame.f_globals.get("__name__") for frame, _ in traceback.walk_tb(error.__traceback__)
    }
    return "pytest_timeout" not in modules
