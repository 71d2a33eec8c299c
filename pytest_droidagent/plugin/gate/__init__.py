"""Baselines, and the gate that compares a run with one."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from ...gate.rules import MAX_RERUNS, MODES, RERUNS, Rules, parse_rate
from .. import options
from ..option import Option, add, number, one_of, whole

if TYPE_CHECKING:
    from ..run import Run

BASELINE_TRIALS = 5


def _reruns(text: str) -> int:
    if (reruns := whole(0)(text)) > MAX_RERUNS:
        raise ValueError(f"the limit is {MAX_RERUNS} reruns")
    return reruns


def _percent(text: str) -> float:
    return number(0)(text.strip().removesuffix("%"))


SAVE = Option[Path | None](
    "save-baseline",
    "FILE",
    f"Save the results as a baseline. Runs {BASELINE_TRIALS} trials unless told otherwise.",
    Path,
    None,
)
BASELINE = Option[Path | None](
    "baseline", "FILE", "Fail only if the agent is worse than this baseline.", Path, None
)
MODE = Option(
    "gate",
    "MODE",
    "statistical, or strict for deterministic runs. Default: statistical.",
    one_of(*MODES),
    Rules.mode,
)
ALPHA = Option(
    "alpha",
    "RATE",
    f"The share of an unchanged agent's runs that may fail. Default: {Rules.alpha}.",
    number(0.001, 0.5),
    Rules.alpha,
)
TOLERANCE = Option(
    "tolerance",
    "POINTS",
    f"The drop in score or success rate to allow. Default: {Rules.tolerance:g}.",
    number(0, 100),
    Rules.tolerance,
)
RERUN_CAP = Option(
    "max-reruns", "N", f"The most reruns of one task. Default: {RERUNS}.", _reruns, RERUNS
)
STEPS = Option[float | None](
    "steps-tolerance", "PERCENT", "Fail if steps rise by more than this.", _percent, None
)
TOKENS = Option[float | None](
    "tokens-tolerance", "PERCENT", "Fail if tokens rise by more than this.", _percent, None
)
MIN_SCORE = Option[float | None](
    "min-score", "SCORE", "Fail if the mean score is under this.", number(0, 100), None
)
MIN_SUCCESS = Option[float | None](
    "min-success", "RATE", "Fail if the success rate is under this: 0.8 or 80%%.", parse_rate, None
)


def pytest_addoption(parser: pytest.Parser) -> None:
    add(parser, SAVE, BASELINE, MODE, ALPHA, TOLERANCE, RERUN_CAP, STEPS, TOKENS)
    add(parser, MIN_SCORE, MIN_SUCCESS)


def rules(config: pytest.Config) -> Rules:
    return Rules(
        mode=MODE.get(config),
        alpha=ALPHA.get(config),
        tolerance=TOLERANCE.get(config),
        max_reruns=RERUN_CAP.get(config),
        steps_tolerance=STEPS.get(config),
        tokens_tolerance=TOKENS.get(config),
        min_score=MIN_SCORE.get(config),
        min_success=MIN_SUCCESS.get(config),
    )


def pytest_droid_activate(run: Run) -> None:
    from .controller import Controller
    from .worker import Worker

    if SAVE.get(run.config) and not options.TRIALS.given(run.config):
        run.settings = replace(run.settings, trials=BASELINE_TRIALS)
    if run.is_controller:
        run.config.pluginmanager.register(Controller(run))
    if run.is_worker:
        run.config.pluginmanager.register(Worker(run))
