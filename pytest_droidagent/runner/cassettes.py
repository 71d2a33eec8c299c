"""Where a run's cassettes are, and which of its items replay one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ..core.episode import Key
from ..core.errors import UsageError
from ..models.cassette import Cassette, path_of
from .option import OptionValues
from .options import CASSETTES, RECORD
from .plan import PlannedItem


def _folder(values: OptionValues) -> Path:
    return values[CASSETTES] or values.root / "cassettes"


def cassette_path(values: OptionValues, key: Key) -> Path:
    return path_of(_folder(values), key)


def names_to_set(values: OptionValues) -> set[str]:
    """Give the variables that a client needs in order to be built before any item is replayed."""
    if values[RECORD] not in ("replay", "auto", "update"):
        return set()
    found = []
    for path in _folder(values).glob("*/*/*.json"):
        with suppress(UsageError):  # ``check`` names it, if the run needs it
            found.append(Cassette.read(path).names_to_set)
    if not found and values[RECORD] == "replay":
        return set(Cassette(calls=[]).names_to_set)
    return set().union(*found)


def replays(values: OptionValues, key: Key) -> bool:
    """Say whether this instance's calls are answered from a cassette, so that it needs no key."""
    if values[RECORD] == "auto":
        return cassette_path(values, key).exists()
    return values[RECORD] == "replay"


def _replayed(values: OptionValues, plan: Iterable[PlannedItem]) -> Iterator[Cassette]:
    for item in plan:
        if item.task and values[RECORD] in ("replay", "auto", "update"):
            path = cassette_path(values, item.key)
            if path.exists():
                yield Cassette.read(path)


def check(values: OptionValues, plan: Iterable[PlannedItem]) -> None:
    """Raise ``UsageError`` if a cassette that the run needs is damaged, or could not be written."""
    folder = values[CASSETTES]
    if values[RECORD] != "off" and folder and folder.is_file():
        raise UsageError(f"{CASSETTES.flag} takes a folder, and {folder} is a file")
    for _ in _replayed(values, plan):
        pass


def observation_methods(values: OptionValues, plan: Iterable[PlannedItem]) -> set[str]:
    """Give the ways in which the screens of the replayed cassettes were seen."""
    return {cassette.observation for cassette in _replayed(values, plan)}
