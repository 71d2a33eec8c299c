"""An option with its twin in the ini file, declared once and read with its type."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

import pytest

from ..core.errors import UsageError

T = TypeVar("T")
_UNSET: tuple[object, ...] = (None, "", [])
_declared: dict[str, Option[Any]] = {}


@dataclass(frozen=True)
class Option(Generic[T]):
    """``--droid-NAME``, and ``droid_NAME`` in the ini file. The command line wins."""

    name: str
    metavar: str
    help: str
    #: Takes the text, or for a repeated option a list of texts. ``Path`` gives an absolute path.
    parse: Callable[[Any], T]
    default: T
    kind: Literal["single", "repeated", "flag"] = "single"
    #: Whether the command that reruns one item has to repeat it.
    shapes_episode: bool = False

    @property
    def flag(self) -> str:
        return f"--droid-{self.name}"

    @property
    def key(self) -> str:
        return f"droid_{self.name.replace('-', '_')}"

    def typed(self, config: pytest.Config) -> bool:
        """Whether it is on the command line."""
        return config.getoption(self.key) is not None

    def given(self, config: pytest.Config) -> bool:
        return self.typed(config) or config.getini(self.key) not in _UNSET

    def base(self, config: pytest.Config) -> Path:
        """What its paths are relative to."""
        return config.invocation_params.dir if self.typed(config) else config.rootpath

    def get(self, config: pytest.Config) -> T:
        source, value = self.flag, config.getoption(self.key)
        if value is None:
            source, value = self.key, config.getini(self.key)
            if value in _UNSET:
                return self.default
        if isinstance(value, int | float) and self.kind == "single":
            value = str(value)
        if self.parse is Path:
            value = self.base(config) / Path(value).expanduser()
        try:
            return self.parse(value)
        except (ValueError, UsageError) as error:
            raise pytest.UsageError(f"{source}: {error}") from None


def flag(name: str, help: str, *, shapes_episode: bool = False) -> Option[bool]:
    return Option(name, "", help, bool, False, "flag", shapes_episode)


def add(parser: pytest.Parser, *options: Option[Any]) -> None:
    group = parser.getgroup("droidagent", "regression tests for Android GUI agents")
    for option in options:
        _declared[option.name] = option
        forms: dict[str, tuple[dict[str, Any], Any]] = {
            "single": ({"metavar": option.metavar}, str | int | float),
            "repeated": ({"metavar": option.metavar, "action": "append"}, "args"),
            "flag": ({"action": "store_true"}, "bool"),
        }
        arguments, ini_type = forms[option.kind]
        group.addoption(option.flag, dest=option.key, default=None, help=option.help, **arguments)
        parser.addini(option.key, f"Default for {option.flag}", ini_type, default=None)


def declared() -> list[Option[Any]]:
    return list(_declared.values())


def validate(config: pytest.Config) -> None:
    for option in declared():
        option.get(config)


def episode_arguments(config: pytest.Config) -> list[str]:
    """Those of the command line's options that decide how an episode goes."""
    arguments = []
    for option in declared():
        if option.shapes_episode and (value := config.getoption(option.key)) is not None:
            values = value if option.kind == "repeated" else [value]
            arguments += [option.flag if v is True else f"{option.flag}={v}" for v in values]
    return arguments


def whole(least: float = -math.inf) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.strip().removeprefix("-").isdecimal() or int(text) < least:
            floor = f" from {least}" if math.isfinite(least) else ""
            raise ValueError(f"expected a whole number{floor}, got {text!r}")
        return int(text)

    return parse


def number(least: float, most: float = math.inf) -> Callable[[str], float]:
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
    def parse(text: str) -> str:
        if text.strip().lower() not in choices:
            raise ValueError(f"expected one of {', '.join(choices)}, got {text!r}")
        return text.strip().lower()

    return parse


def names(values: list[str]) -> tuple[str, ...]:
    """Names separated by commas or spaces, in any number of values."""
    return tuple(name for value in values for name in value.replace(",", " ").split())
