import os
import subprocess
import sys

from pytest_droidagent.devices.link import Link, Server


def test_init_then_pytest_passes(project, droidagent):
    for path in list(project.path.iterdir()):
        path.unlink()
    assert droidagent("init") == (0, "Wrote test_agent.py.\nWrote pytest.ini.\nNow run: pytest\n")
    assert project.run("-k", "WifiTurnOn").parseoutcomes()["passed"] == 1


def test_init_overwrites_nothing_and_hides_no_configuration(pytester, droidagent):
    mine = {"test_agent.py": "# mine", "pyproject.toml": "[tool.pytest.ini_options]"}
    for name, text in mine.items():
        (pytester.path / name).write_text(text)
    code, output = droidagent("init")
    assert (code, "--droid-suite builtin" in output) == (0, True)
    assert {path.name: path.read_text() for path in pytester.path.iterdir()} == mine


def test_simulate_serves_several_phones():
    command = [sys.executable, "-m", "pytest_droidagent.cli", "simulate", "--devices", "2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().split(" at ")[1].split(". ")[0]
            first, second = (Link(Server.parse(address), f"sim-{n}") for n in range(2))
            first.run("svc wifi disable")
            states = [link.run("settings get global wifi_on").text for link in (first, second)]
            assert states == ["0\n", "1\n"]
        finally:
            process.terminate()


def test_bad_input_exits_2(droidagent, simulator):
    assert droidagent("simulate", "--devices", "0")[0] == 2
    code, output = droidagent("simulate", "--port", simulator.port)
    assert (code, f"cannot listen on port {simulator.port}" in output) == (2, True)
    code, output = droidagent()
    assert (code, "simulate" in output) == (2, True)


def test_a_terminal_that_lacks_a_letter_still_gets_the_verdict(tmp_path):
    (results := tmp_path / "results.csv").write_text("task,success\n设置,1\n", encoding="utf-8")
    command = [sys.executable, "-m", "pytest_droidagent.cli", "compare", results, results]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, r"\u8bbe\u7f6e" in done.stdout) == (0, True), done.stderr
