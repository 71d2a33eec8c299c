"""What a verdict says of the tasks that it could not compare."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..core.result import TaskKey
from ..core.words import listed, plural
from ..storage.results.conditions import differences
from ..storage.results.result_set import ResultSet
from .pairs import Pair, Pairing


def doubts(pairing: Pairing, baseline: ResultSet, candidate: ResultSet) -> list[str]:
    """Return the sentences on what was left out that keep the run from passing."""
    found = []
    # The kind of a remote worker's device is known only once it has played.
    unlike = differences(baseline, replace(candidate, tasks={}))
    if unlike:
        found.append(f"The baseline was made with {'; '.join(unlike)}.")
    if pairing.skipped:
        skipped = _names(pairing.skipped)
        found.append(f"Tasks of the baseline were selected, but skipped: {skipped}.")
    if not pairing.pairs:
        text = "No task that was played is in common with the baseline."
        if pairing.new and set(baseline.variants).isdisjoint(candidate.variants):
            text += f" It holds {listed(baseline.variants)}, not {listed(candidate.variants)}."
        found.append(text)
    return found


def notes(pairing: Pairing, baseline: ResultSet, candidate: ResultSet) -> list[str]:
    """Return the sentences on what was left out that decide nothing."""
    found = []
    if pairing.errored:
        found.append(f"Not compared, as every episode errored: {_names(pairing.errored)}.")
    if pairing.new:
        found.append(f"Not in the baseline, and so not compared: {_names(pairing.new)}.")
    failed = []
    for key in pairing.new + [pair.key for pair in pairing.stale]:
        task = candidate.tasks[key]
        if task.passes < len(task.trials):
            failed.append(key)
    if failed:
        found.append(f"Failed, with no baseline to excuse it: {_names(failed)}.")
    if pairing.absent and not candidate.shard:
        found.append(f"Not run: {plural(len(pairing.absent), 'task')} of the baseline.")
    before, now = baseline.conditions, candidate.conditions
    if before and now and not set(now.images) <= set(before.images):
        found.append(f"The system image was {listed(before.images)}, and is {listed(now.images)}.")
    return found


def refresh_command(
    baseline: ResultSet, stale: Sequence[Pair], arguments: Sequence[str]
) -> str | None:
    """Return the command that saves the stale tasks again, as the baseline was made.

    Of the run's own ``arguments``, it keeps those that the baseline says nothing of.
    """
    made = baseline.conditions
    if not stale or made is None:
        return None
    last_trial = max(task.trials[-1].trial for task in baseline.tasks.values() if task.trials)
    flags = {
        "--droid-suite": ",".join(made.suites),
        "--droid-agent": made.agent,
        "--droid-seed": made.seed,
        "--droid-max-steps": made.max_steps,
        "--droid-tasks": ",".join(dict.fromkeys(pair.key.task for pair in stale)),
        "--droid-trials": last_trial + 1,
    }
    words = [f"{flag}={value}" for flag, value in flags.items() if value is not None]
    words += [word for word in arguments if word.partition("=")[0] not in flags]
    is_run_folder = baseline.source in baseline.runs
    target = "baseline.json" if is_run_folder else baseline.source
    return shlex.join(["pytest", *words, "--droid-save-baseline", target])


def _names(keys: Iterable[TaskKey]) -> str:
    return listed(key.task for key in keys)
