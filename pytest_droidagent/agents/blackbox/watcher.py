"""Sees the screen of a black box's device without getting in the agent's way.

Android has one UiAutomation connection, and its use mutes accessibility services. We need it to
read a tree, and many agents need it too.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from ...core.errors import DeviceError
from ...core.screen import Screen
from ...devices.resident import ResidentObserver
from ..live import LiveEpisode
from .lookahead import Lookahead
from .screenshots import SCREENSHOTS, ScreenshotObserver

_FORWARDER = "com.google.androidenv.accessibilityforwarder"
#: The seconds for which we wait for a dump of the agent's. A dump gives up by itself after 10.
_LONGEST_DUMP = 15.0
#: The seconds for which we wait for Android to bind a muted service again. It takes 2 or 3.
_LONGEST_REBINDING = 5.0
#: The seconds for which an input waits for a look that is still under way.
LONGEST_HOLD = 0.9
_AGENT_HOLDS_UI_AUTOMATION = "so as not to break the agent's own UiAutomation"


class Watcher:
    """Chooses how a black box's screens are seen, as it learns what the agent needs.

    ``watch`` is ``auto``, ``trees`` or ``screenshots``. With ``every_screen`` an input waits
    for its screen however long that takes. Any thread may call its methods.
    """

    def __init__(self, live: LiveEpisode, watch: str, *, every_screen: bool) -> None:
        self._live = live
        self._device = live.device
        self._watch = watch
        self._every_screen = every_screen or watch == "trees"
        #: ``None`` on a device with no settle time, which is looked at as each input comes.
        self._lookahead: Lookahead | None = None
        self._reads_trees = True
        self._shares_server = False
        #: Ends the resident server, if it was started only for the agent.
        self._lent_server = ExitStack()
        self._agent_keeps_ui_automation = False
        self._agent_needs_ui_automation = False
        self._agent_has_ended = False
        #: When the screen was last acted on, as far as we know, and the activity before that.
        self._acted_at = time.monotonic()
        self._activity = ""
        #: Held for each of our looks at the tree, and for each of the agent's dumps.
        self._ui_automation = threading.Lock()
        #: Held while UiAutomation changes hands.
        self._handover = threading.RLock()

    def start(self) -> Screen:
        """Return the first screen, and leave UiAutomation free for the agent.

        It is left free for every agent, since an Appium server need not come through the proxy.
        """
        self._live.look = self._look
        with self._live.on_device():
            service = self._foreign_service()
            if self._watch == SCREENSHOTS:
                self._give_up_trees("as asked")
            elif service:
                self.leave_service_alone(service)
            first = self._live.observe()
            self._device.release_ui_automation()
            if service:
                self._wait_for_service()
        if self._device.settling.patience:
            self._lookahead = Lookahead(self._look_for_next_step, first)
        return first

    def stop(self) -> None:
        """Let the device's own way of observing come back, now that the agent has ended."""
        if self._lookahead:
            self._lookahead.close()
        self.note_input()
        with self._handover:
            self._agent_has_ended = True
            self._lent_server.close()
            self._device.reclaim_ui_automation()

    def look_ahead(self) -> None:
        """Begin to look at the screen for the next step, since it may have changed."""
        if self._lookahead:
            self._lookahead.refresh()

    def screen_before_input(self) -> Screen | None:
        """Return the screen that an input is given on, or ``None`` if it cannot wait for that."""
        with self._live.on_device():
            if self._lookahead is None:
                return self._look_for_next_step(after_input=False)
            return self._lookahead.screen(None if self._every_screen else LONGEST_HOLD)

    def note_input(self) -> None:
        """Note that the screen is about to be acted on."""
        self._device.expect_change()
        self._acted_at = time.monotonic()
        if self._lookahead:
            self._lookahead.forget()

    def share_server(self) -> None:
        """Run the resident server for an agent on uiautomator2, and read trees from it too.

        Where trees are not read, or the server does not start, the agent starts its own.
        """
        if self._shares_server or self._agent_keeps_ui_automation or not self._reads_trees:
            return
        with self._taking_turn(), self._handover:
            if self._shares_server or self._agent_has_ended:
                return
            observer = self._device.observer
            if not isinstance(observer, ResidentObserver):
                observer = self._lend_server()
            self._agent_needs_ui_automation = False
            self._device.reclaim_ui_automation()
            start = time.monotonic()
            try:
                observer.look(screenshot=False)  # which starts it
                self._shares_server = True
            except DeviceError:
                self._agent_keeps_ui_automation = True
                self.give_way()
            self._live.excuse(time.monotonic() - start)

    def _lend_server(self) -> ResidentObserver:
        """Observe through the resident server until the agent has ended."""
        device = self._device
        with self._live.on_device():
            device.release_ui_automation()
        observer = ResidentObserver(device.link)
        self._lent_server.callback(setattr, device, "observer", device.observer)
        self._lent_server.callback(observer.close)
        device.observer = observer
        episode = self._live.episode
        episode.device = replace(episode.device, observation=observer.method)
        return observer

    def give_way(self) -> None:
        """Hold UiAutomation only for the moment of a plain dump, until the agent has ended."""
        with self._handover, self._live.on_device():
            if self._agent_needs_ui_automation or self._agent_has_ended:
                return
            self._agent_needs_ui_automation = True
            self._shares_server = False
            self._device.release_ui_automation()

    def leave_ui_automation_alone(self) -> None:
        """Stop reading trees, for an agent that keeps UiAutomation for itself."""
        self._agent_keeps_ui_automation = True
        self._stand_back(_AGENT_HOLDS_UI_AUTOMATION)

    def leave_service_alone(self, package: str) -> None:
        """Stop reading trees, for an agent with an accessibility service."""
        self._stand_back(f"so as not to mute the accessibility service {package}")

    @contextmanager
    def agent_dumping(self, *, after_input: bool) -> Iterator[None]:
        """Keep our looks apart from a dump of the agent's, which may run on another thread.

        Ours goes first, or the agent's next input would wait for it. It cannot if the dump comes
        ``after_input`` in one command.
        """
        if self._lookahead and not after_input:
            self._lookahead.catch_up(_LONGEST_DUMP)
        with self._taking_turn():
            self.give_way()
            yield

    def _stand_back(self, why: str) -> None:
        with self._taking_turn():  # so that a look under way has ended
            self.give_way()
            if self._watch == "auto":
                self._give_up_trees(why)

    def _give_up_trees(self, why: str) -> None:
        with self._handover:
            if not self._reads_trees:
                return
            self._reads_trees = False
            self.give_way()
            episode = self._live.episode
            episode.device = replace(episode.device, observation=SCREENSHOTS)
            episode.notes.append(f"Screens were recorded without their trees, {why}.")

    @contextmanager
    def _taking_turn(self) -> Iterator[bool]:
        """Wait until nobody else uses UiAutomation. Yields ``False`` if that took too long."""
        free = self._ui_automation.acquire(timeout=_LONGEST_DUMP)
        try:
            yield free
        finally:
            if free:
                self._ui_automation.release()

    def _look_for_next_step(self, after_input: bool) -> Screen:
        """Look in the device's own way again, unless the agent needs UiAutomation."""
        with self._handover:
            if not self._agent_needs_ui_automation:
                self._device.reclaim_ui_automation()
        if after_input:  # a look that the input overtook has cleared this
            self._device.expect_change()
        return self._look()

    def _look(self) -> Screen:
        """Return the settled screen, with its tree unless that could break the agent."""
        screen = self._look_at_tree() if self._reads_trees else None
        if screen is None:
            self._give_up_trees(_AGENT_HOLDS_UI_AUTOMATION)
            screen = ScreenshotObserver(self._device).settled(self._acted_at, self._activity)
        self._activity = screen.activity
        return screen

    def _look_at_tree(self) -> Screen | None:
        """Return the settled screen, or ``None`` if the agent turns out to hold UiAutomation."""
        may_give_up = self._watch == "auto"
        with self._taking_turn() as free:
            if not self._reads_trees or (may_give_up and not free):
                return None
            try:
                # While the agent plays, ``Device`` does not know what has been sent since a look.
                recent = self._device.just_settled() if self._agent_has_ended else None
                return recent or self._device.observe()
            except DeviceError as error:
                if may_give_up and "already registered" in str(error):
                    return None
                raise

    def _foreign_service(self) -> str | None:
        """Return the package of an enabled accessibility service other than android_world's."""
        enabled = self._device.shell("settings get secure enabled_accessibility_services")
        return foreign_service(enabled)

    def _wait_for_service(self) -> None:
        """Wait until Android has bound the accessibility service that our last look muted."""
        deadline = time.monotonic() + _LONGEST_REBINDING
        while time.monotonic() < deadline:
            if "Bound services:{}" not in self._device.shell("dumpsys accessibility"):
                return
            time.sleep(0.1)


def foreign_service(enabled: str) -> str | None:
    """Return the first package but the forwarder's in a list of accessibility services."""
    for component in enabled.split(":"):
        package, slash, _ = component.partition("/")
        if slash and package != _FORWARDER:
            return package
    return None
