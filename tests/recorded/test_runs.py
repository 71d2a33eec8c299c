"""``--droid-device recorded:PATH`` in a user's project."""

import json
import shutil
import sys

import pytest

from pytest_droidagent import read_run

WIFI = "--droid-tasks=SystemWifiTurnOn"
ON_RELEASED_RUN = "--droid-device=recorded:runs/finished"
BLACK_BOXES = """
import os
import re
from pathlib import Path

import adbutils


def dumping(goal, serial, adb_port):
    phone = adbutils.AdbClient("127.0.0.1", adb_port).device(serial)
    phone.shell("am force-stop com.android.settings")
    seen = []
    for label in ("Settings", "Network &amp; internet", "Internet", "Wi-Fi"):
        phone.shell("uiautomator dump /sdcard/ui.xml")
        dump = phone.sync.read_text("/sdcard/ui.xml")
        seen += [dump.encode(), phone.shell("screencap -p", encoding=None)]
        x, y = re.search(rf'text="{label}".*?bounds="\\[(\\d+),(\\d+)', dump).groups()
        phone.shell(f"input tap {int(x) + 5} {int(y) + 5}")
    phone.shell(f"input swipe 500 1500 500 {os.environ.get('SWIPE_TO', 500)}")
    Path("seen").write_bytes(b"".join(seen))


def on_uiautomator2(goal, serial, adb_port):
    import uiautomator2

    client = uiautomator2.connect(adbutils.AdbClient("127.0.0.1", adb_port).device(serial))
    for label in ("Settings", "Network & internet", "Internet", "Wi-Fi"):
        assert client.screenshot().size == client.window_size()
        client(text=label).click()
"""


@pytest.fixture
def released(project, fixtures):
    """A project with a run that the first release stored, and without its module of tasks."""
    shutil.copytree(fixtures / "release/project/runs/finished", project.path / "runs/finished")
    project.configure(droid_suite="no_such_module", droid_exclude="NoSuchTask")
    return project


def test_a_run_of_the_release_is_played_with_its_own_goals_and_rewards(released):
    recorded = read_run(released.path / "runs/finished").results
    result = released.run(ON_RELEASED_RUN, "--droid-out=again")
    again = read_run(released.path / "again").results
    assert [(each.key[2:], each.goal, each.seed, each.reward) for each in again] == [
        (each.key[2:], each.goal, each.seed, each.reward) for each in recorded
    ]
    assert {(each.device.kind, each.same) for each in again} == {("recorded", True)}
    result.stdout.fnmatch_lines(
        ["* episodes the same as the recording", "This is no success rate*"]
    )
    result.stdout.no_fnmatch_line("*succeeded*")


def test_an_episode_that_parts_fails_its_item_and_enters_no_comparison(released, droidagent):
    result = released.run(ON_RELEASED_RUN, "--droid-agent=idle", "--droid-trials=1", "-x")
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(
        [
            "The agent left the recording at step 1, so its outcome is unknown.",
            "agent: *status(goal_status='complete')*",
            "recording: *open_app(*",
            "screen: *launcher*",
            "*'Settings'*",
            "screenshot: *runs?finished?episodes*000.png",
            "0 of 1 episode the same as the recording, 1 parted from it",
            "Report: *",
        ]
    )
    (line,) = released.metrics()
    assert (line["outcome"], line["parted_at"], line["reward"]) == ("unknown", 1, None)
    code, said = droidagent("compare", "runs/finished", released.last_run)
    assert code == 2
    assert "was played on a recording" in said


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--droid-save-baseline=new.json", "--droid-save-baseline needs a device*"),
        ("--droid-baseline=runs/finished", "--droid-baseline needs a device*"),
        ("--droid-min-success=0.5", "--droid-min-success needs a device*"),
        ("--droid-device=recorded:", "expected recorded:PATH*"),
        ("--droid-device=recorded:nowhere", "cannot read the recording*nowhere*"),
        ("--droid-device=recorded:runs", "Name one of the runs in it: finished"),
        ("--droid-device=recorded:pytest.ini", "a trace is a folder*"),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_episode(released, option, message):
    result = released.run(ON_RELEASED_RUN, option)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([f"*{message}"])
    assert not (released.path / "droid-runs").exists()
    assert not (released.path / "new.json").exists()


def test_a_run_that_was_kept_in_part(released):
    episodes = released.path / "runs/finished/episodes"
    first, *others = read_run(episodes.parent).results
    shutil.rmtree(episodes.parent / first.trace)
    for screenshot in episodes.glob("*/screens/*.png"):
        screenshot.unlink()
    result = released.run(ON_RELEASED_RUN)
    result.assert_outcomes(errors=1, passed=len(others))
    result.stdout.fnmatch_lines([f"*{first.task}-0*no such folder*"])
    assert not any(line["same"] for line in released.metrics())

    shutil.rmtree(episodes)
    released.run(ON_RELEASED_RUN).stderr.fnmatch_lines(["*has no screens*"])


def test_trials_that_errored_in_the_recording_are_named(released):
    *lines, last = released.metrics("runs/finished")
    broken = last | {"outcome": "error", "ending": "error", "rerun": 0, "trial": 7}
    released.write("runs/finished/metrics.jsonl", "\n".join(map(json.dumps, [*lines, broken])))
    result = released.run(ON_RELEASED_RUN, "--collect-only")
    result.stdout.fnmatch_lines([f"*as they errored in the recording: {last['task']}-7"])


def test_tests_that_the_recording_has_nothing_for(released):
    tests = """
        import pytest

        @pytest.mark.droid("NotRecorded")
        def test_other_task(android_task): ...

        def test_device_alone(emulator): ...

        @pytest.mark.droid("OpenApp")
        def test_twice(android_task, emulator, agent):
            assert emulator.run(agent, android_task).success
            emulator.run(agent, android_task)

        @pytest.mark.droid("OpenApp")
        def test_acting_beside_the_steps(android_task, emulator):
            class Agent:
                def step(self, goal, screen):
                    emulator.shell("svc wifi disable")
                    return {"action_type": "open_app", "app_name": "Settings"}

            emulator.run(Agent(), android_task)
    """
    released.write("test_agent.py", tests)
    result = released.run(ON_RELEASED_RUN, "--droid-trials=1")
    result.assert_outcomes(skipped=2, failed=2)
    result.stdout.fnmatch_lines(["Only a test's first episode is followed*"])
    result.stdout.fnmatch_lines(["The agent ran `svc wifi disable` by itself*"])


def test_a_trace_of_another_tool_is_a_task(project, fixtures):
    test = """
        def test_agent(android_task, emulator, agent):
            assert emulator.run(agent, android_task).parted_at is None
    """
    project.write("test_agent.py", test)
    trace = fixtures / "traces" / "back-key"
    project.run(f"--droid-device=recorded:{trace}").assert_outcomes(passed=1)
    (line,) = project.metrics()
    assert (line["task"], line["outcome"], line["reward"]) == ("back-key", "unknown", None)


def test_a_black_box_sees_the_very_bytes_that_it_saw_on_the_phone(project, monkeypatch):
    project.write("boxes.py", BLACK_BOXES)
    project.configure(droid_agent="boxes:dumping")
    project.run(WIFI, "--droid-out=live").assert_outcomes(passed=1)
    seen_live = (project.path / "seen").read_bytes()

    command = (
        f"cmd:{sys.executable} -c \"import boxes; boxes.dumping('', '{{serial}}', {{adb_port}})\""
    )
    on_recording = "--droid-device=recorded:live"
    project.run(on_recording, f"--droid-agent={command}").assert_outcomes(passed=1)
    assert (project.path / "seen").read_bytes() == seen_live
    assert project.metrics()[0]["same"]

    monkeypatch.setenv("SWIPE_TO", "1300")
    project.run(on_recording).assert_outcomes(passed=1)
    assert not project.metrics()[0]["same"]


def test_an_agent_on_uiautomator2(project):
    project.write("boxes.py", BLACK_BOXES)
    project.configure(droid_agent="boxes:on_uiautomator2")
    project.run(WIFI, "--droid-out=live").assert_outcomes(passed=1)
    project.run("--droid-device=recorded:live").assert_outcomes(passed=1)
    assert project.metrics()[0]["same"]
