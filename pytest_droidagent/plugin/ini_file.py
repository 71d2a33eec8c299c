"""Notices that pytest has passed over the project's ini file.

pytest chooses its ini file before it knows the plugins' options. So it takes the path in
``--droid-baseline /elsewhere/baseline.json`` for that of a test, and looks for an ini file there.
"""

from __future__ import annotations

from typing import Any

import pytest

from ..core.errors import UsageError
from ..runner.option import Option
from ..runner.options import BASELINE, FLOORS, SAVE_BASELINE, declared
from . import internals, terminal


def check(config: pytest.Config) -> None:
    """Say that our options in the ini file were not read, and refuse if a verdict needs them."""
    names_its_own_files = config.option.inifilename or config.args_source == config.ArgsSource.ARGS
    if names_its_own_files:
        return
    path, settings = internals.find_ini_file(config.invocation_params.dir)
    if path == config.inipath:
        return

    # Not ``is_typed``: the inner run of --droid-since has taken the gate out of those values.
    typed = [option for option in declared() if config.getoption(option.key) is not None]
    lost = [option for option in declared() if _is_set(option, settings) and option not in typed]
    if not lost:
        return
    keys = ", ".join(option.key for option in lost)
    message = (
        f"pytest did not read {path}, so {keys} did not apply. "
        "It took an option's path outside the project for that of a test. "
        "Join the option and its path with =, as in --droid-baseline=PATH."
    )
    loses_the_gate = BASELINE in lost and SAVE_BASELINE not in typed
    loses_a_floor = any(floor in lost for floor in FLOORS)
    if loses_the_gate or loses_a_floor:
        raise UsageError(message)
    terminal.write_line(config, f"droidagent: {message}")


def _is_set(option: Option[Any], settings: dict[str, object]) -> bool:
    """Say whether an ini file sets an option, by its key or in ``addopts``."""
    addopts = settings.get("addopts", "")
    words = addopts if isinstance(addopts, list) else str(addopts).split()
    flags = [word.partition("=")[0] for word in words]
    return option.key in settings or option.flag in flags
