"""An episode, with what a data set may know of its steps besides."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..core.element import Bounds
from ..core.episode import Episode
from .regions import Detected

#: A ``loop`` is a wrong step too.
Label = Literal["right", "wrong", "loop"]


@dataclass
class Trace:
    """An episode to verify, and its folder. Each mapping is keyed by a step's index."""

    episode: Episode
    folder: Path
    labels: dict[int, Label] = field(default_factory=dict)
    detected: dict[int, Detected] = field(default_factory=dict)
    #: The text fields that were typed into.
    fields: dict[int, Bounds] = field(default_factory=dict)
