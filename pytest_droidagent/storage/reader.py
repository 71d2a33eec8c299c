"""The shape of a row in the tables of file readers, for results and for traces."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

Content = TypeVar("Content")


@dataclass(frozen=True)
class Reader(Generic[Content]):
    """One format of file or folder. In a table, the first reader that recognises a path has it."""

    recognises: Callable[[Path], bool]
    #: Raises ``UsageError`` if what the path holds is damaged.
    read: Callable[[Path], Content]
