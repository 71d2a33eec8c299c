"""Reads android_world's checkpoints, which are pickles, without importing or calling anything."""

from __future__ import annotations

import gzip
import math
import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import UsageError, describe

SUFFIX = ".pkl.gz"


class StandIn:
    """Stands for whatever a pickle names. It keeps its arguments and state, and does nothing."""

    arguments: tuple[Any, ...] = ()
    #: For an instance of a plain class, its attributes as a dict.
    state: Any = None

    def __init__(self, *arguments: Any, **_: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def _ignore(self, *_: Any) -> None:
        pass

    __call__ = __setitem__ = append = extend = add = _ignore


class _Unpickler(pickle.Unpickler):
    """Reads a pickle with a stand-in for every class and function that it names."""

    def find_class(self, module: str, name: str) -> type[StandIn]:
        return type("StandIn", (StandIn,), {})  # a class of its own, as a pickle can alter it


def checkpoint_files(path: Path) -> list[Path]:
    """Return the checkpoints in a folder, or the path itself if it is one."""
    if path.is_dir():
        return sorted(path.glob(f"*{SUFFIX}"))
    return [path] if path.name.endswith(SUFFIX) else []


def load_episodes(file: Path) -> list[Any]:
    """Return a checkpoint's episodes, or raise ``UsageError`` if the file is something else."""
    try:
        with gzip.open(file) as stream:
            episodes = _Unpickler(stream).load()
        if not isinstance(episodes, list):
            raise TypeError("it holds no list of episodes")
    except Exception as error:  # a damaged pickle can raise anything
        raise UsageError(f"{file} is not an android_world checkpoint: {describe(error)}") from None
    return episodes


def number(value: Any) -> float:
    """Return a pickled number, which may be one of NumPy's, as a float. ``None`` becomes NaN."""
    match value:
        case None:
            return math.nan
        # NumPy pickles a scalar as the call ``scalar(dtype("f8", ...), its bytes)``.
        case StandIn(arguments=(StandIn(arguments=(str(dtype), *_)), bytes(data))):
            if re.fullmatch(r"[biuf]\d", dtype):
                return float(np.frombuffer(data, dtype)[0])
    return float(value)
