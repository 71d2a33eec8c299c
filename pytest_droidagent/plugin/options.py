"""Gives pytest the options of ``runner/options.py``, and reads their values back."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytest

from ..core.errors import UsageError
from ..runner.option import Option, OptionValues
from ..runner.options import DEVICE, GROUPS, declared, judging_options

_VALUES = pytest.StashKey[OptionValues]()
#: Why the selected items cannot be run. It is raised once collection is over.
REFUSAL = pytest.StashKey[str]()
#: Set if tasks were selected, and ``--droid-shard`` gave all of them to other shards.
EMPTY_SHARD = pytest.StashKey[bool]()
#: Set on the controller once it has a run folder, whose closing gives the verdict.
HAS_RUN_FOLDER = pytest.StashKey[bool]()


def add_to(parser: pytest.Parser) -> None:
    for purpose, options in GROUPS.items():
        group = parser.getgroup(f"droidagent: {purpose}")
        for option in options:
            group.addoption(option.flag, **option.argparse_arguments())
            parser.addini(option.key, f"Default for {option.flag}", _ini_type(option), default=None)


def _ini_type(option: Option[Any]) -> Any:
    if option.kind == "flag":
        return "bool"
    if option.kind == "repeated":
        return "args"
    if pytest.version_tuple < (9, 2):
        return "string"
    return str | int | float


def values_of(config: pytest.Config) -> OptionValues:
    """Give the values of our options in this pytest run."""
    if _VALUES not in config.stash:
        command_line = {}
        ini = {}
        for option in declared():
            typed = config.getoption(option.key)
            if typed is not None:
                command_line[option] = typed
            stored = _read_ini(config, option)
            if stored not in (None, "", []):
                ini[option] = stored
        folders = config.invocation_params.dir, config.rootpath
        arguments = [str(argument) for argument in config.invocation_params.args]
        config.stash[_VALUES] = OptionValues(command_line, ini, *folders, arguments=arguments)
    return config.stash[_VALUES]


def _read_ini(config: pytest.Config, option: Option[Any]) -> Any:
    try:
        return config.getini(option.key)
    except (TypeError, ValueError) as error:
        message = f"{option.key}: {error}"
        if _ini_type(option) == "string":
            message += ". Before pytest 9.2, a number in TOML has to be written in quotes."
        raise pytest.UsageError(message) from None


def validate(config: pytest.Config) -> None:
    """Raise ``UsageError`` for the first option whose value cannot be parsed."""
    values = values_of(config)
    for option in declared():
        _ = values[option]  # reading a value parses it


def names_a_device(config: pytest.Config) -> bool:
    return values_of(config).is_given(DEVICE)


def asks_for_judgement(config: pytest.Config) -> list[Option[Any]]:
    """Give those of the options that are set which mean nothing unless an agent is tested."""
    return judging_options(values_of(config))


def is_dry_run(config: pytest.Config) -> bool:
    """Say whether pytest only shows what it would do, so that no fixture will be built."""
    return bool(config.option.collectonly or config.getoption("setupplan", False))


def lists_fixtures(config: pytest.Config) -> bool:
    return bool(config.option.showfixtures or config.option.show_fixtures_per_test)


def refusal_of(config: pytest.Config) -> str | None:
    return config.stash.get(REFUSAL, None)


@contextmanager
def as_usage_error() -> Iterator[None]:
    """Turn our ``UsageError`` into pytest's, which it shows in one line and exits 4 for."""
    try:
        yield
    except UsageError as error:
        raise pytest.UsageError(str(error)) from None
