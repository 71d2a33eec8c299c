"""Keeps one device ready for episodes: prepares it, and revives or retires it when it fails."""

from __future__ import annotations

import secrets
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from ..core.errors import DeviceError, HarnessError, TaskError, describe
from ..devices import avd, health, host
from ..devices.device import Device
from ..devices.link import DeviceCommandError, Link, Server
from ..devices.pool import DeviceAddress, DeviceRequest, physical_refusal
from ..devices.proof import ProofFailed
from ..devices.settle import Settling
from . import observation

#: How often in a row a device is relaunched before it is retired.
RELAUNCHES = 2
#: How many commands' worth of time a boot may take.
BOOT = 5


class Retired(DeviceError):
    """The device stays broken."""


class Supplier(Protocol):
    """Whoever owns the devices: a pool, or the controller that has one."""

    def relaunch(self, slot: int) -> None: ...

    def spare(self, slot: int) -> DeviceAddress | None: ...


@dataclass(frozen=True)
class Preparation:
    """What a device needs before its first episode, and again after each restart."""

    apks: tuple[Path, ...] = ()
    hook: Callable[[Device], object] = lambda device: None
    #: Whether android_world's tasks will run: they need root, and prefer its forwarder.
    upstream: bool = False
    observe: str = "auto"
    settling: Settling = field(default_factory=Settling)
    #: The run's name, by which a crashed worker's replacement knows a prepared device.
    token: str = field(default_factory=lambda: secrets.token_hex(8))
    #: Whether ``auto`` may choose the resident server. Its screens can differ from a plain dump's.
    allow_resident: bool = True
    #: Whether ``auto`` may choose the forwarder, which an agent's ``uiautomator`` would silence.
    allow_forwarder: bool = True


class DeviceManager:
    """Hands out one slot's device, ready for an episode, and mends it after a failure."""

    def __init__(
        self,
        address: DeviceAddress,
        slot: int,
        supplier: Supplier,
        wanted: DeviceRequest,
        preparation: Preparation,
    ) -> None:
        self.address = address
        self.slot = slot
        self._supplier = supplier
        self._request = wanted
        self._preparation = preparation
        self.device: Device | None = None
        #: Why it is retired, once it is.
        self.retired: str | None = None
        #: Failures since the last episode that went well.
        self._failures = 0
        self._open = ExitStack()
        #: What the user should know, such as why ``auto`` fell back. Each is here once.
        self.notes: list[str] = []
        #: The method that each device has been brought up with, by serial.
        self._methods: dict[str, str] = {}

    def ready(self) -> Device:
        """Return the device, having just checked it. After a failure it is a new object."""
        if self.device and not self.retired:
            if self._is_still_ready(self.device):
                self.device.reclaim_ui_automation()
                return self.device
            self.failed()
        while not self.retired:
            try:
                self.device = self._revive()
                return self.device
            except HarnessError as error:
                self._replace_or_retire(str(error))
        raise Retired(self.retired)

    def _is_still_ready(self, device: Device) -> bool:
        seconds = min(self._request.timeout, 10)
        try:
            status = health.await_ready(device, seconds, self._raise_if_ended)
        except DeviceError:
            return False
        return status.prepared_by == self._preparation.token

    def _replace_or_retire(self, cause: str) -> None:
        spare = self._supplier.spare(self.slot)
        if spare is None:
            self.retire(cause)
        else:
            self.address = spare
            self._failures = 0

    def failed(self) -> None:
        """Take note that the device let an episode down, so that it is revived before the next."""
        self._failures += 1
        self.close()

    def served(self) -> None:
        """Take note that an episode went well."""
        self._failures = 0

    def retire(self, cause: str) -> None:
        self.retired = f"{self.address.serial} is retired: {cause}"
        self.close()

    def confirm(self, device: Device) -> None:
        """Raise if the device, and not the agent, may have decided the episode just played."""
        status = health.read_status(device)
        if status.prepared_by != self._preparation.token:
            raise DeviceError(f"{device.serial} restarted during the episode")
        if health.system_hangs(device, status):
            raise DeviceError(f"{device.serial}: a system dialog took the screen: {status.focus}")

    def logs(self) -> dict[str, str]:
        """Return the device's log and the emulator's output, by file name."""
        logs = {"logcat.txt": health.logcat(self._connect())}
        if self.address.log:
            logs["emulator.txt"] = avd.output(Path(self.address.log))
        return logs

    def close(self) -> None:
        self.device = None
        self._open.close()

    def _connect(self) -> Device:
        link = Link(Server.parse(self.address.server), self.address.serial, self._request.timeout)
        return Device(link, self._preparation.settling, self.slot)

    def _raise_if_ended(self) -> None:
        if self.address.log:
            avd.raise_if_ended(self.address.serial, Path(self.address.log))

    def _revive(self) -> Device:
        """Try each remedy in turn, and return the device as soon as one brings it up."""
        *first_remedies, last_remedy = self._remedies()
        for remedy in first_remedies:
            with suppress(DeviceError):
                return self._bring_up(remedy())
            self._failures = max(self._failures, 1)
        return self._bring_up(last_remedy())

    def _remedies(self) -> list[Callable[[], float]]:
        """Return the remedies to try. Each returns the seconds in which it should have worked."""
        if not self.address.log:  # it is not ours to relaunch
            return [self._reconnect, self._reconnect]
        relaunches: list[Callable[[], float]] = [self._relaunch] * RELAUNCHES
        if self._failures >= 2:  # reconnecting did not last
            return relaunches
        return [self._reconnect, *relaunches]

    def _reconnect(self) -> float:
        timeout = self._request.timeout
        if not self._failures:  # this is its first use, so an emulator of ours may be booting
            return timeout * BOOT if self.address.log else timeout
        server = Server.parse(self.address.server)
        host.ensure_running(server, self._request.adb_path)
        host.reconnect(server, self.address.serial)
        return timeout

    def _relaunch(self) -> float:
        host.ensure_running(Server.parse(self.address.server), self._request.adb_path)
        self._supplier.relaunch(self.slot)
        return self._request.timeout * BOOT

    def _bring_up(self, seconds: float) -> Device:
        """Connect, wait for the device, choose how to observe it, and prepare it if need be."""
        self.close()
        device = self._connect()
        status = health.await_ready(device, seconds, self._raise_if_ended)
        physical = device.info.kind == "physical"
        if physical and not self._request.allow_physical:
            raise HarnessError(physical_refusal(device.serial))
        try:
            if self._preparation.upstream:
                device.root()
            elif not physical:
                health.try_root(device)
            self._start_observing(device)
            if status.prepared_by != self._preparation.token:
                self._prepare(device)
        except DeviceCommandError as error:
            raise HarnessError(str(error)) from None  # no relaunch would help
        if self._failures:
            device.observe()
        return device

    def _start_observing(self, device: Device) -> None:
        """Give the device its observer. A device keeps its method through restarts."""
        known = self._methods.get(device.serial)
        target = observation.Target(device, self.address.grpc_port, proven=known is not None)
        method = known or self._preparation.observe
        automatic = method == "auto"
        if automatic:
            method = observation.preferred(
                target,
                allow_forwarder=self._preparation.upstream and self._preparation.allow_forwarder,
                allow_resident=self._preparation.allow_resident,
            )
        try:
            self._open.enter_context(observation.METHODS[method](target))
        except ProofFailed as error:
            device.shell("true")  # if the device is gone, that is the trouble to report
            reason = str(error).removeprefix(f"{device.serial}: ")
            failed = f"the resident server failed its first test: {reason}"
            if not automatic:  # no relaunch would help
                raise HarnessError(f"{failed}. --droid-observe adb does without it.") from None
            target.notes.append(f"{device.serial} is observed by adb, which is slower, as {failed}")
            method = "adb"
            self._open.enter_context(observation.METHODS[method](target))
        self._methods[device.serial] = method
        self.notes += [note for note in target.notes if note not in self.notes]

    def _prepare(self, device: Device) -> None:
        for apk in self._preparation.apks:
            device.install(apk)
        try:
            self._preparation.hook(device)
        except HarnessError:
            raise
        except Exception as error:
            raise TaskError(f"preparing {device.serial}: {describe(error)}") from error
        device.shell(["setprop", health.PREPARED, self._preparation.token], check=True)
        health.await_ready(device, self._request.timeout, self._raise_if_ended)
