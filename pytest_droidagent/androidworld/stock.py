"""android_world's stock environment, with what makes it unsafe beside other workers taken out.

Screenshots come over the emulator's gRPC port, and trees from the accessibility forwarder.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch
from weakref import WeakKeyDictionary

import grpc
from android_env.components import errors, log_stream
from android_env.components.simulators.emulator import emulator_simulator
from android_env.wrappers import a11y_grpc_wrapper
from android_world.env import actuation, env_launcher
from android_world.env import android_world_controller as upstream
from PIL import Image

from ..core.coordinates import PIXELS
from ..core.element import Element
from ..core.errors import DeviceError, DroidError, HarnessError, InvalidAction, describe
from ..core.screen import Screen
from ..devices import capture, console, leases, ordinary
from ..devices.device import Device
from .env import DeviceEnv, Env
from .feed import ForestFeed, SwitchedOff
from .forest import from_forest, to_forest
from .state import OFFLINE, ui_elements

_FORWARDER_PORTS = range(21554, 22554)


class _NoLog(log_stream.LogStream):
    """An empty log. android_env would clear the device's, and then follow it for nothing."""

    def _get_stream_output(self) -> list[str]:
        return []

    def stop_stream(self) -> None:
        pass


class _StubWithDeadlines:
    """The emulator's gRPC methods, each with a deadline."""

    def __init__(self, stub: Any, android: DeviceEnv) -> None:
        self._stub = stub
        self._android = android

    def __getattr__(self, name: str) -> Any:
        def call(request: Any) -> Any:
            with self._android.waiting() as link:
                try:
                    return getattr(self._stub, name)(request, timeout=link.timeout)
                except grpc.RpcError as error:
                    raise DeviceError(f"{link.serial}: gRPC {name}: {error.details()}") from None

        return call


class _Emulator(emulator_simulator.EmulatorSimulator):
    """android_env's emulator, over the device's own link."""

    def __init__(self, android: DeviceEnv, config: Any) -> None:
        self._android = android
        super().__init__(config)

    def create_adb_controller(self) -> Any:
        """Give ours. Upstream's logs the process's environment, and restarts the adb server."""
        return self._android.adb

    def create_log_stream(self) -> Any:
        return _NoLog()

    def _connect_to_emulator(self, grpc_port: int) -> tuple[Any, Any]:
        stub, snapshots = super()._connect_to_emulator(grpc_port, self._android.device.link.timeout)
        return _StubWithDeadlines(stub, self._android), snapshots


class _Controller(upstream.AndroidWorldController):
    """android_world's controller, whose ``env`` is a ``ForestFeed``."""

    def __init__(self, android: DeviceEnv, env: Any) -> None:
        self._android = android
        super().__init__(env)

    def execute_adb_call(self, call: Any) -> Any:
        return self._android.execute_adb_call(call)

    def get_a11y_forest(self) -> Any:
        """The forest of the settled screen, for code that asks the controller itself."""
        return Env.of(self._android.device).get_state().forest

    def fresh_forest(self) -> Any:
        """The forwarder's next forest, or ``None`` if the network is off."""
        with self._android.waiting():
            return self.env.fresh_forest()

    def screenshot(self) -> Image.Image:
        return Image.fromarray(self._original_env._coordinator._simulator.get_screenshot())

    def refresh_env(self) -> None:
        """Do nothing. Reconnecting changes the device, and so is done only between episodes."""


class ForwarderObserver:
    """Looks at the screen through the forwarder and the emulator's gRPC port."""

    method = "forwarder"

    def __init__(self, device: Device, controller: _Controller) -> None:
        self._device = device
        self._controller = controller
        #: What each screen was made from: the forest, and the elements in android_world's order.
        self.sources: WeakKeyDictionary[Screen, tuple[Any, list[Element]]] = WeakKeyDictionary()

    def look(self, *, screenshot: bool) -> Screen:
        """The screen as it is now, settled or not."""
        forest = None
        nodes: list[Element] = []

        def read_tree() -> list[Element]:
            nonlocal forest, nodes
            forest = self._controller.fresh_forest()
            if forest is None:
                return []
            roots, nodes = from_forest(forest)
            return roots

        grab_pixels = self._controller.screenshot if screenshot else None
        screen = capture.look_at_once(self._device.link, read_tree, grab_pixels)
        if forest is None:  # the agent's doing, or the task's: it must not void the episode
            capture.flag(screen, OFFLINE)
        else:
            self.sources[screen] = forest, [node for node in nodes if node.index is not None]
        return screen

    def release(self) -> None:
        """Stop the forwarder for an agent that needs UiAutomation. The next look starts it."""
        self._controller.env.stop()


class StockEnv(Env):
    """An environment that gives the forwarder's own forest, and taps as android_world does."""

    def __init__(self, android: DeviceEnv, controller: _Controller) -> None:
        super().__init__(android, controller)
        self._observer = ForwarderObserver(self.device, controller)
        self.device.observer = self._observer

    def _source(self, screen: Screen) -> tuple[Any, list[Element]]:
        """A screen's forest and its elements in that order, also if the forwarder was stopped."""
        return self._observer.sources.get(screen) or (to_forest(screen), screen.elements)

    def _forest(self, screen: Screen) -> Any:
        forest, _ = self._source(screen)
        return forest

    def _perform(self, action: Any, fields: dict[str, Any]) -> None:
        live = self._android.live
        screen = live.screen if live else self._android.observe()
        forest, elements = self._source(screen)
        if fields.get("index") in range(len(elements)):  # a trace numbers them in the tree's order
            fields = {**fields, "index": elements[action.index].index}
        is_scaled = action.x is not None and live is not None and live.scale() != PIXELS
        if _upstream_does_it_whole(action) and not is_scaled:
            self.device.actuator = partial(self._actuate, action, forest, screen.size)
        try:
            super()._perform(action, fields)
        finally:
            self.device.actuator = None

    def _actuate(self, action: Any, forest: Any, size: tuple[int, int]) -> None:
        try:
            actuation.execute_adb_action(action, ui_elements(forest), size, self.controller)
        except (ValueError, IndexError, errors.AdbControllerError) as error:
            raise InvalidAction(str(error)) from None


def _upstream_does_it_whole(action: Any) -> bool:
    """Whether android_world's own code can be left to do an action.

    It drops characters that it cannot type, does not notice a launch that failed, and ignores
    where a swipe starts, or a scroll that has coordinates.
    """
    if action.action_type == "swipe":
        return action.x is None and not action.index
    if action.action_type == "scroll":
        return action.x is None
    return action.action_type not in ("input_text", "open_app")


@contextmanager
def stock_environment(device: Device, grpc_port: int) -> Iterator[None]:
    """Make ``load_and_setup_env``'s environment the device's own, until the block ends."""
    android = DeviceEnv(device)
    ordinary.restore(device, clock=False)
    with ExitStack() as held:
        try:
            controller = _load_controller(android, grpc_port, held)
            controller.env.stop()  # an earlier run may have left it silent
            controller.fresh_forest()
            StockEnv(android, controller).hide_automation_ui()
        except SwitchedOff as error:
            raise HarnessError(str(error)) from None  # no relaunch would help
        except DroidError:
            raise
        except Exception as error:
            raise DeviceError(
                f"{device.serial}: android_world's environment did not load: {describe(error)}. "
                "Its first use downloads the forwarder app; --droid-observe adb does without."
            ) from error
        yield


def _load_controller(android: DeviceEnv, grpc_port: int, held: ExitStack) -> Any:
    """Run ``load_and_setup_env`` with our parts in place. ``held`` closes what it opens."""
    # Upstream binds its pick later, and gRPC lets two servers share a port.
    (port,) = leases.ports(((port,) for port in _FORWARDER_PORTS), held)
    port_picker = SimpleNamespace(pick_unused_port=lambda: port)

    def wrap(env: Any, install: bool) -> ForestFeed:
        held.callback(env.close)
        feed = ForestFeed(android.device, env, install)
        held.callback(feed.close)
        return feed

    with (
        patch.object(emulator_simulator, "EmulatorSimulator", partial(_Emulator, android)),
        patch.object(upstream, "AndroidWorldController", partial(_Controller, android)),
        patch.object(upstream, "apply_a11y_forwarder_app_wrapper", wrap),
        patch.object(a11y_grpc_wrapper, "portpicker", port_picker),
    ):
        # Each of android_world's tasks freezes the time for itself; the user's must not.
        loaded = env_launcher.load_and_setup_env(
            console.port_of(android.device.serial), freeze_datetime=False, grpc_port=grpc_port
        )
    return loaded.controller
