"""Splits the tasks among the jobs of a CI matrix."""

from __future__ import annotations

import re
from collections.abc import Generator, Mapping
from typing import TYPE_CHECKING

import pytest

from ..keys import CASE
from ..option import Option, add

if TYPE_CHECKING:
    from ..run import Run


def _parse(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if not (found and 1 <= int(found[1]) <= int(found[2])):
        raise ValueError(f"expected K/N, with K from 1 to N, got {text!r}")
    return int(found[1]), int(found[2])


SHARD = Option[tuple[int, int] | None](
    "shard", "K/N", "Run the Kth of N parts of the selected tasks, from 1.", _parse, None
)


def pytest_addoption(parser: pytest.Parser) -> None:
    add(parser, SHARD)


def split(budgets: Mapping[str, int], count: int) -> dict[str, int]:
    """Each task's shard, from 1. It depends on nothing that differs between machines."""
    loads, shards = [0] * min(count, len(budgets)), {}
    for name in sorted(budgets, key=lambda name: (-budgets[name], name)):
        lightest = loads.index(min(loads))
        loads[lightest] += budgets[name]
        shards[name] = lightest + 1
    return shards


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(
    config: pytest.Config, items: list[pytest.Item]
) -> Generator[None]:
    yield
    if shard := SHARD.get(config):
        specs = {item: item.stash[CASE].spec for item in items if CASE in item.stash}
        shards = split({spec.name: spec.max_steps for spec in specs.values()}, shard[1])
        others = {item: None for item, spec in specs.items() if shards[spec.name] != shard[0]}
        items[:] = [item for item in items if item not in others]
        config.hook.pytest_deselected(items=list(others))


def pytest_droid_activate(run: Run) -> None:
    if shard := SHARD.get(run.config):
        run.summary["shard"] = list(shard)
