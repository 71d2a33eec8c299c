"""An SDK with the real adb and a stand-in emulator, and an adb server of its own."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import adbutils
import pytest

from pytest_droidagent.core.errors import DeviceError
from pytest_droidagent.devices import avd, host
from pytest_droidagent.devices.device import Device
from pytest_droidagent.devices.link import Link, Server
from pytest_droidagent.devices.settle import Settling

ROOT = Path(__file__).parents[2]
ADB = Path(adbutils.__file__).parent / "binaries/adb"


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(DeviceError):
            if result := condition():
                return result
        time.sleep(0.05)
    raise TimeoutError(condition)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Sdk:
    def __init__(self, folder, monkeypatch, held):
        self.folder, self.home, self._held = folder, Path.home(), held
        self.server = Server("127.0.0.1", free_port())
        self.option = f"--droid-adb-server={self.server}"
        self.adb, self.emulator = folder / "platform-tools/adb", folder / "emulator/emulator"
        for program in (self.adb, self.emulator):
            program.parent.mkdir(parents=True)
        self.adb.symlink_to(ADB)
        self.emulator.write_text(
            f'#!/bin/sh\ncd "{ROOT}" && exec "{sys.executable}" -m tests.support.emulator "$@"\n'
        )
        self.emulator.chmod(0o755)
        (self.home / ".emulator_console_auth_token").write_text("made-up")
        names = {"ANDROID_HOME": folder, "ANDROID_AVD_HOME": folder}
        names |= {"ANDROID_ADB_SERVER_PORT": self.server.port}  # so that nothing goes to adb's own
        names |= dict.fromkeys(("ADB_MDNS", "ADB_EMU", "ADB_USB"), 0)
        for name, value in names.items():
            monkeypatch.setenv(name, str(value))
        self.avd()

    def start_server(self):
        command = [self.adb, "-L", f"tcp:{self.server.port}", "server", "nodaemon"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = self._held.enter_context(subprocess.Popen(command, **quiet))
        self._held.callback(self.process.kill)
        wait_until(lambda: host.states(self.server) is not None)

    def avd(self, **behaviour):
        (self.folder / "Pixel.json").write_text(json.dumps(behaviour))

    def boot(self, count=1):
        """Emulators that were started by hand, for a run to attach to."""
        command = [str(self.emulator), "-avd", "Pixel"]
        with ExitStack() as ports:
            started = [avd.Instance(command, self.server, self.folder, ports) for _ in range(count)]
            for instance in started:
                instance.launch()
                self._held.callback(instance.stop)
            avd.await_launch(started, 120)
        return [Device(Link(self.server, i.serial), Settling(patience=0)) for i in started]

    @property
    def launches(self):
        path = self.folder / "launches.jsonl"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def left_running(self):
        return [pid for launch in self.launches for pid in launch["pids"] if is_running(pid)]

    def assert_nothing_left(self):
        assert self.launches
        wait_until(lambda: not self.left_running(), 20)


@pytest.fixture
def sdk(project, tmp_path, monkeypatch):
    """``project`` comes first because it moves the home folder."""
    if not ADB.exists():
        pytest.skip("adbutils brings no adb on this platform")
    with ExitStack() as held:
        sdk = Sdk(tmp_path, monkeypatch, held)
        sdk.start_server()
        yield sdk
    for pid in sdk.left_running():
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
