"""A device as android_world's ``AsyncEnv``."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from typing import Any

import dm_env
import numpy as np
from android_env import env_interface
from android_env.components import adb_call_parser
from android_world.env import android_world_controller as upstream
from android_world.env import interface

from ..agents.live import LiveEpisode
from ..core.errors import DeviceError, InvalidAction
from ..core.screen import Screen
from ..devices.device import Device
from ..devices.link import Link
from .adb import Adb
from .forest import to_forest


class DeviceEnv(env_interface.AndroidEnvInterface):
    """The little of android_env that android_world uses."""

    def __init__(self, device: Device) -> None:
        self.device, self.adb = device, Adb(device)
        self._parser = adb_call_parser.AdbCallParser(self.adb)
        #: The episode that records what is seen and done, while there is one.
        self.live: LiveEpisode | None = None

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except DeviceError as error:
            self.adb.failure = error
            raise

    @contextmanager
    def waiting(self) -> Iterator[Link]:
        """A wait for the device that goes by another way than adb."""
        with self._noting_failure(), self.device.link.waiting():
            yield self.device.link

    def observe(self) -> Screen:
        earlier = self.adb.failure
        with self._noting_failure():
            screen = (self.live or self.device).observe()
        self.adb.failure = earlier  # a look that was retried has not failed
        return screen

    def execute_adb_call(self, call: Any) -> Any:
        with self.live.on_device() if self.live else nullcontext():
            return self._parser.parse(call)

    def step(self, action: Any = None) -> Any:
        screen = self.observe()
        if (image := screen.image) is None:
            pixels = np.zeros((*screen.size[::-1], 3), np.uint8)
        else:
            pixels = np.array(image)
        return dm_env.transition(0.0, {"pixels": pixels, "forest": to_forest(screen)})

    reset = step

    def action_spec(self) -> dict[str, Any]:
        return {}

    observation_spec = action_spec

    def close(self) -> None:
        """The device outlives the agent."""


class _Controller(upstream.AndroidWorldController):
    def __init__(self, env: DeviceEnv) -> None:
        super().__init__(env, upstream.A11yMethod.NONE)
        # Only now, or it would install the forwarder. Elements are filtered as for that app.
        self._a11y_method = upstream.A11yMethod.A11Y_FORWARDER_APP

    def get_a11y_forest(self) -> Any:
        return to_forest(self.env.observe())

    def _process_timestep(self, timestep: Any) -> Any:
        timestep.observation["ui_elements"] = upstream.representation_utils.forest_to_ui_elements(
            timestep.observation["forest"], exclude_invisible_elements=True
        )
        return timestep

    def refresh_env(self) -> None:
        """Every call makes its own connection."""


class Env(interface.AsyncAndroidEnv):
    def __init__(self, android: DeviceEnv, controller: Any) -> None:
        self.device, self.adb, self._android = android.device, android.adb, android
        super().__init__(controller)
        vars(self.device)["_android_world_env"] = self

    @staticmethod
    def of(device: Device) -> Env:
        """The one environment of a device, which a task and its agent share."""
        env: Env | None = vars(device).get("_android_world_env")
        return env or Env(android := DeviceEnv(device), _Controller(android))

    def close(self) -> None:
        """The device outlives the agent."""

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Raise a device's failure, whatever the code inside made of it."""
        self.adb.failure = None
        try:
            yield
        finally:
            if failure := self.adb.failure:
                raise failure

    @contextmanager
    def recording(self, live: LiveEpisode) -> Iterator[None]:
        self._android.live = live
        try:
            yield
        finally:
            self._android.live = None

    def reset(self, go_home: bool = False) -> Any:
        if go_home:
            self.device.go_home()
        return super().reset(go_home=False)

    def get_state(self, wait_to_stabilize: bool = False) -> Any:
        """Every observation waits for the screen to settle."""
        return self._get_state()

    def execute_action(self, action: Any) -> None:
        if action.action_type == "status":  # as upstream, only the step's result ends an episode
            return
        if action.action_type == "answer":
            self.interaction_cache = action.text
        self._act(asdict(action))

    def _act(self, action: dict[str, Any]) -> None:
        if not (live := self._android.live):
            self.device.act(action)
        elif error := live.act(action).error:
            raise InvalidAction(error)
