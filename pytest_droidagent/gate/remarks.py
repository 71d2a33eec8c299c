"""What a verdict tells beside its answer: what else changed, and how to update the baseline."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from ..core.result import TaskKey
from ..core.words import listed
from ..storage.results.result_set import ResultSet, exception_digest

_LONGEST_EXCEPTION = 200


def new_exceptions(baseline: ResultSet | None, candidate: ResultSet) -> list[str]:
    """Word each exception that the agent raised on a task, and did not raise in the baseline."""
    old_tasks = baseline.tasks if baseline else {}
    texts: dict[str, str] = {}
    task_names: dict[str, list[str]] = {}
    for key, task in candidate.tasks.items():
        known = old_tasks[key].exceptions if key in old_tasks else []
        for text in task.raised:
            digest = exception_digest(text)
            if digest not in known:
                texts.setdefault(digest, first_line(text))
                task_names.setdefault(digest, []).append(key.task)
    return [f"{listed(task_names[digest])}: {text}" for digest, text in texts.items()]


def first_line(exception: str) -> str:
    """Return as much of an exception's text as fits into a sentence."""
    return exception.partition("\n")[0][:_LONGEST_EXCEPTION]


def notes(baseline: ResultSet | None, candidate: ResultSet) -> list[str]:
    """Return the sentences on the run's circumstances, which decide nothing."""
    found = []
    before = baseline.conditions if baseline else None
    now = candidate.conditions
    if baseline:
        found += model_swaps(baseline, candidate)
    if before and before.images and now and not set(now.images) <= set(before.images):
        found.append(f"The system image was {listed(before.images)}, and is {listed(now.images)}.")
    if candidate.spent and candidate.spent.is_measured:
        found.append(f"The whole run spent {candidate.spent}.")
    if now and "simulated" in now.devices:
        found.append("These scores are from the simulated phone.")
    return found


def model_swaps(old: ResultSet, new: ResultSet) -> list[str]:
    """Word it if the tasks that both sides have called other models than they did."""
    shared = [key for key in new.tasks if key in old.tasks]
    before = old.models(shared)
    now = new.models(shared)
    if not before or not now or before == now:
        return []
    return [f"The model changed: the baseline called {listed(before)}, this run {listed(now)}."]


def saving_command(
    baseline: ResultSet, keys: Sequence[TaskKey], arguments: Sequence[str]
) -> str | None:
    """Return the command that saves these tasks into the baseline, as the baseline was made.

    Of the run's own ``arguments``, it keeps those that the baseline says nothing of.
    """
    made = baseline.conditions
    trials = max((len(task.trials) for task in baseline.tasks.values()), default=0)
    if not keys or made is None or not trials:
        return None
    suites = [*made.suites, *(key.suite for key in keys if key.suite)]
    flags = {
        "--droid-suite": ",".join(dict.fromkeys(suites)),
        "--droid-agent": made.agent,
        "--droid-seed": made.seed,
        "--droid-max-steps": made.max_steps,
        "--droid-tasks": ",".join(dict.fromkeys(key.task for key in keys)),
        "--droid-trials": trials,
    }
    words = [f"{flag}={value}" for flag, value in flags.items() if value is not None]
    words += [word for word in arguments if word.partition("=")[0] not in flags]
    is_run_folder = baseline.source in baseline.runs
    target = "baseline.json" if is_run_folder else baseline.source
    return shlex.join(["pytest", *words, "--droid-save-baseline", target])
