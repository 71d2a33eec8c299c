"""A line of ``metrics.jsonl``, and what many of them add up to."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from statistics import fmean
from typing import Any, Literal

from pydantic import TypeAdapter

from .episode import Episode, EpisodeFacts, Outcome

#: How the test went: an assertion ``failed``, or anything else was raised and it is ``broken``.
Verdict = Literal["passed", "failed", "broken"]


@dataclass
class Result(EpisodeFacts):
    outcome: Outcome = "error"
    verdict: Verdict = "broken"
    nodeid: str = ""
    #: The agent's turns, its valid actions on the device, and those that changed the screen.
    steps: int | None = None
    actions: int | None = None
    state_changes: int | None = None
    #: From 1 for the episodes with which the gate confirms a regression. They enter no total.
    rerun: int = 0
    #: The episode's folder, relative to the run.
    trace: str | None = None
    #: Of the task's ``checker`` and ``state file``, by which a baseline knows that it is stale.
    digests: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, episode: Episode, **more: Any) -> Result:
        facts = {fact.name: getattr(episode, fact.name) for fact in fields(EpisodeFacts)}
        result = cls(**facts, outcome=episode.outcome, **more)
        if episode.steps_seen:
            acted = [
                index
                for index, step in enumerate(episode.steps)
                if not step.error and not (step.action and step.action.action_type == "status")
            ]
            result.steps, result.actions = episode.turns, len(acted)
            result.state_changes = sum(bool(episode.changed(index)) for index in acted)
        return result

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Result:
        return _adapter().validate_python(data)

    def to_dict(self) -> dict[str, Any]:
        return dict(_adapter().dump_python(self, mode="json"))


@cache
def _adapter() -> TypeAdapter[Result]:
    return TypeAdapter(Result)


def final(results: Iterable[Result], *, reruns: bool = False) -> list[Result]:
    """The results that stand, in order of key: a repeat replaces the attempt before it."""
    last = {(result.key, result.rerun): result for result in results if reruns or not result.rerun}
    return [last[key] for key in sorted(last)]


def by_variant(results: Iterable[Result]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(result.variant, []).append(result)
    return groups


@dataclass(frozen=True)
class Totals:
    """Errors are left out of the rate and the mean, though not of what was spent."""

    episodes: int
    successes: int
    failures: int
    errors: int
    success_rate: float | None
    mean_score: float | None
    tokens: int | None
    cost: float | None
    seconds: float

    @classmethod
    def of(cls, results: Sequence[Result]) -> Totals:
        judged = [result for result in results if result.outcome != "error"]
        successes = sum(result.outcome == "success" for result in judged)
        scores = [result.score for result in judged if result.score is not None]
        tokens = [result.tokens for result in results if result.tokens is not None]
        costs = [result.cost for result in results if result.cost is not None]
        return cls(
            episodes=len(results),
            successes=successes,
            failures=len(judged) - successes,
            errors=len(results) - len(judged),
            success_rate=successes / len(judged) if judged else None,
            mean_score=round(fmean(scores), 2) if scores else None,
            tokens=sum(tokens) if tokens else None,
            cost=sum(costs) if costs else None,
            seconds=round(sum(result.seconds for result in results), 3),
        )
