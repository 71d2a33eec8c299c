"""On a worker: matches episodes against state files, and judges the tasks that have no check."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from ...core.episode import Episode
from ...core.errors import TaskError, UsageError
from ...report.terminal import printable
from ...runner.llamatouch import Reference
from ...states.explaining import record_of, write_record
from ...states.learning import is_legible
from ...states.llamatouch.annotations import read_annotations
from ...states.matching import match
from ...states.model import StateFile
from ...states.reading import read_states
from ...tasks.instance import TaskSpec
from ...tasks.task import Task
from ..attempts import add_section
from ..keys import CASE
from . import OVERWRITE, STATES_FIXTURE, state_path

if TYPE_CHECKING:
    from ..run import Run

Record = dict[str, Any]


def has_no_check(spec: TaskSpec) -> bool:
    return getattr(spec.source, "check", None) is Task.check


def _asks(item: pytest.Item) -> bool:
    return STATES_FIXTURE in getattr(item, "fixturenames", ())


@dataclass(eq=False)
class Comparing:
    run: Run
    _files: dict[str, StateFile | None] = field(default_factory=dict)
    #: Of the item in progress.
    _records: dict[Episode, Record] = field(default_factory=dict)

    def path(self, spec: TaskSpec) -> Path:
        return state_path(self.run.config, spec.suite, spec.name)

    def states(self, spec: TaskSpec) -> StateFile | None:
        """Read once, so that every trial of a run meets the same states."""
        if spec.name not in self._files:
            states = None
            if (path := self.path(spec)).exists():
                states = read_states(path)
            elif issubclass(spec.source, Reference):
                states = read_annotations(spec.source.entry.reference)
            self._files[spec.name] = states
        return self._files[spec.name]

    def pytest_droid_check(self) -> None:
        session = self.run.config.pluginmanager.get_plugin("session")
        for item in getattr(session, "items", ()):
            if (case := item.stash.get(CASE, None)) and (_asks(item) or has_no_check(case.spec)):
                self.states(case.spec)

    def record(self, item: pytest.Item, episode: Episode) -> Record | None:
        """How the episode fares, which is also noted on it and in its folder."""
        if episode not in self._records and (states := self.states(item.stash[CASE].spec)):
            if states.needs_packages and episode.packages is None:
                episode.packages = getattr(item, "funcargs", {})["_droid_device"].packages()
            self._records[episode] = record = record_of(match(states, episode))
            if record["verdict"] == "unknown":
                episode.notes.append(record["explanation"][0])
            else:
                episode.progress = record["reached"], record["total"]
            if episode.trace:
                write_record(episode.trace, record)
        return self._records.get(episode)

    def pytest_droid_judge(self, item: pytest.Item, episode: Episode) -> float | None:
        try:
            record = self.record(item, episode)
        except UsageError as error:
            raise TaskError(str(error)) from None
        if record is None:
            return None
        # An agent that hides on a secure screen has not shown its work. One that we could not
        # watch at all has done nothing wrong.
        if record["verdict"] == "unknown" and not is_legible(episode):
            raise TaskError(f"{episode.task} cannot be judged: {record['explanation'][0]}")
        return float(record["verdict"] == "match")

    def pytest_droid_episode(self, item: pytest.Item, episode: Episode) -> None:
        """An episode that fails an earlier assertion is the one whose progress is wanted."""
        if _asks(item) and episode.outcome != "error":
            try:
                self.record(item, episode)
            except UsageError as error:  # the comparison will raise it
                episode.notes.append(str(error))

    def compare(self, item: pytest.Item, episode: Episode) -> tuple[bool, str]:
        """Whether the comparison passes, and why in one line. It writes no state file."""
        __tracebackhide__ = True
        config, spec = self.run.config, item.stash[CASE].spec
        states, path = self.states(spec), self.path(spec)
        asked = config.getoption("update_snapshots", False) or (
            states is None and config.getoption("update_new_snapshots_only", False)
        )
        updating = asked and not has_no_check(spec)
        may_write = updating and (states is None or states.pristine or OVERWRITE.get(config))
        try:
            record = self.record(item, episode)
        except UsageError:  # as when a parameter has been renamed
            if not may_write:
                raise
            record = None
        if record is None and not updating:
            raise UsageError(
                f"{spec.name} has no state file. Write {path}, "
                "or learn it from a good run with pytest --snapshot-update."
            )
        if may_write and episode.success and episode.trace and is_legible(episode):
            record = record or _unmatched(path)
            write_record(episode.trace, record | {"learn": True})
            return True, record["explanation"][0]
        if record is None:
            cause = "too little of it was seen" if episode.success else "it did not succeed"
            episode.notes.append(summary := f"No states were learned from the episode: {cause}.")
            if episode.trace:
                write_record(episode.trace, _unmatched(path))
            return episode.success, summary
        summary = record["explanation"][0]
        if updating and episode.success and record["verdict"] == "mismatch":
            summary += f". {path} was edited by hand, so only {OVERWRITE.flag} replaces it"
        passed = episode.success if record["verdict"] == "unknown" else record["verdict"] == "match"
        return passed, printable(summary)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        for record in self._records.values() if report.failed and report.when == "call" else ():
            if record["verdict"] != "match":
                lines = [*record["explanation"], f"state file: {record['file']}"]
                add_section(report, "essential states", printable("\n".join(lines)))
        if report.when == "teardown":
            self._records.clear()
        return report


def _unmatched(path: Path) -> Record:
    facts: Record = {"reached": 0, "total": 0, "states": [], "missed": None}
    return facts | {"file": str(path), "verdict": "unknown", "explanation": ["no states yet"]}
