"""Finds out whether the checks of some tasks can be trusted."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Literal

from ..agents.scripted import Idle, Scripted
from ..core.episode import ENDINGS, Episode
from ..core.errors import DeviceError, TaskError, TaskUnavailable
from ..devices.link import DeviceCommandError
from ..tasks.instance import TaskInstance, TaskSpec
from .attempt import Attempt, Case
from .episode import Engine

Rule = Literal["set-up", "idle", "solution", "tear-down"]
RULES: tuple[Rule, ...] = ("set-up", "idle", "solution", "tear-down")

#: What one task can leave behind for another, as far as it can be listed cheaply.
_FOOTPRINT = (
    "for table in global secure system; do settings list $table; done; pm list packages;"
    " find /sdcard/ /data/local/tmp -path /sdcard/Android -prune -o ! -name '*droidagent*' -print"
)


@dataclass
class TaskAudit:
    """What the audit found of one task."""

    spec: TaskSpec
    #: The rules that were tried, and what is wrong under those that were broken.
    tried: set[Rule] = field(default_factory=set)
    findings: dict[Rule, str] = field(default_factory=dict)
    #: The trials that ``idle`` passed.
    idle_passes: list[int] = field(default_factory=list)
    skipped: str | None = None
    #: How the device failed while it was this task's turn.
    error: str | None = None


@dataclass
class Audit:
    """Takes the tasks last to first, and then once more in their order.

    So each is tried both before and after those that precede it in a run.
    """

    engine: Engine
    trials: int
    #: Is told of each task as its turn comes, twice in all.
    progress: Callable[[TaskSpec], object] = lambda spec: None

    def run(self, specs: Sequence[TaskSpec]) -> list[TaskAudit]:
        audits = [TaskAudit(spec) for spec in specs]
        footprints_at_first: dict[str, set[str]] = {}
        #: For each line of the footprint, the last task after which it was new.
        left_by: dict[str, TaskAudit] = {}
        footprint = self._footprint()
        previous = None
        for audit in [*reversed(audits), *audits]:
            self.progress(audit.spec)
            name = audit.spec.name
            try:
                if name not in footprints_at_first:
                    footprints_at_first[name] = footprint
                    self._examine(audit)
                elif previous:
                    new_lines = footprint - footprints_at_first[name]
                    self._try_again(audit, {line: left_by[line] for line in new_lines}, previous)
                footprint_after = self._footprint()
            except DeviceError as error:  # what has been found so far is still worth having
                audit.error = audit.error or str(error)
                continue
            left_by |= dict.fromkeys(footprint_after - footprint, audit)
            footprint = footprint_after
            if audit.tried:
                previous = audit
        return audits

    def _footprint(self) -> set[str]:
        return set(self.engine.ready_device().shell(_FOOTPRINT).splitlines())

    def _examine(self, audit: TaskAudit) -> None:
        """Try every rule on each of a task's trials."""
        skips = []
        for trial in range(self.trials):
            try:
                findings = self._try(audit, trial)
                if not findings:
                    again = self._try(TaskAudit(audit.spec), trial, solve=False)
                    if again:
                        findings["tear-down"] = f"when it is set up again, {_first(again)}"
            except TaskUnavailable as reason:
                skips.append(str(reason))
                continue
            audit.tried.add("tear-down")
            for rule, text in findings.items():
                audit.findings.setdefault(rule, f"{text} (trial {trial})")
            if "tear-down" in findings:  # later trials would show only what this one left
                break
        if len(skips) == self.trials:
            audit.skipped = skips[0]

    def _try_again(
        self, audit: TaskAudit, left_by: dict[str, TaskAudit], previous: TaskAudit
    ) -> None:
        """Try a sound task after the others, and blame their tear-downs if it no longer is."""
        if audit.findings or audit.skipped or audit.error:
            return
        try:
            findings = self._try(TaskAudit(audit.spec), trial=0)
        except TaskUnavailable:
            return
        if findings:
            _blame(audit, _first(findings), left_by, previous)

    def _try(self, audit: TaskAudit, trial: int, *, solve: bool = True) -> dict[Rule, str]:
        """Set an instance up once for doing nothing, and once more for its solution."""
        findings: dict[Rule, str] = {}
        rule: Rule = "set-up"  # what a task that raises is found to have broken
        try:
            with self._set_up(audit.spec, trial) as task:
                findings |= _try_set_up(audit, task)
                rule = "idle"
                findings |= self._try_idle(audit, task)
                has_solution = solve and task.solution() is not None
                rule = "tear-down"
            if has_solution:
                with self._set_up(audit.spec, trial) as task:
                    rule = "solution"
                    findings |= self._try_solution(audit, task)
                    rule = "tear-down"
        except (TaskError, DeviceCommandError) as error:
            findings[rule] = str(error)
        return findings

    def _set_up(self, spec: TaskSpec, trial: int) -> AbstractContextManager[TaskInstance]:
        return self.engine.set_up(Case(spec, trial), self.engine.ready_device(spec))

    def _try_idle(self, audit: TaskAudit, task: TaskInstance) -> dict[Rule, str]:
        audit.tried.add("idle")
        episode = self.engine.play(Idle(), task, Attempt())
        if not episode.declared_over:
            return {"idle": f"idle could not be tried: {_failure(episode)}"}
        if episode.success:
            audit.idle_passes.append(task.trial)
            return {"idle": "an agent that does nothing passes"}
        return {}

    def _try_solution(self, audit: TaskAudit, task: TaskInstance) -> dict[Rule, str]:
        audit.tried.add("solution")
        episode = self.engine.play(Scripted(task.solution() or ()), task, Attempt())
        if not episode.success:
            return {"solution": f"the solution fails: {_failure(episode)}"}
        return {}


def _try_set_up(audit: TaskAudit, task: TaskInstance) -> dict[Rule, str]:
    reward = task.check(None)
    if reward is not None:
        audit.tried.add("set-up")
    if reward:
        return {"set-up": f"the check gives {reward:g} right after the set-up"}
    return {}


def _first(findings: dict[Rule, str]) -> str:
    return next(iter(findings.values()))


def _failure(episode: Episode) -> str:
    """Say why an episode did not succeed."""
    if not episode.declared_over:
        return episode.error or f"{ENDINGS[episode.ending]} ({episode.max_steps})"
    text = f"after its last move the check gives {episode.checked:g}"
    invalid_steps = [step for step in episode.steps if step.error]
    if invalid_steps:
        text += f"; step {invalid_steps[0]}"
    return text


def _blame(
    victim: TaskAudit, trouble: str, left_by: dict[str, TaskAudit], previous: TaskAudit
) -> None:
    """Blame the tasks that changed the device since the victim was sound, or else the last one."""
    text = f"{victim.spec.name} was sound before this task had run; afterwards {trouble}"
    suspects = {audit.spec.name: audit for audit in left_by.values()}
    for suspect in suspects.values():
        left = sorted(line for line in left_by if left_by[line] is suspect)
        suspect.findings.setdefault("tear-down", f"{text}. It left {', '.join(left[:3])}")
    if not suspects:
        previous.findings.setdefault("tear-down", f"{text}. An earlier task may be the cause")
