"""The gate's part in a run: it checks the baseline first, and gives the verdict or saves last."""

from __future__ import annotations

import os
import shlex
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from ..core.errors import UsageError
from ..core.result import Result, TaskKey
from ..core.route import Route
from ..core.words import listed, plural
from ..gate import (
    causes,
    digests,
    extending,
    judge,
    offline,
    reach,
    reruns,
    rounds,
    saving,
)
from ..gate.forecast import forecast
from ..gate.reruns import Rerun, Ruling
from ..gate.rounds import Round
from ..gate.rules import Rules
from ..gate.verdict import Verdict
from ..storage.results.baseline import kept_from, read_baseline
from ..storage.results.result_set import ResultSet
from ..storage.results.runs import of_run
from ..storage.summary import Gating, RunSummary
from . import baseline_runs, options
from .option import OptionValues
from .options import BASELINE, EXTEND_BASELINE, SAVE_BASELINE
from .plan import PlannedItem
from .states import state_path

_NEED_A_BASELINE = (
    options.GATE,
    options.ALPHA,
    options.TOLERANCE,
    options.DETECT,
    options.MAX_RERUNS,
    options.STEPS_TOLERANCE,
    options.TOKENS_TOLERANCE,
)


def task_of(item: PlannedItem) -> TaskKey:
    return TaskKey(item.suite, item.variant, item.task)


def rules_of(values: OptionValues) -> Rules:
    """Return a run's rules. A replay is deterministic, so it is judged strictly, with no reruns."""
    chosen = {name: values[option] for name, option in options.RULE_OPTIONS.items()}
    if values[options.RECORD] == "replay":
        chosen["mode"] = "strict"
    return Rules(**chosen, max_reruns=values[options.MAX_RERUNS])


class RunGate:
    """One run's baseline and rules. With no baseline and no floor, it asks for nothing."""

    def __init__(
        self, values: OptionValues, plan: Sequence[PlannedItem], summary: RunSummary
    ) -> None:
        self._values = values
        self._summary = summary
        self._trials = Counter(task_of(item) for item in plan if item.task)
        #: The episodes of this selection. A resumed run's summary holds the earlier ones too.
        self._episodes = {item.key for item in plan if item.task}
        summary.plan(self._episodes)
        #: The selected tasks that ``--droid-since`` has found no need to play.
        self._untouched = [task.key for task in summary.since.untouched] if summary.since else []
        self.rules = rules_of(values)
        #: The file to save the results in, or else the baseline to compare them with.
        self.target = values[SAVE_BASELINE]
        self.baseline: ResultSet | None = None
        #: The baseline's file, if the results are to be added to it once they have passed.
        self.extends = values[EXTEND_BASELINE]
        #: What further rounds may cost, to be said before any episode.
        self.forecast = ""
        #: The run's folder, once it is made.
        self.folder = Path()
        #: The tasks whose regression shows as a failed item.
        self.charged: set[TaskKey] = set()
        #: The ways in which the trials that this run will stand beside were observed.
        self.observation: tuple[str, ...] = ()

    def open(self, earlier: Sequence[Result]) -> None:
        """Read the baseline. Raises ``UsageError`` if this run could not be judged or saved."""
        values = self._values
        _require_one_baseline(values)
        path = options.baseline_path(values)
        for option in _NEED_A_BASELINE:
            if values.is_typed(option) and not (self.target or path):
                raise UsageError(f"{option.flag} has no effect without {BASELINE.flag}")
        if not (self._trials or self._summary.selected or self._is_shard or self._untouched):
            return
        if self.extends:
            _require_writable(self.extends, EXTEND_BASELINE.flag)
        if self.target:
            _require_writable(self.target, SAVE_BASELINE.flag)
            self.check_conditions(earlier, device_kinds=())
        elif path:
            self.baseline = self._read(path)
            self.check_conditions(earlier, device_kinds=())
            if self.extends:
                extending.require_further_instances(self.baseline, self._episodes)
            self._share_budget(self.baseline)
            self._plan_rounds(self.baseline)

    @property
    def _is_shard(self) -> bool:
        return self._summary.shard is not None and self._summary.shard[1] > 1

    def _read(self, path: Path) -> ResultSet:
        if not path.exists():
            raise UsageError(f"there is no baseline {path}. Save one with {SAVE_BASELINE.flag}.")
        baseline = replace(read_baseline(path), source=self.shown(path))
        self.observation = baseline.conditions.observation if baseline.conditions else ()
        return baseline

    def _share_budget(self, baseline: ResultSet) -> None:
        """Set how many tasks share the false alarms, and see that a broken one could be caught."""
        sharing = [baseline.tasks[key] for key in self._tasks_judged_together(baseline)]
        self.rules = replace(self.rules, tasks=len(sharing) or None)
        if any(key.of_test in self._trials for key in baseline.tasks):
            trials_before = max(len(old.trials) for old in sharing)
            trials_now = max(self._trials.values())
            reach.require_reach(baseline.source, trials_before, trials_now, self.rules)
        self._summary.gating = Gating(baseline.digest, asdict(self.rules))

    def _plan_rounds(self, baseline: ResultSet) -> None:
        """Word what ``--droid-detect`` may cost. Raises ``UsageError`` if it cannot be met."""
        values = self._values
        if self.rules.detect is None:
            return
        if values.is_typed(options.DETECT) and values.is_typed(options.GATE) and self.rules.strict:
            raise UsageError(
                f"the strict gate plays no further rounds, so leave out {options.DETECT.flag}"
            )
        if self.rules.strict:
            self.forecast = "a strict gate plays no further rounds"
        elif any(key.of_test in self._trials for key in baseline.tasks):
            trials = max(self._trials.values())
            keys = self._tasks_judged_together(baseline)
            try:
                self.forecast = forecast(baseline, keys, trials, self.rules)
            except UsageError as refusal:
                if values.is_typed(options.DETECT):
                    raise
                way_out = f"{options.DETECT.flag}=off overrides the ini file's {options.DETECT.key}"
                raise UsageError(f"{refusal} {way_out}.") from None
            if self._untouched:
                self.forecast += " That is for all tasks, and the untouched ones play none of it."
            if self._is_shard:
                self.forecast += " That is for all shards: droidagent compare asks for each round."

    def _tasks_judged_together(self, baseline: ResultSet) -> list[TaskKey]:
        """Give the baseline's tasks that were selected. A shard has to allow for all of them."""
        keys = {TaskKey(each.suite, each.variant, each.task) for each in self._summary.selected}
        keys.update(self._trials, self._untouched)
        return [key for key in baseline.tasks if self._is_shard or key.of_test in keys]

    def check_conditions(self, earlier: Sequence[Result], device_kinds: Collection[str]) -> None:
        """Raise ``UsageError`` if this run's trials could not stand beside the baseline's."""
        if not self._trials:
            return
        sample = self._sample(Path(), earlier)
        if sample.conditions and not sample.conditions.devices:  # no episode has shown them yet
            sample.conditions = replace(sample.conditions, devices=tuple(sorted(device_kinds)))
        if self.baseline and self.extends:
            extending.require_same_agent(self.baseline, sample)
        if self.baseline:
            judge.require_comparable(self.baseline, sample)
        elif self.target and kept_from(self.target, sample, set(self._trials)):
            conditions = read_baseline(self.target).conditions
            self.observation = conditions.observation if conditions else ()

    def _sample(self, folder: Path, results: Sequence[Result]) -> ResultSet:
        sample = of_run(folder, self._summary, results)
        return replace(sample, source=self.shown(folder))

    def unfinished(self, results: Sequence[Result]) -> str | None:
        """Word what an earlier, wider selection of a resumed run has left to play, if anything."""
        left = sorted(self._summary.unplayed(results) - self._episodes)
        if not left:
            return None
        return (
            f"it was resumed with a narrower selection, which leaves {plural(len(left), 'episode')}"
            f" unfinished, of {listed(key.task for key in left)}"
        )

    def shown(self, path: Path) -> str:
        """Give a path as the user would type it."""
        with suppress(ValueError):  # it is on another drive
            return os.path.relpath(path, self._values.working_folder)
        return str(path)

    @property
    def plays_rounds(self) -> bool:
        """Whether this run may play further rounds. One shard cannot tell if they are needed."""
        return self.baseline is not None and self.rules.plays_rounds and not self._is_shard

    def suite_is_worse(self, results: Sequence[Result]) -> bool:
        if self.baseline is None or self.rules.strict:
            return False
        return rounds.suite_is_worse(self.baseline, self._sample(Path(), results), self.rules)

    def next_round(self, results: Sequence[Result]) -> Round | None:
        if self.baseline is None or not self.plays_rounds:
            return None
        return rounds.next_round(self.baseline, self._sample(Path(), results), self.rules)

    def suspects(self, results: Sequence[Result]) -> dict[TaskKey, str]:
        """Give the charge against each test that did worse in a suite that is worse as a whole."""
        if self.baseline is None:
            return {}
        candidate = self._sample(Path(), results)
        verdict = judge.judge(self.baseline, candidate, self.rules, explain=False)
        worse_variants = {change.variant for change in verdict.changes if change.regressed}
        charges: dict[TaskKey, str] = {}
        for task in [*verdict.regressed, *verdict.unconfirmed]:
            key = TaskKey(task.suite, task.variant, task.task)
            if task.variant in worse_variants and key.of_test not in charges:
                own_results = [result for result in results if result.task_key == key]
                partings = causes.of_reruns(self.baseline, self.folder, own_results)
                charge = f"the suite as a whole got worse, and {task.task} {task.text}"
                charges[key.of_test] = "\n".join([charge, *partings])
        return charges

    def is_settled(self, task_results: Sequence[Result]) -> bool:
        """Say whether the ruling on a task is final, now that all its first trials are in."""
        if self.baseline is None:
            return True
        return reruns.is_settled(
            self.baseline, self.rules, task_results, rounds_may_follow=self.plays_rounds
        )

    def next_reruns(self, task_results: Sequence[Result]) -> list[Rerun]:
        if self.baseline is None:
            return []
        return reruns.next_reruns(self.baseline, self.rules, task_results)

    def rule_on(
        self, item_results: Sequence[Result], task_results: Sequence[Result], *, complete: bool
    ) -> Ruling:
        """Say how to report an item. ``complete`` says whether all its task's trials are in."""
        if self.target:
            return Ruling(excuse="recorded in the baseline")
        if self.baseline is None:
            return Ruling()
        results = item_results if self.rules.strict else task_results
        ruling = reruns.rule_on(self.baseline, self.rules, results, complete=complete)
        self.charged.update(ruling.regressed)
        if ruling.charge:
            partings = causes.of_reruns(self.baseline, self.folder, results)
            return ruling._replace(charge="\n".join([ruling.charge, *partings]))
        return ruling

    def routes_of(self, key: TaskKey) -> list[Route]:
        """Give the routes that the baseline's passes took through a task."""
        old = self.baseline.tasks.get(key) if self.baseline else None
        return old.routes if old else []

    def verdict(
        self, folder: Path, results: Sequence[Result], other_failures: Sequence[str] = ()
    ) -> Verdict | None:
        """Judge the finished run, if there is a baseline or a floor to judge it by.

        ``other_failures`` word whatever else fails the job.
        """
        if self.baseline is None and not self.rules.has_floor:
            return None
        if self.baseline:
            self.baseline.runs = self._runs_behind(self.baseline, folder)
        candidate = self._sample(folder, results)
        verdict = judge.judge(
            self.baseline,
            candidate,
            self.rules,
            self._values.episode_arguments(),
            other_failures=other_failures,
        )
        if self.baseline and self._values[options.RECORD] == "replay":
            verdict.notes.append(
                "A replay is deterministic: it is judged strictly, with no reruns."
            )
        return verdict

    def _runs_behind(self, baseline: ResultSet, folder: Path) -> list[str]:
        """Find the runs that have the baseline's screens: ``--droid-since``, or beside this one."""
        recording = self._values[options.SINCE]
        if recording:
            with suppress(UsageError):  # the verdict says why the recording is of no use
                return [str(run.path) for run in baseline_runs.find(recording, baseline)]
        return offline.saved_from(baseline, folder)

    def is_shown_by_items(self, verdict: Verdict) -> bool:
        """Say whether all that is wrong in a verdict shows as failed items already."""
        regressed = {TaskKey(task.suite, task.variant, task.task) for task in verdict.regressed}
        return self.baseline is not None and not verdict.reasons and regressed <= self.charged

    def save(
        self, target: Path, folder: Path, results: Sequence[Result], *, states_updated: bool
    ) -> str:
        """Write the finished run into a baseline, and give what there is to tell of it."""
        sample = self._sample(folder, results)
        shown = self.shown(target)
        if self._is_shard and not sample.tasks:
            return f"This shard has no task, so {shown} is left as it is."
        if states_updated:
            for key, record in sample.tasks.items():
                states = digests.of_states(state_path(self._values, key.suite, key.task))
                record.digests = record.digests | {"state file": states}
        self._summary.saved, text = saving.save(target, shown, sample, self.rules)
        return text

    def extend(self, folder: Path, results: Sequence[Result], verdict: Verdict) -> str:
        """Add the judged run to its baseline, and give what there is to tell of it."""
        if not (self.extends and self.baseline):
            return ""
        if self._is_shard:
            return (
                f"One shard does not extend {self.baseline.source}. Join all the shards with: "
                f"droidagent compare --extend-baseline {shlex.quote(self.baseline.source)} SHARDS"
            )
        sample = self._sample(folder, results)
        self._summary.saved, text = extending.extend(self.extends, self.baseline, sample, verdict)
        return text


def _require_one_baseline(values: OptionValues) -> None:
    """Refuse options that name a baseline for different purposes. The ini file's gives way."""
    given = [option for option in (SAVE_BASELINE, EXTEND_BASELINE) if values[option]]
    if values.is_typed(BASELINE) and values[BASELINE] != values[EXTEND_BASELINE]:
        given.append(BASELINE)
    if len(given) > 1:
        raise UsageError(f"{given[0].flag} and {given[1].flag} are for different runs; give one")


def _require_writable(target: Path, flag: str) -> None:
    folder = next(parent for parent in target.parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise UsageError(f"{flag}: cannot write in {folder}")
