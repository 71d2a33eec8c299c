"""android_world's stock environment, with what makes it unsafe beside other workers taken out.

Screenshots come over the emulator's gRPC port, and trees from the accessibility forwarder.
"""

from __future__ import annotations

import io
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch
from weakref import WeakKeyDictionary

import grpc
import numpy as np
from android_env.components import errors, log_stream
from android_env.components.simulators.emulator import emulator_simulator
from android_env.proto.a11y import android_accessibility_forest_pb2
from android_env.wrappers import a11y_grpc_wrapper
from android_world.env import actuation, env_launcher, interface, representation_utils
from android_world.env import android_world_controller as upstream
from PIL import Image

from ..core.element import Element
from ..core.errors import DeviceError, DroidError, InvalidAction, describe
from ..core.screen import Screen
from ..devices import capture, console, dumpsys, leases, ordinary
from ..devices.device import Device
from . import forwarder
from .env import DeviceEnv, Env
from .forest import from_forest

OFFLINE = "no hierarchy: the network is off, and the forwarder needs it"
#: The forwarder sends a tree ten times a second, changed or not.
_SILENCE = 15
_FORWARDER_PORTS = range(21554, 22554)


class _NoLog(log_stream.LogStream):
    """android_env would clear the device's log, and then follow it with a filter for nothing."""

    def _get_stream_output(self) -> list[str]:
        return []

    def stop_stream(self) -> None:
        pass


class _Bounded:
    """The emulator's gRPC methods, each with a deadline."""

    def __init__(self, stub: Any, android: DeviceEnv) -> None:
        self._stub, self._android = stub, android

    def __getattr__(self, name: str) -> Any:
        def call(request: Any) -> Any:
            with self._android.waiting() as link:
                try:
                    return getattr(self._stub, name)(request, timeout=link.timeout)
                except grpc.RpcError as error:
                    raise DeviceError(f"{link.serial}: gRPC {name}: {error.details()}") from None

        return call


class _Emulator(emulator_simulator.EmulatorSimulator):
    def __init__(self, android: DeviceEnv, config: Any) -> None:
        self._android = android
        super().__init__(config)

    def create_adb_controller(self) -> Any:
        """Upstream's logs the process's environment, edits it, and restarts the adb server."""
        return self._android.adb

    def create_log_stream(self) -> Any:
        return _NoLog()

    def _connect_to_emulator(self, grpc_port: int) -> tuple[Any, Any]:
        stub, snapshots = super()._connect_to_emulator(grpc_port, self._android.device.link.timeout)
        return _Bounded(stub, self._android), snapshots


class _Forwarder(a11y_grpc_wrapper.A11yGrpcWrapper):
    def __init__(self, device: Device, env: Any, install: bool) -> None:
        self._device = device
        super().__init__(
            env,
            install_a11y_forwarding=install and forwarder.PACKAGE not in device.packages(),
            enable_a11y_tree_info=True,
            latest_a11y_info_only=True,
        )

    def _start_a11y_services(self) -> None:
        forwarder.switch(self._device, on=False)
        self._device.shell(["am", "force-stop", forwarder.PACKAGE])  # it may have fallen silent
        forwarder.switch(self._device, on=True)

    def attempt_enable_networking(self) -> None:
        """Called only as it connects, which is before any task is set up."""
        ordinary.restore(self._device, clock=False)

    def accumulate_new_extras(self) -> dict[str, Any]:
        """Upstream keeps every tree, and gives the last one again when no more come."""
        self._servicer.gather_events()
        return {}

    def next_forest(self, seconds: float) -> Any:
        self._servicer.gather_forests()
        deadline = time.monotonic() + seconds
        while not (forests := self._servicer.gather_forests()) and time.monotonic() < deadline:
            time.sleep(0.01)
        return forests[-1] if forests else None


class _Controller(upstream.AndroidWorldController):
    def __init__(self, android: DeviceEnv, env: Any) -> None:
        self._android, self.offline = android, False
        super().__init__(env)

    def execute_adb_call(self, call: Any) -> Any:
        return self._android.execute_adb_call(call)

    def get_a11y_forest(self) -> Any:
        """A new tree. Upstream would turn Wi-Fi on to get one, which can solve or undo a task."""
        with self._android.waiting() as link:
            forest = self.env.next_forest(1)
            self.offline = forest is None and ordinary.is_offline(self._android.device)
            if self.offline:  # the agent's doing, or the task's: it must not void the episode
                return android_accessibility_forest_pb2.AndroidAccessibilityForest()
            if (
                forest is None
                and (forest := self.env.next_forest(min(link.timeout, _SILENCE))) is None
            ):
                raise DeviceError(f"{link.serial}: the accessibility forwarder has fallen silent")
            return forest

    def refresh_env(self) -> None:
        """Reconnecting changes the device, and so is done only between episodes."""


class _Camera:
    method = "forwarder"

    def __init__(self, device: Device, controller: _Controller) -> None:
        self._device, self._controller = device, controller
        #: What each screen was made from: the forest, and the elements in android_world's order.
        self.sources: WeakKeyDictionary[Screen, tuple[Any, list[Element]]] = WeakKeyDictionary()

    def look(self, *, screenshot: bool) -> Screen:
        png = io.BytesIO()
        if screenshot:
            seen = self._controller.step(interface._get_no_op_action()).observation
            Image.fromarray(seen["pixels"]).save(png, "PNG", compress_level=1)
        forest = seen["forest"] if screenshot else self._controller.get_a11y_forest()
        roots, nodes = from_forest(forest)
        activity = dumpsys.foreground_activity(self._device.shell("dumpsys window windows"))
        screen = Screen(roots, activity, png.getvalue() or None)
        black = screenshot and capture.is_black(screen)
        screen.partial = (
            "; ".join([OFFLINE] * self._controller.offline + [capture.BLACK] * black) or None
        )
        self.sources[screen] = forest, [node for node in nodes if node.index is not None]
        return screen


class StockEnv(Env):
    """Its agents see the forwarder's own forest, and act through android_world's actuation."""

    def __init__(self, android: DeviceEnv, controller: _Controller) -> None:
        super().__init__(android, controller)
        self.device.camera = self._camera = _Camera(self.device, controller)

    def _state(self, screen: Screen) -> Any:
        forest, _ = self._camera.sources[screen]
        elements = representation_utils.forest_to_ui_elements(
            forest, exclude_invisible_elements=True
        )
        return interface.State(np.array(screen.image), forest, elements, {})

    def _get_state(self) -> Any:
        return self._state(self._android.observe())

    def execute_action(self, action: Any) -> None:
        self.device.actuator = partial(self._actuate, action)
        try:
            super().execute_action(action)
        finally:
            self.device.actuator = None

    def _act(self, action: dict[str, Any]) -> None:
        live = self._android.live
        self._screen = live.screen if live else self._android.observe()
        _, elements = self._camera.sources[self._screen]
        if action["index"] in range(len(elements)):  # a trace numbers them in the tree's order
            action["index"] = elements[action["index"]].index
        super()._act(action)

    def _actuate(self, action: Any) -> None:
        elements = self._state(self._screen).ui_elements
        try:
            actuation.execute_adb_action(
                action, elements, self.logical_screen_size, self.controller
            )
        except (ValueError, errors.AdbControllerError) as error:
            raise InvalidAction(str(error)) from None


@contextmanager
def stock_environment(device: Device, grpc_port: int) -> Iterator[None]:
    """Make ``load_and_setup_env``'s environment the device's own, until the block ends."""
    android = DeviceEnv(device)
    with ExitStack() as held:
        # Upstream binds its pick later, and gRPC lets two servers share a port.
        (port,) = leases.ports(((port,) for port in _FORWARDER_PORTS), held)

        def wrap(env: Any, install: bool) -> _Forwarder:
            held.callback(env.close)
            held.callback((wrapper := _Forwarder(device, env, install)).close)
            return wrapper

        try:
            with (
                patch.object(emulator_simulator, "EmulatorSimulator", partial(_Emulator, android)),
                patch.object(upstream, "AndroidWorldController", partial(_Controller, android)),
                patch.object(upstream, "apply_a11y_forwarder_app_wrapper", wrap),
                patch.object(
                    a11y_grpc_wrapper, "portpicker", SimpleNamespace(pick_unused_port=lambda: port)
                ),
            ):
                # Each of android_world's tasks freezes the time for itself; the user's must not.
                loaded = env_launcher.load_and_setup_env(
                    console.port_of(device.serial), freeze_datetime=False, grpc_port=grpc_port
                )
            StockEnv(android, loaded.controller).hide_automation_ui()
        except DroidError:
            raise
        except Exception as error:
            raise DeviceError(
                f"{device.serial}: android_world's environment did not load: {describe(error)}. "
                "Its first use downloads the forwarder app; --droid-observe adb does without."
            ) from error
        yield
