"""Shapes pytest's reports of an item: what they tell of its episodes, and the gate's ruling."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import pytest

from ..core.episode import Episode
from ..core.errors import DeviceError, describe
from ..core.words import plural
from ..report.overview import story
from ..report.terminal import explain, printable
from ..runner.messages import GetRoutes, ItemReport, JobOutcome
from . import internals
from .running import RunningTest

_LONGEST_SUMMARY = 200


def of_attempt(
    phases: Sequence[pytest.TestReport],
    running: RunningTest,
    outcome: JobOutcome,
    advice: Mapping[Episode, str],
) -> list[pytest.TestReport]:
    """Give the reports of one pass through a test, in the order in which they are to be logged."""
    *_, main, teardown = phases  # ``main`` is the body's report, or the set-up's if that failed
    if isinstance(running.teardown_error, DeviceError):
        teardown.outcome = "passed"  # the result stands, with a note
        teardown.longrepr = None
    if outcome.errored:
        _make_error(main, running)
        reports = [main, teardown]
    else:
        _fail_for_subtests(main, running.subtest_reports)
        reports = [*phases[:-2], *running.subtest_reports, main, teardown]
    if main.failed:
        _explain_failure(main, running, outcome, advice)
    for report in reports:
        rewrite(report, running.worker.for_reader)
    return reports


def _make_error(report: pytest.TestReport, running: RunningTest) -> None:
    """Turn a report into an error, which pytest and JUnit know only as a failed set-up."""
    if not report.failed:  # the test swallowed it, or is marked xfail
        causes = [episode.error for episode in running.attempt.episodes if episode.error]
        raised = [error for error in (running.setup_error, *running.body_errors) if error]
        report.longrepr = "\n".join(causes) or describe(raised[0])
    vars(report).pop("wasxfail", None)
    report.outcome = "failed"
    report.when = "setup"


def _fail_for_subtests(report: pytest.TestReport, subtests: Sequence[pytest.TestReport]) -> None:
    failed = [subtest for subtest in subtests if subtest.failed]
    if failed and report.passed:
        report.outcome = "failed"
        report.longrepr = f"contains {plural(len(failed), 'failed subtest')}"


def _explain_failure(
    report: pytest.TestReport,
    running: RunningTest,
    outcome: JobOutcome,
    advice: Mapping[Episode, str],
) -> None:
    attempt = running.attempt
    for record in attempt.state_records.values():
        if record["verdict"] != "match":
            lines = [*record["explanation"], f"state file: {record['file']}"]
            _add_section(report, "essential states", printable("\n".join(lines)))
    # An episode that could not be stored has no result.
    for episode, result in zip(attempt.episodes, outcome.results, strict=False):
        routes = running.worker.ask(GetRoutes(*result.task_key))
        _add_section(report, f"episode {episode.task}-{episode.trial}", explain(episode, routes))
        if result.outcome == "failure":
            _add_to_short_summary(report, story(result))
        elif result.outcome == "unknown" and not result.parting:
            _add_to_short_summary(report, "Followed a recording that has no verdict")
    for episode, text in advice.items():
        _add_section(report, f"verification {episode.task}-{episode.trial}", printable(text))


def _add_section(report: pytest.TestReport, title: str, text: str) -> None:
    """Add to a failure's own message, which reaches JUnit XML and is never hidden."""
    if hasattr(report.longrepr, "addsection"):
        report.longrepr.addsection(title, text)  # type: ignore[union-attr]
    else:
        report.longrepr = f"{report.longrepr}\n\n{title}\n{text}"


def _add_to_short_summary(report: pytest.TestReport, text: str) -> None:
    """Add to the one line that the short summary shows, which would be "assert False"."""
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash:
        first_line, newline, rest = crash.message.partition("\n")
        addition = printable(text.splitlines()[0][:_LONGEST_SUMMARY])
        crash.message = f"{first_line} ({addition}){newline}{rest}"


def rewrite(report: pytest.TestReport, change: Callable[[str], str]) -> None:
    """Change the text of a report, which the terminal shows and JUnit XML stores."""
    report.sections = [(title, change(text)) for title, text in report.sections]
    if isinstance(report.longrepr, tuple):  # a skip
        path, line, reason = report.longrepr
        report.longrepr = path, line, change(reason)
    elif report.longrepr is not None:
        text = report.longreprtext
        if change(text) != text:
            report.longrepr = change(text)


def pack(config: pytest.Config, reports: Sequence[pytest.TestReport]) -> list[Any]:
    """Give reports in the form in which the controller can hold them."""
    if not hasattr(config, "workerinput"):
        return list(reports)
    return [config.hook.pytest_report_to_serializable(config=config, report=r) for r in reports]


def _unpack(config: pytest.Config, packed: Any) -> pytest.TestReport:
    if isinstance(packed, pytest.TestReport):
        return packed
    report = config.hook.pytest_report_from_serializable(config=config, data=packed)
    return cast(pytest.TestReport, report)


def to_show(
    config: pytest.Config, report: ItemReport, item: pytest.Item | None
) -> list[pytest.TestReport]:
    """Give the reports to log for an item, as the gate has ruled. A controller has no ``item``."""
    if report.skip and item:
        return _of_skipped(item, report.skip)
    outcome = report.outcome
    if outcome.reports:
        reports = [_unpack(config, packed) for packed in outcome.reports]
    elif item and not outcome.errored:
        reports = _from_record(item, outcome)
    else:
        reports = _from_message(report.nodeid, outcome)
    of_body = [each for each in reports if each.when == "call"]
    if report.charge:
        *_, main, _teardown = reports
        _charge(main, printable(f"Regression: {report.charge}"))
    elif report.excuse:
        for each in of_body:
            _excuse(each, report.excuse)
    return reports


def _of_skipped(item: pytest.Item, reason: str) -> list[pytest.TestReport]:
    """Make the reports of an item that was not played, as a skip mark would give them."""
    calls = [pytest.CallInfo.from_call(lambda: None, when) for when in ("setup", "teardown")]
    setup, teardown = (pytest.TestReport.from_item_and_call(item, call) for call in calls)
    setup.outcome = "skipped"
    setup.longrepr = str(item.path), (item.location[1] or 0) + 1, f"Skipped: {reason}"
    return [setup, teardown]


def _from_record(item: pytest.Item, outcome: JobOutcome) -> list[pytest.TestReport]:
    """Make the reports of an item that was played in another process, with its marks applied."""

    def body() -> None:
        if outcome.status != "passed":
            pytest.fail(outcome.message, pytrace=False)

    internals.evaluate_xfail_mark(item)
    calls = [
        pytest.CallInfo.from_call(lambda: None, "setup"),
        pytest.CallInfo.from_call(body, "call"),
        pytest.CallInfo.from_call(lambda: None, "teardown"),
    ]
    reports = [item.ihook.pytest_runtest_makereport(item=item, call=call) for call in calls]
    reports[1].duration = sum(result.seconds for result in outcome.results)
    return reports


def _from_message(nodeid: str, outcome: JobOutcome) -> list[pytest.TestReport]:
    """Make the reports of an item of which little is known, as when its worker crashed."""
    location = nodeid.partition("::")[0], None, nodeid.partition("::")[2]
    teardown = pytest.TestReport(nodeid, location, {}, "passed", None, "teardown")
    if outcome.errored:
        main = pytest.TestReport(nodeid, location, {}, "failed", outcome.message, "setup")
    elif outcome.status == "passed":
        main = pytest.TestReport(nodeid, location, {}, "passed", None, "call")
    else:
        main = pytest.TestReport(nodeid, location, {}, "failed", outcome.message, "call")
    return [main, teardown]


def _excuse(report: pytest.TestReport, reason: str) -> None:
    if report.failed:
        report.outcome = "skipped"
        report.wasxfail = reason


def _charge(report: pytest.TestReport, text: str) -> None:
    if report.failed:
        _add_section(report, "droidagent gate", text)
    else:
        vars(report).pop("wasxfail", None)
        report.outcome = "failed"
        report.when = "call"  # it may be that of a set-up that skipped
        report.longrepr = text
