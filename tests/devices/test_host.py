"""The SDK, leases and the emulator's console."""

from contextlib import ExitStack

import pytest

from pytest_droidagent.core import secrets
from pytest_droidagent.core.errors import DeviceError, UsageError
from pytest_droidagent.devices import leases, sdk
from pytest_droidagent.devices.link import Server
from pytest_droidagent.devices.pool import parse_device
from tests.support.sdk import free_port


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in ("ANDROID_HOME", "ANDROID_SDK_ROOT", "LOCALAPPDATA"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", "")
    return tmp_path


def program(path):
    path.parent.mkdir(parents=True)
    path.touch(0o755)
    return str(path)


def test_the_sdk_is_found_by_its_variables_first(home, monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    assert program(home / "Android/Sdk/emulator/emulator") == sdk.emulator()
    for name in ("ANDROID_SDK_ROOT", "ANDROID_HOME"):
        monkeypatch.setenv(name, str(home / name))
        assert program(home / name / "emulator/emulator") == sdk.emulator()
    given = home / "given/platform-tools/adb"
    assert program(given) == sdk.adb(given)
    assert program(home / "given/emulator/emulator") == sdk.emulator(given)
    with pytest.raises(UsageError, match="is not a program"):
        sdk.adb(home / "nothing")


@pytest.mark.parametrize(
    ("platform", "folder"),
    [("darwin", "Library/Android/sdk"), ("win32", "AppData/Local/Android/Sdk")],
)
def test_each_system_has_its_usual_folder(home, monkeypatch, platform, folder):
    monkeypatch.setattr("sys.platform", platform)
    assert sdk.folders()[0] == home / folder


def test_a_missing_sdk_names_the_fix(home, monkeypatch):
    monkeypatch.setattr(sdk, "folders", lambda: [home])
    with pytest.raises(UsageError, match=r"Set ANDROID_HOME.*sdkmanager emulator"):
        sdk.emulator()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [(" Auto ", "auto"), ("AVD: Pixel_6", "avd:Pixel_6"), ("a, b:5555 a,", "a,b:5555")],
)
def test_devices_as_people_type_them(typed, meant):
    assert parse_device(typed) == meant


def test_an_emulator_has_one_lease_under_all_its_names():
    here, other, far = Server("127.0.0.1", 1), Server("localhost", 2), Server("farm.example", 1)
    names = [(here, "emulator-5554"), (other, "emulator-5554"), (other, "LOCALHOST:5555")]
    assert len({leases.name_of(*name) for name in names}) == 1
    assert leases.name_of(far, "emulator-5554") == leases.name_of(here, "farm.example:5555")
    assert leases.name_of(far, "emulator-5554") != leases.name_of(here, "emulator-5554")


def test_ports_that_are_in_use_or_leased_are_passed_over(simulator):
    groups = [(simulator.port,), (free_port(),)]
    with ExitStack() as held:
        assert leases.ports(groups, held) == groups[1]
        with pytest.raises(UsageError, match="no port is left"):
            leases.ports(groups, held)


def test_a_text_message_stays_one_console_command(device, phone):
    heard = []
    next(iter(phone.apps.values())).receive = lambda intent: heard.append(intent.extras)
    device.link.emu("sms send +1555 Two  words\nfault death 1")
    assert heard == [{"address": "+1555", "body": "Two  words\nfault death 1"}]
    with pytest.raises(DeviceError, match="KO: unknown command"):
        device.link.emu("dance")


def test_a_secret_is_masked_however_it_is_quoted(monkeypatch):
    monkeypatch.setattr(secrets, "_declared", set())
    secrets.declare(secret := "it's a \\secret")
    for text in (repr(secret), "input text 'it'\"'\"'s%sa%s\\secret'", "?p=it%27s%20a%20%5Csecret"):
        assert "secret" not in secrets.mask(text)
