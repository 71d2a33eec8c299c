"""The 0-100 score: a plain sum of Android Agent-S2's terms, by formulas of our own."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields

from .episode import Episode
from .errors import UsageError, did_you_mean
from .loops import stalled_steps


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
        """Read ``NAME=NUMBER`` pairs."""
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
                values[name] = float(number)
            except ValueError:
                values[name] = math.nan
            if not 0 <= values[name] < math.inf:
                raise UsageError(f"expected {name}=NUMBER, at least 0, got {pair!r}")
        return cls(**values)

    def apply(self, episode: Episode) -> None:
        """Fill in the score of an episode whose reward is known."""
        terms = self._gains(episode) | self._losses(episode)
        # Adding 0.0 turns -0.0 into 0.0.
        episode.components = {k: v if v is None else round(v, 2) + 0.0 for k, v in terms.items()}
        total = sum(value or 0 for value in episode.components.values())
        episode.score = round(min(100.0, max(0.0, total)), 2)

    def _gains(self, episode: Episode) -> dict[str, float | None]:
        reward, steps = episode.reward or 0.0, episode.steps
        coverage = reward
        if episode.subtasks_planned:
            coverage = min(1, (episode.subtasks_finished or 0) / episode.subtasks_planned)
        # android_world's optimal counts leave out the closing status, and its budgets are
        # about twice those counts.
        optimal = episode.optimal_steps or (episode.max_steps or 0) / 2
        moves = sum(not s.action or s.action.action_type != "status" for s in steps)
        efficiency = min(1, optimal / moves) if moves else 1
        validity = sum(step.error is None for step in steps) / len(steps) if steps else 0
        verdicts = [step.verification.passed is True for step in steps if step.verification]
        claimed_truly = episode.success and episode.ending != "infeasible"
        seen = episode.steps_seen
        return {
            "goal": self.goal * reward,
            "coverage": self.coverage * coverage,
            "efficiency": self.efficiency * efficiency * episode.success if seen else None,
            "validity": self.validity * validity if seen else None,
            "verifier": self.verifier * (_mean(verdicts) if verdicts else claimed_truly),
        }

    def _losses(self, episode: Episode) -> dict[str, float | None]:
        allowed = episode.max_steps or 1
        stalls = min(self.stalls, 2 * len(stalled_steps(episode)))
        seconds = sum(step.seconds for step in episode.steps)
        cost = _excess(episode.tokens or 0, self.token_budget * allowed)
        return {
            "replans": None if episode.replans is None else -min(self.replans, episode.replans),
            "stalls": -stalls if episode.steps_seen else None,
            "cost": None if episode.tokens is None else -self.cost * cost,
            "latency": -self.latency * _excess(seconds, self.time_budget * allowed),
        }


def _mean(values: list[bool]) -> float:
    return sum(values) / len(values)


def _excess(used: float, budget: float) -> float:
    """0 within the budget, rising to 1 at twice the budget."""
    if used <= budget:
        return 0
    return 1 if used >= 2 * budget else used / budget - 1
