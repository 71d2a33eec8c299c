"""Finds the stored episodes behind a baseline's trials, in the runs that the user names."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.errors import UsageError
from ..core.files import inside
from ..core.result import Result, Trial, final
from ..gate import offline
from ..storage.episodes import is_episode
from ..storage.results.conditions import agent_differences, differences
from ..storage.results.result_set import ResultSet
from ..storage.results.runs import of_run
from ..storage.run import SUMMARY, RunFolder, folder_of
from ..storage.summary import RunSummary

#: How deep in a folder runs are looked for. CI's artifacts are often ``DIR/run-1/run``.
_PATTERNS = (SUMMARY, f"*/{SUMMARY}", f"*/*/{SUMMARY}", f"*/*/*/{SUMMARY}")


@dataclass
class BaselineRun:
    """A stored run that played some of a baseline's trials."""

    path: Path
    summary: RunSummary
    #: The results that the baseline holds, and whose episodes are there. Traces are whole paths.
    results: list[Result]


def find(path: Path, baseline: ResultSet) -> list[BaselineRun]:
    """Give the runs in or at ``path`` that are behind the baseline, and those beside them.

    Raises ``UsageError`` with the cause if there is none.
    """
    named = _runs_in(folder_of(path))
    writers = [Path(each) for each in offline.saved_from(baseline, named[0])]
    found = []
    refusals = []
    for folder in named:
        try:
            found.append(_read(folder, baseline, wrote_it=folder in writers))
        except UsageError as refusal:
            refusals.append(refusal)
    if not found:
        raise refusals[0]
    for folder in writers:
        if folder not in named:
            with suppress(UsageError):  # the trials that it played then have no recording
                found.append(_read(folder, baseline, wrote_it=True))
    return found


def _runs_in(path: Path) -> list[Path]:
    """Give the run folder at a path, or else the nearest ones under it."""
    if not path.exists():
        raise UsageError("it does not exist")
    for pattern in _PATTERNS:
        runs = sorted((summary.parent.resolve() for summary in path.glob(pattern)), reverse=True)
        if runs:
            return runs
    raise UsageError(f"it is no run folder, and holds none: there is no {SUMMARY}")


def _read(folder: Path, baseline: ResultSet, *, wrote_it: bool) -> BaselineRun:
    """Read a run, or raise ``UsageError`` if it is not of the baseline's agent.

    A run that ``wrote_it`` may have trials that a later one replaced. Any other must agree with
    the baseline on each trial that both have.
    """
    summary = RunFolder(folder).read_summary()
    results = final(RunFolder(folder).results())
    if any(result.device.kind == "recorded" for result in results):
        raise UsageError("it was itself played on a recording")
    run = of_run(folder, summary, results)
    unlike = agent_differences(run, baseline) + differences(run, baseline)
    if unlike:
        raise UsageError(f"it is not the baseline's run: it was made with {'; '.join(unlike)}")
    held = []
    for result, trial in _with_baselines_trials(results, baseline):
        if _is_trial(result, trial):
            held.append(result)
        elif not wrote_it:
            raise UsageError(
                "it is not the baseline's run: "
                f"{result.task}-{result.trial} has another result there"
            )
    if not held:
        raise UsageError("it is not the baseline's run: they have no trial in common")
    stored = [replace(each, trace=str(inside(folder, each.trace))) for each in held if each.trace]
    stored = [result for result in stored if is_episode(Path(str(result.trace)))]
    if not stored:
        raise UsageError("its folder episodes is missing or empty")
    return BaselineRun(folder, summary, stored)


def _with_baselines_trials(
    results: list[Result], baseline: ResultSet
) -> Iterator[tuple[Result, Trial]]:
    """Yield each result for whose instance the baseline has a trial, with that trial."""
    for result in results:
        task = baseline.tasks.get(result.task_key)
        for trial in task.trials if task else ():
            if trial.trial == result.trial and Trial.of(result):
                yield result, trial


def _is_trial(result: Result, trial: Trial) -> bool:
    own = Trial.of(result)
    names = ("passed", "success", "score", "steps", "tokens", "goal")
    return all(getattr(own, name) == getattr(trial, name) for name in names)
