"""Fails a run that was asked for a verdict or a baseline, and in which no task was played."""

from __future__ import annotations

import os

import pytest

from ..gate import judge, wording
from ..gate.verdict import Verdict
from ..runner.code import python_files
from . import terminal
from .controller import report_verdict
from .options import asks_for_judgement, values_of

#: pytest's own ways to choose among the collected tests.
_SELECTING = ("-k", "-m", "--deselect", "--lf", "--last-failed")


def finish(session: pytest.Session) -> None:
    """Call the run inconclusive, unless the user has plainly asked for other tests."""
    config = session.config
    asking = asks_for_judgement(config)
    is_a_default = not any(_is_typed(config, option.flag) for option in asking)
    names = ", ".join(values_of(config).spelling_of(option) for option in asking)
    if is_a_default and _selects_other_tests(config):
        line = f"No agent was tested: the selected tests play no task, so {names} did not apply."
        config.pluginmanager.register(_Line(line))
        return
    verdict = judge.untested(
        f"No test that plays a task was collected and selected, so {names} had nothing to go by. "
        "Look for a test module that was skipped or renamed, and at the selection."
    )
    wording.write_step_summary(verdict)
    report_verdict(config, verdict)
    config.pluginmanager.register(_Verdict(verdict))
    if session.exitstatus == pytest.ExitCode.OK:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def _is_typed(config: pytest.Config, flag: str) -> bool:
    """Say whether a flag was given for this run. The ini file's ``addopts`` are for every run."""
    arguments = [*config.invocation_params.args, *os.environ.get("PYTEST_ADDOPTS", "").split()]
    return any(str(argument).startswith(flag) for argument in arguments)


def _selects_other_tests(config: pytest.Config) -> bool:
    if any(_is_typed(config, flag) for flag in _SELECTING):
        return True
    if config.args_source == pytest.Config.ArgsSource.TESTPATHS:
        return False
    return all("::" in argument or _selects_path(config, argument) for argument in config.args)


def _selects_path(config: pytest.Config, name: str) -> bool:
    """Say whether a path is a part of the project that holds no test of an agent."""
    path = (config.invocation_params.dir / name).resolve()
    whole_project = [config.rootpath / each for each in config.getini("testpaths") or ["."]]
    if all(each.resolve().is_relative_to(path) for each in whole_project):
        return False
    files = [path] if path.is_file() else python_files(path)
    modules = [file for file in files if file.name != "conftest.py"]
    return not any(b"android_task" in module.read_bytes() for module in modules)


class _Line:
    def __init__(self, text: str) -> None:
        self._text = text

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.line(self._text, yellow=True)


class _Verdict:
    def __init__(self, verdict: Verdict) -> None:
        self._verdict = verdict

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminal.write_verdict(terminalreporter, self._verdict)
