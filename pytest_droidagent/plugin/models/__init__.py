"""Meters, caps, records and replays the model calls of every kind of agent."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from ...core.errors import UsageError
from ..option import Option, add, flag, number, one_of, whole

if TYPE_CHECKING:
    from ...core.episode import Key
    from ...models.meter import Prices
    from ..collection import Case
    from ..run import Planned, Run


def _dollars(text: str) -> float:
    if not (dollars := number(0)(text.strip().removeprefix("$"))):
        raise ValueError("expected more than 0 dollars; --droid-record replay spends nothing")
    return dollars


def _prices(entries: list[str]) -> Prices:
    from ...models.meter import parse_prices

    return parse_prices(entries)


def _patterns(texts: list[str]) -> tuple[re.Pattern[str], ...]:
    try:
        return tuple(map(re.compile, texts))
    except re.error as error:
        raise ValueError(f"{error.pattern!r} is not a regular expression: {error}") from None


MAX_TOKENS = Option[int | None](
    "max-tokens",
    "N",
    "End an episode, as a failure, once it needs more tokens than this.",
    whole(1),
    None,
    shapes_episode=True,
)
MAX_COST = Option[float | None](
    "max-cost", "DOLLARS", "Stop the run once its agents have spent this much.", _dollars, None
)
PRICE = Option["Prices"](
    "price",
    "MODEL=IN/OUT",
    "A model's price, in dollars for a million tokens in and out; may be repeated.",
    _prices,
    {},
    "repeated",
)
RECORD = Option(
    "record",
    "MODE",
    "record model calls, replay them, or auto: replay the items that have a cassette and record "
    "the others. Default: off.",
    one_of("record", "replay", "auto", "off"),
    "off",
    shapes_episode=True,
)
CASSETTES = Option[Path | None](
    "cassettes", "DIR", "Where cassettes are. Default: cassettes/.", Path, None, shapes_episode=True
)
REPLAY_IGNORE = Option[tuple[re.Pattern[str], ...]](
    "replay-ignore",
    "REGEX",
    "Text of a request that may differ from the recording; may be repeated.",
    _patterns,
    (),
    "repeated",
    shapes_episode=True,
)
UNMETERED = flag(
    "unmetered", "Leave the agent its real key and address, with no proxy.", shapes_episode=True
)


def pytest_addoption(parser: pytest.Parser) -> None:
    add(parser, MAX_TOKENS, MAX_COST, PRICE, RECORD, CASSETTES, REPLAY_IGNORE, UNMETERED)


def pytest_droid_activate(run: Run) -> None:
    from .caps import Caps
    from .metering import Metering

    if not UNMETERED.get(run.config):
        run.config.pluginmanager.register(caps := Caps(run))
        run.config.pluginmanager.register(Metering(run, caps))


def pytest_droid_check(run: Run) -> None:
    if UNMETERED.get(run.config):
        for option in (MAX_TOKENS, MAX_COST, RECORD):
            if option.get(run.config) != option.default:
                raise UsageError(f"{option.flag} needs the proxy that {UNMETERED.flag} turns off")


def cassette_path(run: Run, key: Key) -> Path:
    from ...models.cassette import path_of

    return path_of(CASSETTES.get(run.config) or run.config.rootpath / "cassettes", key)


def replays(run: Run, item: Planned | Case) -> bool:
    """Whether this item's calls are answered from a cassette, so that it needs no key."""
    mode = RECORD.get(run.config)
    return mode == "replay" or (mode == "auto" and cassette_path(run, item.key).exists())
