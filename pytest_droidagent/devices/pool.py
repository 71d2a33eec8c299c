"""The devices that ``--droid-device`` names: finds or launches them, and holds their leases."""

from __future__ import annotations

import shutil
import tempfile
import threading
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..core.errors import DeviceError, UsageError, did_you_mean
from . import avd, host, leases, sdk
from .device import Device
from .link import Link, Server


@dataclass(frozen=True)
class DeviceRequest:
    """Which devices to use, and how to reach them."""

    device: str
    adb_server: str | None = None
    adb_path: Path | None = None
    emulator_args: tuple[str, ...] = ()
    allow_physical: bool = False
    #: Seconds for one command.
    timeout: float = 60
    #: Whether a launched emulator keeps its changes, and so is the only one of its AVD.
    writable: bool = False

    @property
    def avd(self) -> str | None:
        """The name in ``avd:NAME``, if that is what was asked for."""
        if not self.device.lower().startswith("avd:"):
            return None
        return self.device[len("avd:") :].strip()

    @property
    def serials(self) -> list[str]:
        return list(dict.fromkeys(self.device.replace(",", " ").split()))


def parse_device(text: str) -> str:
    """Return a value of ``--droid-device`` in its usual spelling, or raise ``UsageError``."""
    text = text.strip()
    if text.lower() in ("sim", "auto"):
        return text.lower()
    wanted = DeviceRequest(text)
    if wanted.avd is None:
        mixed = any(s in ("sim", "auto") or s.startswith("avd:") for s in wanted.serials)
        if wanted.serials and not mixed:
            return ",".join(wanted.serials)
    elif wanted.avd and "," not in wanted.avd:
        return f"avd:{wanted.avd}"
    raise UsageError(f"expected sim, auto, avd:NAME or serials separated by commas, got {text!r}")


class DeviceAddress(NamedTuple):
    """Where a worker finds its device; plain data."""

    server: str
    serial: str
    #: Of an emulator that was launched for it.
    grpc_port: int | None = None
    log: str | None = None


def physical_refusal(serial: str) -> str:
    """Return the message that refuses a physical phone."""
    return (
        f"{serial} is not an emulator, and many tasks wipe storage, contacts and messages. "
        "If nothing on it matters, add --droid-allow-physical (--allow-physical for droidagent)."
    )


class Pool:
    """One device for each slot. ``close`` ends exactly what it started."""

    def __init__(self, wanted: DeviceRequest) -> None:
        self.wanted = wanted
        self.server = Server.parse(wanted.adb_server)
        self.addresses: dict[int, DeviceAddress] = {}
        self._instances: dict[int, avd.Instance] = {}
        self._spares: list[str] = []
        self._held = ExitStack()
        self._lock = threading.Lock()  # workers' requests come in threads
        self._closed = False

    def claim(self, slots: list[int]) -> None:
        """Lease a device, or the ports for one, for each slot. No device is started."""
        if self.wanted.avd:
            self._reserve(slots)
            return
        found = self.attached()
        self._spares = found
        for slot in slots:
            if not self.spare(slot):
                ours = {address.serial for address in self.addresses.values()}
                busy = [serial for serial in found if serial not in ours]
                raise UsageError(self._too_few(len(slots), found, busy))

    def _too_few(self, workers: int, found: list[str], busy: list[str]) -> str:
        """Return the message that says why some worker has no device."""
        if busy and len(found) >= workers:
            return f"another run is using {', '.join(busy)}. Wait for it, or use other devices."
        if not found:
            return f"no emulator is attached to {self.server}. Start one, or use avd:NAME."
        return (
            f"{workers} workers need as many devices, not {len(found)} ({', '.join(found)}). "
            "-n auto gives one worker to each."
        )

    def _reach_server(self) -> None:
        try:
            host.ensure_running(self.server, self.wanted.adb_path)
        except DeviceError as error:
            raise UsageError(str(error)) from None

    def attached(self) -> list[str]:
        """Return the serials that were asked for, each device once."""
        self._reach_server()
        if self.wanted.device == "auto":
            states = host.states(self.server)
            online = sorted(serial for serial, state in states.items() if state == "device")
            virtual_kinds = ("emulator", "simulated")
            serials = [serial for serial in online if self._kind(serial) in virtual_kinds]
        else:
            serials = self.wanted.serials
            for serial in serials:
                self._require_usable(serial)
        first_by_lease: dict[str, str] = {}
        for serial in serials:
            first_by_lease.setdefault(leases.name_of(self.server, serial), serial)
        return list(first_by_lease.values())

    def _require_usable(self, serial: str) -> None:
        """Raise ``UsageError`` unless this device is attached and may be used."""
        states = host.states(self.server)
        if serial not in states:
            host.connect(self.server, serial)
            states = host.states(self.server)
        if serial not in states:
            there = ", ".join(states) or "no device"
            hint = did_you_mean(serial, [*states, "sim", "auto"])
            raise UsageError(f"{serial} is not attached to {self.server}, which has {there}.{hint}")
        if states[serial] == "unauthorized":
            raise UsageError(f"{serial} is unauthorized: accept the prompt on its screen")
        if not self.wanted.allow_physical and self._kind(serial) == "physical":
            raise UsageError(physical_refusal(serial))

    def kinds(self) -> set[str]:
        """Return the kinds of the claimed devices, as far as they answer."""
        if self.wanted.avd:
            return {"emulator"}
        return {self._kind(address.serial) for address in self.addresses.values()} - {"unknown"}

    def _kind(self, serial: str) -> str:
        with suppress(DeviceError):  # its worker will look again, once it answers
            return Device(Link(self.server, serial, min(self.wanted.timeout, 10))).info.kind
        return "unknown"

    def _reserve(self, slots: list[int]) -> None:
        """Lease the ports of an emulator for each slot."""
        wanted = self.wanted
        if not self.server.is_local:
            raise UsageError(f"{wanted.device} runs here, out of reach of adb at {self.server}")
        command = [sdk.emulator(wanted.adb_path), "-avd", str(wanted.avd)]
        command += ["-adb-path", sdk.adb(wanted.adb_path)]
        if not wanted.writable:
            command.append("-read-only")
        command += ["-no-snapshot", "-no-window", "-no-audio", "-no-boot-anim"]
        self._reach_server()
        folder = Path(tempfile.mkdtemp(prefix="droidagent-"))
        self._held.callback(shutil.rmtree, folder, ignore_errors=True)
        for slot in slots:
            new = avd.Instance([*command, *wanted.emulator_args], self.server, folder, self._held)
            self._instances[slot] = new
            self.addresses[slot] = DeviceAddress(
                str(self.server), new.serial, new.grpc_port, str(new.log)
            )

    def start(self, count: int) -> None:
        """Launch this many of the emulators; any other is launched when it is first needed."""
        instances = list(self._instances.values())[:count]
        for instance in instances:
            instance.launch()
        try:
            avd.await_launch(instances, self.wanted.timeout)
        except DeviceError as error:
            raise UsageError(f"{self.wanted.device}: {error}") from None

    def relaunch(self, slot: int) -> None:
        """End the slot's emulator and start it again, unless the pool has been closed."""
        instance = self._instances[slot]
        instance.stop()
        with self._lock:
            if not self._closed:
                instance.launch()

    def spare(self, slot: int) -> DeviceAddress | None:
        """Give the slot a device that no one has had, if there is one."""
        with self._lock:
            if self._closed:
                return None
            for serial in self._spares:
                if leases.take(leases.name_of(self.server, serial), self._held):
                    self.addresses[slot] = DeviceAddress(str(self.server), serial)
                    return self.addresses[slot]
        return None

    def close(self) -> None:
        """End the emulators that were launched here, and give up the leases."""
        with self._lock, self._held:
            self._closed = True
            for instance in self._instances.values():
                if self.wanted.writable:
                    instance.shut_down()
                instance.signal_stop()
            for instance in self._instances.values():
                instance.stop()
