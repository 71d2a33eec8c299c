"""On the controller: merges the good episodes of each task, and writes its state file once."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from ...core.errors import UsageError
from ...core.files import write_bytes
from ...core.result import final
from ...core.words import plural
from ...report.terminal import printable
from ...states.explaining import read_record
from ...states.learning import learn
from ...states.reading import read_states
from ...storage.episodes import read_episode
from . import OVERWRITE, PRUNE, state_path

if TYPE_CHECKING:
    from ..run import Run


class Updating:
    def __init__(self, run: Run) -> None:
        self.run, self.config = run, run.config
        self.lines: list[str] = []

    def pytest_droid_finish(self, session: pytest.Session) -> None:
        folders: dict[Path, list[Path]] = defaultdict(list)
        changed, unseen = set(), 0
        for result in final(self.run.results):
            folder = self.run.folder.path / (result.trace or "")
            if result.outcome != "success" or not (record := read_record(folder)):
                continue
            if record.get("learn"):
                folders[path := state_path(self.config, result.suite, result.task)].append(folder)
                changed |= {path} if record["verdict"] != "match" else set()
            else:
                unseen += record["verdict"] == "unknown"
        for path in sorted(changed):
            if not self._write(path, folders[path]):
                session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
        if kept := len(folders) - len(changed):
            self.lines.append(f"State files that still match, and are untouched: {kept}.")
        if unseen:
            self.lines.append(f"Episodes with states that could not be observed: {unseen}.")
        if PRUNE.get(self.config):
            self._prune()

    def _write(self, path: Path, folders: list[Path]) -> bool:
        try:
            # It may have been edited while the tests ran.
            if (existed := path.exists()) and not self._may_drop(path):
                raise UsageError(f"it was edited by hand, so only {OVERWRITE.flag} replaces it")
            write_bytes(path, learn([read_episode(folder) for folder in folders]).encode())
        except (UsageError, OSError) as error:
            self.lines.append(f"Could not write {path}: {error}")
            return False
        episodes = plural(len(folders), "episode")
        self.lines.append(f"{'Rewrote' if existed else 'Wrote'} {path}, from {episodes}.")
        return True

    def _may_drop(self, path: Path) -> bool:
        try:
            return OVERWRITE.get(self.config) or read_states(path).pristine
        except UsageError:
            return False

    def _prune(self) -> None:
        """Stale is judged by the whole suite, never by what this run selected or reached."""
        wanted = {state_path(self.config, task.suite, task.name) for task in self.run.tasks}
        present = {path for folder in {p.parent for p in wanted} for path in folder.glob("*.yaml")}
        for path in sorted(present - wanted):
            if self._may_drop(path):
                path.unlink()
                self.lines.append(f"Removed {path}: its task is gone.")
            else:
                self.lines.append(f"Kept {path}: edited by hand, so it needs {OVERWRITE.flag}.")

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self.lines:
            terminalreporter.section("essential states")
            terminalreporter.line(printable("\n".join(self.lines)))
