"""What the gate makes of the tasks that ``--droid-since`` did not play."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from textwrap import indent

from ..core.result import TaskKey, Trial, mean_score
from ..core.words import listed, plural
from ..storage.results.result_set import ResultSet, TaskResults
from ..storage.since import Since, Touched
from .pairs import Pair
from .rules import Rules

#: Completes the sentence "This run could not have detected".
BLIND_SPOTS = (
    "In an untouched task: a changed app, a model that changed behind its name, or a change to "
    "code that no recorded episode reaches."
)


def since_of(baseline: ResultSet | None, candidate: ResultSet) -> Since | None:
    """Return what the candidate found on a recording, if that was a recording of this baseline."""
    since = candidate.since
    if baseline is None or since is None or since.baseline != baseline.digest:
        return None
    return since


def untouched_tasks(baseline: ResultSet | None, candidate: ResultSet) -> dict[TaskKey, int]:
    """Return the baseline's tasks that are untouched, each with the trials that it was to play."""
    since = since_of(baseline, candidate)
    if baseline is None or since is None:
        return {}
    planned = {task.key: task.planned for task in since.untouched}
    return {
        key: planned[key.of_test]
        for key in baseline.tasks
        if key.of_test in planned and key not in candidate.tasks
    }


def rules_for_played(rules: Rules, played: int, untouched: int) -> Rules:
    """Return the rules for the tasks that were played, where others are untouched.

    All share the budget, as they would in a full run. A fall that is to be detected in the whole
    suite can lie only in the played tasks, so it is a larger fall of theirs.
    """
    if not (played and untouched):
        return rules
    detect = rules.detect and min(100.0, round(rules.detect * (played + untouched) / played, 1))
    return replace(rules, tasks=rules.tasks or played + untouched, detect=detect)


def fair_pairs(pairs: Sequence[Pair], candidate: ResultSet, rules: Rules) -> list[Pair]:
    """Return the pairs for the test of the whole suite, without the luck that chose them.

    A change to code that only good episodes reach touches the tasks whose baseline was lucky, and
    these would seem to get worse. So where one recorded trial alone shows a task to be touched,
    that trial is left out if it is better than the task's others. Further rounds would show even
    the luck that is left then, so with them the first of two such trials is left out as well.
    """
    if candidate.since is None:
        return list(pairs)
    touched = candidate.since.touched
    few = 2 if rules.plays_rounds else 1
    chosen_by = {task.key: task.trials[0] for task in touched if 0 < len(task.trials) <= few}
    fair = []
    for pair in pairs:
        number = chosen_by.get(pair.key.of_test)
        others = [trial for trial in pair.old.trials if trial.trial != number]
        choosing = [trial for trial in pair.old.trials if trial.trial == number]
        if choosing and others and _is_lucky(choosing[0], others):
            pair = replace(pair, old=replace(pair.old, trials=others))
        fair.append(pair)
    return fair


def _is_lucky(trial: Trial, others: Sequence[Trial]) -> bool:
    passes_more = trial.passed > fmean(other.passed for other in others)
    succeeds_more = trial.success > fmean(other.success for other in others)
    scores_more = (trial.score or 0) > (mean_score(others) or 0)
    return passes_more or succeeds_more or scores_more


def counts(since: Since, candidate: ResultSet) -> str:
    """Return the headline's sentence, such as "109 untouched, 7 played"."""
    played = {key.of_test for key, task in candidate.tasks.items() if task.episodes}
    return f"{len(since.untouched)} untouched, {len(played)} played."


def reasons(since: Since, *, with_examples: bool = False) -> list[str]:
    """Return a sentence for each reason why tasks are touched."""
    if since.unusable:
        return [f"Every task is played, since {since.run} is of no use: {since.unusable}"]
    by_reason: dict[str, list[Touched]] = {}
    for task in since.touched:
        by_reason.setdefault(task.reason, []).append(task)
    sentences = []
    for reason, tasks in by_reason.items():
        sentences.append(f"Touched, as {reason}: {listed(task.task for task in tasks)}.")
        if with_examples and tasks[0].detail:
            sentences.append(indent(tasks[0].detail, "  "))
    return sentences


def notes(since: Since, baseline: ResultSet, candidate: ResultSet) -> list[str]:
    """Return why tasks were played, and on how much of the baseline the others were tried."""
    found = reasons(since)
    unplayed = _differing_elsewhere(since, candidate)
    if unplayed:
        found.append(
            f"These went differently on the recording, but other instances were played: "
            f"{listed(unplayed)}. --droid-trials or --droid-instance plays them."
        )
    if since.untouched:
        tried = sum(task.tried for task in since.untouched)
        nothing = TaskResults([])
        held = sum(len(baseline.tasks.get(task.key, nothing).trials) for task in since.untouched)
        found.append(
            f"The untouched tasks went as recorded in {since.run}, which holds {tried} of their "
            f"{plural(held, 'trial')} in the baseline."
        )
    if since.untouched and since.touched:
        found.append("The means, and the falls that could be missed, are of the played tasks.")
    return found


def _differing_elsewhere(since: Since, candidate: ResultSet) -> list[str]:
    """Name the instances that showed a task to be touched, where none of them was played."""
    names = []
    for task in since.touched:
        new = candidate.tasks.get(task.key, TaskResults([]))
        played = {trial.trial for trial in [*new.played, *new.rounds.values()] if trial}
        if played and played.isdisjoint(task.trials):
            names += [f"{task.task}-{trial}" for trial in task.trials]
    return names
