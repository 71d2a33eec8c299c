"""Adds a run's trials to the baseline that it passed against, so that the gate gets sharper."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..core.episode import Key
from ..core.errors import UsageError
from ..core.result import TaskKey
from ..core.words import listed, plural
from ..storage.results.baseline import read_baseline, write_baseline
from ..storage.results.conditions import agent_differences
from ..storage.results.result_set import ResultSet, TaskResults
from ..storage.summary import Saved
from .pairs import Pair, Pairing
from .routes import with_routes
from .saving import Saving
from .verdict import Verdict

#: The most trials that extending leaves to a task. The oldest go first.
MAX_TRIALS = 20


def require_same_agent(baseline: ResultSet, run: ResultSet) -> None:
    """Raise ``UsageError`` if the run's trials would be another agent's or model's."""
    found = agent_differences(baseline, run)
    if found:
        raise UsageError(
            f"the baseline {baseline.source} was made with {'; '.join(found)}. Only the same agent "
            "and model can extend it. Save a new one with --droid-save-baseline."
        )


def extend(target: Path, baseline: ResultSet, run: ResultSet, verdict: Verdict) -> Saving:
    """Add the run's trials to the file ``target``, from which ``baseline`` was read.

    ``verdict`` is that of the run against it. Raises ``UsageError`` with the cause if the run is
    not fit to join the baseline.
    """
    require_same_agent(baseline, run)
    if verdict.verdict == "regression":
        raise UsageError("this run is a regression, and would lower the bar for those that follow")
    if verdict.verdict != "pass":
        raise UsageError("this run is inconclusive, so it may hide a regression")
    if read_baseline(target).digest != baseline.digest:
        raise UsageError("the file has changed since this run began")
    pairing = Pairing.of(baseline, run)
    require_further_instances(
        baseline, [Key(*pair.key, pair.new.trials[0].trial) for pair in pairing.pairs]
    )

    grown = {pair.key: _grown(pair) for pair in pairing.pairs}
    extended = replace(baseline, tasks=baseline.tasks | grown)
    if baseline.conditions and run.conditions:
        images = sorted({*baseline.conditions.images, *run.conditions.images})
        extended.conditions = replace(baseline.conditions, images=tuple(images))
    write_baseline(target, extended)
    return Saving(Saved(extended.digest, baseline.digest), _describe(extended, pairing))


def require_further_instances(baseline: ResultSet, episodes: Iterable[Key]) -> None:
    """Raise ``UsageError`` unless these episodes all come after the baseline's newest."""
    repeated = []
    for episode in sorted(episodes):
        old = baseline.tasks.get(TaskKey(episode.suite, episode.variant, episode.task))
        if old and old.trials and episode.trial <= old.trials[-1].trial:
            repeated.append(episode.task)
    if repeated:
        raise UsageError(
            f"the baseline already has these instances, or newer ones, of {listed(repeated)}. "
            "A run with --droid-extend-baseline, and no --droid-instance, plays further ones."
        )


def _grown(pair: Pair) -> TaskResults:
    """Give a task with the new trials. Reruns stay out: they were played for having failed."""
    old = pair.old
    new = with_routes(pair.new, known=old.routes)
    # A baseline that was saved with more trials than the limit does not get thinner.
    kept = max(MAX_TRIALS, len(old.trials))
    trials = sorted(old.trials + new.trials, key=lambda each: each.trial)
    return replace(
        old,
        trials=trials[-kept:],
        routes=new.routes,
        models=sorted({*old.models, *new.models}),
        exceptions=sorted({*old.exceptions, *new.exceptions}),
    )


def _describe(extended: ResultSet, pairing: Pairing) -> str:
    pairs = pairing.pairs
    added = sum(len(pair.new.trials) for pair in pairs)
    passed = sum(pair.new.passes for pair in pairs)
    sizes = [len(extended.tasks[pair.key].trials) for pair in pairs]
    dropped = sum(len(pair.old.trials) for pair in pairs) + added - sum(sizes)
    lines = [
        f"Extended {plural(len(pairs), 'task')} of {extended.source} by {plural(added, 'trial')}, "
        f"of which {passed} passed. Each now has at least {plural(min(sizes), 'trial')}."
    ]
    if dropped:
        lines.append(f"Dropped the oldest {plural(dropped, 'trial')}.")
    left_out = [*pairing.new, *(pair.key for pair in pairing.stale)]
    if left_out:
        lines.append(f"Left out what is new or stale: {listed(key.task for key in left_out)}.")
    return "\n".join(lines)
