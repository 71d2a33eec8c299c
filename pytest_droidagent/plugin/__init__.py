"""The pytest plugin. It loads in every run, so it imports the rest only once a test needs it."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest

from . import channels, fixtures, hooks, internals, options
from .names import CASE_FIXTURE, is_ours


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hooks)
    internals.stop_rewriting_our_assertions(pluginmanager)
    # Not through ``pytest_plugins``, which reads every installed entry point once for each name.
    pluginmanager.register(fixtures)
    pluginmanager.register(channels)


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_to(parser)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "droid(*names, tasks=(), exclude=(), max_steps=None): run this test on some tasks only, "
        "or with a step budget of its own",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    with options.as_usage_error():
        options.validate(session.config)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers(config: pytest.Config) -> int | None:
    if not options.names_a_device(config):
        return None
    from ..runner.sources import count_workers

    return count_workers(options.values_of(config))


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if CASE_FIXTURE in metafunc.fixturenames:
        from .collection import parametrize

        parametrize(metafunc)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(
    config: pytest.Config, items: list[pytest.Item]
) -> Generator[None]:
    if not any(is_ours(item) for item in items):
        return (yield)
    from .collection import select

    return (yield from select(config, items))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_finish(session: pytest.Session) -> None:
    """Start the run; or on xdist's worker, tell the controller what was collected."""
    from_xdist = channels.take_workers_ends(session.config)
    is_needed = options.refusal_of(session.config) or options.EMPTY_SHARD in session.config.stash
    if not (is_needed or any(is_ours(item) for item in session.items)):
        if from_xdist:
            from_xdist.collected.send(None)
        return
    from . import starting

    if from_xdist:
        starting.start_xdist_worker(session, from_xdist)
    else:
        with options.as_usage_error():
            starting.start_alone(session)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_node_collection_finished(node: Any) -> None:
    """On xdist's controller, start the run with what the first worker has collected."""
    collected = channels.receive_collected(node)
    if collected is not None:
        from . import starting

        with options.as_usage_error():
            starting.start_xdist_controller(node.config, collected)


@pytest.hookimpl(tryfirst=True)  # before JUnit XML is written
def pytest_sessionfinish(session: pytest.Session) -> None:
    """See that a run which was to judge an agent, and played no task, does not end green."""
    config = session.config
    if hasattr(config, "workerinput") or options.HAS_RUN_FOLDER in config.stash:
        return
    could_not_run = pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.INTERNAL_ERROR
    only_looked = options.is_dry_run(config) or options.lists_fixtures(config)
    if session.exitstatus in could_not_run or only_looked or config.getoption("cacheshow", None):
        return
    if options.asks_for_judgement(config):
        from . import untested

        untested.finish(session)
