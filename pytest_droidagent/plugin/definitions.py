"""Gives each item the digests of its task, its test and its device's set-up."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

import pytest

from ..runner import definitions, sources
from ..runner.definitions import Digest
from . import internals
from .collection import CASE
from .names import CASE_FIXTURE
from .options import values_of

#: An ``agent`` fixture that asks for one of these may do more than make the agent.
_DEVICE_FIXTURES = {"emulator", "android_task", "android_world_env"}
_NOT_OF_THE_TEST = (CASE_FIXTURE, "agent")


def note_on(config: pytest.Config, items: Sequence[pytest.Item]) -> None:
    """Add the digests to each item's case, before any test has changed a value that they cover."""
    of_task = cache(partial(definitions.of_task, root=config.rootpath))
    of_code = cache(partial(_of_code, config.rootpath))
    of_set_up = cache(partial(_of_set_up, config))
    for item in items:
        if CASE not in item.stash:
            continue
        case = item.stash[CASE]
        # A project's objects may raise anything when looked at. The task then counts as touched.
        with suppress(Exception):
            digests = {
                "task": of_task(case.spec.source),
                "test": _of_test(item, of_code),
                "set-up of the device": of_set_up(),
                "version of pytest-droidagent": _own_version(),
            }
            item.stash[CASE] = replace(case, definitions=digests)


@cache
def _own_version() -> str:
    return version("pytest-droidagent")


def _of_code(
    root: Path, test: tuple[object, ...], fixtures: tuple[tuple[str, Callable[..., object]], ...]
) -> str:
    """Give the digest of a test's function and class, and of its fixtures from the project."""
    digest = Digest(root)
    digest.add(test)
    for name, function in fixtures:
        if function.__module__.startswith(("_pytest.", "pytest_", "xdist.")):
            continue  # other plugins' fixtures come and go with the command line
        if name != "agent":
            digest.add(function)
        elif _DEVICE_FIXTURES.intersection(inspect.signature(function).parameters):
            digest.add_source(inspect.unwrap(function))
    return digest.text


def _of_test(item: pytest.Item, of_code: Callable[..., str]) -> str:
    """Give the digest of an item's code, marks and parameters."""
    test = getattr(item, "function", None), getattr(item, "cls", None)
    digest = Digest(item.config.rootpath)
    digest.add(of_code(test, tuple(internals.fixture_functions(item))))
    for mark in item.iter_markers():
        if mark.name != "parametrize":
            digest.add([mark.name, mark.args, dict(mark.kwargs)])
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    digest.add({name: value for name, value in parameters.items() if name not in _NOT_OF_THE_TEST})
    return digest.text


def _of_set_up(config: pytest.Config) -> str:
    """Give the digest of the project's hooks that prepare a device, and of the apps to install."""
    digest = Digest(config.rootpath)
    for hook in config.hook.pytest_droid_prepare_device.get_hookimpls():
        digest.add(hook.function)
    for apk in sources.preparation_of(values_of(config)).apks:
        digest.add_file(apk)
    return digest.text
