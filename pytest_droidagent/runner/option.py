"""How an option is declared, and how its value is read.

pytest and the ``droidagent`` command share the declarations in ``options.py``. This module loads
in every pytest run, so it imports little.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar, cast

from ..core.errors import UsageError

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Option(Generic[T]):
    """``--droid-NAME`` for pytest, ``droid_NAME`` in its ini file and ``--NAME`` for droidagent."""

    name: str
    metavar: str
    help: str
    #: Takes the text, or for a repeated option a list of texts. ``Path`` gives an absolute path.
    parse: Callable[[Any], T]
    default: T
    kind: Literal["single", "repeated", "flag"] = "single"
    #: Whether it decides how an episode goes, so that the command which plays one again needs it.
    shapes_episode: bool = False

    @property
    def flag(self) -> str:
        return f"--droid-{self.name}"

    @property
    def key(self) -> str:
        return f"droid_{self.name.replace('-', '_')}"

    def argparse_arguments(self) -> dict[str, Any]:
        """Give the keywords for ``add_argument``. An option that is not typed is ``None``."""
        arguments: dict[str, Any] = {"dest": self.key, "default": None, "help": self.help}
        if self.kind == "flag":
            return arguments | {"action": "store_true"}
        if self.kind == "repeated":
            return arguments | {"action": "append", "metavar": self.metavar}
        return arguments | {"metavar": self.metavar}


def flag(name: str, help: str, *, shapes_episode: bool = False) -> Option[bool]:
    """Declare an option that takes no value."""
    return Option(name, "", help, bool, False, "flag", shapes_episode)


@dataclass
class OptionValues:
    """The options of one run, read as ``values[OPTION]``. The command line beats the ini file."""

    #: The unparsed values of the options that were given in each place.
    command_line: Mapping[Option[Any], Any] = field(default_factory=dict)
    ini: Mapping[Option[Any], Any] = field(default_factory=dict)
    #: Where the command was typed, and pytest's rootdir.
    working_folder: Path = field(default_factory=Path.cwd)
    root: Path = field(default_factory=Path.cwd)
    #: What stands before an option's name on this command line.
    prefix: str = "--droid-"
    #: The whole of pytest's command line, as it was typed.
    arguments: Sequence[str] = ()
    _parsed: dict[Option[Any], Any] = field(default_factory=dict, init=False)

    def __getitem__(self, option: Option[T]) -> T:
        if option not in self._parsed:
            self._parsed[option] = self._parse(option)
        return cast(T, self._parsed[option])

    def _parse(self, option: Option[T]) -> T:
        if self.is_typed(option):
            value = self.command_line[option]
        elif option in self.ini:
            value = self.ini[option]
        else:
            return option.default
        if option.kind == "single":
            value = str(value)  # TOML has numbers
        if option.parse is Path:
            value = self.base_of(option) / Path(value).expanduser()
        try:
            return option.parse(value)
        except (ValueError, UsageError) as error:
            raise UsageError(f"{self.spelling_of(option)}: {error}") from None

    def is_typed(self, option: Option[Any]) -> bool:
        """Say whether the option is on the command line."""
        return option in self.command_line

    def is_given(self, option: Option[Any]) -> bool:
        """Say whether the option is on the command line or in the ini file."""
        return option in self.command_line or option in self.ini

    def base_of(self, option: Option[Any]) -> Path:
        """Give the folder that the option's paths are relative to."""
        return self.working_folder if self.is_typed(option) else self.root

    def spelling_of(self, option: Option[Any]) -> str:
        """Give the option's name as the user wrote it, for a message."""
        if option in self.ini and not self.is_typed(option):
            return option.key
        return f"{self.prefix}{option.name}"

    def episode_arguments(self) -> list[str]:
        """Give those of the command line's arguments that decide how an episode goes."""
        arguments = []
        for option, value in self.command_line.items():
            if not option.shapes_episode:
                continue
            if option.kind == "flag":
                arguments.append(option.flag)
            elif option.kind == "repeated":
                arguments += [f"{option.flag}={each}" for each in value]
            else:
                arguments.append(f"{option.flag}={value}")
        return arguments


def whole(least: float = -math.inf) -> Callable[[str], int]:
    """Make a parser of whole numbers."""

    def parse(text: str) -> int:
        digits = text.strip().removeprefix("-")
        if not digits.isdecimal() or int(text) < least:
            floor = f" from {least}" if math.isfinite(least) else ""
            raise ValueError(f"expected a whole number{floor}, got {text!r}")
        return int(text)

    return parse


def number(least: float, most: float = math.inf) -> Callable[[str], float]:
    """Make a parser of finite numbers in a range."""

    def parse(text: str) -> float:
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not (least <= value <= most and math.isfinite(value)):
            ceiling = f" to {most:g}" if math.isfinite(most) else ""
            raise ValueError(f"expected a number from {least:g}{ceiling}, got {text!r}")
        return value

    return parse


def one_of(*choices: str) -> Callable[[str], str]:
    """Make a parser of one of some words, in any letter case."""

    def parse(text: str) -> str:
        word = text.strip().lower()
        if word not in choices:
            raise ValueError(f"expected one of {', '.join(choices)}, got {text!r}")
        return word

    return parse


def names(values: list[str]) -> tuple[str, ...]:
    """Parse names that are separated by commas or spaces, in any number of values."""
    return tuple(" ".join(values).replace(",", " ").split())
