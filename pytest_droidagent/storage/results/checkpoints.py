"""The results in android_world's checkpoints."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

from ...core.errors import UsageError, describe
from ...core.result import TaskKey, Trial
from .. import pickles
from .result_set import ResultSet, TaskResults


def holds_checkpoints(path: Path) -> bool:
    """Tell whether a path is a checkpoint, or a folder with some."""
    return bool(pickles.checkpoint_files(path))


def read_checkpoints(path: Path) -> ResultSet:
    """Read one checkpoint, or all those in a folder."""
    tasks: dict[TaskKey, TaskResults] = {}
    for file in pickles.checkpoint_files(path):
        episodes = pickles.load_episodes(file)
        try:
            for episode in episodes:
                _add_episode(tasks, episode)
        except Exception as error:  # a pickle can hold anything in place of an episode
            raise UsageError(
                f"{file} is not an android_world checkpoint: {describe(error)}"
            ) from None
    return ResultSet(str(path), dict(sorted(tasks.items())), "checkpoints")


def _add_episode(tasks: dict[TaskKey, TaskResults], episode: dict[str, Any]) -> None:
    """Add an episode to its task, as a trial or as an error."""
    name = episode["task_template"]
    if not isinstance(name, str):
        raise TypeError("task_template is not text")
    task = tasks.setdefault(TaskKey("", "", name), TaskResults([]))
    reward = pickles.number(episode["is_successful"])
    length = pickles.number(episode.get("episode_length"))
    if episode.get("exception_info") or math.isnan(reward):
        task.errors += 1
        return
    number = int(pickles.number(episode.get("instance_id", len(task.trials) + task.errors)))
    success = reward > 0.5
    steps = None if math.isnan(length) else int(length)
    task.trials.append(Trial(number, passed=success, success=success, steps=steps))
