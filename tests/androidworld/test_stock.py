"""android_world's stock environment, on stand-in emulators behind the real adb server."""

import json

import pytest
from PIL import Image

from pytest_droidagent.androidworld import forwarder
from pytest_droidagent.simulator.apps.app import App
from pytest_droidagent.simulator.apps.launcher import Home
from tests.androidworld.test_bridge import TWO, UPSTREAM_AGENTS
from tests.support.quick import attached, outcomes

pytestmark = pytest.mark.android_world

HAZARDS = """
import os

import pytest
from android_env import environment
from android_env.components import errors
from android_world.env import adb_utils

def test_agent(android_task, emulator, agent, android_world_env):
    controller = android_world_env.controller
    assert isinstance(controller._original_env, environment.AndroidEnv)
    for env in (controller, controller.env):
        with pytest.raises(errors.AdbControllerError):
            adb_utils.issue_generic_request("shell cat /no/such/file", env)
    assert "ANDROID_HOME" in os.environ
    assert emulator.run(agent, android_task).success
    assert "suppressed" not in emulator.shell("getprop")
"""
WIFI = ("--droid-suite=android_world", "--droid-tasks=SystemWifiTurnOn", "--droid-device=auto")


def test_two_workers_each_see_only_their_own_screen(project, sdk, monkeypatch):
    monkeypatch.setenv("CANARY", "not-for-the-log")
    sdk.avd(grpc=True)
    project.write("conftest.py", UPSTREAM_AGENTS)
    project.write("test_agent.py", HAZARDS)
    result = project.run(
        "-n2", *TWO, "--droid-device=avd:Pixel", sdk.option, "--log-level=INFO", "-rA"
    )
    result.assert_outcomes(passed=4)
    assert "Connecting to existing emulator" in result.stdout.str()
    assert "not-for-the-log" not in result.stdout.str()
    assert sdk.process.poll() is None
    serials = {line["device"]["serial"] for line in project.metrics()}
    assert len(serials) == 2
    for line in project.metrics():
        serial, folder = line["device"]["serial"], project.last_run / line["trace"]
        assert line["device"]["observation"] == "forwarder"
        for path in folder.glob("screens/*.png"):
            with Image.open(path) as image:
                assert image.tobytes()[: 3 * len(serial) : 3] == serial.encode()
        for path in folder.glob("screens/*.xml"):
            assert {other for other in serials if other in path.read_text()} == {serial}
        steps = json.loads((folder / "episode.json").read_bytes())["steps"]
        assert steps[1]["target"] in ("Network & internet", "Create contact")
    sdk.assert_nothing_left()


def test_a_silent_forwarder_is_an_error_but_airplane_mode_is_the_agents_doing(project, sdk):
    sdk.avd(grpc=True)
    (device,) = sdk.boot()
    device.shell("settings put secure enabled_accessibility_services my.agent/.Service")
    project.write(
        "test_agent.py",
        """
        from pathlib import Path

        def test_agent(android_task, emulator, agent):
            if android_task.trial:
                emulator.shell("settings put global airplane_mode_on 1")
                assert "the network is off" in emulator.observe().partial
                assert emulator.shell("settings get global wifi_on") == "0\\n"
            elif not Path("once").exists():
                Path("once").touch()
                emulator.shell("setprop debug.forwarder.silent 1")
            assert "my.agent" in emulator.shell("settings list secure")
            emulator.run(agent, android_task)
        """,
    )
    arguments = (*WIFI, sdk.option, "--droid-trials=2", "--droid-device-timeout=4")
    project.run(*arguments, subprocess=True).assert_outcomes(passed=2)
    assert list(outcomes(project).values()) == [["error", "success"], ["failure"]]
    assert "the accessibility forwarder has fallen silent" in project.metrics()[0]["error"]
    enabled = device.shell("settings get secure enabled_accessibility_services")
    assert enabled == "my.agent/.Service\n"


def test_plain_adb_stops_a_forwarder_that_was_left_on(project, sdk):
    sdk.avd(grpc=True)
    (device,) = sdk.boot()
    forwarder.switch(device, on=True)
    project.run(*WIFI, sdk.option, "--droid-observe=adb").assert_outcomes(passed=1)
    assert project.metrics()[0]["device"]["observation"] == "adb"
    assert "suppressed" not in device.shell("getprop")


def test_the_doctor_looks_through_the_forwarder(sdk, droidagent):
    sdk.avd(grpc=True)
    assert "elements by forwarder" in droidagent("doctor", "--device=avd:Pixel")[1]
    sdk.assert_nothing_left()


def test_setup_stores_snapshots_that_survive_a_boot(project, sdk, droidagent):
    (device,) = sdk.boot()
    run = (*WIFI, sdk.option, "--droid-observe=adb")
    device.root()
    device.shell("rm -r /data/data/android_world")
    result = project.run(*run)
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*no snapshot of the app settings*droidagent setup*"])

    code, said = droidagent("doctor", "--observe=adb")
    assert code == 1
    assert "missing: android world, audio recorder" in said
    assert "Fix: Without one, tasks leak state" in said
    code, said = droidagent("setup", "--app=Settings", "--observe=adb")
    assert (code, said.splitlines()[1]) == (0, "  settings: ready")
    device.shell("rm -r /data/data/android_world")
    project.run(*run).assert_outcomes(passed=1)


def test_setup_launches_a_writable_emulator(sdk, droidagent):
    sdk.avd(grpc=True)
    assert droidagent("setup", "--device=avd:Pixel", "--app=settings")[0] == 0
    assert [launch["read_only"] for launch in sdk.launches] == [False]
    sdk.assert_nothing_left()
    assert droidagent("setup", "--app=setings") == (
        2,
        "droidagent setup: android_world has no app 'setings'. Did you mean settings?\n",
    )


class MiniWob(App):
    """It gives its reward when it is asked for the second time."""

    package, activity, asked = "com.google.androidenv.miniwob", ".app.MainActivity", 0

    def open(self, intent):
        return Home(self) if intent.package else None

    def receive(self, intent):
        if intent.action.endswith("GET_UTTERANCE_ACTION"):
            return 'result=-1, data="Click the button."'
        self.asked += intent.action.endswith("GET_REWARD_ACTION")
        return f'result=-1, data="{"1" * (self.asked > 1)}"'


def test_miniwob_needs_no_snapshot_and_ends_its_own_episode(project, simulator, phone):
    phone.apps[MiniWob.package] = MiniWob(phone)
    project.write(
        "agents.py",
        """
        class Taps:
            def step(self, goal, screen):
                assert "miniwob" in screen.activity
                return {"action_type": "click", "x": 5, "y": 500}
        """,
    )
    options = (
        "--droid-suite=miniwob",
        "--droid-tasks=click-button",
        "--droid-agent=agents:Taps",
    )
    project.run(*attached(simulator), *options).assert_outcomes(passed=1, deselected=91)
    (line,) = project.metrics()
    assert (line["ending"], line["steps"]) == ("ended", 2)
    assert line["goal"].endswith("Click the button.")
