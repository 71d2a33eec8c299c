"""What the gate is asked to enforce, and how it spends its false-alarm budget."""

from __future__ import annotations

from dataclasses import dataclass

#: The shares of ``alpha``. They add up to 1, so the tests together stay within it.
SUITE_SHARE, VERDICT_SHARE, SCORE_SHARE = 0.6, 0.3, 0.1
#: The reruns that a confirmation is planned for. A lower cap cuts it short, and does not bend it.
RERUNS = 20
MAX_RERUNS = 200
MODES = ("statistical", "strict")


@dataclass(frozen=True)
class Rules:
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

    @property
    def strict(self) -> bool:
        return self.mode == "strict"

    @property
    def confirms(self) -> bool:
        return self.max_reruns > 0 and not self.strict

    @property
    def horizon(self) -> int:
        return max(self.max_reruns, RERUNS)

    def suite_level(self, variants: int) -> float:
        return self.alpha * SUITE_SHARE / variants

    def task_level(self, metric: str) -> float:
        share = VERDICT_SHARE if metric == "verdict" else SCORE_SHARE
        return self.alpha * share / (self.tasks or 1)


def parse_rate(text: str) -> float:
    """``0.8``, ``80%`` or ``80``."""
    try:
        value = float(text.strip().removesuffix("%"))
    except ValueError:
        value = -1
    if not 0 <= value <= 100:
        raise ValueError(f"expected a rate such as 0.8 or 80%, got {text!r}")
    return value / 100 if value > 1 or "%" in text else value
