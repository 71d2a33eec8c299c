"""The 0-100 score: a plain sum of Android Agent-S2's terms, by formulas of our own."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields

from .episode import Episode
from .errors import UsageError, did_you_mean
from .loops import stalled_steps

_POINTS_FOR_A_STALL = 2


@dataclass(frozen=True)
class Scoring:
    """The most that each term adds or takes, and the budgets for each step of the task's own."""

    goal: float = 50
    coverage: float = 20
    efficiency: float = 10
    validity: float = 5
    verifier: float = 5
    replans: float = 10
    stalls: float = 10
    cost: float = 5
    latency: float = 5
    token_budget: float = 10_000
    time_budget: float = 30

    @classmethod
    def parse(cls, pairs: list[str]) -> Scoring:
        """Read ``NAME=NUMBER`` pairs. A setting that they leave out keeps its default."""
        names = [field.name for field in fields(cls)]
        values = {}
        for pair in pairs:
            name, _, number = pair.partition("=")
            name = name.lower().replace("-", "_")
            if name not in names:
                raise UsageError(
                    f"unknown score setting {name!r}.{did_you_mean(name, names)}"
                    f" The settings are {', '.join(names)}."
                )
            try:
                value = float(number)
            except ValueError:
                value = math.nan
            if not math.isfinite(value) or value < 0:
                raise UsageError(f"expected {name}=NUMBER, at least 0, got {pair!r}")
            values[name] = value
        return cls(**values)

    def apply(self, episode: Episode) -> None:
        """Fill in the score of an episode whose reward is known. An unmeasured term is ``None``."""
        terms = self._gains(episode) | self._losses(episode)
        episode.components = {name: _rounded(points) for name, points in terms.items()}
        total = sum(points or 0 for points in episode.components.values())
        episode.score = round(min(100.0, max(0.0, total)), 2)

    def _gains(self, episode: Episode) -> dict[str, float | None]:
        efficiency = None
        validity = None
        if episode.steps_seen:
            efficiency = self.efficiency * _efficiency(episode)
            validity = self.validity * _share_of_valid_steps(episode)
        return {
            "goal": self.goal * (episode.reward or 0.0),
            "coverage": self.coverage * _coverage(episode),
            "efficiency": efficiency,
            "validity": validity,
            "verifier": self.verifier * _share_verified(episode),
        }

    def _losses(self, episode: Episode) -> dict[str, float | None]:
        allowed_steps = episode.max_steps or 1
        replans = None
        if episode.replans is not None:
            replans = -min(self.replans, episode.replans)
        stalls = None
        if episode.steps_seen:
            stalls = -min(self.stalls, _POINTS_FOR_A_STALL * len(stalled_steps(episode)))
        cost = None
        if episode.tokens is not None:
            cost = -self.cost * _share_over_budget(
                episode.tokens, self.token_budget * allowed_steps
            )
        seconds = sum(step.seconds for step in episode.steps)
        latency = -self.latency * _share_over_budget(seconds, self.time_budget * allowed_steps)
        return {"replans": replans, "stalls": stalls, "cost": cost, "latency": latency}


def _coverage(episode: Episode) -> float:
    """Return the share of the planned subtasks that were finished; with no plan, the reward."""
    if not episode.subtasks_planned:
        return episode.reward or 0.0
    return min(1, (episode.subtasks_finished or 0) / episode.subtasks_planned)


def _efficiency(episode: Episode) -> float:
    """Return the optimal number of steps over the number taken, or 0 for a failure."""
    if not episode.success:
        return 0
    # android_world's optimal counts leave out the closing status, and its budgets are about
    # twice those counts.
    optimal = episode.optimal_steps or (episode.max_steps or 0) / 2
    taken = sum(
        step.action is None or step.action.action_type != "status" for step in episode.steps
    )
    return min(1, optimal / taken) if taken else 1


def _share_of_valid_steps(episode: Episode) -> float:
    if not episode.steps:
        return 0
    return sum(step.error is None for step in episode.steps) / len(episode.steps)


def _share_verified(episode: Episode) -> float:
    """Return the share of its own verifications that the agent passed.

    An agent with no verifier gets 1 if it succeeded and did not call the task infeasible.
    """
    verifications = [step.verification for step in episode.steps if step.verification]
    if verifications:
        return sum(each.passed is True for each in verifications) / len(verifications)
    return 1 if episode.success and episode.ending != "infeasible" else 0


def _share_over_budget(used: float, budget: float) -> float:
    """Return 0 within the budget, rising to 1 at twice the budget."""
    if used <= budget:
        return 0
    if used >= 2 * budget:
        return 1
    return used / budget - 1


def _rounded(points: float | None) -> float | None:
    if points is None:
        return None
    return round(points, 2) + 0.0  # Adding 0.0 turns -0.0 into 0.0.
