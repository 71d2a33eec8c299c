"""A screen as android_world's ``State``."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from android_world.env import interface, representation_utils

from ..core.screen import Screen
from ..devices.capture import NO_HIERARCHY

OFFLINE = f"{NO_HIERARCHY}: the network is off, and the forwarder needs it"


def pixels(screen: Screen) -> Any:
    """The screenshot as an RGB array; black if there is none."""
    image = screen.image
    if image is None:
        width, height = screen.size
        return np.zeros((height, width, 3), np.uint8)
    return np.array(image)


def ui_elements(forest: Any) -> Any:
    """The elements that android_world shows to its agents."""
    return representation_utils.forest_to_ui_elements(forest, exclude_invisible_elements=True)


def to_state(screen: Screen, forest: Any) -> Any:
    """The state of a screen. ``auxiliaries["partial"]`` says what it lacks, if anything."""
    flags = {"partial": screen.partial} if screen.partial else {}
    return interface.State(pixels(screen), forest, ui_elements(forest), flags)


class StateWithoutTree(interface.State):
    """The state of a screen whose tree could not be read.

    An agent that goes by the pixels plays on. One that asks for the tree gets it from
    ``read_again``, which waits for one and else raises, so it never gets an empty list instead.
    """

    _read_again: Callable[[], Any]

    def __init__(self, screen: Screen, read_again: Callable[[], Any]) -> None:
        assign = object.__setattr__  # the base class is frozen
        assign(self, "pixels", pixels(screen))
        assign(self, "auxiliaries", {"partial": screen.partial})
        assign(self, "_read_again", cache(read_again))

    @property
    def forest(self) -> Any:
        return self._read_again().forest

    @property
    def ui_elements(self) -> Any:
        return self._read_again().ui_elements
