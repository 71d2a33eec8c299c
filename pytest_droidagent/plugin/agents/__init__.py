"""Gives the built-in agents their model and their options."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import pytest

from ..option import Option, add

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


def pytest_addoption(parser: pytest.Parser) -> None:
    add(parser, MODEL)


def _name_model(run: Run, agents: Iterable[str | None]) -> bool:
    """Whether one of these agents calls the model."""
    from ...models.service import DEFAULT_MODEL
    from ...runner.agents import MODEL_DRIVEN

    needed = any(name in MODEL_DRIVEN for name in agents)
    model = MODEL.get(run.config) or (DEFAULT_MODEL if needed else None)
    run.settings = replace(run.settings, model=model)
    return needed


def pytest_droid_activate(run: Run) -> None:
    _name_model(run, [run.settings.agent])


@pytest.hookimpl(tryfirst=True)
def pytest_droid_check(run: Run) -> None:
    from ...models.service import Service

    if _name_model(run, (planned.agent for planned in run.plan)):
        Service.find(run.config.invocation_params.dir, run.config.rootpath)
