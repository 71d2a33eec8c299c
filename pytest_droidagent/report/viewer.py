"""Writes the page of one episode."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import PurePosixPath
from typing import TypeVar

from ..core.comparison import compared_elements
from ..core.element import name_of, short_class
from ..core.episode import Episode
from ..core.errors import UsageError
from ..core.files import write_bytes
from ..core.loops import find_loops
from ..core.result import Result
from ..core.screen import Screen
from ..core.secrets import mask_data
from ..states.describing import selector_text
from ..states.explaining import read_record
from ..verify.verdicts import read_verdicts
from . import stored
from .calls import by_moment, read_calls
from .comparisons import SIDE_NAMES, Comparison
from .moments import CaptionedMoment
from .overview import mark, story
from .pages import PARTS, Pages

T = TypeVar("T")


def page_of(result: Result, kind: str = "") -> str:
    """Return the path of an episode's page, from the top of the run folder."""
    trace = result.trace or _digest(repr((result.key, result.round, result.rerun)))
    return page_of_trace(trace, kind)


def page_of_trace(trace: str, kind: str = "") -> str:
    """Return the path of the page of the episode that is stored in the folder ``trace``."""
    return f"{PARTS}/{PurePosixPath(trace).name}{kind}.html"


def write_episode(
    pages: Pages,
    result: Result,
    scoring: dict[str, float],
    *,
    comparison: Comparison | None = None,
    excuse: str = "",
    baseline_run: str = "",
) -> None:
    """Write an episode's page. What cannot be read is named on it, and the rest is shown.

    ``excuse`` says why the gate let its failure pass. ``baseline_run`` names the run that played
    it, if it is the baseline's.
    """
    troubles: list[str] = []

    def attempt(read: Callable[[], T]) -> T | None:
        try:
            return read()
        except (UsageError, OSError) as error:
            troubles.append(str(error))
            return None

    episode = attempt(lambda: _load_checked(pages, result)) or stored.facts_only(result)
    loops = attempt(lambda: find_loops(episode)) or []
    folder = stored.episode_folder(pages.root, result)
    verdicts = None
    states = None
    files = []
    calls = attempt(lambda: read_calls(folder)) or []
    moments = CaptionedMoment.all_of(episode)
    if folder:
        verdicts = attempt(lambda: read_verdicts(folder))
        states = attempt(lambda: read_record(folder))
        files = sorted(path for path in folder.iterdir() if path.is_file())

    pages.write(
        page_of(result),
        "episode.html",
        run=baseline_run or pages.root.name,
        is_baselines=bool(baseline_run),
        scoring=scoring,
        comparison=comparison,
        parted=_place_of_parting(result, comparison, moments),
        excuse=excuse,
        SIDE_NAMES=SIDE_NAMES,
        mark=mark(result),
        story=story(result),
        result=result,
        episode=episode,
        folder=folder,
        moments=moments,
        calls=by_moment(calls, moments),
        elements=[_write_elements(pages, screen) for screen in episode.screens],
        loops={loop.index: loop for loop in loops},
        verdicts=verdicts,
        judged={step.index: step for step in verdicts.steps} if verdicts else {},
        states=states,
        files=files,
        troubles=troubles,
    )


def _place_of_parting(
    result: Result, comparison: Comparison | None, moments: Sequence[CaptionedMoment]
) -> int | None:
    """Return the index of the moment at which the episode left the baseline or its recording."""
    if result.parted_at is None:
        return comparison.index if comparison else None
    reached = [moment.index for moment in moments if moment.turn <= result.parted_at]
    return max(reached, default=None)


def _load_checked(pages: Pages, result: Result) -> Episode:
    """Load an episode and open each screenshot, so that a damaged one raises before any writing."""
    episode = stored.load(pages.root, result)
    for screen in episode.screens:
        _ = screen.size
    return episode


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:20]


@cache
def _release() -> str:
    return version("pytest-droidagent")


def _write_elements(pages: Pages, screen: Screen) -> str:
    """Store what can be picked on a screen, and return the file's name.

    Equal screens share a file. It is a script because a page on ``file://`` may load no other data.
    """
    if not screen.roots:
        return ""
    name = _digest(screen.fingerprint + _release())
    path = pages.root / PARTS / "screens" / f"{name}.js"
    if not path.exists():
        elements = [
            {
                "bounds": element.bounds,
                "name": name_of(element),
                "kind": short_class(element),
                "selector": selector_text(screen, element),
            }
            for element in compared_elements(screen)
        ]
        script = f'screens["{name}"] = {json.dumps(mask_data(elements))};\n'
        write_bytes(path, script.encode())
    return name
