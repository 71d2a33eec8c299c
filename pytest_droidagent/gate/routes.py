"""Reads from a run's episodes what a baseline keeps of them: routes, and why trials failed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..core.route import Route
from ..core.route_parting import follows, part
from ..storage.results.result_set import TaskResults
from .symptoms import symptom_of

#: The most routes that a task keeps.
MAX_ROUTES = 3


def with_routes(task: TaskResults, known: Sequence[Route] = ()) -> TaskResults:
    """Return a task with the routes of its passes, and with the symptom of each failed trial.

    The ``known`` routes stay. A pass adds its own only if it takes none of those before it, so
    the routes of a baseline rarely change. The shortest pass comes first.
    """
    first_trials = [each for each in task.stored if not each.result.is_extra]
    first_trials.sort(key=lambda each: (each.result.steps or 0, each.result.trial))
    routes = list(known or task.routes)
    for stored in first_trials:
        is_good = stored.passed and stored.result.outcome == "success"
        episode = stored.read() if is_good and len(routes) < MAX_ROUTES else None
        if episode is None or not (episode.steps_seen and episode.steps):
            continue
        if not any(follows(route, episode) for route in routes):
            routes.append(Route.of(episode))

    causes = {}
    for stored in first_trials:
        episode = stored.read() if stored.failed else None
        if episode:
            symptom = symptom_of(episode, part(routes, episode), task.fewest_steps)
            causes[stored.result.trial] = symptom.key
    trials = [replace(each, cause=causes.get(each.trial, each.cause)) for each in task.trials]
    return replace(task, trials=trials, routes=routes)
