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

INDEX_FILE = "trajectory.json"
BOXES_FILE = "image_to_bbox_and_scores.json"
#: The names of a trajectory's status file: after their detector's script has run, and before.
STATUS_FILES = (
    "plan_execution_annotated_local_status.json",
    "plan_execution_annotated_status.json",
)
#: The ``failedReason`` by which their labels mark a loop.
LOOP_REASON = "finished but recursively execute"
#: The least scores at which they keep a box.
CONTROL_SCORE = 0.05
GROUP_SCORE = 0.15
#: Their actions that take no arguments, with our names for them.
_SIMPLE_ACTIONS = {
    "response": "status",
    "back": "navigate_back",
    "home": "navigate_home",
    "wait": "wait",
}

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
    """One step of a status file."""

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
        """The text field of an input."""
        if self.bound is None or self.kind != "input":
            return None
        box = self.bound
        return Bounds(round(box.left), round(box.top), round(box.right), round(box.bottom))

    @property
    def point(self) -> tuple[float, float] | None:
        """The middle of an input's field, or else the step's position."""
        if self.field:
            return self.field.center
        if self.position:
            return self.position.x, self.position.y
        return None

    @property
    def label(self) -> Label:
        """The data set's label. Only a wrong step has an evaluation."""
        if self.action_evaluation is None:
            return "right"
        reason = str(self.action_evaluation.get("failedReason"))
        return "loop" if _folded(reason) == LOOP_REASON else "wrong"


class _Plan(BaseModel):
    goal: str


class _Status(BaseModel):
    """A status file, which holds one trajectory."""

    plan: _Plan
    executions: Annotated[list[_Execution], Field(max_length=parts.MAX_SCREENS)]


class _Box(BaseModel):
    region: tuple[_Pixels, _Pixels, _Pixels, _Pixels]
    score: float = 1


class _Boxes(BaseModel):
    """What the detector found on one screenshot: controls, and groups of them."""

    small_bbox: list[_Box] = []
    large_bbox: list[_Box] = []


def status_file(folder: Path) -> Path | None:
    """Return the status file of a folder, if that holds a Tree-of-Lens trajectory."""
    return next((folder / name for name in STATUS_FILES if (folder / name).is_file()), None)


def read_index(path: Path) -> list[str]:
    """Return the names of the trajectory folders that a data set lists."""
    return _read(path, list[str])


def read_trajectory(path: Path) -> Trace:
    """Read a status file, and the screens beside it, wherever it says that they were."""
    status = _read(path, _Status)
    folder = path.parent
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
    """Return the detector's boxes for each screenshot, by the name of its file."""
    detected = {}
    for name, boxes in _read(path, dict[str, _Boxes]).items():
        controls = _confident_boxes(boxes.small_bbox, CONTROL_SCORE)
        groups = _confident_boxes(boxes.large_bbox, GROUP_SCORE)
        detected[PureWindowsPath(name).name] = Detected(controls, groups)
    return detected


def _confident_boxes(boxes: list[_Box], least_score: float) -> list[Bounds]:
    return [Bounds(*map(round, box.region)) for box in boxes if box.score >= least_score]


def _folded(text: str) -> str:
    """Return a keyword without the differences of case and punctuation that the data set has."""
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
    image = folder / PureWindowsPath(name).name  # It splits at both kinds of slash.
    dump = image.with_suffix(".xml")
    if not image.is_file() and not dump.is_file():
        raise UsageError(f"{folder} has neither {image.name} nor {dump.name}")
    return parts.read_screen(dump if dump.is_file() else None, image if image.is_file() else None)


def _step(turn: int, execution: _Execution, screen: Screen) -> Step:
    kind = execution.kind
    point = execution.point
    if point and kind == "click":
        step = parts.touch(turn, "click", point, screen)
    elif point and kind == "input":
        step = parts.touch(turn, "input_text", point, screen, execution.input)
    elif kind in _SIMPLE_ACTIONS:
        step = Step(turn, Action(_SIMPLE_ACTIONS[kind]))
    else:
        step = Step(turn, None)
    step.thought = execution.description or kind
    if execution.attributing:
        step.subtask = str(execution.attributing.get("instruction_step") or "")
    return step
