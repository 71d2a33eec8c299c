import re

import pytest
from PIL import Image

from pytest_droidagent import Screen
from pytest_droidagent.androidworld import loading
from pytest_droidagent.runner import tryout
from pytest_droidagent.simulator.server import Simulator
from tests.support.model_server import KEY, ModelServer, failure


def test_a_sound_device_has_its_screen_saved(droidagent, tmp_path):
    code, said = droidagent("doctor", "--device=sim", "--settle=0", "--out", tmp_path)
    assert (code, said.splitlines()[-1]) == (0, "No problems.")
    with Image.open(tmp_path / "sim-0.png") as image:
        assert image.size == (1080, 2400)
    assert Screen.from_xml((tmp_path / "sim-0.xml").read_bytes()).find(text="Settings")


def test_each_finding_has_its_fix(droidagent, simulator, phone, tmp_path):
    phone.properties |= {"ro.build.version.sdk": "35", "ro.debuggable": "0"}
    phone.properties |= {"ro.hardware": "ranchu", "ro.boot.qemu": "1"}
    simulator.faults["sim-0"].inject("secure", 1000)
    server = f"--adb-server=127.0.0.1:{simulator.port}"
    code, said = droidagent("doctor", server, "--settle=0", "--out", tmp_path)
    lines = [" ".join(line.split()) for line in said.splitlines()]
    level = "problem" if loading.installed() else "note"
    assert code == 1
    for finding, fix in {
        f"{level} API level 35": "API 33",
        f"{level} root no": "Google APIs image",
        f"{level} gRPC no open port": "-grpc PORT",
        "problem screen the screenshot is black": "-gpu",
    }.items():
        (at,) = [n for n, line in enumerate(lines) if line.startswith(finding)]
        assert fix in lines[at + 1]


def test_no_device_is_a_problem(droidagent, simulator, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    simulator.faults["sim-0"].dead = True
    code, said = droidagent("doctor", f"--adb-server=127.0.0.1:{simulator.port}")
    assert code == 1
    assert "Fix: Start an emulator" in said
    assert droidagent("doctor", "--adb-server=nonsense")[0] == 2


def test_the_model_is_shown_the_screenshot(droidagent, monkeypatch, tmp_path):
    replies = iter(["A home screen.", failure(401)])
    with ModelServer(lambda call: next(replies)) as server:
        server.use(monkeypatch)
        arguments = ("doctor", "--device=sim", "--settle=0", "--model=small", "--out", tmp_path)
        code, said = droidagent(*arguments)
        assert (code, len(server.calls[0].images)) == (0, 1)
        assert "A home screen." in said
        assert droidagent(*arguments)[0] == 1


def test_setup_is_not_for_the_simulated_phone(droidagent):
    code, said = droidagent("setup", "--device=sim")
    assert code == 2
    assert ("needs no set-up" if loading.installed() else "is not installed") in said


def findings(said):
    """Return the level and the subject of each line."""
    return [" ".join(line.split()[:2]) for line in said.splitlines()]


@pytest.fixture
def doctor(droidagent, simulator, tmp_path):
    """Runs the doctor on the simulated phone. It gives the exit code, the output and the report."""

    def run(*args):
        server = f"--adb-server=127.0.0.1:{simulator.port}"
        code, said = droidagent("doctor", server, "--settle=0", "--out", tmp_path, *args)
        return code, said, (tmp_path / "report.txt").read_text(encoding="utf-8")

    return run


def record_inputs(phone, drop=lambda words: False):
    """Return the list in which the phone's ``input`` commands gather. It ignores some."""
    real = phone.commands["input"]
    inputs = []

    def command(call):
        inputs.append(" ".join(call.args))
        return None if drop(inputs[-1]) else real(call)

    phone.commands["input"] = command
    return inputs


def test_each_way_to_observe_is_tried_with_each_action(droidagent, tmp_path):
    with Simulator(realistic=True, time_scale=0.05) as simulator:
        server = f"--adb-server=127.0.0.1:{simulator.port}"
        code, said = droidagent("doctor", server, "--settle=0.1", "--out", tmp_path)
    assert code == 0, said
    actions = ["ok launch", "ok tap", "ok type", "ok Back"]
    passed = [line for line in findings(said) if line.startswith("ok")]
    assert passed[-10:] == ["ok adb", *actions, "ok resident", *actions]
    assert re.search(r"elements by adb, with no hints; a look takes \d+\.\d\d s", said)
    assert "elements by resident, with hints" in said


@pytest.mark.parametrize(
    ("dropped", "action", "cause"),
    [
        ("tap", "tap", "the screen shows no text box"),
        ("sound", "type", "typed 'Screen & sound 42', and the box holds 'Screen &"),
        ("BACK", "Back", "the page is still there after two presses"),
    ],
)
def test_an_action_with_no_effect_is_a_problem(doctor, phone, dropped, action, cause):
    record_inputs(phone, drop=lambda words: dropped in words)
    code, said, report = doctor("--observe=adb")
    assert code == 1
    assert f"problem {action}" in findings(said)
    assert cause in report
    assert "com.android.settings:id/search" in report
    assert "Search settings" not in report


def test_a_crash_in_a_check_reaches_the_report(doctor, monkeypatch):
    monkeypatch.setattr(tryout, "seconds_for_a_look", lambda device: 1 / 0)
    code, _, report = doctor("--observe=adb")
    assert code == 1
    assert "| Traceback" in report
    assert "ZeroDivisionError" in report


def test_a_physical_phone_gets_no_tap_no_text_and_no_server(doctor, phone):
    phone.properties["ro.hardware"] = "oriole"
    inputs = record_inputs(phone)
    code, said, _ = doctor()
    assert (code, inputs) == (1, [])
    assert "--allow-physical" in said

    _, said, _ = doctor("--allow-physical")
    assert {"ok launch", "ok Back"} <= set(findings(said))
    assert "not tried on a physical phone" in said
    assert "resident" not in said
    assert {words.split()[0] for words in inputs} == {"keyevent"}


def test_the_report_holds_nothing_private(doctor, phone, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SHOP_TOKEN", "made-up-shop-token")
    phone.properties["ro.build.fingerprint"] = "build made-up-shop-token"
    replies = iter(["It shows a letter from Ada.", failure(401, f"{KEY} at https://acme.test/v1")])
    with ModelServer(lambda call: next(replies)) as server:
        server.use(monkeypatch)
        arguments = ("--device=sim-0,R58M12ABCDE", "--observe=adb", "--model=small")
        reports = doctor(*arguments)[2] + doctor(*arguments)[2]
    for private in (KEY, "made-up-shop-token", "R58M12ABCDE", "Ada", "acme", str(tmp_path)):
        assert private not in reports
    for kept in ("pytest-droidagent 0.", "ready: build ***", "wm size: ", "it answered", "401"):
        assert kept in reports
