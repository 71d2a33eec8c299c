"""What the verifier said of an episode's steps, and the file that keeps it."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, computed_field

from ..core.element import Bounds
from ..core.files import inside, read_as, write_json

VERSION = 1
VERDICTS = "verdicts.json"

Verdict = Literal["accept", "reject", "undecided"]


class Answer(BaseModel):
    """One repeat's two calls. Each field is ``None`` until its call is answered."""

    description: str | None = None
    verdict: Verdict | None = None
    reason: str = ""


class StepVerdict(BaseModel):
    """What code and the model said of one step."""

    #: The place in ``episode.steps``.
    index: int
    #: The number that users see, which is the agent's turn.
    step: int
    action: str
    #: Whether code found the step to be part of a loop, and what it says of it.
    loop: str | None = None
    point: tuple[int, int] | None = None
    control: Bounds | None = None
    group: Bounds | None = None
    #: The close-up and the overview, relative to the folder of ``verdicts.json``.
    lenses: list[str] = []
    answers: list[Answer] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> Verdict:
        """What more than half of the repeats said. A step in a loop is rejected."""
        if self.loop:
            return "reject"
        for verdict, votes in Counter(answer.verdict for answer in self.answers).items():
            if verdict and 2 * votes > len(self.answers):
                return verdict
        return "undecided"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def reason(self) -> str:
        """Why the step has its verdict."""
        if self.loop:
            return self.loop
        for answer in self.answers:
            if answer.verdict == self.verdict:
                return answer.reason
        judged = all(answer.verdict for answer in self.answers)
        return "the repeats disagree" if judged else "not judged yet"

    @property
    def description(self) -> str:
        """What the first repeat that was answered saw at the touched spot."""
        return next((answer.description for answer in self.answers if answer.description), "")

    def __repr__(self) -> str:
        return f"<step {self.step}, {self.action}: {self.verdict}, {self.reason}>"


class Verdicts(BaseModel):
    """The verdicts on one episode's steps, as ``verdicts.json`` holds them."""

    #: ``None`` if only loops were looked for.
    model: str | None = None
    #: Digests of the prompts and of the episode, by which a resumed run knows them for its own.
    prompts: str = ""
    episode: str = ""
    actions: list[str] = []
    repeats: int = 1
    #: What the calls took, where the service said so.
    tokens: int | None = None
    #: Why some steps have not been judged.
    error: str | None = None
    #: The steps that a model is asked about, and those in loops.
    steps: list[StepVerdict] = []

    @property
    def rejected(self) -> list[StepVerdict]:
        return [step for step in self.steps if step.verdict == "reject"]

    @property
    def undecided(self) -> list[StepVerdict]:
        return [step for step in self.steps if step.verdict == "undecided"]

    @property
    def loops(self) -> list[StepVerdict]:
        return [step for step in self.steps if step.loop]

    @property
    def first_suspect(self) -> StepVerdict | None:
        """The first step that was rejected."""
        return next(iter(self.rejected), None)

    def write(self, folder: Path) -> None:
        """Store them as ``verdicts.json`` in the folder."""
        write_json(folder / VERDICTS, "verdicts", VERSION, self.model_dump())

    def __repr__(self) -> str:
        rejected = len(self.rejected)
        undecided = len(self.undecided)
        return f"<Verdicts on {len(self.steps)} steps: {rejected} rejected, {undecided} undecided>"


def read_verdicts(folder: Path) -> Verdicts | None:
    """Return the verdicts that are stored in an episode's folder, if it has any."""
    path = folder / VERDICTS
    if not path.exists():
        return None
    verdicts = read_as(Verdicts, path, "verdicts", VERSION)
    for step in verdicts.steps:
        for name in step.lenses:
            inside(folder, name)  # This refuses a path that leads out of the folder.
    return verdicts
