"""Finds out whether the checks of some tasks can be trusted."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from ..agents import stepping
from ..agents.live import LiveEpisode
from ..agents.scripted import Idle, Scripted
from ..core.episode import ENDINGS, Episode
from ..core.errors import DeviceError, TaskError, TaskUnavailable
from ..core.score import Scoring
from ..devices.device import Device
from ..devices.link import DeviceCommandError
from ..tasks.instance import TaskInstance, TaskSpec
from .episode import new_episode, run_episode

Rule = Literal["set-up", "idle", "solution", "tear-down"]
RULES: tuple[Rule, ...] = ("set-up", "idle", "solution", "tear-down")

#: What one task can leave behind for another, as far as it can be listed cheaply.
_FOOTPRINT = (
    "for table in global secure system; do settings list $table; done; pm list packages;"
    " find /sdcard/ /data/local/tmp -path /sdcard/Android -prune -o ! -name '*droidagent*' -print"
)


@dataclass
class Verdict:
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

    #: Gives the device, ready for an episode.
    ready: Callable[[], Device]
    seed: int
    trials: int
    #: The reward of a task that has no check.
    judge: Callable[[TaskInstance, Episode], float | None]
    #: Is told of each task as its turn comes, twice in all.
    progress: Callable[[TaskSpec], object] = lambda spec: None

    def run(self, specs: Sequence[TaskSpec]) -> list[Verdict]:
        verdicts = [Verdict(spec) for spec in specs]
        found_at_first: dict[str, set[str]] = {}
        #: For each line of the footprint, the last task after which it was new.
        left_by: dict[str, Verdict] = {}
        footprint, previous = self._footprint(), None
        for verdict in [*reversed(verdicts), *verdicts]:
            self.progress(verdict.spec)
            try:
                if (name := verdict.spec.name) not in found_at_first:
                    found_at_first[name] = footprint
                    self._examine(verdict)
                elif previous and (trouble := self._repeat(verdict)):
                    news = footprint - found_at_first[name]
                    _blame(verdict, trouble, {line: left_by[line] for line in news}, previous)
                before, footprint = footprint, self._footprint()
            except DeviceError as error:  # what has been found so far is still worth having
                verdict.error = verdict.error or str(error)
                continue
            left_by |= dict.fromkeys(footprint - before, verdict)
            previous = verdict if verdict.tried else previous
        return verdicts

    def _footprint(self) -> set[str]:
        return set(self.ready().shell(_FOOTPRINT).splitlines())

    def _examine(self, verdict: Verdict) -> None:
        skips = []
        for trial in range(self.trials):
            try:
                findings = self._try(verdict, trial)
                if not findings and (again := self._try(Verdict(verdict.spec), trial, solve=False)):
                    findings["tear-down"] = f"when it is set up again, {_first(again)}"
            except TaskUnavailable as reason:
                skips.append(str(reason))
                continue
            verdict.tried.add("tear-down")
            for rule, text in findings.items():
                verdict.findings.setdefault(rule, f"{text} (trial {trial})")
            if "tear-down" in findings:  # later trials would show only what this one left
                break
        verdict.skipped = skips[0] if len(skips) == self.trials else None

    def _repeat(self, verdict: Verdict) -> str | None:
        """What has gone wrong with a task that was sound."""
        if verdict.findings or verdict.skipped or verdict.error:
            return None
        try:
            findings = self._try(Verdict(verdict.spec), 0)
        except TaskUnavailable:
            return None
        return _first(findings) if findings else None

    def _try(self, verdict: Verdict, trial: int, *, solve: bool = True) -> dict[Rule, str]:
        """One set-up for doing nothing, and another for the solution."""
        findings: dict[Rule, str] = {}
        rule: Rule = "set-up"
        try:
            with (task := verdict.spec.instance(self.ready(), self.seed, trial)).active():
                if (reward := task.check(None)) is not None:
                    verdict.tried.add(rule)
                if reward:
                    findings[rule] = f"the check gives {reward:g} right after the set-up"
                verdict.tried.add(rule := "idle")
                if not (episode := self._play(task, Idle())).declared_over:
                    findings[rule] = f"idle could not be tried: {_failure(episode)}"
                elif episode.success:
                    findings[rule] = "an agent that does nothing passes"
                    verdict.idle_passes.append(trial)
                solve = solve and task.solution() is not None
                rule = "tear-down"
            if solve:
                with (task := verdict.spec.instance(self.ready(), self.seed, trial)).active():
                    verdict.tried.add(rule := "solution")
                    if not (episode := self._play(task, Scripted(task.solution() or ()))).success:
                        findings[rule] = f"the solution fails: {_failure(episode)}"
                    rule = "tear-down"
        except (TaskError, DeviceCommandError) as error:
            findings[rule] = str(error)
        return findings

    def _play(self, task: TaskInstance, agent: Idle | Scripted) -> Episode:
        live = LiveEpisode(new_episode(task), task, keep=lambda screen: screen)
        run_episode(
            live, lambda: stepping.play(agent.step, live), Scoring(), partial(self.judge, task)
        )
        return live.episode


def _first(findings: dict[Rule, str]) -> str:
    return next(iter(findings.values()))


def _failure(episode: Episode) -> str:
    if episode.declared_over:
        invalid = next((f"; step {step}" for step in episode.steps if step.error), "")
        return f"after its last move the check gives {episode.checked:g}{invalid}"
    return episode.error or f"{ENDINGS[episode.ending]} ({episode.max_steps})"


def _blame(victim: Verdict, trouble: str, news: dict[str, Verdict], previous: Verdict) -> None:
    """Name whoever changed the device since the victim was sound; or else the task before it."""
    text = f"{victim.spec.name} was sound before this task had run; afterwards {trouble}"
    suspects = {verdict.spec.name: verdict for verdict in news.values()}
    for suspect in suspects.values():
        left = ", ".join(sorted(line for line in news if news[line] is suspect)[:3])
        suspect.findings.setdefault("tear-down", f"{text}. It left {left}")
    if not suspects:
        previous.findings.setdefault("tear-down", f"{text}. An earlier task may be the cause")
