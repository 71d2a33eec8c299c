"""Answers "is this the same screen?". The uses differ on purpose, and each has its function.

``Screen.same_as``
    Did a step change anything, be it only a pixel? Scores and loops rest on this.
``same_tree``
    The same question of the trees alone, for a look that took no screenshot.
``screen.same_pixels``
    The same question of the screenshots alone, for a look that took no dump.
``is_at_rest``
    Do two looks with no action between them agree?
``same_page``
    Are two screens one page of an app, whatever it says?
``find_difference``
    What differs between the screens of two runs?
``same_sketch``
    Do two screenshots look alike, when only a few bytes of each were kept?

The status bar counts in none of them, nor does a clock.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import TYPE_CHECKING

from .clocks import is_clock, shows_a_time
from .element import Bounds, Element, name_of
from .screen import (
    STATUS_BAR,
    Screen,
    below_status_bar,
    encoded_screenshot,
    is_in_status_bar,
    tree_digest,
)

if TYPE_CHECKING:
    from PIL.Image import Image

#: Two screens are one page if they have this share of the ids of the one that has fewer.
SHARED_IDS = 0.75
#: Between equal trees, an area narrower than this share of the width is a caret or a scroll bar.
THIN = 0.012
#: A sketch holds the brightness of the left and the right half of this many horizontal bands.
SKETCH_BANDS = 32
#: How many bands may differ: enough for a clock in a widget, or a blinking cursor.
TOLERATED_BANDS = 3

#: What a person sees of an element. The focus is left out, as it differs from run to run.
_APPEARANCE = attrgetter(
    "bounds", "class_name", "resource_id", "text", "description", "checked", "selected", "enabled"
)


def same_tree(a: Screen, b: Screen) -> bool:
    """Whether the activity and the tree are the same, but for clocks and timers that ticked."""
    return a.fingerprint_without_ticks == b.fingerprint_without_ticks


def is_at_rest(earlier: Screen, later: Screen) -> bool:
    """Whether the trees of two looks agree, given that nothing was done between them.

    Nobody can have chosen a time in between, so any time may differ, whatever its view is called.
    """
    if same_tree(earlier, later):
        return True
    return _digest_without_times(earlier) == _digest_without_times(later)


def _digest_without_times(screen: Screen) -> str:
    times = {node for node in screen.nodes if shows_a_time(node)}
    return tree_digest(screen, ignoring_time_of=times.union(screen.ticking))


def same_page(a: Screen, b: Screen) -> bool:
    """Whether both show one activity that is built of much the same views, whatever they say."""
    if a.activity != b.activity:
        return False
    ids_of_a = _visible_ids(a)
    ids_of_b = _visible_ids(b)
    shared = len(ids_of_a & ids_of_b)
    return shared > 0 and shared >= SHARED_IDS * min(len(ids_of_a), len(ids_of_b))


def _visible_ids(screen: Screen) -> set[str]:
    return {node.resource_id for node in screen.nodes if node.visible and node.resource_id}


@dataclass(frozen=True)
class Difference:
    """What differs between two screens. It is false if nothing does."""

    #: In the first screen's pixels.
    areas: list[Bounds] = field(default_factory=list)
    #: The labels that only the first screen shows.
    gone: list[str] = field(default_factory=list)
    #: The labels that only the second screen shows.
    new: list[str] = field(default_factory=list)
    #: Both activities, if they are known and differ.
    activities: tuple[str, str] | None = None

    def __bool__(self) -> bool:
        return bool(self.areas or self.activities)


def find_difference(a: Screen, b: Screen) -> Difference:
    """Compare the screens of two runs by their trees and screenshots, whichever both have.

    It lets pass what differs between any two runs: the focus, a caret and the noise of JPEG.
    A timer does count, because the two agents may have set it to different times.
    """
    activities = None
    if a.activity and b.activity and a.activity != b.activity:
        activities = (a.activity, b.activity)

    areas = _differing_pixels(a, b)
    if not (a.roots and b.roots):
        return Difference(areas, activities=activities)

    only_in_a = _elements_only_in(a, other=b)
    only_in_b = _elements_only_in(b, other=a)
    if not (only_in_a or only_in_b):
        areas = [area for area in areas if area.width > THIN * a.size[0]]
    if not areas:
        areas = list(dict.fromkeys(element.bounds for element in only_in_a + only_in_b))

    labels_of_a = _labels(only_in_a)
    labels_of_b = _labels(only_in_b)
    return Difference(
        areas,
        gone=[label for label in labels_of_a if label not in labels_of_b],
        new=[label for label in labels_of_b if label not in labels_of_a],
        activities=activities,
    )


def compared_elements(screen: Screen) -> list[Element]:
    """Return the elements that ``find_difference`` looks at: all but the status bar and clocks."""
    return [
        element
        for element in screen.elements
        if not is_in_status_bar(element, screen) and not is_clock(element)
    ]


def _elements_only_in(screen: Screen, other: Screen) -> list[Element]:
    """Return the elements whose appearance is commoner on this screen than on the other."""
    elements = compared_elements(screen)
    ours = Counter(_APPEARANCE(element) for element in elements)
    theirs = Counter(_APPEARANCE(element) for element in compared_elements(other))
    surplus = ours - theirs
    return [element for element in elements if _APPEARANCE(element) in surplus]


def _labels(elements: Iterable[Element]) -> list[str]:
    """Return what the elements say, each text once. A switch is given with its state."""
    labels = []
    for element in elements:
        if element.checkable:
            state = "on" if element.checked else "off"
            labels.append(f"{name_of(element) or 'switch'} ({state})")
        else:
            labels += [element.label, element.description]
    return [label for label in dict.fromkeys(labels) if label]


def _differing_pixels(a: Screen, b: Screen) -> list[Bounds]:
    """Return the areas in which the screenshots differ, outside the status bar and clocks."""
    # Imported late, since it loads pillow and numpy.
    from .pixels import differing_areas

    if encoded_screenshot(a) == encoded_screenshot(b):
        return []
    first = a.image
    second = b.image
    if first is None or second is None:
        return []
    status_bar = Bounds(0, 0, first.width, round(first.height * STATUS_BAR))
    clocks = [node.bounds for node in a.nodes + b.nodes if is_clock(node)]
    return differing_areas(first, second, ignored=[status_bar, *clocks])


def sketch(image: Image) -> bytes:
    """Reduce a screenshot to the brightness of each half of each band below the status bar.

    Cassettes store these bytes, so they must stay as they are.
    """
    from PIL.Image import Resampling

    grey = below_status_bar(image.convert("L"))
    return grey.resize((2, SKETCH_BANDS), Resampling.BOX).tobytes()


def count_differing_bands(a: bytes, b: bytes) -> int:
    """Count the bands in which two sketches differ by more than rounding."""
    bands = set()
    for half, (brightness_a, brightness_b) in enumerate(zip(a, b, strict=False)):
        if abs(brightness_a - brightness_b) > 1:
            bands.add(half // 2)
    return len(bands)


def same_sketch(a: bytes, b: bytes) -> bool:
    """Whether two sketches differ in no more bands than a clock or a cursor would alter."""
    return count_differing_bands(a, b) <= TOLERATED_BANDS
