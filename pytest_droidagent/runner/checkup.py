"""Checks what stands between this machine and a run, and gives the fix for each thing."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ..androidworld import forwarder, loading, provision, snapshots
from ..core import hierarchy
from ..core.errors import HarnessError
from ..core.files import write_bytes
from ..core.screen import Screen
from ..core.secrets import mask
from ..devices import host, sdk
from ..devices.device import Device
from ..devices.link import Server
from ..devices.pool import DeviceRequest
from . import observation, tryout
from .devices import Preparation
from .findings import Finding, Level, guarded
from .sources import is_simulated, open_device

__all__ = ["Checkup", "Finding"]

#: The API level and the screen size that android_world expects.
API = "33"
SIZE = (1080, 2400)
_NEW_AVD = "android_world needs a Pixel 6 with the Google APIs image of API 33."
_START = "Start an emulator, or try --device avd:NAME or --device sim."
_FIXES_BY_STATE = {"unauthorized": "Accept the prompt on its screen.", "offline": "Restart it."}
#: The serials that are the same on everybody's machine.
_COMMON_SERIAL = re.compile(r"(emulator|sim)-\d+")
#: Commands whose answers describe the device, and not its owner.
_DESCRIBING_COMMANDS = (
    "getprop ro.product.cpu.abi",
    "getprop ro.build.type",
    "wm size",
    "wm density",
    "settings get global transition_animation_scale",
    "settings get secure show_ime_with_hard_keyboard",
    "dumpsys window | grep mCurrentFocus",
)


class Checkup:
    """The checks of ``droidagent doctor``. Each device's home screen is saved in ``folder``."""

    def __init__(self, request: DeviceRequest, preparation: Preparation, folder: Path) -> None:
        self._request = request
        self._preparation = preparation
        self._folder = folder
        self._has_android_world = False
        #: The last home screen that was saved.
        self.screenshot: bytes | None = None
        #: The serials and hosts that were met, and that a bug report should not give away.
        self.private_names: set[str] = set()

    def findings(self) -> Iterator[Finding]:
        """Run the checks, and yield each finding as soon as it is known."""
        yield from guarded("android_world", self._check_android_world())
        yield from guarded("adb", self._check_devices())

    def _check_android_world(self) -> Iterator[Finding]:
        if not loading.installed():
            yield Finding("note", "android_world", "not installed", loading.REMEDY)
            return
        registry = loading.load("registry").TaskRegistry().get_registry("android_world")
        self._has_android_world = True
        yield Finding("ok", "android_world", f"{len(registry)} tasks")
        if not shutil.which("ffmpeg"):
            yield Finding("problem", "ffmpeg", "not on PATH", "Install it for the Retro tasks.")

    def _check_devices(self) -> Iterator[Finding]:
        request = self._request
        if is_simulated(request.device):
            yield from guarded(request.device, self._check_device(request))
            return
        server = Server.parse(request.adb_server)
        if not server.is_local:
            self.private_names.add(server.host)
        program = sdk.adb(request.adb_path)
        host.ensure_running(server, request.adb_path)
        yield Finding("ok", "adb", f"{program}, and a server at {server}")
        if request.avd:
            yield from guarded(request.device, self._check_device(request))
            return
        states = host.states(server)
        serials = sorted(states) if request.device == "auto" else request.serials
        for serial in [*states, *serials]:
            if not _COMMON_SERIAL.fullmatch(serial):
                self.private_names.update([serial, _file_name(serial)])
        if not serials:
            yield Finding("problem", "devices", "none is attached", _START)
        for serial in serials:
            state = states.get(serial, "")
            if state in _FIXES_BY_STATE:
                yield Finding("problem", serial, state, _FIXES_BY_STATE[state])
            else:
                one_device = replace(request, device=serial, timeout=20)
                yield from guarded(serial, self._check_device(one_device))

    def _check_device(self, request: DeviceRequest) -> Iterator[Finding]:
        with open_device(request, replace(self._preparation, observe="adb")) as manager:
            device = manager.ready()
            info = device.info
            text = f"{info.kind}, ready: {info.image}"
            yield Finding("ok", device.serial, text, detail=_describe(device))
            grpc_port = manager.address.grpc_port or forwarder.grpc_port(device)
            yield from self._check_requirements(device, grpc_port)
            screen = device.observe()
            width, height = screen.size
            yield self._require(device, "size", screen.size == SIZE, f"{width}x{height}", _NEW_AVD)
            yield self._save_screen(device, screen)
            for method in self._methods_to_try(device, grpc_port):
                yield from guarded(f"  {method}", self._try_method(method, device, grpc_port))

    def _serves_android_world(self, device: Device) -> bool:
        """Whether android_world's requirements apply to this device."""
        return self._has_android_world and device.info.kind != "simulated"

    def _require(self, device: Device, subject: str, met: bool, text: str, fix: str) -> Finding:
        """Return the finding on a requirement of android_world: without it, at worst a note."""
        if met:
            return Finding("ok", f"  {subject}", text)
        level: Level = "problem" if self._serves_android_world(device) else "note"
        return Finding(level, f"  {subject}", text, fix)

    def _check_requirements(self, device: Device, grpc_port: int | None) -> Iterator[Finding]:
        api = device.properties.get("ro.build.version.sdk", "unknown")
        yield self._require(device, "API level", api == API, api, _NEW_AVD)
        rooted = device.shell("whoami").strip() == "root"
        yield self._require(device, "root", rooted, "yes" if rooted else "no", _NEW_AVD)
        if device.info.kind == "emulator":
            text = f"port {grpc_port}" if grpc_port else "no open port"
            yield self._require(device, "gRPC", bool(grpc_port), text, forwarder.REMEDY)
        installed = device.packages()
        if not self._serves_android_world(device):
            yield Finding("ok", "  apps", f"{len(installed)} packages")
            return
        apps = provision.apps()
        absent = [name for name, app in apps.items() if app.package_name() not in installed]
        fix = "Run `droidagent setup` on it or its AVD."
        yield self._require(device, "apps", not absent, _missing(absent, len(apps)), fix)
        if rooted:
            lacking = snapshots.missing(device, apps)
            text = _missing(lacking, len(apps) - len(absent))
            yield self._require(device, "snapshots", not lacking, text, snapshots.REMEDY)

    def _save_screen(self, device: Device, screen: Screen) -> Finding:
        stem = self._folder / _file_name(device.serial)
        write_bytes(stem.with_suffix(".xml"), hierarchy.to_xml(screen.roots, mask))
        if isinstance(screen.screenshot, bytes):
            self.screenshot = screen.screenshot
            write_bytes(stem.with_suffix(".png"), screen.screenshot)
        text = f"saved as {stem}.png and .xml"
        if screen.partial or not screen.elements:
            fix = "Unlock it. If it is black, start the emulator with -gpu swiftshader_indirect."
            return Finding("problem", "  screen", f"{screen.partial or 'it is empty'}; {text}", fix)
        return Finding("ok", "  screen", text)

    def _methods_to_try(self, device: Device, grpc_port: int | None) -> list[str]:
        """Return the way to observe that was asked for, or else all that ``auto`` may choose."""
        if self._preparation.observe != "auto":
            return [self._preparation.observe]
        methods = ["adb"]
        if device.info.kind != "physical":  # the resident server's port has no authentication
            methods.append("resident")
        if self._has_android_world and grpc_port:
            methods.append("forwarder")
        return methods

    def _try_method(self, method: str, device: Device, grpc_port: int | None) -> Iterator[Finding]:
        with ExitStack() as stack:
            try:
                notes = stack.enter_context(observation.observed_by(method, device, grpc_port))
            except HarnessError as error:
                if method != "resident" or self._preparation.observe != "auto":
                    raise
                yield Finding("note", f"  {method}", f"a run would use adb instead: {error}")
                return
            count = len(device.observe().elements)
            seconds = tryout.seconds_for_a_look(device)
            hints = "with hints" if device.has_hints else "with no hints"
            text = f"{count} elements by {method}, {hints}; a look takes {seconds:.2f} s"
            yield Finding("ok", f"  {method}", text)
            for note in notes:
                yield Finding("note", f"  {method}", note)
            yield from tryout.Tryout(device).findings()


def _describe(device: Device) -> str:
    answers = [f"{command}: {device.shell(command).strip()}" for command in _DESCRIBING_COMMANDS]
    return "\n".join(answers)


def _file_name(serial: str) -> str:
    return re.sub(r"[^\w-]", "_", serial)


def _missing(names: list[str], total: int) -> str:
    return f"missing: {', '.join(names)}" if names else f"all {total}"
