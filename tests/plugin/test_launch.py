"""Launching and attaching, through the real adb server."""

import signal
import subprocess
import sys

import pytest

from pytest_droidagent.devices import console, host
from tests.support.quick import FIRST, outcomes, use_quick_tasks
from tests.support.sdk import wait_until

AVD = "--droid-device=avd:Pixel"
PREPARE = """
from pathlib import Path

def pytest_droid_prepare_device(device):
    with Path("prepared").open("a") as log:
        print(device.slot, device.serial, device.shell("whoami").strip(), file=log)
"""
ONCE = """
def test_agent(android_task, emulator, agent):
    if android_task.name == "T0" and first("sabotaged"):
        {}
    assert emulator.run(agent, android_task).success
"""


def test_each_worker_gets_an_emulator_which_its_replacement_inherits(project, sdk):
    use_quick_tasks(project, 9, 5, 5, 5)
    sdk.avd(boot=0.5, dialog=True)
    project.write("conftest.py", PREPARE)
    project.write("test_agent.py", FIRST + ONCE.format("os._exit(1)"))
    result = project.run("-n2", AVD, sdk.option, "--droid-emulator-arg=-gpu host")
    result.assert_outcomes(passed=4)
    assert outcomes(project)["T0-0"] == ["error", "success"]
    first, second = sdk.launches
    for launch in (first, second):
        assert all(launch[flag] for flag in ("read_only", "no_window", "no_snapshot"))
        assert (launch["gpu"], launch["adb_path"]) == ("host", str(sdk.adb))
    assert first["ports"] != second["ports"]
    assert first["grpc"] != second["grpc"]
    prepared = sorted(line.split() for line in (project.path / "prepared").read_text().splitlines())
    assert [(slot, user) for slot, _, user in prepared] == [("0", "root"), ("1", "root")]
    assert {line["device"]["kind"] for line in project.metrics()} == {"emulator", "unknown"}
    sdk.assert_nothing_left()


def test_a_crashed_emulator_is_relaunched_and_prepared_again(project, sdk):
    use_quick_tasks(project, 5, 5)
    project.write("conftest.py", PREPARE)
    project.write(
        "test_agent.py", FIRST + ONCE.format('emulator.link.emu("fault death 1 am start")')
    )
    project.run(AVD, sdk.option).assert_outcomes(passed=2)
    assert outcomes(project) == {"T0-0": ["error", "success"], "T1-0": ["success"]}
    assert len(sdk.launches) == len((project.path / "prepared").read_text().splitlines()) == 2
    void = project.last_run / project.metrics()[0]["trace"]
    assert "Booting the stand-in" in (void / "emulator.txt").read_text()
    sdk.assert_nothing_left()


def test_an_emulator_that_exits_at_launch_shows_its_message(project, sdk):
    result = project.run("--droid-device=avd:Pixle", sdk.option)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*avd:Pixle: emulator-* exited*", "*Unknown AVD name*Pixle*"])
    sdk.assert_nothing_left()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_emulator_outlives_the_run(project, sdk, how):
    use_quick_tasks(project, 5)
    project.write("test_agent.py", FIRST + ONCE.format("__import__('time').sleep(300)"))
    command = [sys.executable, "-m", "pytest", AVD, sdk.option]
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, preexec_fn=restore) as run:
        try:
            wait_until((project.path / "sabotaged").exists)
            assert sdk.left_running()
        finally:
            run.send_signal(how)
    sdk.assert_nothing_left()


def test_it_attaches_reconnects_and_leaves_the_emulator_running(project, sdk):
    use_quick_tasks(project, 5)
    (device,) = sdk.boot()
    device.link.emu("fault drop 1 am start")
    project.run("--droid-device=auto", sdk.option).assert_outcomes(passed=1)
    assert outcomes(project) == {"T0-0": ["error", "success"]}
    assert project.metrics()[-1]["device"]["serial"] == device.serial

    address = f"127.0.0.1:{console.port_of(device.serial) + 1}"
    project.run(f"--droid-device={address}", sdk.option).assert_outcomes(passed=1)
    assert project.metrics()[-1]["device"]["serial"] == address
    assert host.states(sdk.server)[address] == "device"
    assert sdk.process.poll() is None
    assert len(sdk.left_running()) == 2


def test_an_adb_server_is_started_if_none_answers(project, sdk):
    sdk.process.kill()
    sdk.process.wait()
    try:
        result = project.run("--droid-device=auto", sdk.option)
        result.stderr.fnmatch_lines([f"*no emulator is attached to {sdk.server}*"])
    finally:
        subprocess.run([sdk.adb, "-P", str(sdk.server.port), "kill-server"], check=True)
