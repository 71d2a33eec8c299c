"""Waits for a screen to settle, by looking at it."""

import math
import time
from dataclasses import dataclass

from ..core import comparison
from ..core.element import Element
from ..core.screen import Screen
from . import capture
from .capture import BLACK, NO_HIERARCHY, NO_TREE, SPLASH, BadCapture, Observer
from .dumps import AdbObserver

UNSETTLED = "the screen was still changing"
EMPTY = "the tree stayed empty"
FEATURELESS = "the app showed nothing to read or tap, as on a splash screen"

# Quiet times, as shares of the settle time. A dump needs none: it waits for quiet by itself.
#: How long an action's animation runs. A look before then is wasted, and a tree may not show it.
_ANIMATION = 0.4
#: How long a tree must stay the same.
_QUIET = 0.2
#: The same for a new activity, which often draws its frame before its content.
_QUIET_IN_NEW_ACTIVITY = 0.3
#: How long a tap takes to begin to show.
_REACTION = 0.1
#: How long a field drops keys after it has gained the focus.
_DROPS_KEYS = 0.35
#: The seconds of quiet for which ``uiautomator dump`` waits.
_DUMP_IDLE_WAIT = 1.0


@dataclass(frozen=True)
class Settling:
    """How long to wait for a screen. All times are in seconds."""

    #: The settle time: how long an action may take to show before it is held to have changed
    #: nothing.
    patience: float = 1.0
    #: The least time between two looks that must agree: two frames at 60 Hz.
    gap: float = 0.034
    #: When to stop waiting for a screen that keeps changing, as android_world does.
    limit: float = 6.0
    #: How many unusable captures in a row make a device error.
    attempts: int = 4

    def settled(self, observer: Observer, last: Screen | None, *, expect_change: bool) -> Screen:
        """Look until the screen is at rest, and return it with a screenshot.

        ``last`` is the screen seen before, and ``expect_change`` says that something was done
        since. A screen that does not come to rest in time is returned flagged as partial.
        """
        if last and not expect_change and self._is_unchanged(observer, last):
            return Screen(last.roots, last.activity, last.screenshot)
        wait = _Wait(self, observer, last, expect_change)
        if expect_change:
            time.sleep(_ANIMATION * self.quiet_unit(observer))
        while True:
            screenshot = wait.until_next_look()
            began = time.monotonic()
            screen = self.look(observer, screenshot=screenshot)
            wait.note(screen, began)
            if screenshot and wait.is_over():
                return wait.result()

    def await_focus(self, observer: Observer, field: Element) -> bool:
        """Wait until a field that was just tapped has the focus and takes keys.

        Return ``False`` if it has no focus within the settle time.
        """
        unit = self.quiet_unit(observer)
        deadline = time.monotonic() + self.patience
        time.sleep(_REACTION * unit)
        while True:
            began = time.monotonic()
            screen = self.look(observer, screenshot=False)
            if any(node.focused and _is_same_field(node, field) for node in screen.nodes):
                _sleep_until(began + _DROPS_KEYS * unit)
                return True
            if time.monotonic() > deadline or not any(node.editable for node in screen.nodes):
                return False
            _sleep_until(began + self.gap)

    def quiet_unit(self, observer: Observer) -> float:
        """Return the seconds of which this observer's quiet times are shares."""
        return 0 if isinstance(observer, AdbObserver) else self.patience

    def one_dump_is_enough(self, observer: Observer) -> bool:
        """Whether this observer's dumps are seen to wait for quiet, and so need no second one."""
        if not isinstance(observer, AdbObserver) or observer.seconds is None:
            return False
        return observer.seconds >= min(self.patience or _DUMP_IDLE_WAIT, _DUMP_IDLE_WAIT)

    def _is_unchanged(self, observer: Observer, last: Screen) -> bool:
        """Whether a screenshot shows that ``last`` still holds, where that saves a slow dump."""
        if not isinstance(observer, AdbObserver) or last.partial:
            return False
        return self.one_dump_is_enough(observer) and observer.still_shows(last)

    def look(self, observer: Observer, *, screenshot: bool) -> Screen:
        """Return the screen as it is now, trying again after an unusable capture."""
        for attempt in range(1, self.attempts):
            try:
                return observer.look(screenshot=screenshot)
            except BadCapture:
                time.sleep(self.gap * attempt**2)
        return observer.look(screenshot=screenshot)


class _Wait:
    """One wait for a screen: what the looks so far showed, and when one can be the last."""

    def __init__(
        self, settling: Settling, observer: Observer, last: Screen | None, expect_change: bool
    ) -> None:
        self._settling = settling
        self._observer = observer
        self._last = last
        self._expect_change = expect_change
        self._start = time.monotonic()
        self._limit = self._start + max(settling.limit, settling.patience)
        #: The screen from before the action. With none, the first look may still show it.
        self._before = last
        #: The latest look. With no action since, the screen seen before counts as one.
        self._screen = None if expect_change else last
        self._looks = 0
        self._look_began = -math.inf
        self._look_seconds = 0.0
        #: Whether the latest look agreed with the one before it, and since when all have.
        self._agreed = False
        self._steady_since = -math.inf

    def until_next_look(self) -> bool:
        """Sleep until it is time to look. Return whether that look needs a screenshot.

        Only a look that can be the last needs one.
        """
        _sleep_until(self._look_began + self._settling.gap)
        if self._settling.one_dump_is_enough(self._observer):
            return True
        if self._screen is None:
            return self._last is not None and _lacks_tree_for_good(self._last)
        if self._looks == 0 or self._is_out_of_time() or _lacks_tree_for_good(self._screen):
            return True
        due = self._due(self._screen)
        if due > time.monotonic() + self._look_seconds:
            return False
        _sleep_until(due)
        return True

    def note(self, screen: Screen, began: float) -> None:
        """Take in a look that has just ended."""
        self._agreed = self._screen is not None and comparison.is_at_rest(self._screen, screen)
        if not self._agreed:
            self._steady_since = began
        self._screen = screen
        self._before = self._before or screen
        self._looks += 1
        self._look_began = began
        self._look_seconds = time.monotonic() - began

    def is_over(self) -> bool:
        """Whether the latest look is the one to return."""
        return self._is_at_rest() or self._is_out_of_time()

    def _is_out_of_time(self) -> bool:
        """Whether to stop waiting. A screen that was restless before is given less time."""
        if self._looks <= 3:  # on a slow device one pair of looks can outlast the limit
            return False
        if self._was_restless():
            return time.monotonic() > self._start + self._settling.patience
        return time.monotonic() > self._limit

    def _was_restless(self) -> bool:
        """Whether the activity in front kept changing until the limit when it was last seen."""
        if self._last is None or self._screen is None or _why_loading(self._screen):
            return False
        same_activity = self._last.activity == self._screen.activity
        return same_activity and capture.is_flagged(self._last, UNSETTLED)

    def result(self) -> Screen:
        """Return the latest look, flagged with whatever is still wrong with it."""
        screen = self._screen
        assert screen is not None
        reason = _why_loading(screen)
        if reason is None and not self._is_at_rest():
            reason = UNSETTLED
        if reason and not capture.is_flagged(screen, reason):
            capture.flag(screen, reason)
        return screen

    def _is_at_rest(self) -> bool:
        """Whether the latest look is confirmed and late enough, or no tree will come."""
        screen = self._screen
        assert screen is not None
        if _lacks_tree_for_good(screen):
            return True
        confirmed = self._agreed or self._settling.one_dump_is_enough(self._observer)
        return confirmed and self._look_began >= self._due(screen)

    def _due(self, screen: Screen) -> float:
        """Return the earliest time at which a look that shows this screen can begin as the last."""
        same_activity = self._last is not None and self._last.activity == screen.activity
        quiet = _QUIET if same_activity else _QUIET_IN_NEW_ACTIVITY
        times = [self._steady_since + quiet * self._settling.quiet_unit(self._observer)]
        if self._shows_no_effect(screen) or capture.is_flagged(screen, BLACK):
            # A dump shows the screen as of the look's end, and the other ways as of its start.
            lag = self._look_seconds if isinstance(self._observer, AdbObserver) else 0
            times.append(self._start + self._settling.patience - lag)
        # An app that was still blank at the last limit, as a game is, is not waited for again.
        was_blank = same_activity and self._last is not None and _why_loading(self._last)
        if _why_loading(screen) and not was_blank:
            times.append(self._limit)
        return max(times)

    def _shows_no_effect(self, screen: Screen) -> bool:
        """Whether something was done, and the screen is still as it was before."""
        if not self._expect_change or self._before is None:
            return False
        if not self._before.roots:
            return screen.activity == self._before.activity
        return comparison.same_tree(self._before, screen)


def _is_same_field(node: Element, field: Element) -> bool:
    """Whether two looks show one field. Its place does not tell, as the keyboard may move it."""
    return node.editable and (node.resource_id, node.text) == (field.resource_id, field.text)


def _is_treeless(screen: Screen) -> bool:
    """Whether the observer has said why it has no tree."""
    return capture.is_flagged(screen, NO_HIERARCHY)


def _lacks_tree_for_good(screen: Screen) -> bool:
    """Whether the observer has waited for a tree by itself, and found that none will come."""
    return _is_treeless(screen) and not capture.is_flagged(screen, NO_TREE)


def _why_loading(screen: Screen) -> str | None:
    """Return why the screen looks like one that an app shows while it loads, if it does."""
    if capture.is_flagged(screen, SPLASH):
        return SPLASH
    if _is_treeless(screen):
        return None
    nodes = capture.app_nodes(screen)
    if not nodes:
        return EMPTY
    if not any(_is_content(node) for node in nodes):
        return FEATURELESS
    return None


def _is_content(node: Element) -> bool:
    """Whether a node is something to read or to use, unlike a logo or a spinner."""
    if not node.visible or node.class_name.endswith("ProgressBar"):
        return False
    if node.class_name.endswith("SeekBar"):  # a slider is dragged, and so is not clickable
        return True
    return bool(node.text) or node.clickable or node.editable or node.checkable or node.scrollable


def _sleep_until(moment: float) -> None:
    time.sleep(max(0, moment - time.monotonic()))
