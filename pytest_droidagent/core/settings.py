"""What a run was asked to do."""

from dataclasses import dataclass, field

from .score import Scoring


@dataclass(frozen=True)
class Settings:
    """The options that decide what a run plays, and how it is scored."""

    suites: tuple[str, ...]
    agent: str | None = None
    model: str | None = None
    #: What a built-in agent is set to, beyond its model.
    agent_options: dict[str, object] = field(default_factory=dict)
    device: str = "sim"
    seed: int = 30
    trials: int = 1
    max_steps: int | None = None
    scoring: Scoring = field(default_factory=Scoring)
