"""Add what runs teach to the s2 agent's memory file.

A model sums up each episode whose goal is new to the file. Tests only ever read the file.
"""

import argparse
from contextlib import closing
from pathlib import Path

from ..core.errors import UsageError
from ..models.service import DEFAULT_MODEL, Service
from . import CANNOT_TELL, YES


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="a run folder")
    parser.add_argument(
        "--memory", type=Path, required=True, metavar="FILE", help="the file to make or add to"
    )
    parser.add_argument("--model", default=DEFAULT_MODEL, help="default: %(default)s")


def run(arguments: argparse.Namespace) -> int:
    from ..agents.s2.asking import Malformed
    from ..agents.s2.learning import is_new, learn
    from ..agents.s2.memory import Lessons
    from ..core.result import final
    from ..models.client import Client
    from ..storage.episodes import read_episode
    from ..storage.run import RunFolder

    path, learned, unusable = arguments.memory, 0, 0
    lessons = Lessons.read(path) if path.exists() else Lessons()
    found = [
        (result, folder / result.trace)
        for folder in arguments.runs
        for result in final(RunFolder(folder).results())
        if result.outcome != "error" and result.trace and result.steps
    ]
    if not found:
        raise UsageError("nothing to learn from: no episode was judged and has recorded steps")
    found.sort(key=lambda pair: pair[0].outcome != "success")  # a failure's lesson would go again
    with closing(Client(arguments.model, Service.find())) as client:
        for result, trace in found:
            if not is_new(lessons, result.goal, result.outcome == "success"):
                continue
            try:
                learn(client, lessons, read_episode(trace, trees=False))
            except Malformed as error:
                unusable += 1
                print(f"{result.task}-{result.trial}: the model's summary was unusable: {error}")
            else:
                learned += 1
                lessons.write(path)  # each time, so that an outage loses nothing
    counts = f"{len(lessons.narrative)} on goals and {len(lessons.episodic)} on subtasks"
    print(f"Learned from {learned} of {len(found)} episodes. Lessons in {path}: {counts}.")
    return CANNOT_TELL if unusable else YES
