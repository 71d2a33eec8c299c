"""The doctor and the System tasks on an attached emulator. They switch its radios on and off.

    DROIDAGENT_REAL_DEVICE=emulator-5554 pytest tests/real_device -rA --basetemp=findings

A physical phone is refused, since no test passes ``--droid-allow-physical``.
"""

import json

import pytest

pytestmark = pytest.mark.real_device

TASKS = ["SystemBluetoothTurnOff", "SystemBluetoothTurnOn", "SystemWifiTurnOff", "SystemWifiTurnOn"]
TEST = """
def test_agent(android_task, emulator, agent):
    emulator.run(agent, android_task)
"""


def test_the_doctor_finds_no_problem(serial, run_module, tmp_path):
    assert run_module("pytest_droidagent.cli", "doctor", f"--device={serial}", "--out=.") == 0
    report = (tmp_path / "report.txt").read_text(encoding="utf-8")
    assert "elements by adb" in report
    assert "elements by resident" in report


@pytest.mark.parametrize(
    ("agent", "observe", "outcome"),
    [
        ("scripted", "adb", "success"),
        ("scripted", "resident", "success"),
        ("idle", "auto", "failure"),
    ],
)
def test_the_system_tasks(serial, run_module, tmp_path, agent, observe, outcome):
    (tmp_path / "pytest.ini").write_text("[pytest]\n")
    (tmp_path / "test_agent.py").write_text(TEST)
    code = run_module(
        "pytest",
        f"--droid-device={serial}",
        f"--droid-observe={observe}",
        f"--droid-agent={agent}",
        "--droid-suite=builtin",
        f"--droid-tasks={','.join(TASKS)}",
        "--droid-retries=0",
        "--droid-out=run",
    )
    assert code == 0
    lines = (tmp_path / "run/metrics.jsonl").read_bytes().splitlines()
    results = [json.loads(line) for line in lines]
    outcomes = {result["task"]: result["outcome"] for result in results}
    assert outcomes == dict.fromkeys(TASKS, outcome)
    expected_method = "resident" if observe == "auto" else observe
    assert {result["device"]["observation"] for result in results} == {expected_method}
