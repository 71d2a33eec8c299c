"""What the plugin writes to the terminal: its header, live steps and the closing sections."""

from __future__ import annotations

import sys
from collections.abc import Sequence

import pytest

from ..agents.live import LiveEpisode
from ..core.settings import Settings
from ..gate import untouched
from ..gate.verdict import Verdict
from ..gate.wording import as_text
from ..report.terminal import live_step, printable
from ..storage.since import Since


def describe_settings(settings: Settings) -> str:
    facts = {
        "suite": " + ".join(settings.suites),
        "agent": settings.agent,
        "model": settings.model,
        "device": settings.device,
        "seed": str(settings.seed),
        "trials": str(settings.trials),
    }
    return ", ".join(f"{name} {value}" for name, value in facts.items() if value)


def add_to_header(config: pytest.Config, text: str) -> None:
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    if terminal and terminal.showheader and not terminal.no_header:
        if config.get_terminal_writer().width_of_current_line:  # "collecting ..."
            terminal.line("")
        terminal.write_line(f"droidagent: {text}")


def write_line(config: pytest.Config, text: str) -> None:
    """Write a line of its own while the tests run."""
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    if terminal:
        terminal.ensure_newline()
        if config.get_terminal_writer().width_of_current_line:  # a row of dots
            terminal.line("")
        terminal.line(text)
        terminal.flush()


def write_since(config: pytest.Config, since: Since) -> None:
    """Say how many tasks are untouched and why the others are not, with an example of each."""
    write_line(
        config, f"droidagent: {len(since.untouched)} untouched, {len(since.touched)} to play"
    )
    for line in untouched.reasons(since, with_examples=True):
        write_line(config, printable(line))


def write_section(terminal: pytest.TerminalReporter, title: str, lines: Sequence[str]) -> None:
    """Write a closing section, unless it has nothing to say."""
    if any(lines):
        terminal.section(title)
        terminal.line(printable("\n".join(lines)))


def write_verdict(terminal: pytest.TerminalReporter, verdict: Verdict) -> None:
    colour = {"pass": "green", "regression": "red"}.get(verdict.verdict, "yellow")
    headline, _, rest = printable(as_text(verdict)).partition("\n")
    terminal.section("droidagent gate")
    terminal.line(headline, bold=True, **{colour: True})
    terminal.line(rest)


class LiveSteps:
    """Shows each step as it is taken, under ``-s -v``."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    def follow(self, live: LiveEpisode) -> None:
        self._show(live, printable(f"  goal: {live.episode.goal}"))
        live.listeners.append(lambda step: self._show(live, live_step(step)))

    def _show(self, live: LiveEpisode, text: str) -> None:
        if not hasattr(self._config, "workerinput"):
            write_line(self._config, text)
            return
        # xdist passes on a worker's standard error alone, mixed with the others'.
        label = f"[{live.episode.task}-{live.episode.trial}]"
        sys.stderr.write("".join(f"{label}{line}\n" for line in text.split("\n")))
