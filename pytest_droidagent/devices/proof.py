"""Checks the resident server's tree against a plain dump, before a run relies on it."""

import re

from ..core.element import Element, name_of, short_class
from ..core.errors import DeviceError
from ..core.screen import Screen
from . import capture
from .capture import BadCapture
from .dumps import AdbObserver
from .resident import ResidentObserver
from .settle import Settling

#: The screen may change between the two trees, so one disagreement is forgiven.
_ATTEMPTS = 2


class ProofFailed(DeviceError):
    """The resident server did not start, or its tree could not be shown to be right."""


def prove(resident: ResidentObserver, plain: AdbObserver, settling: Settling) -> None:
    """Raise ``ProofFailed`` unless both observers show the same screen."""
    for _ in range(_ATTEMPTS):
        trouble = _compare(resident, plain, settling)
        if trouble is None:
            return
    raise ProofFailed(trouble)


def _compare(resident: ResidentObserver, plain: AdbObserver, settling: Settling) -> str | None:
    """Look with each observer in turn, and return what is wrong, if anything."""
    resident.release()  # Android admits one of the two at a time
    try:
        dumped = settling.look(plain, screenshot=False)
    except BadCapture as error:
        if resident.is_shared():
            return None  # somebody else's server blocks dumps, so it is the only way to see
        return f"a plain dump failed: {error}"
    if not capture.has_tree(dumped):
        return f"a plain dump gave no tree to compare it with ({dumped.partial})"
    try:
        seen = settling.settled(resident, None, expect_change=False)
    except DeviceError as error:
        raise ProofFailed(str(error)) from None
    return disagreement(dumped, seen)


def disagreement(dumped: Screen, resident: Screen) -> str | None:
    """Return how the resident server's tree differs from a plain dump, if it does.

    The two clip a view at the display's edge differently, so bounds need only roughly agree.
    """
    unmatched = [element for element in resident.elements if _matters(element)]
    for element in filter(_matters, dumped.elements):
        twin = next((other for other in unmatched if _are_twins(element, other)), None)
        if twin is None:
            return f"its tree lacks {_describe(element)}, which a plain dump has"
        unmatched.remove(twin)
    for element in unmatched:
        if any(root.bounds.contains(*element.bounds.center) for root in dumped.roots):
            return f"its tree has {_describe(element)}, which a plain dump lacks"
    return None


def _matters(element: Element) -> bool:
    """Whether the element shows letters or can be tapped, and so must be in both trees."""
    return bool(_letters(element)) or element.clickable


def _are_twins(dumped: Element, resident: Element) -> bool:
    """Whether the elements of the two trees are one view."""
    return (
        dumped.class_name == resident.class_name
        and dumped.resource_id == resident.resource_id
        and dumped.checked == resident.checked
        and _letters(dumped) == _letters(resident)
        and resident.bounds.contains(*dumped.bounds.center)
    )


def _letters(element: Element) -> str:
    """Return the plain letters that an element shows. Digits tick, and the server spoils emoji."""
    return re.sub(r"[^A-Za-z]", "", element.text + element.description)


def _describe(element: Element) -> str:
    return f"the {short_class(element)} {name_of(element)!r}"
