"""Keeps one device ready for episodes: prepares it, and revives or retires it when it fails."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from ..androidworld import forwarder
from ..core.errors import DeviceError, HarnessError, TaskError, describe
from ..devices import avd, health, host
from ..devices.device import Device
from ..devices.link import DeviceCommandError, Link, Server
from ..devices.pool import DeviceAddress, DeviceRequest, Pool, physical_refusal
from ..devices.settle import Settling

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


class DeviceManager:
    def __init__(
        self,
        address: DeviceAddress,
        slot: int,
        supplier: Supplier,
        wanted: DeviceRequest,
        preparation: Preparation,
    ) -> None:
        self.address, self.slot, self._supplier = address, slot, supplier
        self._wanted, self._preparation = wanted, preparation
        self.device: Device | None = None
        #: Why it is retired, once it is.
        self.retired: str | None = None
        #: Failures since the last episode that went well.
        self._strikes = 0
        self._open = ExitStack()

    def ready(self) -> Device:
        """The device, having just passed its check. After a failure it is a new object."""
        if self.device and not self.retired:
            with suppress(DeviceError):
                seconds = min(self._wanted.timeout, 10)
                pulse = health.await_ready(self.device, seconds, self._raise_if_ended)
                if pulse.prepared_by == self._preparation.token:
                    return self.device
            self.failed()
        while not self.retired:
            try:
                self.device = self._revive()
                return self.device
            except HarnessError as error:
                if address := self._supplier.spare(self.slot):
                    self.address, self._strikes = address, 0
                else:
                    self.retire(str(error))
        raise Retired(self.retired)

    def failed(self) -> None:
        """Take note that the device let an episode down, so that it is revived before the next."""
        self._strikes += 1
        self.close()

    def served(self) -> None:
        self._strikes = 0

    def retire(self, cause: str) -> None:
        self.retired = f"{self.address.serial} is retired: {cause}"
        self.close()

    def confirm(self, device: Device) -> None:
        """Raise if the device, and not the agent, may have decided the episode just played."""
        pulse = health.Pulse.of(device)
        if pulse.prepared_by != self._preparation.token:
            raise DeviceError(f"{device.serial} restarted during the episode")
        if pulse.system_hangs:
            raise DeviceError(f"{device.serial}: a system dialog took the screen: {pulse.focus}")

    def logs(self) -> dict[str, str]:
        """By file name."""
        logs = {"logcat.txt": health.logcat(self._connect())}
        return logs | (
            {"emulator.txt": avd.output(Path(self.address.log))} if self.address.log else {}
        )

    def close(self) -> None:
        self.device = None
        self._open.close()

    def _connect(self) -> Device:
        link = Link(Server.parse(self.address.server), self.address.serial, self._wanted.timeout)
        return Device(link, self._preparation.settling, self.slot)

    def _raise_if_ended(self) -> None:
        if self.address.log:
            avd.raise_if_ended(self.address.serial, Path(self.address.log))

    def _revive(self) -> Device:
        """The cheap remedy first, unless that was the one which did not last."""
        remedies = [self._reconnect] * 2
        if self.address.log:
            remedies[self._strikes < 2 :] = [self._relaunch] * RELAUNCHES
        for remedy in remedies[:-1]:
            with suppress(DeviceError):
                return self._bring_up(remedy())
            self._strikes = self._strikes or 1
        return self._bring_up(remedies[-1]())

    def _reconnect(self) -> float:
        """Each remedy gives the seconds in which it should have worked."""
        if not self._strikes:
            return self._wanted.timeout * (BOOT if self.address.log else 1)
        host.ensure_running(server := Server.parse(self.address.server), self._wanted.adb_path)
        host.reconnect(server, self.address.serial)
        return self._wanted.timeout

    def _relaunch(self) -> float:
        host.ensure_running(Server.parse(self.address.server), self._wanted.adb_path)
        self._supplier.relaunch(self.slot)
        return self._wanted.timeout * BOOT

    def _bring_up(self, seconds: float) -> Device:
        self.close()
        device, preparation = self._connect(), self._preparation
        pulse = health.await_ready(device, seconds, self._raise_if_ended)
        if (physical := device.info.kind == "physical") and not self._wanted.allow_physical:
            raise HarnessError(physical_refusal(device.serial))
        try:
            if preparation.upstream:
                device.root()
            elif not physical:
                health.try_root(device)
            self._choose_camera(device)
            if pulse.prepared_by != preparation.token:
                self._prepare(device)
        except DeviceCommandError as error:
            raise HarnessError(str(error)) from None  # no relaunch would help
        if self._strikes:
            device.observe()
        return device

    def _choose_camera(self, device: Device) -> None:
        observe, port = self._preparation.observe, None
        if observe == "forwarder" or (observe == "auto" and self._preparation.upstream):
            port = self.address.grpc_port or forwarder.grpc_port(device)
        if port:
            self._open.enter_context(forwarder.attached(device, port))
        elif observe == "forwarder":
            raise HarnessError(f"{device.serial} has no open gRPC port. {forwarder.REMEDY}")
        else:
            forwarder.switch(device, on=False)  # uiautomator must not run beside it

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
        health.await_ready(device, self._wanted.timeout, self._raise_if_ended)


@contextmanager
def own_device(
    wanted: DeviceRequest, preparation: Preparation, slot: int = 0
) -> Iterator[DeviceManager]:
    """A device for this process alone, leased or launched for as long as it is entered."""
    with ExitStack() as stack:
        pool = stack.enter_context(closing(Pool(wanted)))
        if wanted.device == "sim":
            from ..simulator.server import Simulator

            simulator = stack.enter_context(Simulator())
            pool.addresses[slot] = DeviceAddress(
                f"127.0.0.1:{simulator.port}", simulator.attached[0]
            )
        else:
            pool.claim([slot])
            pool.start(1)
        manager = DeviceManager(pool.addresses[slot], slot, pool, wanted, preparation)
        yield stack.enter_context(closing(manager))
