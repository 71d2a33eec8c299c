"""A device as android_world's ``AsyncEnv``."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from typing import Any

import dm_env
from android_env import env_interface
from android_env.components import adb_call_parser
from android_world.env import android_world_controller as upstream
from android_world.env import interface

from ..agents.live import LiveEpisode
from ..core.action import unused_fields
from ..core.errors import DeviceError, InvalidAction
from ..core.screen import Screen
from ..devices import capture
from ..devices.device import Device
from ..devices.link import Link
from .adb import Adb
from .forest import to_forest
from .state import OFFLINE, StateWithoutTree, pixels, to_state, ui_elements


class DeviceEnv(env_interface.AndroidEnvInterface):
    """The little of android_env that android_world uses."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.adb = Adb(device)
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
        """Count the block as a wait for the device, though it does not go through adb."""
        with self._noting_failure(), self.device.link.waiting():
            yield self.device.link

    def observe(self) -> Screen:
        """The settled screen, through the episode if there is one."""
        earlier = self.adb.failure
        with self._noting_failure():
            screen = (self.live or self.device).observe()
        self.adb.failure = earlier  # a look that was retried has not failed
        return screen

    def execute_adb_call(self, call: Any) -> Any:
        with self.live.on_device() if self.live else nullcontext():
            return self._parser.parse(call)

    def step(self, action: Any = None) -> Any:
        """Observe the screen. android_world's only step is the one that does nothing."""
        with self.device.requiring_trees():
            screen = self.observe()
        return dm_env.transition(0.0, {"pixels": pixels(screen), "forest": to_forest(screen)})

    reset = step

    def action_spec(self) -> dict[str, Any]:
        return {}

    observation_spec = action_spec

    def close(self) -> None:
        """Do nothing: the device outlives the agent."""


class _Controller(upstream.AndroidWorldController):
    """android_world's controller, with forests made from our own screens."""

    def __init__(self, env: DeviceEnv) -> None:
        super().__init__(env, upstream.A11yMethod.NONE)
        # Only now, or it would install the forwarder. Elements are filtered as for that app.
        self._a11y_method = upstream.A11yMethod.A11Y_FORWARDER_APP

    def get_a11y_forest(self) -> Any:
        with self.env.device.requiring_trees():
            return to_forest(self.env.observe())

    def _process_timestep(self, timestep: Any) -> Any:
        timestep.observation["ui_elements"] = ui_elements(timestep.observation["forest"])
        return timestep

    def refresh_env(self) -> None:
        """Do nothing: every call makes its own connection."""


class Env(interface.AsyncAndroidEnv):
    """The environment that android_world's tasks and agents are given."""

    def __init__(self, android: DeviceEnv, controller: Any) -> None:
        self.device = android.device
        self.adb = android.adb
        self._android = android
        super().__init__(controller)
        vars(self.device)["_android_world_env"] = self

    @staticmethod
    def of(device: Device) -> Env:
        """The one environment of a device, which a task and its agent share."""
        env: Env | None = vars(device).get("_android_world_env")
        if env is None:
            android = DeviceEnv(device)
            env = Env(android, _Controller(android))
        return env

    def close(self) -> None:
        """Do nothing: the device outlives the agent."""

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Raise a device's failure, whatever the code inside made of it."""
        self.adb.failure = None
        try:
            yield
        finally:
            if self.adb.failure:
                raise self.adb.failure

    @contextmanager
    def recording(self, live: LiveEpisode) -> Iterator[None]:
        """Record in this episode what is seen and done inside the block."""
        self._android.live = live
        try:
            yield
        finally:
            self._android.live = None

    def reset(self, go_home: bool = False) -> Any:
        if go_home:
            self.device.go_home()
        self.interaction_cache = ""
        return self._get_state()

    def get_state(self, wait_to_stabilize: bool = False) -> Any:
        """The state of the screen, which has always been given time to settle."""
        return self._get_state()

    def _get_state(self) -> Any:
        screen = self._android.observe()
        # A network that the agent has switched off is no failure of ours.
        if capture.has_tree(screen) or capture.is_flagged(screen, OFFLINE):
            return to_state(screen, self._forest(screen))
        return StateWithoutTree(screen, self._state_with_tree)

    def _state_with_tree(self) -> Any:
        """Wait for a screen whose tree can be read; a device error if none comes."""
        with self.device.requiring_trees():
            screen = self._android.observe()
        return to_state(screen, self._forest(screen))

    def _forest(self, screen: Screen) -> Any:
        return to_forest(screen)

    def execute_action(self, action: Any) -> None:
        if action.action_type == "status":  # as upstream, only the step's result ends an episode
            return
        if action.action_type == "answer":
            self.interaction_cache = action.text
        self._perform(action, self._fields_in_use(action))

    def _fields_in_use(self, action: Any) -> dict[str, Any]:
        """Return an action's fields, without those that mean nothing for its type.

        android_world carries such an action out, so it stays valid, and the episode gets a note.
        """
        fields = asdict(action)
        live = self._android.live
        for name in unused_fields(fields):
            if name == "keycode":  # to leave it out would be to press another key
                continue
            del fields[name]
            if live:
                live.episode.add_note(
                    f"As in android_world, {action.action_type} made no use of the agent's {name}."
                )
        return fields

    def _perform(self, action: Any, fields: dict[str, Any]) -> None:
        """Do one of android_world's actions, which ``fields`` gives in our terms."""
        live = self._android.live
        if live is None:
            self.device.act(fields)
            return
        step = live.act(fields)
        if step.error:
            raise InvalidAction(step.error)
