"""The ``droidagent`` command. Each module is a subcommand, with ``configure`` and ``run``."""

import argparse
import io
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from ..core.errors import HarnessError, HierarchyError, UsageError
from ..core.secrets import mask
from ..runner.importing import make_importable

YES, NO, BAD_INPUT, CANNOT_TELL = range(4)


def make_parser() -> argparse.ArgumentParser:
    """Give the parser of the command, with a subcommand for each module of this package."""
    parser = argparse.ArgumentParser(
        prog="droidagent",
        description="Works on runs, traces and devices outside a test run.",
        epilog="Exits 0 for yes, 1 for a negative verdict, 2 for bad input and 3 for cannot tell.",
    )
    parser.add_argument("--version", action="version", version=version("pytest-droidagent"))
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for found in pkgutil.iter_modules(__path__):
        if not found.name.startswith("_"):
            module = import_module(f"{__name__}.{found.name}")
            summary = str(module.__doc__).partition("\n")[0]
            command = commands.add_parser(found.name, help=summary, description=module.__doc__)
            command.set_defaults(subcommand=module.run)
            module.configure(command)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code."""
    parser = make_parser()
    arguments = parser.parse_args(argv)
    if not arguments.command:
        parser.print_help()
        return BAD_INPUT
    if isinstance(sys.stdout, io.TextIOWrapper):  # screens hold text in any script
        sys.stdout.reconfigure(errors="backslashreplace")
    make_importable(Path.cwd())
    try:
        return int(arguments.subcommand(arguments))
    except (UsageError, HierarchyError, HarnessError, OSError) as error:
        print(mask(f"droidagent {arguments.command}: {error}"), file=sys.stderr)
        return CANNOT_TELL if isinstance(error, HarnessError) else BAD_INPUT
    except KeyboardInterrupt:
        return 130
