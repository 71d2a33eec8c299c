"""A cause of failures, as plain data. The verdict holds it."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Parted:
    """Where an episode left the baseline's route, in words."""

    #: The place among the episode's steps and screens, from 0, and the step's number.
    index: int
    step: int
    did: str
    baseline_did: str
    #: The instance of the route. If it is another, names and text are carried over by the goals.
    baseline_trial: int
    same_instance: bool

    def __str__(self) -> str:
        baseline = "the baseline"
        if not self.same_instance:
            baseline += f"'s trial {self.baseline_trial}"
        return f"step {self.step}: {self.did} ({baseline}: {self.baseline_did})"


@dataclass(frozen=True)
class Failure:
    """An episode that failed."""

    suite: str
    variant: str
    task: str
    trial: int
    rerun: int
    #: The episode's folder, relative to its run.
    trace: str | None
    parting: Parted | None
    #: How it ended.
    story: str

    def __str__(self) -> str:
        name = f"{self.task}-{self.trial}"
        if self.rerun:
            name += f" (rerun {self.rerun})"
        return f"{name}, {self.parting}" if self.parting else f"{name}: {self.story}"


@dataclass(frozen=True)
class Cause:
    """What some failed episodes share."""

    summary: str
    #: The names of their tasks, the one with the most of them first.
    tasks: list[str]
    #: Their number, with the gate's reruns.
    episodes: int
    example: Failure
    failures: list[Failure]
