"""Notes on an episode that its task passes with no action, and lists such tasks at the end."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from ...androidworld import known
from ...core.episode import Episode
from ...core.result import Result

if TYPE_CHECKING:
    from ...storage.audits import SavedAudit

NOTE = "This task passes with no action, so a success says nothing about the agent."


class Flags:
    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.audit: SavedAudit | None = None
        self.flagged: set[str] = set()

    def pytest_droid_check(self) -> None:
        if self.path:
            from ...storage.audits import SavedAudit

            self.audit = SavedAudit.read(self.path)

    def pytest_droid_episode(self, episode: Episode) -> None:
        instance = episode.suite, episode.task, episode.seed, episode.trial
        audited = self.audit and self.audit.passes_idle(*instance)
        if audited or known.passes_idle(episode) or (episode.agent == "idle" and episode.success):
            episode.notes.append(NOTE)

    def pytest_droid_result(self, result: Result) -> None:
        if NOTE in result.notes:
            self.flagged.add(result.task)

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self.flagged:
            names = ", ".join(sorted(self.flagged))
            line = f"Known to pass with no action (--droid-exclude leaves them out): {names}"
            terminalreporter.write_line(line, yellow=True)
