"""What stands between this machine and a run, and the fix for each thing."""

from __future__ import annotations

import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from ..androidworld import forwarder, loading, provision, snapshots
from ..core import hierarchy
from ..core.errors import DroidError
from ..core.files import write_bytes
from ..core.screen import Screen
from ..core.secrets import mask
from ..devices import host, sdk
from ..devices.device import Device
from ..devices.link import Server
from ..devices.pool import DeviceRequest
from .devices import Preparation, own_device

API, SIZE = "33", (1080, 2400)
_NEW_AVD = "android_world needs a Pixel 6 with the Google APIs image of API 33."
_START = "Start an emulator, or try --device avd:NAME or --device sim."
_STATES = {"unauthorized": "Accept the prompt on its screen.", "offline": "Restart it."}


class Finding(NamedTuple):
    level: Literal["ok", "note", "problem"]
    subject: str
    text: str
    fix: str = ""


class Checkup:
    def __init__(self, wanted: DeviceRequest, preparation: Preparation, folder: Path) -> None:
        self._wanted, self._preparation, self._folder = wanted, preparation, folder
        #: Whether android_world can be used here, so that what it needs is needed.
        self._upstream = False
        self.screenshot: bytes | None = None

    def findings(self) -> Iterator[Finding]:
        yield from _guarded("android_world", self._android_world)
        yield from _guarded("adb", self._devices)

    def _android_world(self) -> Iterator[Finding]:
        if not loading.installed():
            yield Finding("note", "android_world", "not installed", loading.REMEDY)
            return
        registry = loading.load("registry").TaskRegistry().get_registry("android_world")
        self._upstream = True
        yield Finding("ok", "android_world", f"{len(registry)} tasks")
        if not shutil.which("ffmpeg"):
            yield Finding("problem", "ffmpeg", "not on PATH", "Install it for the Retro tasks.")

    def _devices(self) -> Iterator[Finding]:
        wanted = self._wanted
        if wanted.device == "sim":
            yield from self._examine(wanted)
            return
        server, program = Server.parse(wanted.adb_server), sdk.adb(wanted.adb_path)
        host.ensure_running(server, wanted.adb_path)
        yield Finding("ok", "adb", f"{program}, and a server at {server}")
        if wanted.avd:
            yield from self._examine(wanted)
            return
        states = host.states(server)
        if not (serials := sorted(states) if wanted.device == "auto" else wanted.serials):
            yield Finding("problem", "devices", "none is attached", _START)
        for serial in serials:
            if (state := states.get(serial, "")) in _STATES:
                yield Finding("problem", serial, state, _STATES[state])
            else:
                yield from self._examine(replace(wanted, device=serial, timeout=20))

    def _examine(self, wanted: DeviceRequest) -> Iterator[Finding]:
        def examine() -> Iterator[Finding]:
            with own_device(wanted, replace(self._preparation, observe="adb")) as manager:
                yield from self._device(manager.ready(), manager.address.grpc_port)

        return _guarded(wanted.device, examine)

    def _device(self, device: Device, port: int | None) -> Iterator[Finding]:
        info, api = device.info, device.properties.get("ro.build.version.sdk", "unknown")
        upstream = self._upstream and info.kind != "simulated"

        def judge(subject: str, good: object, text: str, fix: str) -> Finding:
            if good:
                return Finding("ok", f"  {subject}", text)
            return Finding("problem" if upstream else "note", f"  {subject}", text, fix)

        yield Finding("ok", device.serial, f"{info.kind}, ready: {info.image}")
        yield judge("API level", api == API, api, _NEW_AVD)
        rooted = device.shell("whoami").strip() == "root"
        yield judge("root", rooted, "yes" if rooted else "no", _NEW_AVD)
        if info.kind == "emulator":
            port = port or forwarder.grpc_port(device)
            yield judge("gRPC", port, f"port {port}" if port else "no open port", forwarder.REMEDY)
        if upstream:
            apps, installed = provision.apps(), device.packages()
            absent = [name for name, app in apps.items() if app.package_name() not in installed]
            fix = "Run `droidagent setup` on it or its AVD."
            yield judge("apps", not absent, _lacking(absent, len(apps)), fix)
            if rooted:
                lacking = snapshots.missing(device, apps)
                text = _lacking(lacking, len(apps) - len(absent))
                yield judge("snapshots", not lacking, text, snapshots.REMEDY)
        else:
            yield Finding("ok", "  apps", f"{len(device.packages())} packages")
        if upstream and port and self._preparation.observe != "adb":
            with forwarder.attached(device, port):
                screen = device.observe()
        else:
            screen = device.observe()
        yield judge("size", screen.size == SIZE, "{}x{}".format(*screen.size), _NEW_AVD)
        yield self._keep(device, screen)

    def _keep(self, device: Device, screen: Screen) -> Finding:
        stem = self._folder / re.sub(r"[^\w-]", "_", device.serial)
        write_bytes(stem.with_suffix(".xml"), hierarchy.to_xml(screen.roots, mask))
        if isinstance(screen.screenshot, bytes):
            self.screenshot = screen.screenshot
            write_bytes(stem.with_suffix(".png"), screen.screenshot)
        text = f"{len(screen.elements)} elements by {device.camera.method}: {stem}.png and .xml"
        if screen.partial or not screen.elements:
            fix = "Unlock it. If it is black, start the emulator with -gpu swiftshader_indirect."
            return Finding("problem", "  screen", f"{screen.partial or 'it is empty'}; {text}", fix)
        return Finding("ok", "  screen", text)


def _lacking(names: list[str], total: int) -> str:
    return f"missing: {', '.join(names)}" if names else f"all {total}"


def _guarded(subject: str, check: Callable[[], Iterator[Finding]]) -> Iterator[Finding]:
    """Our errors name their own fix."""
    try:
        yield from check()
    except DroidError as error:
        yield Finding("problem", subject, str(error))
