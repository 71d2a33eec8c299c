"""Writes a finished run into a baseline."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...core.errors import UsageError
from ...gate import digests, reach, wording
from ...storage.samples.baseline import read_baseline, save_baseline
from ...storage.samples.sample import Sample
from ..run import Run
from ..states import state_path
from . import rules


def save(run: Run, sample: Sample, target: Path, shown: str) -> str:
    """Gives what there is to tell of it."""
    if sample.stopped:
        raise UsageError(f"the run stopped early: {sample.stopped}")
    if run.config.getoption("update_snapshots", False):
        for key, record in sample.tasks.items():
            states = digests.of_states(state_path(run.config, key.suite, key.task))
            record.digests = record.digests | {"state file": states}
    previous = None
    with suppress(UsageError):
        previous = read_baseline(target).digest
    saved = save_baseline(target, sample)
    partial = len(saved.tasks) > sum(bool(record.trials) for record in sample.tasks.values())
    run.summary["saved"] = {"baseline": saved.digest, "updates": previous if partial else None}
    text = wording.of_saving(shown, sample, saved)
    trials = max(len(record.trials) for record in saved.tasks.values())
    try:
        reach.require_reach(shown, trials, 1, replace(rules(run.config), tasks=len(saved.tasks)))
    except UsageError as weakness:
        text += f"\nWarning: {weakness}"
    return text
