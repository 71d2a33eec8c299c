"""Tells the user of ``droidagent compare`` how to play the round that a verdict still needs."""

from __future__ import annotations

import shlex
from itertools import count
from pathlib import Path

from ..storage.results.result_set import ResultSet
from .verdict import Verdict


def advise(verdict: Verdict, baseline: ResultSet, candidate: ResultSet) -> None:
    """Add the command of the next round to the verdict, or else why there is none."""
    number = verdict.next_round
    if number is None or verdict.verdict != "inconclusive":
        return
    is_baseline_file = baseline.conditions is not None and not baseline.runs
    is_begun = any(number in task.rounds for task in candidate.tasks.values())
    if not is_baseline_file or candidate.arguments is None:
        verdict.reasons.append(
            "A further round needs a baseline file, and run folders that hold their arguments. "
            "Give the candidate more trials instead."
        )
    elif candidate.stopped or is_begun:
        verdict.reasons.append("Finish the run that lacks episodes with --droid-resume.")
    else:
        folder = _unused_folder(Path(candidate.runs[0]).parent, f"round-{number}")
        own = [f"--droid-baseline={baseline.source}", f"--droid-round={number}"]
        if candidate.since:
            touched = dict.fromkeys(task.task for task in candidate.since.touched)
            own.append(f"--droid-tasks={','.join(touched)}")
        words = ["pytest", *candidate.arguments, *own, f"--droid-out={folder}"]
        verdict.headline += f" Round {number} is needed."
        verdict.round_command = shlex.join(words)
        verdict.reasons.append(
            f"Once it is played, compare again with {folder} among the candidate's folders. To "
            "spread it over machines, give each a --droid-shard and a --droid-out of its own."
        )


def _unused_folder(parent: Path, name: str) -> Path:
    """Give a path of this name or, if another run has left one there, with a number added."""
    folder = parent / name
    numbers = count(2)
    while folder.exists():
        folder = parent / f"{name}.{next(numbers)}"
    return folder
