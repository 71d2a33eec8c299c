"""adb's own client and adbutils, against the simulator's port."""

import io
import os
import random
import subprocess
from pathlib import Path

import adbutils
import pytest
from PIL import Image

from pytest_droidagent.core.screen import Screen

ADB = next(Path(adbutils.__file__).with_name("binaries").glob("adb*"), None)


@pytest.fixture
def adb(simulator, tmp_path):
    if ADB is None:
        pytest.skip("adbutils brings no adb for this platform")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("ADB_", "ANDROID_"))}

    def run(*args):
        command = [ADB, "-P", str(simulator.port), *args]
        settings = {"stdin": subprocess.DEVNULL, "env": {**environment, "HOME": str(tmp_path)}}
        return subprocess.run(command, capture_output=True, timeout=60, **settings)

    return run


def test_adb_lists_the_phone(adb):
    assert adb("devices").stdout.split()[-2:] == [b"sim-0", b"device"]
    assert adb("-s", "sim-0", "get-state").stdout.strip() == b"device"
    assert b"not found" in adb("-s", "sim-9", "shell", "true").stderr


def test_adb_shell_keeps_the_streams_and_the_status_apart(adb):
    reply = adb("shell", "echo out; nonesuch")
    assert (reply.returncode, reply.stdout) == (127, b"out\n")
    assert b"nonesuch: inaccessible or not found" in reply.stderr


def test_adb_exec_out_carries_a_screenshot(adb):
    image = Image.open(io.BytesIO(adb("exec-out", "screencap", "-p").stdout))
    assert image.convert("RGB").size == (1080, 2400)


def test_adb_pushes_and_pulls(adb, tmp_path):
    (source := tmp_path / "out" / "é 1.bin").parent.mkdir()
    source.write_bytes(data := random.Random(1).randbytes(200_000))
    assert adb("push", source.parent, "/sdcard/Download/").returncode == 0
    assert adb("pull", "/sdcard/Download/out", tmp_path / "in").returncode == 0
    assert (tmp_path / "in" / source.name).read_bytes() == data
    assert adb("pull", "/sdcard/none", tmp_path).returncode == 1
    assert adb("push", source, "/data/data/x").returncode == 1


def test_adb_root(adb):
    assert adb("shell", "whoami").stdout == b"shell\n"
    assert adb("root").returncode == adb("wait-for-device").returncode == 0
    assert adb("shell", "whoami").stdout == b"root\n"


def test_adbutils_drives_an_app(simulator):
    phone = adbutils.AdbClient("127.0.0.1", simulator.port).device()
    assert phone.window_size() == phone.screenshot(error_ok=False).size == (1080, 2400)
    assert (phone.rotation(), phone.is_screen_on(), phone.battery().level) == (0, True, 100)
    package = "com.google.android.contacts"
    assert package in phone.list_packages()
    phone.app_start(package)
    assert phone.app_current().package == package
    phone.click(*Screen.from_xml(phone.dump_hierarchy()).find(editable=True).bounds.center)
    phone.send_keys("it's $5")
    assert Screen.from_xml(phone.dump_hierarchy()).find(editable=True).text == "it's $5"
    phone.app_stop(package)
    assert "launcher" in phone.app_current().package
