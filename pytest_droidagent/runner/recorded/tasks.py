"""The tasks of a recording, which need neither their code nor their apps."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from ...core.result import Result
from ...storage.recording import Recording
from ...tasks.instance import TaskInstance, TaskSpec
from .walk import Track

if TYPE_CHECKING:
    from ...tasks.task import Move
    from .device import RecordedDevice

#: A trace that names no budget is given this many turns for each of its actions and for its claim.
#: A black box takes four to tap a field, clear it, type and press Enter.
_TURNS_A_STEP = 4


def specs(recording: Recording) -> list[TaskSpec]:
    """Return the recording's tasks, sorted by name."""
    first_results = {result.task: result for result in reversed(recording.results)}
    return [_spec(first_results[name]) for name in sorted(first_results)]


def _spec(result: Result) -> TaskSpec:
    return TaskSpec(
        name=result.task,
        suite=result.suite,
        source=RecordedInstance,
        runner=RecordedInstance,
        max_steps=result.max_steps or _TURNS_A_STEP * ((result.actions or 0) + 1),
        apps=result.apps,
        difficulty=result.difficulty,
    )


class RecordedInstance(TaskInstance):
    """The instance whose episode a recorded device holds. Nothing is set up or checked."""

    device: RecordedDevice

    def require_apps(self) -> None:
        """Require none."""

    def setup(self) -> None:
        recorded = self.device.recorded
        self.goal = recorded.goal
        self.params = recorded.params
        self.seed = self.seed if recorded.seed is None else recorded.seed
        self.max_steps = recorded.max_steps or self.max_steps
        self.spec = replace(self.spec, optimal_steps=recorded.optimal_steps)

    def finished(self) -> bool:
        return self.device.follower.is_at_the_end()

    def check(self, answer: str | None) -> None:
        """Give no reward. The recording's comes from ``Follower.conclude``."""

    def teardown(self) -> None:
        """Undo nothing."""

    def solution(self) -> Iterable[Move]:
        """Return the recorded actions."""
        actions = [stage.step.action for stage in Track(self.device.recorded).stages]
        return [action.to_dict() for action in actions if action]
