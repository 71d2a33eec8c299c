"""Add what runs teach to the s2 agent's memory file.

A model sums up each episode whose goal is new to the file. Tests only ever read the file.
"""

from __future__ import annotations

import argparse
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import UsageError
from ..models.service import DEFAULT_MODEL, Service
from . import CANNOT_TELL, YES

if TYPE_CHECKING:
    from ..core.result import Result


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="a run folder")
    parser.add_argument(
        "--memory", type=Path, required=True, metavar="FILE", help="the file to make or add to"
    )
    parser.add_argument(
        "--model", default=DEFAULT_MODEL, help="the model that sums up; default: %(default)s"
    )


def run(arguments: argparse.Namespace) -> int:
    """Learn from each new episode, and return the exit code."""
    from ..agents.s2.asking import Malformed
    from ..agents.s2.learning import is_new, learn
    from ..agents.s2.memory import Lessons
    from ..models.client import Client
    from ..storage.episodes import read_episode

    path = arguments.memory
    lessons = Lessons.read(path) if path.exists() else Lessons()
    episodes = _judged_episodes(arguments.runs)
    if not episodes:
        raise UsageError("nothing to learn from: no episode was judged and has recorded steps")
    learned = 0
    unusable = 0
    with closing(Client(arguments.model, Service.find())) as client:
        for result, folder in episodes:
            if not is_new(lessons, result.goal, result.outcome == "success"):
                continue
            try:
                learn(client, lessons, read_episode(folder, trees=False))
            except Malformed as error:
                unusable += 1
                print(f"{result.task}-{result.trial}: the model's summary was unusable: {error}")
            else:
                learned += 1
                lessons.write(path)  # each time, so that an outage loses nothing
    counts = f"{len(lessons.narrative)} on goals and {len(lessons.episodic)} on subtasks"
    print(f"Learned from {learned} of {len(episodes)} episodes. Lessons in {path}: {counts}.")
    return CANNOT_TELL if unusable else YES


def _judged_episodes(runs: list[Path]) -> list[tuple[Result, Path]]:
    """Return the result and the folder of each judged episode that has steps.

    Successes come first, since a success's lesson would replace a failure's.
    """
    from ..core.result import final
    from ..storage.run import RunFolder

    successes = []
    failures = []
    for run_folder in runs:
        for result in final(RunFolder(run_folder).results()):
            if not (result.trace and result.steps):
                continue
            if result.outcome == "success":
                successes.append((result, run_folder / result.trace))
            elif result.outcome == "failure":
                failures.append((result, run_folder / result.trace))
    return successes + failures
