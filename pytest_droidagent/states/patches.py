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


def _thumbnail(image: Image) -> NDArray[np.int16]:
    from PIL.Image import Resampling

    return np.asarray(image.convert("RGB").resize((_SIDE, _SIDE), Resampling.BILINEAR), np.int16)


def _differs(one: NDArray[np.int16], other: NDArray[np.int16]) -> NDArray[np.bool_]:
    return np.asarray(np.abs(one - other).max(axis=2) > _TOLERANCE)


@dataclass(frozen=True, eq=False)
class Patch:
    name: str
    shape: float
    pixels: NDArray[np.int16]

    @classmethod
    def of(cls, name: str, image: Image) -> Patch:
        return cls(name, image.width / image.height, _thumbnail(image))

    def fits(self, bounds: Bounds) -> bool:
        return bounds.area > 0 and 0.8 <= bounds.width / bounds.height / self.shape <= 1.25

    def similarity(self, image: Image) -> float:
        """The share of the drawing that agrees. A wide, equal background earns nothing."""
        pixels = _thumbnail(image)
        wrong = _differs(self.pixels, pixels)
        drawn = wrong.copy()
        for each in (self.pixels, pixels):
            drawn |= _differs(each, np.median(each, axis=(0, 1)).astype(np.int16))
        return 1 - int(wrong.sum()) / max(1, int(drawn.sum()))
