"""Finds the areas in which two screenshots differ."""

from collections.abc import Iterable, Iterator

import numpy as np
from PIL import Image, ImageChops

from .element import Bounds

#: A colour channel has to move by more than this, which JPEG's noise does not.
NOISE = 32
#: Differing pixels are gathered in square cells with sides of this many pixels.
CELL = 12
#: Each such cell is grown by this many cells, so that those which nearly touch form one area.
GROWTH = 2

_Cell = tuple[int, int]


def differing_areas(a: Image.Image, b: Image.Image, ignored: Iterable[Bounds] = ()) -> list[Bounds]:
    """Return a box around each group of differing pixels. ``b`` is scaled to the size of ``a``."""
    red, green, blue = ImageChops.difference(a, b.resize(a.size)).split()
    largest = ImageChops.lighter(ImageChops.lighter(red, green), blue)
    mask = largest.point(lambda difference: 255 if difference > NOISE else 0)
    for bounds in ignored:
        mask.paste(0, bounds)

    boxes = []
    for group in _connected_groups(_grown_cells(mask)):
        box = _box_of_set_pixels(mask, group)
        if box:
            boxes.append(box)
    return [box for box in boxes if not _lies_in_another(box, boxes)]


def _grown_cells(mask: Image.Image) -> set[_Cell]:
    """Return the row and column of each cell that has set pixels, or is near one that has."""
    grid = np.asarray(mask.reduce(CELL)) > 0
    for _ in range(GROWTH):
        padded = np.pad(grid, 1)
        grid = grid | padded[:-2, 1:-1] | padded[2:, 1:-1] | padded[1:-1, :-2] | padded[1:-1, 2:]
    return {(row, column) for row, column in np.argwhere(grid).tolist()}


def _connected_groups(cells: set[_Cell]) -> Iterator[list[_Cell]]:
    """Yield the groups of cells that share sides, from the top of the screen down."""
    remaining = set(cells)
    for first in sorted(cells):
        if first not in remaining:
            continue
        remaining.remove(first)
        group = []
        pending = [first]
        while pending:
            row, column = pending.pop()
            group.append((row, column))
            sides = {(row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)}
            neighbours = sides & remaining
            remaining -= neighbours
            pending.extend(neighbours)
        yield group


def _box_of_set_pixels(mask: Image.Image, group: list[_Cell]) -> Bounds | None:
    rows = [row for row, _ in group]
    columns = [column for _, column in group]
    x = min(columns) * CELL
    y = min(rows) * CELL
    box = mask.crop((x, y, (max(columns) + 1) * CELL, (max(rows) + 1) * CELL)).getbbox()
    if box is None:
        return None
    left, top, right, bottom = box
    return Bounds(x + left, y + top, x + right, y + bottom)


def _lies_in_another(box: Bounds, boxes: list[Bounds]) -> bool:
    return any(other != box and other.encloses(box) for other in boxes)
