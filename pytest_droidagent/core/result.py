"""The one record of a result, the part of it that the gate compares, and the totals of many."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from statistics import fmean
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import Field, TypeAdapter

from .episode import Episode, EpisodeFacts, Outcome, Step
from .words import plural

#: How the test went: an assertion ``failed``, or anything else was raised and it is ``broken``.
TestOutcome = Literal["passed", "failed", "broken"]


class TaskKey(NamedTuple):
    """What all the trials of a task are filed under.

    Other tools' results have no suite, and mostly no variant.
    """

    suite: str
    variant: str
    task: str

    @property
    def of_test(self) -> TaskKey:
        """The key of the test's first episode. A second one has a variant that ends in ``#2``."""
        return self._replace(variant=re.sub(r" #\d+$", "", self.variant))


@dataclass
class Result(EpisodeFacts):
    """What is known of an episode without its steps and screens: a line of ``metrics.jsonl``."""

    #: The version of the line's format.
    version: ClassVar[int] = 1

    outcome: Outcome = "error"
    verdict: TestOutcome = "broken"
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
    #: Digests of the ``task``, the ``test`` and more, by which ``--droid-since`` sees a change.
    definitions: dict[str, str] = field(default_factory=dict, kw_only=True)
    #: From 2 for the episodes of the gate's further rounds. They enter no total either.
    round: int = field(default=0, kw_only=True)

    @classmethod
    def of(cls, episode: Episode, **more: Any) -> Result:
        """Return the result of an episode. ``more`` sets the fields that an episode lacks."""
        facts = {fact.name: getattr(episode, fact.name) for fact in fields(EpisodeFacts)}
        result = cls(**facts, outcome=episode.outcome, **more)
        if episode.steps_seen:
            acted = [index for index, step in enumerate(episode.steps) if _acted_on_device(step)]
            result.steps = episode.turns
            result.actions = len(acted)
            result.state_changes = len([index for index in acted if episode.changed(index)])
        return result

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Result:
        """Return the result that ``to_dict`` gave this data for."""
        return _adapter().validate_python(data)

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as JSON data."""
        return dict(_adapter().dump_python(self, mode="json"))

    @property
    def task_key(self) -> TaskKey:
        return TaskKey(self.suite, self.variant, self.task)

    @property
    def is_extra(self) -> bool:
        """Whether the gate asked for this episode: it is a rerun, or of a further round."""
        return bool(self.rerun or self.round)


@cache
def _adapter() -> TypeAdapter[Result]:
    return TypeAdapter(Result)


def _acted_on_device(step: Step) -> bool:
    """Whether the step was valid, and was not the closing status."""
    is_status = step.action is not None and step.action.action_type == "status"
    return not step.error and not is_status


@dataclass(frozen=True)
class Trial:
    """The part of a result that a baseline stores and the gate compares.

    It is also all that other tools' results can tell.
    """

    trial: Annotated[int, Field(ge=0)]
    #: Whether the test passed, and the task's own check. A test may ask for more than success.
    passed: bool
    success: bool
    score: Annotated[float, Field(ge=0, le=100)] | None = None
    steps: int | None = None
    tokens: int | None = None
    goal: str = ""
    #: In a baseline, the symptom of a trial that failed, such as "early claim".
    cause: str = field(default="", kw_only=True)
    #: The points of each term of the score, but for those that are 0.
    terms: dict[str, float] = field(default_factory=dict, compare=False, kw_only=True)

    @property
    def has_terms(self) -> bool:
        """Whether the score's terms are known. A score of 0 may have none but 0."""
        return bool(self.terms) or self.score == 0

    @classmethod
    def of(cls, result: Result) -> Trial | None:
        """Return the result as a trial, or ``None`` if it says nothing about the agent.

        That is so of an episode that errored, and of a test that broke on anything but an
        assertion. An episode on a recording was checked on no device, so it is no trial either.
        """
        if result.device.kind == "recorded":
            return None
        if result.outcome == "error" or result.verdict == "broken":
            return None
        return cls(
            trial=result.trial,
            passed=result.verdict == "passed",
            success=result.outcome == "success",
            score=result.score,
            steps=result.steps,
            tokens=result.tokens,
            goal=result.goal,
            terms={name: points for name, points in result.components.items() if points},
        )


def final(results: Iterable[Result], *, reruns: bool = False) -> list[Result]:
    """Return the results that stand, in order of key. A repeat replaces the attempt before it.

    The gate's reruns and further rounds are left out unless ``reruns`` is true.
    """
    latest = {}
    for result in results:
        if reruns or not result.is_extra:
            latest[result.key, result.round, result.rerun] = result
    return [latest[key] for key in sorted(latest)]


def by_variant(results: Iterable[Result]) -> dict[str, list[Result]]:
    """Group results by the name of their variant."""
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(result.variant, []).append(result)
    return groups


def mean_score(scored: Iterable[Result | Trial]) -> float | None:
    """Return the mean of the scores that were measured, or ``None`` if none was."""
    scores = [each.score for each in scored if each.score is not None]
    return fmean(scores) if scores else None


@dataclass(frozen=True)
class Spent:
    """What a run used up in all its attempts, with repeats and the gate's reruns."""

    episodes: int
    #: How many of the episodes were the gate's reruns.
    reruns: int
    tokens: int | None
    cost: float | None

    @classmethod
    def of(cls, attempts: Sequence[Result]) -> Spent:
        """Add up every attempt."""
        totals = Totals.of(attempts)
        reruns = len([result for result in attempts if result.rerun])
        return cls(totals.episodes, reruns, totals.tokens, totals.cost)

    @classmethod
    def total(cls, parts: Sequence[Spent]) -> Spent:
        """Add up what several runs spent."""
        tokens = [part.tokens for part in parts if part.tokens is not None]
        costs = [part.cost for part in parts if part.cost is not None]
        return cls(
            episodes=sum(part.episodes for part in parts),
            reruns=sum(part.reruns for part in parts),
            tokens=sum(tokens) if tokens else None,
            cost=sum(costs) if costs else None,
        )

    @property
    def is_measured(self) -> bool:
        return self.tokens is not None or self.cost is not None

    def __str__(self) -> str:
        amounts = []
        if self.cost is not None:
            amounts.append(f"${self.cost:.4f}" if 0 < self.cost < 0.1 else f"${self.cost:,.2f}")
        if self.tokens is not None:
            amounts.append(plural(self.tokens, "token"))
        text = f"{' and '.join(amounts)} in {plural(self.episodes, 'episode')}"
        if self.reruns:
            text += f", including {plural(self.reruns, 'rerun')}"
        return text


@dataclass(frozen=True)
class Totals:
    """What many results add up to.

    Errors and unknown outcomes are left out of the rate and the mean, but not of what was spent.
    """

    episodes: int
    successes: int
    failures: int
    errors: int
    success_rate: float | None
    mean_score: float | None
    tokens: int | None
    cost: float | None
    seconds: float
    unknown: int = 0

    @classmethod
    def of(cls, results: Sequence[Result]) -> Totals:
        """Add up all of ``results``. Pass them through ``final`` first to leave repeats out."""
        judged = [result for result in results if result.outcome in ("success", "failure")]
        successes = sum(result.outcome == "success" for result in judged)
        score = mean_score(judged)
        tokens = [result.tokens for result in results if result.tokens is not None]
        costs = [result.cost for result in results if result.cost is not None]
        return cls(
            episodes=len(results),
            successes=successes,
            failures=len(judged) - successes,
            errors=sum(result.outcome == "error" for result in results),
            unknown=sum(result.outcome == "unknown" for result in results),
            success_rate=successes / len(judged) if judged else None,
            mean_score=None if score is None else round(score, 2),
            tokens=sum(tokens) if tokens else None,
            cost=sum(costs) if costs else None,
            seconds=round(sum(result.seconds for result in results), 3),
        )
