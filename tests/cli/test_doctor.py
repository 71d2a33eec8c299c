from PIL import Image

from pytest_droidagent import Screen
from pytest_droidagent.androidworld import loading
from tests.support.model_server import ModelServer, failure


def test_a_sound_device_has_its_screen_saved(droidagent, tmp_path):
    code, said = droidagent("doctor", "--device=sim", "--out", tmp_path)
    assert (code, said.splitlines()[-1]) == (0, "No problems.")
    with Image.open(tmp_path / "sim-0.png") as image:
        assert image.size == (1080, 2400)
    assert Screen.from_xml((tmp_path / "sim-0.xml").read_bytes()).find(text="Settings")


def test_each_finding_has_its_fix(droidagent, simulator, phone, tmp_path):
    phone.properties |= {"ro.build.version.sdk": "35", "ro.debuggable": "0"}
    phone.properties |= {"ro.hardware": "ranchu", "ro.boot.qemu": "1"}
    simulator.faults["sim-0"].inject("secure", 1000)
    code, said = droidagent("doctor", f"--adb-server=127.0.0.1:{simulator.port}", "--out", tmp_path)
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


def test_no_device_is_a_problem(droidagent, simulator):
    simulator.faults["sim-0"].dead = True
    code, said = droidagent("doctor", f"--adb-server=127.0.0.1:{simulator.port}")
    assert code == 1
    assert "Fix: Start an emulator" in said
    assert droidagent("doctor", "--adb-server=nonsense")[0] == 2


def test_the_model_is_shown_the_screenshot(droidagent, monkeypatch, tmp_path):
    replies = iter(["A home screen.", failure(401)])
    with ModelServer(lambda call: next(replies)) as server:
        server.use(monkeypatch)
        arguments = ("doctor", "--device=sim", "--model=small", "--out", tmp_path)
        code, said = droidagent(*arguments)
        assert (code, len(server.calls[0].images)) == (0, 1)
        assert "A home screen." in said
        assert droidagent(*arguments)[0] == 1


def test_setup_is_not_for_the_simulated_phone(droidagent):
    code, said = droidagent("setup", "--device=sim")
    assert code == 2
    assert ("needs no set-up" if loading.installed() else "is not installed") in said
