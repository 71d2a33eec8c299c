"""Imports what options name."""

import sys
from functools import reduce
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from ..core.errors import UsageError, describe, did_you_mean


def make_importable(*folders: Path) -> None:
    sys.path[:0] = [str(folder) for folder in dict.fromkeys(folders) if str(folder) not in sys.path]


def module(name: str, advice: str = "") -> ModuleType:
    """Import a module by its name or path. ``advice`` goes into the message if there is none."""
    try:
        return import_module(name.removesuffix(".py").replace("/", "."))
    except (Exception, SystemExit) as error:
        cause = describe(error)
        # Otherwise the module is there, and what is missing is one that it imports.
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            cause = f"there is no such module.{advice}"
        raise UsageError(f"cannot import {name!r}: {cause}") from error


def attribute(reference: str) -> Any:
    """Give the object that ``module:name`` names."""
    module_name, _, path = reference.partition(":")
    found = module(module_name)
    try:
        return reduce(getattr, path.split("."), found)
    except AttributeError:
        raise UsageError(
            f"{module_name} has no {path!r}.{did_you_mean(path, dir(found))}"
        ) from None
