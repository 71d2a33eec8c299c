"""The window manager: it routes input to the page in front, and makes the display's frames."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..state import PhoneState
from . import animation, draw, keyboard
from .animation import Animation, Phase
from .back_stacks import BackStacks
from .frame import Frame
from .motion import Motion
from .page import Page
from .view import STATUS_BAR

#: The keys that can lead to another screen. The others edit text, which shows at once.
_NAVIGATION_KEYS = ("BACK", "HOME", "ENTER", "TAB")
#: A text box that has just gained the focus loses at most this many characters.
_MOST_LOST = 6


class Windows(BackStacks):
    """The open apps as the display shows them. An input acts at once; the display may lag."""

    def __init__(self, phone: PhoneState, home: str, home_page: Callable[[], Page | None]) -> None:
        super().__init__(home, home_page)
        self.phone = phone
        #: For how many seconds the display keeps the old screen after every input.
        self.delay = 0.0
        #: The total length of the splashes and transitions so far.
        self.transition_seconds = 0.0
        #: The total time for which swipes and long presses have held a finger down.
        self.gesture_seconds = 0.0
        self._animation: Animation | None = None
        self._in_transition = False
        self._typed_at = 0.0
        self._motion = Motion(phone)

    def swipe(self, x: int, y: int, to_x: int, to_y: int, milliseconds: int) -> None:
        """Take any gesture of one finger. A splash ignores it."""
        if self.phone.realistic:
            seconds = max(0, milliseconds) / 1000 * self.phone.timing.second
            self.gesture_seconds += seconds
            self.phone.wait(seconds)
        if self.phase == "splash":
            return
        if self.keyboard_shown and y >= keyboard.TOP:
            if (x, y) == (to_x, to_y):
                self._tap_keyboard(x, y)
            return
        with self.transition():
            if y < STATUS_BAR < to_y - y:
                self.pull_shade()
            else:
                self.top.front.swipe(x, y, to_x, to_y, milliseconds)

    def type(self, text: str) -> None:
        """Type into the focused text box, which loses the first keys if it is not ready."""
        if self.phase != "splash":
            with self.transition(animated=False):
                self.top.front.type(text[self._keys_to_lose() :])

    def press(self, key: str) -> None:
        with self.transition(animated=key in _NAVIGATION_KEYS):
            if key == "HOME":
                self.leave()
                self.go_home()
            elif key == "BACK" and self.keyboard_shown:
                self.top.front.wants_keyboard = False
            elif key == "BACK" or (self.phase != "splash" and not self._keys_to_lose()):
                self.top.front.press(key)

    def _tap_keyboard(self, x: int, y: int) -> None:
        for key in keyboard.layout(self.type).children:
            if key.visible.contains(x, y) and key.view.on_click:
                key.view.on_click()

    def _keys_to_lose(self) -> int:
        deaf_for = self.phone.timing.lost_keys
        seconds_left = self.top.front.focused_at + deaf_for - time.monotonic()
        if not deaf_for or seconds_left <= 0:
            return 0
        return math.ceil(_MOST_LOST * seconds_left / deaf_for)

    @property
    def keyboard_shown(self) -> bool:
        return self.top.front.keyboard_shown

    @property
    def phase(self) -> Phase:
        """What the display is doing now."""
        return self._animation.phase(time.monotonic()) if self._animation else "settled"

    @property
    def settles_at(self) -> float:
        """When the last transition ends or ended, on the host's monotonic clock."""
        return self._animation.end if self._animation else 0

    def last_change(self) -> float:
        """Return when the window in front last changed, on the host's monotonic clock."""
        now = time.monotonic()
        return max(min(now, self.settles_at), self._typed_at, self._motion.last_change(now))

    def wait_for_idle(self, quiet: float, limit: float) -> bool:
        """Wait for ``quiet`` seconds with no change, as UiAutomation does. Tell if they came."""
        deadline = time.monotonic() + limit
        changed_at = time.monotonic()
        while changed_at + quiet <= deadline:
            self.phone.wait(changed_at + quiet - time.monotonic())
            latest = self.last_change()
            if latest <= changed_at + 1e-6:  # a timer's tick is computed anew, with rounding
                return True
            changed_at = latest
        self.phone.wait(deadline - time.monotonic())
        return False

    @contextmanager
    def transition(self, *, animated: bool = True) -> Iterator[None]:
        """Have the display take its time over whatever the block does to the screen."""
        if self._in_transition or not (self.delay or self.phone.realistic):
            yield
            return
        shown = self._frame_without_motion()
        appearance = draw.appearance(self.settled_frame())
        open_tasks = {task.id for task in self.tasks}
        self._in_transition = True
        try:
            yield
        finally:
            self._in_transition = False
        after = self.settled_frame()
        if self.delay:
            self._play(Animation(shown, {"old": self.delay}))
        elif self.tasks[-1].id not in open_tasks and after.package != self.home:
            self._play(animation.app_start(shown, self.phone.timing))
        elif draw.appearance(after) == appearance:
            return
        elif animated:
            self._play(animation.transition(shown, after, self.phone.timing))
        else:
            self._typed_at = time.monotonic()

    def _play(self, new: Animation) -> None:
        if self._animation:
            self.transition_seconds -= max(0, self._animation.end - new.start)  # it is cut short
        self.transition_seconds += new.end - new.start
        self._animation = new

    def frame(self) -> Frame:
        """Return what the display shows now."""
        return self._motion.add_to(self._frame_without_motion())

    def _frame_without_motion(self) -> Frame:
        now = time.monotonic()
        settled = self.settled_frame()
        return self._animation.frame(settled, now) if self._animation else settled

    def settled_frame(self) -> Frame:
        """Return what the display will show at rest, without the things that move by themselves."""
        page = self.top
        layers = [page.layout()]
        while page.dialog:
            page = page.dialog
            layers.append(page.layout())
        return Frame(
            component=self.top.component,
            layers=layers,
            focus=page.focus,
            accent=self.top.app.accent,
            clock=f"{self.phone.now:%H:%M}",
            status=tuple(filter(self.phone.is_on, ("wifi", "airplane_mode"))),
            keyboard=keyboard.layout(self.type) if self.keyboard_shown else None,
        )
