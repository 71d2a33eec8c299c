"""The content of text boxes, and where its lines break."""

import re
from collections.abc import Callable
from dataclasses import dataclass

#: A character's width and a line's height, as shares of the font's size.
CHARACTER = 0.52
LINE = 1.4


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
        position = min(len(self.text), max(0, position))
        self.selection = (position, position)

    def replace_selection(self, text: str, *, or_before: int = 0, or_after: int = 0) -> None:
        """Replace the selection, or with none, so many characters before and after the cursor."""
        start, end = self.span
        if start == end:
            start = max(0, start - or_before)
            end += or_after
        if self.accepts:
            text = "".join(character for character in text if character in self.accepts)
        self.text = self.text[:start] + text + self.text[end:]
        self.move_to(start + len(text))


def wrap(text: str, width: int, size: int) -> list[tuple[int, str]]:
    """Return the lines of ``text`` in a box of this width, each with its starting position."""
    columns = max(1, int(width / size / CHARACTER))
    line = rf"(?m)^$|.{{1,{columns}}}$|.{{0,{columns - 1}}} |.{{{columns}}}"
    return [(found.start(), found[0]) for found in re.finditer(line, text)]


def position_at(text: str, width: int, size: int, x: int, y: int) -> int:
    """Return where a touch at this offset from the first character puts the cursor."""
    lines = wrap(text, width, size)
    row = max(0, int(y / size / LINE))
    if row >= len(lines):
        return len(text)
    start, line = lines[row]
    return start + min(len(line), max(0, round(x / size / CHARACTER)))
