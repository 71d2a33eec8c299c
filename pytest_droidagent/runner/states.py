"""Matches episodes against their tasks' state files, and judges the tasks that have no check."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal, NamedTuple

from ..core.episode import Episode
from ..core.errors import TaskError, UsageError
from ..states.explaining import record_of, write_record
from ..states.learning import is_legible
from ..states.llamatouch.annotations import read_annotations
from ..states.location import state_file
from ..states.matching import match
from ..states.model import StateFile
from ..states.reading import read_states
from ..tasks.instance import TaskInstance, TaskSpec
from ..tasks.task import Task
from .attempt import Attempt
from .llamatouch import Reference
from .option import OptionValues
from .options import STATES_DIR, STATES_OVERWRITE

#: The content of an episode's ``states.json``.
StateRecord = dict[str, Any]
#: Which state files the run is asked to learn: none, those that are missing, or all.
Learning = Literal["none", "new", "all"]


class Comparison(NamedTuple):
    passed: bool
    #: Why, in one line.
    summary: str


def state_path(values: OptionValues, suite: str, task: str) -> Path:
    return state_file(values[STATES_DIR] or values.root / "states", suite, task)


def has_no_check(spec: TaskSpec) -> bool:
    return getattr(spec.source, "check", None) is Task.check


class StateJudge:
    """Reads the state files of a run's tasks, and matches episodes against them."""

    def __init__(self, values: OptionValues, learning: Learning = "none") -> None:
        self._values = values
        self._learning = learning
        self._files: dict[str, StateFile | None] = {}

    def states_of(self, spec: TaskSpec) -> StateFile | None:
        """Give a task's states. They are read once, so that all its trials meet the same."""
        if spec.name not in self._files:
            self._files[spec.name] = self._read(spec)
        return self._files[spec.name]

    def _read(self, spec: TaskSpec) -> StateFile | None:
        path = state_path(self._values, spec.suite, spec.name)
        if path.exists():
            return read_states(path)
        if issubclass(spec.source, Reference):
            return read_annotations(spec.source.entry.reference)
        return None

    def _match(self, episode: Episode, task: TaskInstance, attempt: Attempt) -> StateRecord | None:
        """Give how the episode fares against the states, and note that on it and in its folder."""
        if episode in attempt.state_records:
            return attempt.state_records[episode]
        states = self.states_of(task.spec)
        if states is None:
            return None
        if states.needs_packages and episode.packages is None:
            episode.packages = task.device.packages()
        record = record_of(match(states, episode))
        attempt.state_records[episode] = record
        if record["verdict"] == "unknown":
            episode.notes.append(record["explanation"][0])
        else:
            episode.progress = record["reached"], record["total"]
        _store(record, episode, attempt)
        return record

    def reward(self, episode: Episode, task: TaskInstance, attempt: Attempt) -> float | None:
        """Give the reward of a task that has no check, or ``None`` if it has no states either."""
        try:
            record = self._match(episode, task, attempt)
        except UsageError as error:
            raise TaskError(str(error)) from None
        if record is None:
            return None
        # An agent that hides on a secure screen has not shown its work. One that we could not
        # watch at all has done nothing wrong.
        if record["verdict"] == "unknown" and not is_legible(episode):
            raise TaskError(f"{episode.task} cannot be judged: {record['explanation'][0]}")
        return 1.0 if record["verdict"] == "match" else 0.0

    def note_progress(self, episode: Episode, task: TaskInstance, attempt: Attempt) -> None:
        """Match the episode now, since the test may fail before it comes to its comparison."""
        try:
            self._match(episode, task, attempt)
        except UsageError as error:  # the comparison will raise it
            episode.notes.append(str(error))

    def compare(self, episode: Episode, task: TaskInstance, attempt: Attempt) -> Comparison:
        """Decide ``episode == essential_states``.

        It writes no state file. It marks the episodes from which the controller will learn one.
        """
        __tracebackhide__ = True
        spec = task.spec
        states = self.states_of(spec)
        path = state_path(self._values, spec.suite, spec.name)
        is_asked = self._learning == "all" or (self._learning == "new" and states is None)
        is_learning = is_asked and not has_no_check(spec)
        is_replaceable = states is None or states.pristine or self._values[STATES_OVERWRITE]
        may_write = is_learning and is_replaceable
        try:
            record = self._match(episode, task, attempt)
        except UsageError:  # as when a parameter has been renamed
            if not may_write:
                raise
            record = None
        if record is None and not is_learning:
            raise UsageError(
                f"{spec.name} has no state file. Write {path}, "
                "or learn it from a good run with pytest --snapshot-update."
            )
        if may_write and episode.success and episode.trace and is_legible(episode):
            record = record or _unmatched(path)
            _store(record | {"learn": True}, episode, attempt)
            return Comparison(True, record["explanation"][0])
        if record is None:
            cause = "too little of it was seen" if episode.success else "it did not succeed"
            summary = f"No states were learned from the episode: {cause}."
            episode.notes.append(summary)
            _store(_unmatched(path), episode, attempt)
            return Comparison(episode.success, summary)
        summary = record["explanation"][0]
        if is_learning and episode.success and record["verdict"] == "mismatch":
            summary += f". {path} was edited by hand, so only {STATES_OVERWRITE.flag} replaces it"
        if record["verdict"] == "unknown":
            return Comparison(episode.success, summary)
        return Comparison(record["verdict"] == "match", summary)


def _store(record: StateRecord, episode: Episode, attempt: Attempt) -> None:
    if episode.trace:
        with attempt.storing():
            write_record(episode.trace, record)


def _unmatched(path: Path) -> StateRecord:
    """Give the record of an episode whose task has no states yet."""
    return {
        "reached": 0,
        "total": 0,
        "states": [],
        "missed": None,
        "file": str(path),
        "verdict": "unknown",
        "explanation": ["no states yet"],
    }
