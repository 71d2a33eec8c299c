"""Gives a subcommand those of pytest's options that it shares, without their ``droid-``."""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from typing import Any

from ..runner.option import Option, OptionValues
from ..runner.options import declared


def add_options(parser: argparse._ActionsContainer, options: Iterable[Option[Any]]) -> None:
    for option in options:
        parser.add_argument(f"--{option.name}", **option.argparse_arguments())


def values_of(arguments: argparse.Namespace, project: OptionValues | None = None) -> OptionValues:
    """Give the values of the subcommand's options. Those not typed come from the project's."""
    values = OptionValues(prefix="--")
    shared = [option for option in declared() if hasattr(arguments, option.key)]
    typed = [option for option in shared if getattr(arguments, option.key) is not None]
    values.command_line = {option: getattr(arguments, option.key) for option in typed}
    if project:
        given = {**project.ini, **project.command_line}  # the latter are from its addopts
        values.ini = {option: given[option] for option in shared if option in given}
        values.root = project.root
    return values
