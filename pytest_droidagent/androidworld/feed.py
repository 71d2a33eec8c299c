"""Receives the trees that the accessibility forwarder sends, and notices when they stop."""

from __future__ import annotations

import time
from typing import Any

from android_env.wrappers import a11y_grpc_wrapper

from ..core.errors import DeviceError
from ..devices import ordinary
from ..devices.device import Device
from . import service

#: The forwarder sends a tree ten times a second, changed or not. After this many seconds without
#: one, the cause is looked for.
_PAUSE_SECONDS = 1
#: After this many seconds without a tree, the forwarder has failed.
_SILENCE_SECONDS = 15
#: How often the service is switched on again before it counts as staying off.
_SWITCH_ATTEMPTS = 3


class SwitchedOff(DeviceError):
    """The device keeps taking the forwarder off its list of enabled services."""

    def __init__(self, serial: str) -> None:
        super().__init__(
            f"{serial}: the accessibility forwarder stays switched off. Switch it on under "
            "Settings > Accessibility, and stop whatever rewrites the secure setting "
            f"enabled_accessibility_services; or run `adb uninstall {service.PACKAGE}` to have it "
            "installed again; or use --droid-observe resident or adb."
        )


class ForestFeed(a11y_grpc_wrapper.A11yGrpcWrapper):
    """android_env's server for the forwarder, which gives only fresh trees.

    Upstream gives the last tree again when no more come, and turns Wi-Fi on to get one, which can
    solve or undo a task.
    """

    def __init__(self, device: Device, env: Any, install: bool) -> None:
        self._device = device
        self._stopped = True
        super().__init__(
            env,
            install_a11y_forwarding=install and service.PACKAGE not in device.packages(),
            start_a11y_service=False,
            latest_a11y_info_only=True,
        )

    def attempt_enable_networking(self) -> None:
        """Do nothing: the network is restored between episodes, and never during one."""

    def accumulate_new_extras(self) -> dict[str, Any]:
        """Drop the events received so far. Upstream would keep them, and every tree."""
        self._servicer.gather_events()
        return {}

    def stop(self) -> None:
        """Stop the forwarder until a tree is next asked for."""
        self._stopped = True
        service.stop(self._device)

    def fresh_forest(self) -> Any:
        """The next forest, or ``None`` if the network that it needs is off."""
        self._servicer.gather_events()
        deadline = time.monotonic() + min(self._device.link.timeout, _SILENCE_SECONDS)
        attempts = 0
        if self._stopped:
            self._start()
        while True:
            forest = self._next_forest()
            if forest is not None and forest.windows:
                return forest
            if ordinary.is_offline(self._device):
                return None
            # Android disables a stopped app's services a moment later, even after our write.
            if not service.is_on(self._device):
                attempts += 1
                if attempts > _SWITCH_ATTEMPTS:
                    raise SwitchedOff(self._device.serial)
                self._start()
            elif forest is not None:
                return forest  # it is alive and sees no window; settling waits for one
            elif time.monotonic() > deadline:
                raise DeviceError(
                    f"{self._device.serial}: the accessibility forwarder has fallen silent. "
                    "A UiAutomation client, such as uiautomator2 or Appium, would suppress it."
                )

    def _start(self) -> None:
        """Switch the service on, and tell it what to send and where."""
        service.switch(self._device, on=True)
        self._enable_a11y_tree_logs()
        self._configure_grpc()
        self._stopped = False

    def _next_forest(self) -> Any:
        """The next forest that has a window; after a pause, an empty one or else ``None``.

        An instance of the service that was unbound goes on sending empty ones between the good.
        """
        self._servicer.gather_forests()  # these may be from before the last action
        deadline = time.monotonic() + _PAUSE_SECONDS
        forest = None
        while time.monotonic() < deadline:
            time.sleep(0.005)
            for forest in self._servicer.gather_forests():
                if forest.windows:
                    return forest
        return forest
