"""The options that say what to run."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from .option import Option, add, names, whole

if TYPE_CHECKING:
    from ..core.score import Scoring

MAX_TRIALS = 1000


def _scoring(values: list[str]) -> Scoring:
    from ..core.score import Scoring

    return Scoring.parse(list(names(values)))


def _trials(text: str) -> int:
    if (trials := whole(1)(text)) > MAX_TRIALS:
        raise ValueError(f"the limit is {MAX_TRIALS} trials")
    return trials


SUITE = Option[tuple[str, ...]](
    "suite",
    "SUITE",
    "builtin, one of android_world's families, or a module of tasks; may be repeated. "
    "Default: android_world if it is installed, else builtin.",
    names,
    (),
    "repeated",
    shapes_episode=True,
)
AGENT = Option[str | None](
    "agent",
    "AGENT",
    "scripted, idle, s2, t3a, m3a, module:factory or cmd:COMMAND.",
    str,
    None,
    shapes_episode=True,
)
TASKS = Option[tuple[str, ...]](
    "tasks", "NAMES", "Run only the tasks of these exact names.", names, (), "repeated"
)
EXCLUDE = Option[tuple[str, ...]](
    "exclude", "NAMES", "Leave out these tasks.", names, (), "repeated"
)
START_FROM = Option[str | None](
    "start-from", "NAME", "Leave out the tasks whose names sort before this one.", str, None
)
SEED = Option("seed", "N", "The suite's seed. Default: 30.", whole(), 30, shapes_episode=True)
TRIALS = Option("trials", "N", "Instances of each task. Default: 1.", _trials, 1)
MAX_STEPS = Option[int | None](
    "max-steps",
    "N",
    "The step budget. Default: each task's own.",
    whole(1),
    None,
    shapes_episode=True,
)
SCORE = Option["Scoring | None"](
    "score",
    "NAME=NUMBER",
    "Change a weight or budget of the score, such as efficiency=20; may be repeated.",
    _scoring,
    None,
    "repeated",
    shapes_episode=True,
)
OUT = Option[Path | None](
    "out", "DIR", "The run folder. Default: a new one under droid-runs/.", Path, None
)


def pytest_addoption(parser: pytest.Parser) -> None:
    add(parser, SUITE, AGENT, TASKS, EXCLUDE, START_FROM, SEED, TRIALS, MAX_STEPS, SCORE, OUT)
