"""Tries on a device what every episode relies on: look, launch, tap, type and Back.

It works in Settings and its search box, which every Android has, and changes no setting.
"""

import statistics
import time
from collections.abc import Iterator

from ..core.comparison import is_at_rest, same_tree
from ..core.element import FLAGS, Element
from ..core.errors import DroidError
from ..core.screen import Screen
from ..devices.device import Device
from .findings import REPORT_IT, Finding

SETTINGS = "com.android.settings"
#: Several words, a capital and a character that the shell treats specially.
TEXT = "Screen & sound 42"
_SEARCH_IDS = ("search_action_bar_title", "search_action_bar", "search_bar")
_LOOKS = 3


class Unexpected(DroidError):
    """An action did not have the effect that it should have."""


def seconds_for_a_look(device: Device) -> float:
    """Return the median time of one tree with its screenshot, without settling."""
    times = []
    for _ in range(_LOOKS):
        start = time.monotonic()
        device.observer.look(screenshot=True)
        times.append(time.monotonic() - start)
    return statistics.median(times)


class Tryout:
    """One pass through the actions, with the device's present way to observe."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._screen = device.observe()

    def findings(self) -> Iterator[Finding]:
        """Yield a finding for each action, up to the first that fails, and end at home."""
        if self._device.info.kind == "physical":
            # A tap by a capture that is not yet proven could hit one of its owner's settings.
            yield Finding("note", "    tap, type", "not tried on a physical phone")
            actions = {"launch": self._launch, "Back": self._go_back}
        else:
            self._device.shell(["am", "force-stop", SETTINGS])  # it would resume its last page
            actions = {
                "launch": self._launch,
                "tap": self._tap,
                "type": self._type,
                "Back": self._go_back,
            }
        for name, action in actions.items():
            subject = f"    {name}"
            start = time.monotonic()
            try:
                effect = action()
            except DroidError as error:
                yield Finding("problem", subject, str(error), REPORT_IT, outline(self._screen))
                break
            yield Finding("ok", subject, f"{effect}, in {time.monotonic() - start:.1f} s")
            yield from self._check_settled(subject)
        self._device.go_home()

    def _act(self, **action: object) -> None:
        self._device.act(action)
        self._screen = self._device.observe()
        if self._screen.partial:
            raise Unexpected(f"the screen after it is not whole: {self._screen.partial}")

    def _launch(self) -> str:
        self._act(action_type="open_app", app_name=SETTINGS)
        if not self._screen.activity.startswith(f"{SETTINGS}/"):
            raise Unexpected(f"{self._screen.activity or 'nothing'} is in front, not Settings")
        if not any(element.label for element in self._screen.elements):
            raise Unexpected("Settings was captured before it had drawn anything")
        return "Settings opened"

    def _tap(self) -> str:
        bars = [node for node in self._screen.nodes if node.resource_id.endswith(_SEARCH_IDS)]
        if not bars:
            raise Unexpected("Settings shows no search bar with an id that we know")
        x, y = bars[0].bounds.center
        self._act(action_type="click", x=x, y=y)
        self._search_box()
        return "the search opened"

    def _type(self) -> str:
        x, y = self._search_box().bounds.center
        self._act(action_type="input_text", text=TEXT, x=x, y=y, press_enter=False)
        arrived = self._search_box().text
        if arrived != TEXT:
            raise Unexpected(f"typed {TEXT!r}, and the box holds {arrived!r}")
        return f"{TEXT!r} arrived"

    def _go_back(self) -> str:
        before = self._screen
        for _ in range(2):  # the first press may only hide the keyboard
            self._act(action_type="navigate_back")
            if _has_left(before, self._screen):
                return "the page closed"
        raise Unexpected("the page is still there after two presses")

    def _search_box(self) -> Element:
        box = self._screen.find(editable=True)
        if box is None:
            raise Unexpected("the screen shows no text box")
        return box

    def _check_settled(self, subject: str) -> Iterator[Finding]:
        """Yield a note if the screen that was taken as settled goes on changing."""
        settled = self._screen
        time.sleep(self._device.settling.patience)
        self._screen = self._device.observe()
        if not is_at_rest(settled, self._screen):
            text = "the screen changed again after it was taken as settled"
            fix = "Raise --settle until this note goes, and give pytest the same --droid-settle."
            detail = f"Settled:\n{outline(settled)}\nLater:\n{outline(self._screen)}"
            yield Finding("note", subject, text, fix, detail)


def _has_left(before: Screen, after: Screen) -> bool:
    """Whether another page is in front: the text box is gone or, with none, the tree differs."""
    if before.find(editable=True):
        return after.find(editable=True) is None
    return not same_tree(before, after)


def outline(screen: Screen) -> str:
    """Describe a screen's tree without any of its text, which could be private."""
    lines = [screen.activity or "no activity"]
    for node in screen.nodes:
        indent = " " * len(list(node.ancestors()))
        flags = [flag for flag in FLAGS if getattr(node, flag)]
        words = [node.class_name, node.resource_id, str(list(node.bounds)), *flags]
        lines.append(indent + " ".join(filter(None, words)))
    return "\n".join(lines)
