"""Builds ``report.html``. Whatever goes wrong in that, the run stands."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

import pytest

from ...core.errors import describe
from ...core.result import Result
from ...report.site import Site
from ..run import Run


class Page:
    def __init__(self, run: Run) -> None:
        self.run, self.site = run, Site(run.folder, asdict(run.settings.scoring))
        #: What the terminal says of it.
        self.note = f"No report was built. Try: droidagent report {run.folder.path}"

    def pytest_droid_result(self, result: Result) -> None:
        """Episodes get their pages as they end, so that little is left for the end of the run."""
        with self._excused():
            self.site.add(result)

    @pytest.hookimpl(trylast=True)
    def pytest_droid_finish(self, run: Run, session: pytest.Session) -> None:
        if session.exitstatus == pytest.ExitCode.INTERRUPTED:
            run.summary.setdefault("stopped", "it was interrupted")
        with self._excused():
            self.note = f"Report: {self.site.finish(run.summary, run.results).as_uri()}"

    @contextmanager
    def _excused(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.note = (
                f"No report was built ({describe(error)}). The results are saved; "
                f"try: droidagent report {self.run.folder.path}"
            )
