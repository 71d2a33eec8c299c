"""What the display shows at one moment."""

from typing import NamedTuple

from .text import Field
from .view import Placed


class Frame(NamedTuple):
    """All that a dump or a screenshot is made from."""

    #: The activity in front.
    component: str
    #: The page, then each dialog over it.
    layers: list[Placed]
    focus: Field | None
    accent: str
    clock: str
    #: The names of the status bar's icons.
    status: tuple[str, ...]
    keyboard: Placed | None = None
    #: False between two windows, when there are pixels but no tree.
    has_tree: bool = True

    @property
    def package(self) -> str:
        return self.component.partition("/")[0]
