"""What the agent knows of its own episode. Nothing in it is forgotten at a replan."""

from __future__ import annotations

from dataclasses import dataclass, field

from pydantic import BaseModel, Field

#: How many steps the models are reminded of.
WINDOW = 10


class Subtask(BaseModel):
    name: str = Field(min_length=1)
    detail: str = ""
    after: list[str] = []

    def __str__(self) -> str:
        return f"{self.name}: {self.detail}" if self.detail else self.name


@dataclass
class Progress:
    goal: str
    #: The subtasks that are left, the current one first, and the actions spent on that one.
    queue: list[Subtask] = field(default_factory=list)
    actions: int = 0
    finished: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: A line for each action with its verdict, and for each choice that came to no action.
    history: list[str] = field(default_factory=list)
    #: What the next plan has to deal with, and what earlier ones had to.
    trouble: str | None = None
    past_troubles: list[str] = field(default_factory=list)

    @property
    def latest(self) -> list[str]:
        return self.history[-WINDOW:]
