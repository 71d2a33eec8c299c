"""Gives the built-in agents their model and their options."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from ..option import Option, add, flag

if TYPE_CHECKING:
    from ..run import Run

MODEL = Option[str | None](
    "model",
    "MODEL",
    "The model that s2, t3a and m3a call, and that results are labelled with. "
    "Default for those agents: gpt-4o-mini.",
    str,
    None,
    shapes_episode=True,
)
S2_TEXT_ONLY = flag("s2-text-only", "Send s2's model no screenshots.", shapes_episode=True)
S2_ADVICE = Option[Path | None](
    "s2-advice", "FILE", "Text to add to s2's standing advice.", Path, None, shapes_episode=True
)
S2_MEMORY = Option[Path | None](
    "s2-memory",
    "FILE",
    "Lessons for s2 to recall, from `droidagent learn`. Tests never write to it.",
    Path,
    None,
    shapes_episode=True,
)


def pytest_addoption(parser: pytest.Parser) -> None:
    add(parser, MODEL, S2_TEXT_ONLY, S2_ADVICE, S2_MEMORY)


def _settle(run: Run, agents: Collection[str | None]) -> None:
    """Results are labelled only with what these agents use."""
    from ...models.service import DEFAULT_MODEL
    from ...runner.agents import MODEL_DRIVEN

    config, options = run.config, dict[str, object]()
    default = DEFAULT_MODEL if any(name in MODEL_DRIVEN for name in agents) else None
    if "s2" in agents:
        files = {"advice": S2_ADVICE.get(config), "memory": S2_MEMORY.get(config)}
        options |= {name: str(path) for name, path in files.items() if path}
        options["text_only"] = S2_TEXT_ONLY.get(config)
    run.settings = replace(run.settings, model=MODEL.get(config) or default, agent_options=options)


def pytest_droid_activate(run: Run) -> None:
    _settle(run, [run.settings.agent])


@pytest.hookimpl(tryfirst=True)
def pytest_droid_check(run: Run) -> None:
    from ...models.service import Service
    from ...runner.agents import MODEL_DRIVEN, resolve
    from ..models import replays

    names = {planned.agent for planned in run.plan}  # a test can name agents of its own
    _settle(run, names)
    if "s2" in names:
        resolve("s2", run.settings)
    if any(planned.agent in MODEL_DRIVEN and not replays(run, planned) for planned in run.plan):
        Service.find(run.config.invocation_params.dir, run.config.rootpath)
