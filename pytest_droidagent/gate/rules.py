"""What the gate is asked to enforce, and how it spends its false-alarm budget."""

from __future__ import annotations

from dataclasses import dataclass

# The shares of ``alpha``. They add up to 1, so the tests together stay within it.
SUITE_SHARE = 0.6
#: With further rounds, which use the suite's share, its first trials get this from the tasks'.
FIRST_TRIALS_SHARE = 0.1
# What is left is split again: for single tasks' verdicts, for their scores, and for a shard's
# test of its own tasks as a whole.
VERDICT_PART = 0.75
SCORE_PART = 0.225
SHARD_PART = 0.025
#: The reruns that a confirmation is planned for. A lower cap ends it early, at the same boundary.
RERUNS = 20
MAX_RERUNS = 200
MODES = ("statistical", "strict")


@dataclass(frozen=True)
class Rules:
    """The gate's options. A *level* is the chance of a false alarm that one test may take."""

    mode: str = "statistical"
    alpha: float = 0.05
    #: The smallest drop worth failing for, in points of score or of success rate.
    tolerance: float = 2.0
    #: For each task. With none, the trials are judged as they are.
    max_reruns: int = 0
    #: The rises to allow, in percent. Without one, the measure is only reported.
    steps_tolerance: float | None = None
    tokens_tolerance: float | None = None
    min_score: float | None = None
    #: From 0 to 1.
    min_success: float | None = None
    #: The tasks that share the budget, over all shards. By default, those that are compared.
    tasks: int | None = None
    #: The floor on each task's own success rate, from 0 to 1.
    min_task_success: float | None = None
    #: Whether the candidate must have every task of the baseline.
    require_all: bool = False
    #: The fall in the suite's success, in points, that further rounds are played to catch.
    detect: float | None = None

    @property
    def has_floor(self) -> bool:
        floors = (self.min_score, self.min_success, self.min_task_success)
        return any(floor is not None for floor in floors)

    @property
    def cost_tolerances(self) -> dict[str, float]:
        """The rise to allow, in percent, for each of ``steps`` and ``tokens`` that is gated."""
        given = {"steps": self.steps_tolerance, "tokens": self.tokens_tolerance}
        return {metric: percent for metric, percent in given.items() if percent is not None}

    @property
    def strict(self) -> bool:
        return self.mode == "strict"

    @property
    def confirms(self) -> bool:
        """Whether a task that did badly is confirmed by reruns."""
        return self.max_reruns > 0 and not self.strict

    @property
    def plays_rounds(self) -> bool:
        """Whether the suite is played again for as long as that can change its verdict."""
        return self.detect is not None and not self.strict

    @property
    def planned_reruns(self) -> int:
        """The number of reruns for which a confirmation's boundary is computed."""
        return max(self.max_reruns, RERUNS)

    def suite_level(self, variants: int) -> float:
        """Return the level of the whole-suite test of one of so many variants."""
        return self.alpha * SUITE_SHARE / variants

    def first_trials_level(self, variants: int) -> float:
        """Return the level at which a variant's first trials are tested, if rounds may follow."""
        return self.alpha * FIRST_TRIALS_SHARE / variants

    def shard_level(self, variants: int, shards: int) -> float | None:
        """Return the level at which a shard tests its own part of a variant, to save its reruns."""
        return self._rest * SHARD_PART / variants / shards if self.confirms else None

    def task_level(self, metric: str) -> float:
        """Return the level at which reruns confirm one task's ``verdict`` or ``score``."""
        part = VERDICT_PART if metric == "verdict" else SCORE_PART
        return self._rest * part / (self.tasks or 1)

    def level_without_reruns(self, compared: int) -> float:
        """Return the level that so many tasks share when none is rerun. A shard gets its part."""
        return self._rest * compared / (self.tasks or compared or 1)

    @property
    def _rest(self) -> float:
        """The part of ``alpha`` that the tests of the whole suite leave."""
        first_trials = FIRST_TRIALS_SHARE if self.plays_rounds else 0
        return self.alpha * (1 - SUITE_SHARE - first_trials)


def parse_rate(text: str) -> float:
    """Return a rate from 0 to 1 that is typed as ``0.8``, ``80%`` or ``80``."""
    problem = f"expected a rate such as 0.8 or 80%, got {text!r}"
    try:
        value = float(text.strip().removesuffix("%"))
    except ValueError:
        raise ValueError(problem) from None
    if not 0 <= value <= 100:
        raise ValueError(problem)
    is_percent = value > 1 or "%" in text
    return value / 100 if is_percent else value
