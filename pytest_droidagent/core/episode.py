"""The record of one agent playing one instance of a task."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from .action import Action
from .screen import Screen

#: Only an episode on a recording can be ``unknown``.
Outcome = Literal["success", "failure", "error", "unknown"]
#: ``done`` and ``infeasible`` are the agent's claims; ``ended`` is the task's own doing.
Ending = Literal[
    "done", "infeasible", "ended", "steps", "time", "tokens", "raised", "error", "parted"
]
DeviceKind = Literal["simulated", "emulator", "physical", "recorded", "unknown"]

ENDINGS: dict[Ending, str] = {
    "done": "the agent declared the task complete",
    "infeasible": "the agent declared the task infeasible",
    "ended": "the task ended the episode",
    "steps": "the agent ran out of steps",
    "time": "the agent ran out of time",
    "tokens": "the agent ran out of tokens",
    "raised": "the agent raised",
    "error": "the episode broke, through no fault of the agent",
    "parted": "the agent left the recording",
}


class Key(NamedTuple):
    """What results, baselines and cassettes are filed under."""

    suite: str
    variant: str
    task: str
    trial: int


@dataclass(frozen=True)
class DeviceInfo:
    """What an episode was played on, and how its screens were read."""

    kind: DeviceKind = "unknown"
    serial: str = ""
    #: The system image's build fingerprint.
    image: str = ""
    observation: str = "adb"


@dataclass(frozen=True)
class Verification:
    """An agent's own judgement of one of its steps. ``passed`` is ``None`` if it could not tell."""

    question: str
    answer: str
    passed: bool | None
    reason: str = ""


@dataclass
class Usage:
    """The model calls of one role. Counts that the service did not give are ``None``."""

    calls: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float = 0.0
    cost: float | None = None


@dataclass
class Step:
    """One action of an agent, with what is known about it."""

    #: The agent's turn, from 1. Budgets count turns; a turn with two actions is two steps.
    turn: int
    #: ``None`` if the reply was no action at all, or the action could not be seen.
    action: Action | None
    #: Why the action was invalid or could not be done.
    error: str | None = None
    #: Where the screen was touched, and the label of the element that the action named.
    point: tuple[int, int] | None = None
    target: str = ""
    #: The agent's own time, without the device's.
    seconds: float = 0.0
    thought: str = ""
    subtask: str = ""
    verification: Verification | None = None
    #: Of a black box: the commands that made up the action, as it sent them.
    commands: tuple[str, ...] = ()
    #: Of a black box: its commands since the step before that are no action, yet may change
    #: the device, such as ``am force-stop``.
    other_commands: tuple[str, ...] = ()

    def __str__(self) -> str:
        target = f" on {self.target!r}" if self.target else ""
        error = f"  [invalid: {self.error}]" if self.error else ""
        return f"{self.turn}. {self.action or 'no action'}{target}{error}"


@dataclass
class EpisodeFacts:
    """What an episode shares with its line in ``metrics.jsonl``. Unmeasured values are ``None``."""

    task: str
    goal: str = ""
    suite: str = ""
    #: The test and its other parameters. Variants are never pooled.
    variant: str = ""
    trial: int = 0
    seed: int | None = None
    max_steps: int | None = None
    apps: tuple[str, ...] = ()
    difficulty: str | None = None
    agent: str = ""
    model: str | None = None
    device: DeviceInfo = DeviceInfo()
    ending: Ending = "error"
    #: What was raised, by the agent or by whatever broke.
    error: str | None = None
    #: What the task's check gave, and what counts: nothing unless the episode was declared over.
    checked: float | None = None
    reward: float | None = None
    score: float | None = None
    components: dict[str, float | None] = field(default_factory=dict)
    started: str = ""
    seconds: float = 0.0
    tokens: int | None = None
    cost: float | None = None
    usage: dict[str, Usage] = field(default_factory=dict)
    plans: int | None = None
    #: Only replans that a failure caused.
    replans: int | None = None
    subtasks_planned: int | None = None
    subtasks_finished: int | None = None
    #: Essential states reached, and their number.
    progress: tuple[int, int] | None = None
    #: The command that runs this item again.
    command: str = ""
    #: What a reader should know, such as that the task passes with no action.
    notes: list[str] = field(default_factory=list)
    #: The models that were seen to be called, sorted, by the names that the agent asked for.
    models: tuple[str, ...] = field(default=(), kw_only=True)
    #: On a recording: the turn at which the agent left it, and how. The first line sums that up.
    parted_at: int | None = field(default=None, kw_only=True)
    parting: str | None = field(default=None, kw_only=True)
    #: On a recording: how many of its steps were followed, and their number.
    followed: tuple[int, int] | None = field(default=None, kw_only=True)
    #: On a recording: whether each action, the answer and the ending were exactly this trial's.
    same: bool | None = field(default=None, kw_only=True)

    @property
    def key(self) -> Key:
        return Key(self.suite, self.variant, self.task, self.trial)


@dataclass(eq=False, repr=False)
class Episode(EpisodeFacts):
    """One play of a task, with its steps and screens.

    ``screens[i]`` is what ``steps[i]`` was taken on, and one more screen follows the last step.
    """

    params: dict[str, Any] = field(default_factory=dict)
    optimal_steps: int | None = None
    steps: list[Step] = field(default_factory=list)
    screens: list[Screen] = field(default_factory=list)
    #: ``False`` where the agent acted out of our sight, so that ``steps`` says nothing.
    steps_seen: bool = True
    answer: str | None = None
    #: The packages installed at the end, where known.
    packages: list[str] | None = None
    traceback: str | None = None
    #: Of a black box: whether the device's plain dumps had hints, where known.
    dumps_have_hints: bool | None = field(default=None, kw_only=True)
    #: The episode's folder.
    trace: Path | None = None

    def __eq__(self, other: object) -> bool:
        """Equal only itself, and leave ``episode == essential_states`` to the other side."""
        return True if self is other else NotImplemented

    __hash__ = object.__hash__

    @property
    def declared_over(self) -> bool:
        """Whether the agent or the task ended the episode, and no limit or error did."""
        return self.ending in ("done", "infeasible", "ended")

    @property
    def success(self) -> bool:
        """Whether the reward is above one half."""
        return self.reward is not None and self.reward > 0.5

    @property
    def outcome(self) -> Outcome:
        """The result in a word. An error counts neither for the agent nor against it."""
        if self.ending == "error":
            return "error"
        if self.device.kind == "recorded" and self.reward is None:
            return "unknown"
        return "success" if self.success else "failure"

    @property
    def turns(self) -> int:
        """How many turns the agent took."""
        return self.steps[-1].turn if self.steps else 0

    def changed(self, index: int) -> bool | None:
        """Whether ``steps[index]`` changed the screen; ``None`` if no screen followed it."""
        if index + 1 >= len(self.screens):
            return None
        return not self.screens[index].same_as(self.screens[index + 1])

    def add_note(self, note: str) -> None:
        """Add a note, unless the episode has it already."""
        if note not in self.notes:
            self.notes.append(note)

    def void(self, cause: str) -> None:
        """Mark the episode as an error, which no score may count."""
        self.ending = "error"
        self.error = cause
        self.reward = None
        self.score = None
        self.components = {}

    def __repr__(self) -> str:
        score = "" if self.score is None else f", score {self.score:g}"
        return f"<Episode {self.task}-{self.trial}: {self.outcome}{score}, {self.turns} steps>"
