"""android_world's checkpoints. They are pickles, which are read without importing or calling."""

from __future__ import annotations

import gzip
import math
import pickle
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import UsageError, describe
from .sample import Record, Sample, TaskKey, Trial


class _Inert:
    """Stands for whatever a pickle names. It takes any arguments and state, and does nothing."""

    arguments: tuple[Any, ...] = ()

    def __init__(self, *arguments: Any, **_: Any) -> None:
        self.arguments = arguments

    def _ignore(self, *_: Any) -> None:
        pass

    __call__ = __setstate__ = __setitem__ = append = extend = add = _ignore


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[_Inert]:
        return type("Inert", (_Inert,), {})  # a class of its own, as a pickle can alter it


def _number(value: Any) -> float:
    match value:
        case _Inert(arguments=(_Inert(arguments=(str(dtype), *_)), bytes(data))) if re.fullmatch(
            r"[biuf]\d", dtype
        ):
            return float(np.frombuffer(data, dtype)[0])  # a NumPy scalar
    return math.nan if value is None else float(value)


def _add(tasks: dict[TaskKey, Record], episode: dict[str, Any]) -> None:
    if not isinstance(name := episode["task_template"], str):
        raise TypeError("task_template is not text")
    record = tasks.setdefault(TaskKey("", "", name), Record())
    reward, length = _number(episode["is_successful"]), _number(episode.get("episode_length"))
    if episode.get("exception_info") or math.isnan(reward):
        record.errors += 1
        return
    number = int(_number(episode.get("instance_id", len(record.trials) + record.errors)))
    steps = None if math.isnan(length) else int(length)
    record.trials.append(Trial(number, reward > 0.5, reward > 0.5, steps=steps))


def read_checkpoints(source: Path, files: Sequence[Path]) -> Sample:
    tasks: dict[TaskKey, Record] = {}
    for path in files:
        try:
            with gzip.open(path) as stream:
                episodes = _Unpickler(stream).load()
            if not isinstance(episodes, list):
                raise TypeError("it holds no list of episodes")
            for episode in episodes:
                _add(tasks, episode)
        except Exception as error:  # a damaged pickle can raise anything
            raise UsageError(
                f"{path} is not an android_world checkpoint: {describe(error)}"
            ) from None
    return Sample(str(source), dict(sorted(tasks.items())), "checkpoints")
