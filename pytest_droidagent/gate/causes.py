"""Groups a run's failed episodes by their symptom, and tells new causes from the baseline's own."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import NamedTuple

from ..core.episode import ENDINGS, Episode, EpisodeFacts
from ..core.result import Result, TaskKey, Trial, final
from ..core.route_parting import RouteParting, part
from ..storage.results.result_set import ResultSet, TaskResults, exception_digest
from ..storage.results.stored import StoredTrial
from .cause import Cause, Failure, Parted
from .pairs import Pairing
from .remarks import first_line
from .routes import with_routes
from .symptoms import Symptom, symptom_of

#: A symptom has become commoner if chance gives as many of it less often than this. It is high,
#: since to list an old cause as new does less harm than to hide a new one.
_RISEN = 0.25
_MOST_RERUNS_SHOWN = 3


class Causes(NamedTuple):
    """The causes of a run's failures. Each list has the largest first."""

    new: list[Cause]
    #: Those of the failures that the baseline has too.
    known: list[Cause]


@dataclass(frozen=True)
class _Case:
    """A failed episode with its symptom."""

    key: TaskKey
    result: Result
    symptom: Symptom
    failure: Failure


def find(
    baseline: ResultSet | None, candidate: ResultSet, regressed: Collection[TaskKey] = ()
) -> Causes:
    """Group the candidate's failed episodes, with its reruns. Only a run folder has any.

    ``regressed`` are the tasks that the gate has confirmed to be worse.
    """
    if not any(each.failed for task in candidate.tasks.values() for each in task.stored):
        return Causes([], [])
    pairs = Pairing.of(baseline, candidate).pairs if baseline else []
    old_tasks = {}
    for pair in pairs:
        has_failure = any(each.failed for each in pair.old.stored + pair.new.stored)
        old_tasks[pair.key] = with_routes(pair.old) if has_failure else pair.old

    cases = []
    for key, task in candidate.tasks.items():
        for stored in task.stored:
            if stored.failed:
                cases.append(_examine(key, stored, old_tasks.get(key)))

    trials_now = sum(len(pair.new.trials) for pair in pairs)
    history = _History(old_tasks, cases, trials_now, regressed)
    new = [case for case in cases if not history.explains(case)]
    known = [case for case in cases if history.explains(case)]
    return Causes(_grouped(new), _grouped(known))


def of_reruns(baseline: ResultSet, run: Path, results: Sequence[Result]) -> list[str]:
    """Word where a run's first failed reruns, or episodes of rounds, part from the baseline."""
    lines = []
    for result in sorted(final(results, reruns=True), key=lambda each: (each.round, each.rerun)):
        stored = StoredTrial(run, result)
        if result.is_extra and Trial.of(result) and stored.failed:
            key = result.task_key
            lines.append(f"  {_examine(key, stored, baseline.tasks.get(key)).failure}")
        if len(lines) == _MOST_RERUNS_SHOWN:
            break
    return lines


def _examine(key: TaskKey, stored: StoredTrial, old: TaskResults | None) -> _Case:
    result = stored.result
    episode = stored.read() or _facts_alone(result)
    parting = part(old.routes, episode) if old else None
    symptom = symptom_of(episode, parting, old.fewest_steps if old else None)
    failure = Failure(
        *key,
        trial=result.trial,
        rerun=result.rerun,
        trace=result.trace,
        parting=_in_words(parting) if parting else None,
        story=_story(result),
    )
    return _Case(key, result, symptom, failure)


def _facts_alone(result: Result) -> Episode:
    """Stand in for an episode whose folder is gone."""
    facts = {fact.name: getattr(result, fact.name) for fact in fields(EpisodeFacts)}
    return Episode(**facts, steps_seen=False)


def _in_words(parting: RouteParting) -> Parted:
    return Parted(
        index=parting.index,
        step=parting.turn,
        did=parting.did,
        baseline_did=parting.baseline_did,
        baseline_trial=parting.route.trial,
        same_instance=parting.same_instance,
    )


def _story(result: Result) -> str:
    if result.outcome == "success":
        return "it succeeded, but its test failed"
    if result.ending == "raised" and result.error:
        return f"the agent raised {first_line(result.error)}"
    return ENDINGS[result.ending]


class _History:
    """Knows how the baseline failed, and so which failures are nothing new."""

    def __init__(
        self,
        old_tasks: dict[TaskKey, TaskResults],
        cases: Sequence[_Case],
        trials_now: int,
        regressed: Collection[TaskKey],
    ) -> None:
        self._old_tasks = old_tasks
        old_trials = [trial for task in old_tasks.values() for trial in task.trials]
        before = Counter(trial.cause for trial in old_trials if trial.cause)
        # Reruns are left out, as they were played for having failed.
        fair = [case for case in cases if case.key in old_tasks and not case.result.is_extra]
        now = Counter(case.symptom.key for case in fair)
        #: The symptoms that the baseline shows, and that have not become commoner.
        self._usual = {
            symptom
            for symptom, count in before.items()
            if _chance_of_as_many(now[symptom], trials_now, count, len(old_trials)) >= _RISEN
        }
        #: The commonest symptom of each task that regressed.
        self._blamed = {}
        for key in regressed:
            counts = Counter(case.symptom.key for case in cases if case.key == key)
            self._blamed[key] = max(counts, key=counts.__getitem__, default=None)

    def explains(self, case: _Case) -> bool:
        """Whether the baseline has such failures too."""
        old = self._old_tasks.get(case.key)
        symptom = case.symptom.key
        if old is None or self._blamed.get(case.key) == symptom:
            return False
        if symptom in self._usual:
            return True
        causes = {each.cause for each in old.trials if not (each.passed and each.success)}
        if "" in causes:  # this baseline does not say how its trials failed
            return case.key not in self._blamed and not _raised_anew(case.result, old)
        return symptom in causes and not old.successes


def _raised_anew(result: Result, old: TaskResults) -> bool:
    if result.ending != "raised" or not result.error:
        return False
    return exception_digest(result.error) not in old.exceptions


def _chance_of_as_many(now: int, trials_now: int, before: int, trials_before: int) -> float:
    """Return Fisher's one-sided p-value for a count that rose from ``before`` to ``now``."""
    total = now + before
    ways = sum(
        math.comb(trials_now, count) * math.comb(trials_before, total - count)
        for count in range(now, total + 1)
    )
    return ways / math.comb(trials_now + trials_before, total)


def _grouped(cases: Sequence[_Case]) -> list[Cause]:
    """Return a cause for each symptom. The size of one is its tasks, and then its episodes."""
    groups: dict[str, list[_Case]] = {}
    for case in cases:
        groups.setdefault(case.symptom.key, []).append(case)
    causes = [_cause_of(group) for group in groups.values()]
    return sorted(causes, key=lambda cause: (-len(cause.tasks), -cause.episodes, cause.summary))


def _cause_of(cases: Sequence[_Case]) -> Cause:
    failures = [case.failure for case in cases]
    counts = Counter(failure.task for failure in failures)

    def clarity(case: _Case) -> tuple[bool, bool, int, bool]:
        parting = case.failure.parting
        is_exact = parting is not None and parting.same_instance
        return parting is not None, is_exact, counts[case.key.task], not case.result.is_extra

    example = max(cases, key=clarity)
    tasks = [name for name, _ in counts.most_common()]
    return Cause(example.symptom.summary, tasks, len(failures), example.failure, failures)
