"""Choosing, leasing and preparing devices."""

import re
import struct
import time
import zipfile
from contextlib import closing

import pytest

from pytest_droidagent.devices.pool import DeviceRequest, Pool
from pytest_droidagent.simulator.server import Simulator
from tests.support.quick import attached, use_quick_tasks


def refused(result, message):
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([f"*{message}*"])


@pytest.fixture(autouse=True)
def _quick(project):
    use_quick_tasks(project, 5)


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("--droid-device=avd:", "--droid-device: expected sim, auto, avd:NAME or serials"),
        ("--droid-device=sim,emulator-5554", "expected sim, auto"),
        ("--droid-device=sim-9", "sim-9 is not attached to *, which has sim-0. Did you mean sim-0"),
        ("--droid-adb-server=5037", "an adb server's address is HOST:PORT"),
        ("--droid-apk=mine.apk", "there is no file *mine.apk"),
        ("--droid-secret=NO_SUCH_VARIABLE", "the name of a variable that is set"),
        ("--droid-timeout=0", "--droid-timeout: expected a number"),
        ("--droid-emulator-arg='", "No closing quotation"),
        ("--droid-shard=3/2", "expected K/N, with K from 1 to N"),
        ("-n2", "2 workers need as many devices, not 1 (sim-0)"),
    ],
)
def test_bad_options_are_refused_before_anything_starts(project, simulator, argument, message):
    refused(project.run(*attached(simulator), argument), message)
    assert not (project.path / "droid-runs").exists()


def test_a_device_is_leased_to_one_run(project):
    with Simulator(2) as simulator:
        with closing(Pool(DeviceRequest("sim-0", f"localhost:{simulator.port}"))) as other:
            other.claim([0])
            refused(project.run(*attached(simulator, "sim-0")), "another run is using sim-0")
            project.run(*attached(simulator, "auto")).assert_outcomes(passed=1)
            assert project.metrics()[0]["device"]["serial"] == "sim-1"
        project.run(*attached(simulator, "sim-0")).assert_outcomes(passed=1)


def test_a_physical_phone_needs_consent(project, simulator, phone):
    phone.properties["ro.hardware"] = "oriole"
    refused(project.run(*attached(simulator)), "not an emulator*--droid-allow-physical")
    refused(project.run(*attached(simulator, "auto")), "no emulator is attached")
    project.run(*attached(simulator), "--droid-allow-physical").assert_outcomes(passed=1)
    assert project.metrics()[0]["device"]["kind"] == "physical"
    assert not phone.rooted


def test_own_tasks_need_no_root(project, simulator, phone):
    phone.properties["ro.debuggable"] = "0"
    project.run(*attached(simulator)).assert_outcomes(passed=1)


def write_apk(path, package):
    """A manifest of one element, with one attribute."""
    texts = [bytes([len(text)] * 2) + text.encode() for text in ("package", package)]
    strings = struct.pack("<5I2I", 2, 0, 0x100, 36, 0, 0, len(texts[0])) + b"".join(texts)
    element = bytes(16) + struct.pack("<3H6x", 20, 20, 1) + struct.pack("<3i8x", -1, 0, 1)
    chunks = [(1, 28, strings), (0x102, 16, element)]
    xml = b"".join(struct.pack("<HHI", kind, head, 8 + len(c)) + c for kind, head, c in chunks)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("AndroidManifest.xml", bytes(8) + xml)


def test_the_manuals_hooks_prepare_the_app_and_hide_its_password(
    project, simulator, phone, monkeypatch, pytestconfig
):
    manual = (pytestconfig.rootpath / "docs/devices.md").read_text(encoding="utf-8")
    project.write("conftest.py", re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    monkeypatch.setenv("SHOP_PASSWORD", "s3cret pa55'word")
    monkeypatch.setenv("TOKEN", "t0ken-value")
    write_apk(project.path / "my shop.apk", "com.example.shop")
    more = """
        import os

        class Buy(_Quick):
            goal = f"Log in with {os.environ['SHOP_PASSWORD']}."
            apps = ["com.example.shop"]

            def setup(self, device):
                print(os.environ["TOKEN"])

            def solution(self):
                return [{"action_type": "input_text", "text": os.environ["SHOP_PASSWORD"]}]
    """
    use_quick_tasks(project, more=more, junit_logging="all")
    phone.log.append("I Shop: token t0ken-value")
    simulator.faults["sim-0"].inject("restart", 1, "input text")
    arguments = ("--droid-apk=my shop.apk", "--droid-secret=TOKEN", "--junit-xml=junit.xml")
    result = project.run(*attached(simulator), *arguments, subprocess=True)
    result.assert_outcomes(failed=1)
    assert "com.example.shop" in phone.apps
    assert [line["goal"] for line in project.metrics()] == ["Log in with ***."] * 2
    files = [project.path / "junit.xml", *project.last_run.rglob("*.*")]
    stored = b"".join(path.read_bytes() for path in files if path.is_file())
    assert b"token ***" in stored
    assert not re.search(b"pa55|t0ken", stored + result.stdout.str().encode())


def test_a_secret_too_short_to_mask_is_refused(project):
    project.write("conftest.py", "def pytest_droid_secrets(): return ['0']")
    refused(project.run(), "a secret of under 4 characters")


def test_a_prepare_hook_that_raises_stops_the_run(project):
    use_quick_tasks(project, 5, 5)
    project.write("conftest.py", "def pytest_droid_prepare_device(): raise KeyError('account')")
    result = project.run()
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*preparing sim-0: KeyError: 'account'*"])


def test_a_missing_app_names_the_remedy(project, simulator, phone):
    phone.properties |= {"ro.hardware": "ranchu", "ro.boot.qemu": "1"}
    use_quick_tasks(project, more="class Buy(_Quick):\n    apps = ['com.example.shop']")
    result = project.run(*attached(simulator))
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*needs the app com.example.shop*--droid-apk*"])


@pytest.mark.parametrize("vandal", ["settings put global auto_time 0", "date 010100002020"])
def test_a_task_starts_with_the_real_time_the_network_and_the_home_screen(project, vandal):
    more = f"""
        class First(_Quick):
            def setup(self, device):
                assert device.shell("date +%Y") == "2023\\n"  # nothing has been changed yet

            def teardown(self, device):
                device.shell("{vandal}; svc wifi disable; settings put global airplane_mode_on 1")

        class Second(_Quick):
            def setup(self, device):
                assert 0 <= int(device.shell("date +%s")) - {int(time.time())} < 600
                settings = device.shell("settings list global").split()
                assert {{"auto_time=1", "wifi_on=1", "airplane_mode_on=0"}} <= set(settings)
                assert "launcher" in device.observe().activity
    """
    use_quick_tasks(project, more=more)
    project.run().assert_outcomes(passed=2)
