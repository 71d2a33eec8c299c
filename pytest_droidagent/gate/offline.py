"""The verdict on stored results, with no device and no further reruns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ..core.errors import UsageError, did_you_mean
from ..core.words import listed
from ..storage.run import RunFolder
from ..storage.samples.runs import ShardError, read_run
from ..storage.samples.sample import Sample, TaskKey
from ..storage.samples.sources import read_side
from .judge import judge, require_comparable
from .rules import Rules
from .verdict import Verdict


def compare(
    baseline: Sample,
    candidate: Sample,
    given: Mapping[str, Any] | None = None,
    variants: Sequence[str] | None = None,
) -> Verdict:
    """``given`` holds the rules that replace the defaults, or those of a gated run."""
    rules = Rules()
    if candidate.gating and candidate.gating.get("baseline") == baseline.digest and not variants:
        try:
            rules = TypeAdapter(Rules).validate_python(candidate.gating.get("rules"))
        except ValidationError as error:
            raise UsageError(f"{candidate.source}: the gate's rules are damaged: {error}") from None
    rules = replace(rules, **(given or {}))
    if not rules.confirms:  # reruns were played because of a failure, so they are no fair trials
        unbiased = {key: replace(record, reruns=[]) for key, record in candidate.tasks.items()}
        candidate = replace(candidate, tasks=unbiased)
    require_comparable(baseline, candidate)
    if variants or not baseline.kind == candidate.kind == "droidagent":
        baseline, candidate = _by_name(baseline, candidate, variants)
    return judge(baseline, candidate, rules)


def judge_run(folder: Path, baseline: Path) -> dict[str, Any]:
    """What ``run.json`` would hold under ``gate``, had the run been given this baseline."""
    try:
        old = read_side([str(baseline)])
    except ShardError as error:
        raise UsageError(f"{baseline}: {error}") from None
    old.runs = old.runs or saved_from(old, folder)
    return compare(old, read_run(folder)).to_dict()


def saved_from(baseline: Sample, neighbour: Path) -> list[str]:
    """The runs beside ``neighbour`` that wrote this baseline, which itself names no folder."""
    written: dict[str, tuple[str, str | None]] = {}
    for path in sorted(neighbour.resolve().parent.glob("*/run.json")):
        with suppress(UsageError, KeyError, TypeError):
            saved = RunFolder(path.parent).summary()["saved"]
            if saved["baseline"] != saved["updates"] or saved["baseline"] not in written:
                written[saved["baseline"]] = str(path.parent), saved["updates"]
    runs: list[str] = []
    digest: str | None = baseline.digest
    while digest in written:
        run, digest = written.pop(digest)
        runs.append(run)
    return runs


def _choose(sample: Sample, name: str) -> str:
    known = sample.variants
    exact = [v for v in known if name == v or v.endswith((f"[{name}]", f"::{name}"))]
    matches = exact or [variant for variant in known if name in variant]
    if len(matches) == 1 or known == [""]:
        return (matches or known)[0]
    raise UsageError(
        f"{sample.source} has {len(matches) or 'no'} variants that match {name!r}."
        f"{did_you_mean(name, known)} Its variants are {listed(known)}."
    )


def _by_name(
    baseline: Sample, candidate: Sample, variants: Sequence[str] | None
) -> tuple[Sample, Sample]:
    """Key both sides alike: by the task's name, in any letter case, within one variant of each."""
    sides = baseline, candidate
    if variants:
        chosen = [_choose(side, name) for side, name in zip(sides, variants, strict=True)]
    elif crowded := next((side for side in sides if len(side.variants) > 1), None):
        raise UsageError(
            f"{crowded.source} holds several variants, which are never pooled: "
            f"{listed(crowded.variants)}. Name one for each side with --variants."
        )
    else:
        chosen = ["".join(side.variants) for side in sides]
    keys: dict[str, TaskKey] = {}

    def rekey(side: Sample, variant: str) -> Sample:
        tasks = {}
        for key, record in side.tasks.items():
            if key.variant == variant:
                if baseline.kind != candidate.kind:  # other tools know of success alone
                    trials = [replace(trial, passed=trial.success) for trial in record.trials]
                    record = replace(record, trials=trials)
                tasks[keys.setdefault(key.task.casefold(), key)] = record
        source = f"{variant} of {side.source}" if variants and variant else side.source
        return replace(side, tasks=tasks, source=source)

    candidate_side = rekey(candidate, chosen[1])
    return rekey(baseline, chosen[0]), candidate_side
