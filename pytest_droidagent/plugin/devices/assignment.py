"""One device a worker. The controller owns them, so that a worker's crash orphans none."""

from __future__ import annotations

import os
from collections.abc import Generator
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from ...androidworld import loading, snapshots
from ...core import secrets
from ...core.errors import DeviceError, UsageError
from ...devices import ordinary
from ...devices.device import Device
from ...devices.link import Server
from ...devices.pool import DeviceAddress, DeviceRequest, Pool
from ...devices.settle import Settling
from ...runner.devices import DeviceManager, Preparation, own_device
from .. import remote
from ..keys import CASE
from ..run import Run
from ..scheduling import slot_of, specs
from . import APK, DEVICE, OBSERVE, SECRET, SETTLE, wanted_by

SHORTEST_SECRET = 4


class Assignment:
    def __init__(self, run: Run) -> None:
        self.run = run
        self._pool: Pool | None = None
        self._token = Preparation().token
        self._held = ExitStack()
        run.config.add_cleanup(self._held.close)

    @cached_property
    def wanted(self) -> DeviceRequest:
        try:
            return wanted_by(self.run.config)
        except UsageError as error:
            raise UsageError(f"{DEVICE.flag}: {error}") from None

    @property
    def _apks(self) -> tuple[Path, ...]:
        config = self.run.config
        return tuple(APK.base(config) / Path(name).expanduser() for name in APK.get(config))

    @pytest.hookimpl(wrapper=True)
    def pytest_droid_check(self) -> Generator[None]:
        run, server = self.run, Server.parse(self.wanted.adb_server)
        self._declare_secrets()
        yield
        if run.is_worker:
            if missing := [str(apk) for apk in self._apks if not apk.is_file()]:
                raise UsageError(f"{APK.flag}: there is no file {', '.join(missing)}")
            if OBSERVE.get(run.config) == "forwarder":
                if self.wanted.device == "sim":
                    raise UsageError(f"{OBSERVE.flag} forwarder needs an emulator, and not sim")
                loading.load("env.env_launcher")
        if run.is_controller and self.wanted.device != "sim":
            # A remote worker finds a device on its own machine, unless all share one adb server.
            slots = [
                slot
                for slot, spec in enumerate(specs(run.config))
                if not (spec and remote.is_remote(spec) and server.is_local)
            ]
            if slots and self._left:
                self._pool = self._held.enter_context(closing(Pool(self.wanted)))
                self._pool.claim(slots)

    def _declare_secrets(self) -> None:
        config = self.run.config
        for name in SECRET.get(config):
            if name not in os.environ and self.run.is_worker:
                # Not by name: it may be the value, given by mistake.
                raise UsageError(f"{SECRET.flag} takes the name of a variable that is set")
        values = [os.environ.get(name) for name in SECRET.get(config)]
        for more in config.hook.pytest_droid_secrets(config=config):
            values += [more] if isinstance(more, str) else more
        for value in map(str, filter(None, values)):
            if len(value) < SHORTEST_SECRET:
                raise UsageError(
                    f"a secret of under {SHORTEST_SECRET} characters cannot be masked: "
                    "it would be found in the names of tasks and files too"
                )
            secrets.declare(value)

    @property
    def _left(self) -> int:
        return sum(planned.key not in self.run.finished for planned in self.run.plan)

    @pytest.hookimpl(wrapper=True)
    def pytest_droid_start(self) -> Generator[None]:
        remote.serve(self.run)
        if self.wanted.device == "sim":
            self.run.device_kinds = {"simulated"}
        elif pool := self._pool:
            self.run.device_kinds = pool.kinds()
            self.run.services["relaunch"] = pool.relaunch
            self.run.services["spare"] = lambda slot: tuple(pool.spare(slot) or ())
        yield
        if self._pool:  # only now that no feature has refused the run
            self._pool.start(self._left)

    def pytest_droid_brief(self, node: Any, brief: dict[str, Any]) -> None:
        slot = slot_of(node) if node else 0
        address = self._pool.addresses.get(slot) if self._pool else None
        brief["device"] = {"slot": slot, "address": tuple(address or ()), "token": self._token}

    def relaunch(self, slot: int) -> None:
        self.run.ask("relaunch", slot)

    def spare(self, slot: int) -> DeviceAddress | None:
        return DeviceAddress(*address) if (address := self.run.ask("spare", slot)) else None

    @cached_property
    def manager(self) -> DeviceManager:
        config, given = self.run.config, self.run.brief["device"]
        observe = OBSERVE.get(config)
        if observe == "auto" and any((p.agent or "").startswith("cmd:") for p in self.run.plan):
            observe = "adb"  # such an agent is likely to run uiautomator
        preparation = Preparation(
            self._apks,
            lambda device: config.hook.pytest_droid_prepare_device(device=device, config=config),
            any(planned.suite in loading.FAMILIES for planned in self.run.plan),
            observe,
            Settling(patience=SETTLE.get(config)),
            given["token"],
        )
        address = DeviceAddress(*given["address"] or ("", self.wanted.device))
        manager = DeviceManager(address, given["slot"], self, self.wanted, preparation)
        if given["address"]:
            return self._held.enter_context(closing(manager))
        try:
            return self._held.enter_context(own_device(self.wanted, preparation, given["slot"]))
        except (UsageError, DeviceError) as error:
            manager.retire(str(error))
            return manager

    def pytest_droid_device(self, item: pytest.Item) -> Device:
        device, case = self.manager.ready(), item.stash.get(CASE, None)
        if case and case.spec.suite in loading.FAMILIES:
            snapshots.require(device, case.spec.apps)
            if device.camera.method == "forwarder":  # which upstream sees to as it observes
                ordinary.restore(device, clock=False)
        return device
