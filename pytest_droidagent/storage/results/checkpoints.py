"""android_world's checkpoints. They are pickles, which are read without importing or calling."""

from __future__ import annotations

import gzip
import math
import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import UsageError, describe
from ...core.result import TaskKey, Trial
from .result_set import ResultSet, TaskResults

_SUFFIX = ".pkl.gz"


class _StandIn:
    """Stands for whatever a pickle names. It takes any arguments and state, and does nothing."""

    arguments: tuple[Any, ...] = ()

    def __init__(self, *arguments: Any, **_: Any) -> None:
        self.arguments = arguments

    def _ignore(self, *_: Any) -> None:
        pass

    __call__ = __setstate__ = __setitem__ = append = extend = add = _ignore


class _Unpickler(pickle.Unpickler):
    """Reads a pickle with a stand-in for every class and function that it names."""

    def find_class(self, module: str, name: str) -> type[_StandIn]:
        return type("StandIn", (_StandIn,), {})  # a class of its own, as a pickle can alter it


def holds_checkpoints(path: Path) -> bool:
    """Tell whether a path is a checkpoint, or a folder with some."""
    return bool(_checkpoint_files(path))


def read_checkpoints(path: Path) -> ResultSet:
    """Read one checkpoint, or all those in a folder."""
    tasks: dict[TaskKey, TaskResults] = {}
    for file in _checkpoint_files(path):
        try:
            with gzip.open(file) as stream:
                episodes = _Unpickler(stream).load()
            if not isinstance(episodes, list):
                raise TypeError("it holds no list of episodes")
            for episode in episodes:
                _add_episode(tasks, episode)
        except Exception as error:  # a damaged pickle can raise anything
            raise UsageError(
                f"{file} is not an android_world checkpoint: {describe(error)}"
            ) from None
    return ResultSet(str(path), dict(sorted(tasks.items())), "checkpoints")


def _checkpoint_files(path: Path) -> list[Path]:
    if path.is_dir():
        return sorted(path.glob(f"*{_SUFFIX}"))
    return [path] if path.name.endswith(_SUFFIX) else []


def _add_episode(tasks: dict[TaskKey, TaskResults], episode: dict[str, Any]) -> None:
    name = episode["task_template"]
    if not isinstance(name, str):
        raise TypeError("task_template is not text")
    task = tasks.setdefault(TaskKey("", "", name), TaskResults([]))
    reward = _number(episode["is_successful"])
    length = _number(episode.get("episode_length"))
    if episode.get("exception_info") or math.isnan(reward):
        task.errors += 1
        return
    number = int(_number(episode.get("instance_id", len(task.trials) + task.errors)))
    success = reward > 0.5
    steps = None if math.isnan(length) else int(length)
    task.trials.append(Trial(number, passed=success, success=success, steps=steps))


def _number(value: Any) -> float:
    """Return a pickled number, which may be one of NumPy's, as a float. ``None`` becomes NaN."""
    match value:
        case None:
            return math.nan
        # NumPy pickles a scalar as the call ``scalar(dtype("f8", ...), its bytes)``.
        case _StandIn(arguments=(_StandIn(arguments=(str(dtype), *_)), bytes(data))):
            if re.fullmatch(r"[biuf]\d", dtype):
                return float(np.frombuffer(data, dtype)[0])
    return float(value)
