"""The form that every solution has."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ...tasks.task import Move

Params = dict[str, Any]
#: Gives the moves that solve the instance with these parameters.
Solver = Callable[[Params], Iterable["Move"]]
