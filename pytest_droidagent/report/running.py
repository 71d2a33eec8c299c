"""Builds ``report.html`` while a run goes on. Whatever goes wrong in that, the run stands."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict

from ..core.errors import describe
from ..core.result import Result
from ..core.score import Scoring
from ..storage.run import RunFolder
from ..storage.summary import RunSummary
from .site import Site


class RunningReport:
    """The report of a run that is going on. An error in building it is only noted."""

    def __init__(self, folder: RunFolder, scoring: Scoring) -> None:
        self._folder = folder
        self._site = Site(folder, asdict(scoring))
        #: What the terminal says of the report.
        self.note = f"No report was built. Try: droidagent report {folder.path}"

    def add(self, result: Result) -> None:
        """Build an episode's page now, so that little is left for the end of the run."""
        with self._noting_errors():
            self._site.add(result)

    def finish(self, summary: RunSummary, results: Sequence[Result]) -> None:
        """Write the rest of the report, and put its address in ``note``."""
        with self._noting_errors():
            self.note = f"Report: {self._site.finish(summary, results).as_uri()}"

    @contextmanager
    def _noting_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.note = (
                f"No report was built ({describe(error)}). The results are saved; "
                f"try: droidagent report {self._folder.path}"
            )
