"""Every use of a private name of pytest or xdist. Check these when either has a new release."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import pytest
from _pytest.config.findpaths import locate_config
from _pytest.junitxml import xml_key
from _pytest.runner import runtestprotocol
from _pytest.skipping import evaluate_xfail_marks, xfailed_key
from _pytest.subtests import failed_subtests_key

# pytest


def stop_rewriting_our_assertions(pluginmanager: pytest.PytestPluginManager) -> None:
    """Let our modules load from the bytecode that pip compiled, which rewriting would ignore."""
    getattr(pluginmanager.rewrite_hook, "_must_rewrite", set()).discard("pytest_droidagent")


def configure(config: pytest.Config) -> None:
    """Call every ``pytest_configure``, with no session. pytest unconfigures as it exits."""
    config._do_configure()


def find_ini_file(folder: Path) -> tuple[Path | None, dict[str, object]]:
    """Give the ini file that a plain ``pytest`` reads in this folder, and its settings."""
    _, path, settings, _ = locate_config(folder, [folder])
    return path, {key: setting.value for key, setting in settings.items()}


def run_without_reporting(item: pytest.Item, keep_for: Any) -> list[pytest.TestReport]:
    """Run an item's three phases, and give their reports, which nobody else has seen.

    The fixtures that the item shares with the node ``keep_for`` are not torn down.
    """
    failed_subtests = item.config.stash.get(failed_subtests_key, None)
    counted_before = dict(failed_subtests or {})
    try:
        return runtestprotocol(item, log=False, nextitem=keep_for)
    finally:
        if failed_subtests is not None:  # or they would fail a later, sound pass through the item
            failed_subtests.clear()
            failed_subtests.update(counted_before)


class _HoldingReports:
    """Stands in for pytest's hooks, and takes the reports that are logged through it."""

    def __init__(self, hooks: Any, hold: Callable[[pytest.TestReport], None]) -> None:
        self._hooks = hooks
        self._hold = hold

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._hold(report)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._hooks, name)


def hold_reports_of(subtests: pytest.Subtests, hold: Callable[[pytest.TestReport], None]) -> None:
    """Have the ``subtests`` fixture give its reports to ``hold``, instead of logging them."""
    subtests._ihook = _HoldingReports(subtests._ihook, hold)  # type: ignore[assignment]


def tear_down_fixtures(item: pytest.Item, keep_for: pytest.Item | None) -> pytest.CallInfo[None]:
    """Tear down the fixtures that ``item`` left, but for those that ``keep_for`` shares."""
    capture = item.config.pluginmanager.get_plugin("capturemanager")
    with capture.item_capture("teardown", item) if capture else nullcontext():
        return pytest.CallInfo.from_call(
            lambda: item.session._setupstate.teardown_exact(keep_for),
            "teardown",
            reraise=KeyboardInterrupt,
        )


def evaluate_xfail_mark(item: pytest.Item) -> None:
    """Let an item's xfail mark apply to its reports, though its set-up has not run."""
    item.stash[xfailed_key] = evaluate_xfail_marks(item)


def fixture_functions(item: pytest.Item) -> list[tuple[str, Callable[..., object]]]:
    """Give the name and the function of each fixture that an item uses, overridden ones too."""
    definitions = item._fixtureinfo.name2fixturedefs  # type: ignore[attr-defined]
    return [(name, each.func) for name in sorted(definitions) for each in definitions[name]]


def add_to_junit(config: pytest.Config, *reports: pytest.TestReport) -> None:
    """Put reports into JUnit XML alone."""
    junit = config.stash.get(xml_key, None)
    if junit:
        for report in reports:
            junit.pytest_runtest_logreport(report)


def add_to_last_line(config: pytest.Config, word: str, report: pytest.TestReport) -> None:
    """Count a report under a word of its own in the terminal's last line."""
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    if terminal:
        terminal._add_stats(word, [report])


# xdist


def xdist_session(config: pytest.Config) -> Any:
    """Give xdist's session on its controller, and ``None`` in any other process."""
    return config.pluginmanager.get_plugin("dsession")


def are_remote(config: pytest.Config) -> list[bool]:
    """Say for each of xdist's workers whether it may have another disk, and other devices."""
    specs = xdist_session(config).nodemanager.specs
    return [not spec.popen or bool(spec.via) for spec in specs]


def slot_of(node: Any) -> int:
    """Give a worker's number. A crashed worker's replacement has a new id, but the same spec."""
    specs = xdist_session(node.config).nodemanager.specs
    return [spec is node.gateway.spec for spec in specs].index(True)


def xdist_is_stopping(config: pytest.Config) -> bool:
    return bool(xdist_session(config).shouldstop)


def replace_scheduler(config: pytest.Config, old_class: type, new: Any) -> None:
    """Replace xdist's scheduler if it is of exactly this class, and not a user's subclass.

    xdist chooses before collection, when we cannot know that the run is ours.
    """
    session = xdist_session(config)
    workers = getattr(session.sched, "node2pending", None)
    if type(session.sched) is old_class:
        new.node2pending = workers
        session.sched = new


def intercept_crashed_items(config: pytest.Config, take_over: Callable[[str], bool]) -> None:
    """Offer ``take_over`` each item whose worker crashed. xdist fails those that it declines."""
    scheduler = xdist_session(config).sched
    remove_node = scheduler.remove_node

    def remove_node_and_offer(node: Any) -> str | None:
        nodeid: str | None = remove_node(node)
        if nodeid and take_over(nodeid):
            return None
        return nodeid

    scheduler.remove_node = remove_node_and_offer


@contextmanager
def as_xdists_current_item(item: pytest.Item) -> Iterator[None]:
    """Let a worker report an item that xdist did not give it, which xdist would refuse."""
    plugins = item.config.pluginmanager.get_plugins()
    workers: list[Any] = [each for each in plugins if type(each).__name__ == "WorkerInteractor"]
    if not workers:
        yield
        return
    index_before = getattr(workers[0], "item_index", None)
    workers[0].item_index = item.session.items.index(item)
    try:
        yield
    finally:
        workers[0].item_index = index_before
