"""Reads the trajectory folders of Tree-of-Lens, and its detector's boxes."""

import unicodedata
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, Field, TypeAdapter, ValidationError, model_validator

from ..core.action import Action
from ..core.element import Bounds
from ..core.episode import Episode, Step
from ..core.errors import UsageError
from ..core.screen import Screen
from ..storage.traces import parts
from .regions import Detected
from .trace import Label, Trace

T = TypeVar("T")

INDEX = "trajectory.json"
BOXES = "image_to_bbox_and_scores.json"
#: As their detector's script leaves it, and as it was before.
STATUS = "plan_execution_annotated_local_status.json", "plan_execution_annotated_status.json"
#: The ``failedReason`` by which their labels mark a loop.
LOOP_REASON = "finished but recursively execute"
#: The least scores at which they keep a box.
CONTROL_SCORE, GROUP_SCORE = 0.05, 0.15
_PLAIN = {"response": "status", "back": "navigate_back", "home": "navigate_home", "wait": "wait"}

_Pixels = Annotated[float, Field(ge=-1e6, le=1e6)]


class _Position(BaseModel):
    x: _Pixels
    y: _Pixels


class _Bound(BaseModel):
    left: _Pixels
    top: _Pixels
    right: _Pixels
    bottom: _Pixels


class _Execution(BaseModel, coerce_numbers_to_str=True):
    image: str | None = None
    action: str | None = None
    description: str | None = None
    input: str | None = None
    position: _Position | None = None
    bound: _Bound | None = None
    attributing: dict[str, Any] | None = None
    action_evaluation: dict[str, Any] | None = None

    @property
    def kind(self) -> str:
        return _folded(self.action or "")

    @model_validator(mode="after")
    def _has_a_place(self) -> Self:
        if self.kind in ("click", "input") and not (self.position or self.field):
            raise ValueError("a click needs a position, and an input a bound")
        return self

    @property
    def field(self) -> Bounds | None:
        if self.bound is None or self.kind != "input":
            return None
        return Bounds(*map(round, self.bound.model_dump().values()))

    @property
    def label(self) -> Label:
        if self.action_evaluation is None:
            return "right"
        reason = str(self.action_evaluation.get("failedReason"))
        return "loop" if _folded(reason) == LOOP_REASON else "wrong"


class _Plan(BaseModel):
    goal: str


class _Status(BaseModel):
    plan: _Plan
    executions: Annotated[list[_Execution], Field(max_length=parts.MAX_SCREENS)]


class _Box(BaseModel):
    region: tuple[_Pixels, _Pixels, _Pixels, _Pixels]
    score: float = 1


class _Boxes(BaseModel):
    small_bbox: list[_Box] = []
    large_bbox: list[_Box] = []


def status_file(folder: Path) -> Path | None:
    return next((folder / name for name in STATUS if (folder / name).is_file()), None)


def read_index(path: Path) -> list[str]:
    return _read(path, list[str])


def read_trajectory(path: Path) -> Trace:
    """``path`` is the status file. The screens are beside it, wherever it says that they were."""
    status, folder = _read(path, _Status), path.parent
    episode = Episode(folder.resolve().name, status.plan.goal, ending="steps", trace=folder)
    trace = Trace(episode, folder)
    for turn, execution in enumerate(status.executions, 1):
        if execution.action:
            index = len(episode.steps)
            episode.screens.append(_screen(folder, execution.image))
            episode.steps.append(_step(turn, execution, episode.screens[index]))
            trace.labels[index] = execution.label
            if execution.field:
                trace.fields[index] = execution.field
        elif turn == len(status.executions) and execution.image:
            episode.screens.append(_screen(folder, execution.image))
    return trace


def read_boxes(path: Path) -> dict[str, Detected]:
    """The boxes of each screenshot, by its file's name."""

    def kept(boxes: list[_Box], least: float) -> list[Bounds]:
        return [Bounds(*map(round, box.region)) for box in boxes if box.score >= least]

    return {
        PureWindowsPath(name).name: Detected(
            kept(boxes.small_bbox, CONTROL_SCORE), kept(boxes.large_bbox, GROUP_SCORE)
        )
        for name, boxes in _read(path, dict[str, _Boxes]).items()
    }


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().rstrip(".").lower()


def _read(path: Path, shape: type[T]) -> T:
    try:
        return TypeAdapter(shape).validate_python(parts.read_data(path))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the top level"
        said = "Input should be an object" if first["type"] == "model_type" else first["msg"]
        raise UsageError(f"{path} is not as Tree-of-Lens writes it, at {where}: {said}") from None


def _screen(folder: Path, name: str | None) -> Screen:
    if not name:
        return Screen()
    image = folder / PureWindowsPath(name).name  # which knows both kinds of slash
    dump = image.with_suffix(".xml")
    if not image.is_file() and not dump.is_file():
        raise UsageError(f"{folder} has neither {image.name} nor {dump.name}")
    return parts.read_screen(dump if dump.is_file() else None, image if image.is_file() else None)


def _step(turn: int, execution: _Execution, screen: Screen) -> Step:
    kind = execution.kind
    point = execution.position and (execution.position.x, execution.position.y)
    point = execution.field.center if execution.field else point
    if point and kind == "click":
        step = parts.touch(turn, "click", point, screen)
    elif point and kind == "input":
        step = parts.touch(turn, "input_text", point, screen, execution.input)
    else:
        step = Step(turn, Action(_PLAIN[kind]) if kind in _PLAIN else None)
    step.thought = execution.description or kind
    step.subtask = str((execution.attributing or {}).get("instruction_step") or "")
    return step
