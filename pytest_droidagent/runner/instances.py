"""Gives each planned item the instance that it plays. Its id keeps the number of its trial."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..core.episode import Key
from ..core.errors import UsageError
from ..core.result import TaskKey
from ..gate import instances, rounds
from ..storage.results.baseline import read_baseline
from ..storage.results.result_set import ResultSet
from . import code, lone_round, options
from .cassettes import cassette_path
from .gating import task_of
from .option import OptionValues
from .plan import PlannedItem, trial_numbers, trials_of

#: The value of ``--droid-rotate`` that stands for the project's commit.
COMMIT = "HEAD"
_NO_ROTATION = "off"


@dataclass
class Choice:
    """The items with their instances, and what decided those."""

    plan: list[PlannedItem]
    #: By option, what a resumed run must share with this one to play the same instances.
    causes: dict[str, object] = field(default_factory=dict)
    #: What to tell the user before the first episode, if anything.
    text: str = ""


def choose(values: OptionValues, plan: Sequence[PlannedItem]) -> Choice:
    """Move each item to the instance that the baseline and the options ask for."""
    if values.is_typed(options.INSTANCE) and values.is_typed(options.TRIALS):
        raise UsageError(f"{options.INSTANCE.flag} plays one trial, so drop {options.TRIALS.flag}")
    number = values[options.ROUND]
    if number:
        return _for_round(values, plan, number)
    return _for_first_round(values, plan)


def _for_round(values: OptionValues, plan: Sequence[PlannedItem], number: int) -> Choice:
    """Move each task's one item to the instance that follows those of the earlier rounds."""
    baseline = lone_round.baseline_of(values)
    items = [item for item in plan if item.task]
    first_trials = [replace(item, trial=trial) for item in items for trial in trial_numbers(values)]
    first_round = _for_first_round(values, first_trials)
    played: dict[str, list[int]] = {}
    for item in first_round.plan:
        played.setdefault(item.nodeid, []).append(item.trial)
    moved = {item.nodeid: item for item in plan}
    for item in items:
        old = baseline.tasks[task_of(item)]
        instance = rounds.instance_in_round(old, played[item.nodeid], number)
        moved[item.nodeid] = replace(item, trial=item.trial if instance is None else instance)
    return Choice(list(moved.values()), first_round.causes, f"playing round {number} alone")


def _for_first_round(values: OptionValues, plan: Sequence[PlannedItem]) -> Choice:
    path = options.baseline_path(values)
    if path is None and values.is_typed(options.ROTATE) and not values[options.SAVE_BASELINE]:
        raise UsageError(f"{options.ROTATE.flag} has no effect without {options.BASELINE.flag}")
    plays_tasks = any(item.task for item in plan)
    is_pinned = values[options.INSTANCE] is not None
    if path is None or is_pinned or not (plays_tasks and path.exists()):
        return Choice(list(plan))

    baseline = read_baseline(path)
    trials = trials_of(values)
    if values[options.EXTEND_BASELINE]:
        chosen = instances.to_extend(baseline, trials)
        causes: dict[str, object] = {"the baseline to extend": baseline.digest}
        return Choice(_moved(plan, chosen), causes, "playing the instances after the baseline's")
    rotation, text = _rotation_of(values)
    if values[options.RECORD] == "replay":
        baseline = _with_cassettes(values, baseline)
    chosen = instances.to_compare(baseline, trials, rotation)
    return Choice(_moved(plan, chosen), {options.ROTATE.name: rotation}, text)


def _with_cassettes(values: OptionValues, baseline: ResultSet) -> ResultSet:
    """Give the baseline with only the trials that can be replayed, for each task that has some."""
    tasks = {}
    for key, task in baseline.tasks.items():
        recorded = [
            trial for trial in task.trials if cassette_path(values, Key(*key, trial.trial)).exists()
        ]
        tasks[key] = replace(task, trials=recorded or task.trials)
    return replace(baseline, tasks=tasks)


def _rotation_of(values: OptionValues) -> tuple[str | None, str]:
    """Give the text to rotate by, if there is one, and a line that says so."""
    key = values[options.ROTATE]
    if key is None or key.lower() == _NO_ROTATION:
        return None, ""
    if key.upper() == COMMIT:
        key = code.commit_of(values.root)
    if key is None:
        return None, "instances are not rotated, as the project has no git commit"
    return key, f"instances are rotated by {key}"


def _moved(plan: Sequence[PlannedItem], chosen: dict[TaskKey, list[int]]) -> list[PlannedItem]:
    moved = []
    for item in plan:
        own = chosen.get(TaskKey(item.suite, item.variant, item.task))
        moved.append(replace(item, trial=own[item.trial]) if own else item)
    return moved
