"""An item's figures, as properties in JUnit XML."""

from __future__ import annotations

import pytest
from _pytest.pathlib import bestrelpath

from ...core.result import Result, final
from ..run import Run


class Properties:
    def __init__(self, run: Run) -> None:
        self.run = run
        #: What a resumed run does not play again.
        self._earlier: dict[str, list[Result]] = {}
        for result in run.results:
            self._earlier.setdefault(result.nodeid, []).append(result)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when != "teardown":
            return
        news = map(Result.from_dict, getattr(report, "droid_results", ()))
        results = final([*self._earlier.get(report.nodeid, ()), *news])
        for number, result in enumerate(results, 1):
            folder = self.run.folder.path / (result.trace or "")
            trace = result.trace and bestrelpath(self.run.config.invocation_params.dir, folder)
            figures = {"score": result.score, "steps": result.steps, "tokens": result.tokens}
            suffix = f"_{number}" if number > 1 else ""
            for name, value in {**figures, "trace": trace}.items():
                report.user_properties.append((name + suffix, "null" if value is None else value))
