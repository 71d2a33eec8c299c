"""Saves a run as a baseline: refuses one that would gate nothing, and tells what changed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..core.errors import UsageError
from ..core.result import mean_score
from ..core.words import listed, plural
from ..storage.results.baseline import read_baseline, save_baseline
from ..storage.results.result_set import ResultSet, TaskResults
from ..storage.summary import Saved
from . import reach, remarks
from .measures import ROUNDING
from .pairs import Pair, Pairing
from .routes import with_routes
from .rules import Rules


class Saving(NamedTuple):
    """What the run's summary stores of a save, and what the user is told."""

    saved: Saved
    text: str


def save(target: Path, shown: str, run: ResultSet, rules: Rules) -> Saving:
    """Write a run into the baseline at ``target``, which messages call ``shown``.

    Raises ``UsageError`` with the cause if the run is not fit to be a baseline.
    """
    if run.stopped:
        raise UsageError(f"the run stopped early: {run.stopped}")
    old = ResultSet(shown, {})
    with suppress(UsageError):  # there is none yet, or ``save_baseline`` says what is wrong
        old = read_baseline(target)
    _require_working_agent(run, old)
    run = replace(run, tasks={key: with_routes(task) for key, task in run.tasks.items()})
    saved = save_baseline(target, run)

    lines = _what_was_saved(shown, run, saved)
    pairing = Pairing.of(old, run)
    replaced = pairing.pairs + pairing.stale
    lines += _old_against_new(replaced)
    lines += remarks.model_swaps(old, run)
    warnings = _losses(replaced, rules) + _weaknesses(shown, old, saved, rules)
    lines += [f"Warning: {warning}" for warning in warnings]
    kept_others = len(saved.tasks) > len(_played(run))
    return Saving(Saved(saved.digest, old.digest if kept_others else None), "\n".join(lines))


def _played(run: ResultSet) -> list[TaskResults]:
    return [task for task in run.tasks.values() if task.trials]


def _require_working_agent(run: ResultSet, old: ResultSet) -> None:
    """Refuse the run of an agent that always raised or never acted. Any agent would match it."""
    played = _played(run)
    endings = Counter(ending for task in played for ending in task.endings)
    if not endings:  # nothing finished, or these are baselines, which were checked when saved
        return
    raised = Counter(remarks.first_line(text) for task in played for text in task.raised)
    cause = raised.most_common(1)[0][0] if raised else ""
    if set(endings) == {"raised"}:
        raise UsageError(f"the agent raised in every episode: {cause or 'see their traces'}")
    if any(task.acted or task.successes for task in played):
        return
    # An agent that gives up at once may be saved on purpose, but not over every pass there was.
    gave_up = endings["done"] or endings["infeasible"] or endings["ended"]
    passed_before = [key for key, task in old.tasks.items() if task.passes]
    erases_passes = bool(passed_before) and all(key in run.tasks for key in passed_before)
    if gave_up and (run.has_pass or not erases_passes):
        return
    text = f"the agent never acted on the device, in {plural(endings.total(), 'episode')}"
    raise UsageError(f"{text}. It raised {cause}" if cause else text)


def _what_was_saved(shown: str, run: ResultSet, saved: ResultSet) -> list[str]:
    played = _played(run)
    lines = [f"Saved {plural(len(played), 'task')} to {shown}: {_passes(played)} trials passed."]
    kept = len(saved.tasks) - len(played)
    if kept:
        lines.append(f"Kept its {plural(kept, 'other task')}.")
    errored = [key.task for key, task in run.tasks.items() if task.errors]
    if errored:
        lines.append(f"Left out the episodes that errored, of {listed(errored)}.")
    skipped = [key.task for key, task in run.tasks.items() if task.missing]
    if skipped:
        lines.append(f"Left out the trials that were skipped, of {listed(skipped)}.")
    models = saved.models()
    if models:
        lines.append(f"Its trials called {plural(len(models), 'model')}: {listed(models)}.")
    return lines


def _passes(tasks: Sequence[TaskResults]) -> str:
    return f"{sum(task.passes for task in tasks)} of {sum(len(task.trials) for task in tasks)}"


def _old_against_new(replaced: Sequence[Pair]) -> list[str]:
    if not replaced:
        return []
    before = _passes([pair.old for pair in replaced])
    now = _passes([pair.new for pair in replaced])
    return [f"Replaced {plural(len(replaced), 'task')}: {before} trials passed before, {now} now."]


def _losses(replaced: Sequence[Pair], rules: Rules) -> list[str]:
    """Word each task that got worse, or has fewer trials than it had."""
    found = []
    for pair in replaced:
        name = pair.key.task
        old = pair.old
        new = pair.new
        score_before = mean_score(old.trials) or 0
        score_now = mean_score(new.trials) or 0
        if new.passes / len(new.trials) < old.passes / len(old.trials):
            found.append(f"{name} got worse: passed {_passes([old])} before, {_passes([new])} now.")
        elif score_before - score_now > rules.tolerance + ROUNDING:
            found.append(
                f"{name} got worse: scored {score_before:.1f} before, {score_now:.1f} now."
            )
        if len(new.trials) < len(old.trials):
            found.append(
                f"{name} now has {plural(len(new.trials), 'trial')}, and had {len(old.trials)}."
            )
    return found


def _weaknesses(shown: str, old: ResultSet, saved: ResultSet, rules: Rules) -> list[str]:
    """Word what the saved baseline will not be able to gate."""
    found = []
    dropped = [key.task for key in old.tasks if key not in saved.tasks]
    if dropped:
        found.append(f"dropped {listed(dropped)}, of which this run has no trial.")
    if not saved.has_pass:
        found.append("no trial passed, so this baseline cannot show that an agent broke.")
    rules = replace(rules, tasks=len(saved.tasks))
    most_trials = max(len(task.trials) for task in saved.tasks.values())
    try:
        reach.require_reach(shown, most_trials, 1, rules)
    except UsageError as weakness:
        return [*found, str(weakness)]
    for key, task in saved.tasks.items():
        if not reach.can_confirm_break(len(task.trials), 1, rules):
            found.append(
                f"{key.task} has only {plural(len(task.trials), 'trial')}, too few to confirm "
                "that it broke. A run in which it fails will be inconclusive."
            )
    return found
