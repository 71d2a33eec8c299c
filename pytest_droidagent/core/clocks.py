"""Tells the views that show a passing time from those that show a time which somebody chose.

A dump does not say that a view ticks, so these functions go by its name and by the form of its
text. A field that takes typing is never a clock.
"""

import re
from collections.abc import Sequence

from .element import Element, short_class, short_id

#: "9:41", "9.41 PM", "21:41:07".
_TIME_OF_DAY = re.compile(r"\d{1,2}[:.]\d\d(:\d\d)?\s*([AP]M)?", re.IGNORECASE)
#: "0:07", "1:02:03", "00:07.25", also among words.
_TIME = re.compile(r"(?<![\d:])\d{1,3}(:\d\d){1,2}([.,]\d{1,3})?(?![\d:])")
#: A time that is exact to the second or better, which people seldom choose.
_EXACT_TIME = re.compile(r"\d:\d\d:\d\d|\d:\d\d[.,]\d")
#: "7", "07.25", "12 s": a stopwatch before its first minute, or a short countdown.
_SECONDS = re.compile(r"\d+([.,]\d+)?\s*(s|secs?|seconds?)?", re.IGNORECASE)

_SYSTEM_PACKAGE = re.compile(r"launcher|systemui|\.home\b")
_SYSTEM_CLOCK_NAME = re.compile(r"clock|(\b|_)date(\b|_)")
_STOPWATCH_NAME = re.compile(r"stopwatch|chronometer|countdown|elapsed")
_TIMER_NAME = re.compile(
    r"clock|timer|ticker|remaining|time_?left|uptime|progress|position|current_?time"
    r"|(call|record(ing)?)_?(time|duration)"
)
_PICKER_NAME = re.compile(r"picker|setup|input")
_DIGIT_KEYS = frozenset("0123456789")


def is_clock(element: Element) -> bool:
    """Whether the view shows the present time or date, and not a time that a task is about."""
    if element.editable:
        return False
    name = _name(element)
    shows_time_of_day = bool(_TIME_OF_DAY.fullmatch(element.text))
    if _SYSTEM_PACKAGE.search(element.package) and not element.children:
        return shows_time_of_day or bool(_SYSTEM_CLOCK_NAME.search(name))
    return shows_time_of_day and "clock" in name


def shows_a_time(element: Element) -> bool:
    """Whether the view's text holds a time of any kind, be it a running or a chosen one."""
    return not element.editable and bool(_TIME.search(element.text))


def find_ticking(nodes: Sequence[Element]) -> list[Element]:
    """Return those of a screen's nodes that change by themselves: its clocks and timers.

    A time in a picker, or on a screen with a key for each digit, is being chosen and is left out.
    So is a bare "7:30" in a view whose name says nothing, since a tap may have set it.
    """
    running = [node for node in nodes if node.text and (is_clock(node) or _is_timer(node))]
    if not running:
        return []
    if _DIGIT_KEYS.issubset(node.text for node in nodes if node.visible):
        return [node for node in running if _SYSTEM_PACKAGE.search(node.package)]
    return [node for node in running if not _is_in_picker(node)]


def without_time(element: Element) -> str:
    """Return the words around the time that a view shows: "Paused at 0:07" gives "Paused at "."""
    if is_clock(element) or not shows_a_time(element):
        return ""
    return _TIME.sub("", element.text)


def _is_timer(element: Element) -> bool:
    """Whether the view seems to be a stopwatch or a timer, by its name and its text."""
    if element.editable:
        return False
    name = _name(element)
    if _STOPWATCH_NAME.search(name):
        return shows_a_time(element) or bool(_SECONDS.fullmatch(element.text))
    if _TIMER_NAME.search(name):
        return shows_a_time(element)
    return bool(_EXACT_TIME.search(element.text))


def _is_in_picker(element: Element) -> bool:
    return any(_PICKER_NAME.search(_name(node)) for node in (element, *element.ancestors()))


def _name(element: Element) -> str:
    return f"{short_id(element)} {short_class(element)}".lower()
