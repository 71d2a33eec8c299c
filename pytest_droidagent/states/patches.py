"""Recognises an unlabelled icon by its pixels, wherever the element now is."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..core.element import Bounds

if TYPE_CHECKING:
    from PIL.Image import Image

THRESHOLD = 0.8
_SIDE = 24
#: Colours further apart than this, in any channel, are different colours.
_TOLERANCE = 48


@dataclass(frozen=True, eq=False)
class Patch:
    """The picture of an icon, reduced to a small square."""

    name: str
    #: The icon's width over its height.
    aspect: float
    pixels: NDArray[np.int16]

    @classmethod
    def of(cls, name: str, image: Image) -> Patch:
        return cls(name, image.width / image.height, _thumbnail(image))

    def fits(self, bounds: Bounds) -> bool:
        """Whether a rectangle has about the icon's proportions."""
        return bounds.area > 0 and 0.8 <= bounds.width / bounds.height / self.aspect <= 1.25

    def similarity(self, image: Image) -> float:
        """Return the share of the drawing that agrees. An equal background does not count."""
        pixels = _thumbnail(image)
        wrong = _differing(self.pixels, pixels)
        drawn = wrong | _foreground(self.pixels) | _foreground(pixels)
        return 1 - int(wrong.sum()) / max(1, int(drawn.sum()))


def _thumbnail(image: Image) -> NDArray[np.int16]:
    from PIL.Image import Resampling

    return np.asarray(image.convert("RGB").resize((_SIDE, _SIDE), Resampling.BILINEAR), np.int16)


def _differing(one: NDArray[np.int16], other: NDArray[np.int16]) -> NDArray[np.bool_]:
    """Mark the pixels whose colours differ."""
    return np.asarray(np.abs(one - other).max(axis=2) > _TOLERANCE)


def _foreground(pixels: NDArray[np.int16]) -> NDArray[np.bool_]:
    """Mark the pixels that differ from the background, which is taken to be the median colour."""
    background = np.median(pixels, axis=(0, 1)).astype(np.int16)
    return _differing(pixels, background)
