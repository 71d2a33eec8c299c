"""The pytest plugin. It loads in every run, so it imports the rest only once a test needs it."""

from __future__ import annotations

from collections.abc import Generator
from importlib import import_module
from typing import TYPE_CHECKING

import pytest

from . import hooks, option
from .keys import CASE_FIXTURE, RUN, RUN_FIXTURE

if TYPE_CHECKING:
    from .run import Run

#: Each has options and hooks of its own. Of two plain hooks, the later one's runs first.
_PARTS = (
    *("options", "fixtures", "distribution"),
    *("agents", "audit", "blackbox", "devices", "gate", "models"),
    *("report", "resume", "sharding", "states", "verify"),
)


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hooks)
    # We have no assertions to rewrite, and rewriting ignores the bytecode that pip compiled.
    getattr(pluginmanager.rewrite_hook, "_must_rewrite", set()).discard("pytest_droidagent")
    # Not through ``pytest_plugins``, which reads every installed entry point once for each name.
    for name in _PARTS:
        pluginmanager.register(import_module(f".{name}", __name__))


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "droid(*names, tasks=(), exclude=(), max_steps=None): run this test on some tasks only, "
        "or with a step budget of its own",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    option.validate(session.config)


def activate(config: pytest.Config) -> Run:
    from .run import Run

    return config.stash[RUN] if RUN in config.stash else Run.activate(config)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if CASE_FIXTURE in metafunc.fixturenames:
        from .collection import parametrize

        parametrize(metafunc)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(
    config: pytest.Config, items: list[pytest.Item]
) -> Generator[None]:
    if not any(RUN_FIXTURE in getattr(item, "fixturenames", ()) for item in items):
        return (yield)
    from .collection import select

    return (yield from select(config, items))
