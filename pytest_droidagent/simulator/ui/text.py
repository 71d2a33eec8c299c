"""The content of text boxes, and where its lines break."""

import re
from collections.abc import Callable
from dataclasses import dataclass

#: A character's width and a line's height, as shares of the font's size.
CHARACTER, LINE = 0.52, 1.4


@dataclass(eq=False)
class Field:
    """The content of a text box, which outlives the frames that show it."""

    text: str = ""
    multiline: bool = False
    on_enter: Callable[[], object] | None = None
    #: The selection, as two positions; ``None`` is the cursor at the end.
    selection: tuple[int, int] | None = None
    #: The only characters that it takes; empty for any.
    accepts: str = ""

    @property
    def span(self) -> tuple[int, int]:
        return self.selection or (len(self.text), len(self.text))

    @property
    def selected(self) -> str:
        return self.text[slice(*self.span)]

    def move_to(self, position: int) -> None:
        self.selection = (min(len(self.text), max(0, position)),) * 2

    def replace_selection(self, text: str, *, or_before: int = 0, or_after: int = 0) -> None:
        start, end = self.span
        if start == end:
            start, end = max(0, start - or_before), end + or_after
        text = "".join(c for c in text if c in (self.accepts or c))
        self.text = self.text[:start] + text + self.text[end:]
        self.move_to(start + len(text))


def wrap(text: str, width: int, size: int) -> list[tuple[int, str]]:
    """The lines of ``text`` in a box of this width, each with the position at which it starts."""
    columns = max(1, int(width / size / CHARACTER))
    line = rf"(?m)^$|.{{1,{columns}}}$|.{{0,{columns - 1}}} |.{{{columns}}}"
    return [(found.start(), found[0]) for found in re.finditer(line, text)]


def position_at(text: str, width: int, size: int, x: int, y: int) -> int:
    """Where a touch at this offset from the first character puts the cursor."""
    lines, row = wrap(text, width, size), max(0, int(y / size / LINE))
    if row >= len(lines):
        return len(text)
    start, line = lines[row]
    return start + min(len(line), max(0, round(x / size / CHARACTER)))
