"""What a run shows of itself."""

from __future__ import annotations

import pytest

from ..keys import RUN


def pytest_terminal_summary(
    terminalreporter: pytest.TerminalReporter, config: pytest.Config
) -> None:
    if not (run := config.stash.get(RUN, None)) or not run.results:
        return
    from ...report.terminal import summary
    from ...storage.results import final

    terminalreporter.section("droidagent")
    for line in summary(final(run.results)):
        terminalreporter.line(line)
    terminalreporter.line(f"Run folder: {run.folder.path}")
