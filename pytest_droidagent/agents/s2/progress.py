"""What the agent knows of its own episode. Nothing in it is forgotten at a replan."""

from __future__ import annotations

from dataclasses import dataclass, field

from pydantic import BaseModel, Field

#: How many steps the models are reminded of.
WINDOW = 10


class Subtask(BaseModel):
    # A part of a plan. ``after`` names the subtasks that must be finished before it.
    name: str = Field(min_length=1)
    detail: str = ""
    after: list[str] = []

    def __str__(self) -> str:
        return f"{self.name}: {self.detail}" if self.detail else self.name


@dataclass
class Progress:
    """The state of an episode, from which each role's prompt is made."""

    goal: str
    #: The subtasks that are left, the current one first.
    queue: list[Subtask] = field(default_factory=list)
    #: How many actions have been taken since the last plan.
    actions: int = 0
    finished: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: A line for each action with its result, and for each choice that came to no action.
    history: list[str] = field(default_factory=list)
    #: What the next plan has to deal with, and what earlier ones had to.
    trouble: str | None = None
    past_troubles: list[str] = field(default_factory=list)

    @property
    def latest(self) -> list[str]:
        """The end of the history, as the models are shown it."""
        return self.history[-WINDOW:]
