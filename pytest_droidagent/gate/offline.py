"""The verdict on stored results, with no device and no further reruns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ..core.errors import UsageError, did_you_mean
from ..core.result import TaskKey
from ..core.words import listed
from ..storage.results.joining import ShardError
from ..storage.results.readers import read_side
from ..storage.results.result_set import ResultSet
from ..storage.results.runs import of_folder
from ..storage.run import SUMMARY, RunFolder
from . import next_round
from .forecast import forecast
from .judge import judge, require_comparable
from .rules import Rules
from .verdict import Verdict


def compare(
    baseline: ResultSet,
    candidate: ResultSet,
    given: Mapping[str, Any] | None = None,
    variants: Sequence[str] | None = None,
) -> Verdict:
    """Give the verdict on two sets of stored results.

    ``given`` holds the rules that replace the defaults, or those of a gated run. ``variants``
    names the variant to take from each side.
    """
    rules = Rules() if variants else _rules_of_run(baseline, candidate)
    rules = replace(rules, **(given or {}))
    if not rules.confirms:  # reruns were played because of a failure, so they are no fair trials
        first_trials = {key: replace(task, reruns=[]) for key, task in candidate.tasks.items()}
        candidate = replace(candidate, tasks=first_trials)
    require_comparable(baseline, candidate)
    if baseline.kind != candidate.kind:
        baseline = _success_alone(baseline)
        candidate = _success_alone(candidate)
    if variants or not _have_the_same_keys(baseline, candidate):
        old_name, new_name = variants or (None, None)
        baseline = _one_variant(baseline, old_name)
        candidate = replace(_one_variant(candidate, new_name), arguments=None)
        baseline, candidate = _matched_by_name(baseline, candidate)
    if given and given.get("detect"):
        _require_power(baseline, candidate, rules)
    verdict = judge(baseline, candidate, rules)
    next_round.advise(verdict, baseline, candidate)
    return verdict


def _require_power(baseline: ResultSet, candidate: ResultSet, rules: Rules) -> None:
    """Raise ``UsageError`` where a run would be refused the fall that it is asked to detect."""
    if rules.strict:
        raise UsageError("the strict gate needs no further rounds, so leave out --detect")
    keys = [key for key in baseline.tasks if key in candidate.tasks]
    if keys:
        trials = max(candidate.tasks[key].episodes for key in keys)
        forecast(baseline, keys, trials or 1, rules)


def judge_run(folder: Path, baseline: Path) -> dict[str, Any]:
    """Return what ``run.json`` would hold under ``gate``, had the run been given this baseline."""
    try:
        old = read_side([str(baseline)])
    except ShardError as error:
        raise UsageError(f"{baseline}: {error}") from None
    old.runs = old.runs or saved_from(old, folder)
    return compare(old, of_folder(folder)).to_dict()


def saved_from(baseline: ResultSet, neighbour: Path) -> list[str]:
    """Find the runs beside ``neighbour`` that wrote this baseline, the latest first.

    The baseline names no folder, but a run stores the digest of what it wrote and of what it
    updated.
    """
    run_that_wrote: dict[str, str] = {}
    digest_before: dict[str, str | None] = {}
    for path in sorted(neighbour.resolve().parent.glob(f"*/{SUMMARY}")):
        try:
            saved = RunFolder(path.parent).read_summary().saved
        except UsageError:
            continue
        if saved is None:
            continue
        changed_nothing = saved.baseline == saved.updates
        if not (changed_nothing and saved.baseline in run_that_wrote):
            run_that_wrote[saved.baseline] = str(path.parent)
            digest_before[saved.baseline] = saved.updates
    runs = []
    digest: str | None = baseline.digest
    while digest in run_that_wrote:
        runs.append(run_that_wrote.pop(digest))
        digest = digest_before[digest]
    return runs


def _rules_of_run(baseline: ResultSet, candidate: ResultSet) -> Rules:
    """Return the rules by which the candidate was gated against this baseline, or the defaults."""
    if candidate.gating is None or candidate.gating.baseline != baseline.digest:
        return Rules()
    try:
        return TypeAdapter(Rules).validate_python(candidate.gating.rules)
    except ValidationError as error:
        raise UsageError(f"{candidate.source}: the gate's rules are damaged: {error}") from None


def _have_the_same_keys(baseline: ResultSet, candidate: ResultSet) -> bool:
    """Tell whether both sides file tasks as we do, as our runs and the CSV of their results do."""
    if baseline.kind == "droidagent" and candidate.kind == "droidagent":
        return True
    if len(baseline.variants) == 1 and len(candidate.variants) == 1:
        return False  # their names are enough, whatever the two variants are called
    return any(key.suite and key in candidate.tasks for key in baseline.tasks)


def _success_alone(side: ResultSet) -> ResultSet:
    """Count a trial as passed just when it succeeded, since other tools know of nothing else."""
    tasks = {}
    for key, task in side.tasks.items():
        trials = [replace(trial, passed=trial.success) for trial in task.trials]
        tasks[key] = replace(task, trials=trials)
    return replace(side, tasks=tasks)


def _one_variant(side: ResultSet, name: str | None) -> ResultSet:
    """Return the side's variant of this name. Without a name, it must have just one."""
    if name is None:
        if len(side.variants) > 1:
            raise UsageError(
                f"{side.source} holds several variants, which are never pooled: "
                f"{listed(side.variants)}. Name one for each side with --variants."
            )
        return side
    if side.variants == [""]:  # another tool's results, which name no variant
        return side
    variant = _find_variant(side, name)
    tasks = {key: task for key, task in side.tasks.items() if key.variant == variant}
    source = f"{variant} of {side.source}" if variant else side.source
    return replace(side, tasks=tasks, source=source)


def _find_variant(side: ResultSet, name: str) -> str:
    """Return the one variant that has this name, parameter or test, or else that contains it."""
    known = side.variants
    matches = [each for each in known if each == name or each.endswith((f"[{name}]", f"::{name}"))]
    if not matches:
        matches = [each for each in known if name in each]
    if len(matches) != 1:
        raise UsageError(
            f"{side.source} has {len(matches) or 'no'} variants that match {name!r}."
            f"{did_you_mean(name, known)} Its variants are {listed(known)}."
        )
    return matches[0]


def _matched_by_name(baseline: ResultSet, candidate: ResultSet) -> tuple[ResultSet, ResultSet]:
    """Give tasks of one name, in any letter case, the same key on both sides.

    Where a side has a name twice, as in two suites, the suite and the spelling must match too.
    """
    repeated: set[str] = set()
    for side in (baseline, candidate):
        times = Counter(key.task.casefold() for key in side.tasks)
        repeated.update(name for name in times if times[name] > 1)

    def identity(key: TaskKey) -> tuple[str, str]:
        name = key.task.casefold()
        return (key.suite, key.task) if name in repeated else ("", name)

    candidate_keys = {identity(key): key for key in candidate.tasks}
    tasks = {candidate_keys.get(identity(key), key): task for key, task in baseline.tasks.items()}
    return replace(baseline, tasks=tasks), candidate
