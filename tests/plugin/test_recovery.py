"""What a run makes of a device that fails."""

import re
import subprocess
import sys

import pytest

from pytest_droidagent import DeviceError
from pytest_droidagent.devices.link import Link, Server
from pytest_droidagent.runner import watchdog
from pytest_droidagent.simulator.server import Simulator
from tests.support.quick import attached, outcomes, use_quick_tasks

AGENTS = """
import time

DONE = {"action_type": "status", "goal_status": "complete"}

class Hangs:
    def step(self, goal, screen):
        time.sleep(300)

class Swallows:
    def step(self, goal, screen):
        try:
            time.sleep(300)
        except BaseException:
            return DONE

class Deaf:
    def step(self, goal, screen):
        while True:
            try:
                time.sleep(300)
            except BaseException:
                pass
"""


@pytest.fixture
def run(project, simulator):
    use_quick_tasks(project, 5)
    project.write("agents.py", AGENTS)
    return lambda *arguments: project.run(*attached(simulator), *arguments)


@pytest.fixture
def faults(simulator):
    return simulator.faults["sim-0"]


@pytest.mark.parametrize(
    ("kind", "text"), [("drop", "screencap"), ("idle", ""), ("warning", ""), ("secure", "")]
)
def test_a_failed_look_costs_no_step_and_no_attempt(project, run, faults, kind, text):
    faults.inject(kind, 1 if kind == "drop" else 4, text)
    run().assert_outcomes(passed=1)
    assert kind in faults.history
    assert [line["steps"] for line in project.metrics()] == [2]


def test_a_screen_that_is_never_idle_does_not_void_the_episode(project, run, faults):
    faults.inject("idle", 1000)
    run("--droid-agent=idle").assert_outcomes(failed=1)
    assert outcomes(project) == {"T0-0": ["failure"]}


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("drop", "the connection dropped"),
        ("restart", "restarted during the episode"),
        ("dialog", "Application Not Responding: com.android.systemui"),
    ],
)
def test_a_spoiled_episode_is_repeated_and_stays_on_record(project, run, faults, kind, cause):
    faults.inject(kind, 1, "am start")
    run().assert_outcomes(passed=1)
    void, repeat = project.metrics()
    assert (void["outcome"], void["score"], repeat["outcome"]) == ("error", None, "success")
    assert cause in void["error"]
    assert "ActivityTaskManager" in (project.last_run / void["trace"] / "logcat.txt").read_text()
    assert not (project.last_run / repeat["trace"] / "logcat.txt").exists()


def test_a_fault_that_the_test_swallows_is_repeated_too(project, run, faults):
    project.write(
        "test_agent.py",
        """
        import contextlib

        def test_agent(android_task, emulator, agent):
            with contextlib.suppress(Exception):
                emulator.run(agent, android_task)
        """,
    )
    faults.inject("drop", 1, "am start")
    run().assert_outcomes(passed=1)
    assert outcomes(project) == {"T0-0": ["error", "success"]}


def test_repeats_are_bounded(project, run, faults):
    faults.inject("drop", 99, "am start")
    run("--droid-retries=1").assert_outcomes(errors=1)
    assert outcomes(project) == {"T0-0": ["error", "error"]}


def test_a_failure_is_not_repeated_and_has_its_log(project, run):
    run("--droid-agent=idle").assert_outcomes(failed=1)
    (line,) = project.metrics()
    assert (project.last_run / line["trace"] / "logcat.txt").exists()


def test_a_fault_in_the_tear_down_leaves_the_result_standing(project, run, faults):
    faults.inject("drop", 1, "force-stop")
    run().assert_outcomes(passed=1)
    assert "The tear-down failed" in project.metrics()[0]["notes"][0]


def test_the_run_stops_when_no_device_is_left(project, run, faults):
    use_quick_tasks(project, 5, 5, 5)
    faults.inject("death", 1, "am start")
    result = run("--droid-device-timeout=0.7")
    result.assert_outcomes(errors=1)
    assert result.ret == pytest.ExitCode.INTERRUPTED
    result.stdout.fnmatch_lines(["*no device is left. sim-0 is retired*", "*--droid-resume *"])


def test_a_device_that_spoils_every_task_is_retired(project, run, faults):
    use_quick_tasks(project, *[5] * 5)
    faults.inject("drop", 99, "am start")
    result = run("--droid-retries=0")
    result.assert_outcomes(errors=3)
    result.stdout.fnmatch_lines(["*it spoiled 3 tasks in a row*"])


def test_a_spare_device_takes_over(project):
    use_quick_tasks(project, 5)
    with Simulator(2) as simulator:
        simulator.faults["sim-0"].inject("death", 1, "am start")
        project.run(*attached(simulator), "--droid-device-timeout=1").assert_outcomes(passed=1)
    assert project.metrics()[-1]["device"]["serial"] == "sim-1"


def test_work_that_is_handed_back_late_finds_a_worker(project):
    """The sound device's worker has been told to shut down by then."""
    use_quick_tasks(project, 9, 5)
    with Simulator(2) as simulator:
        simulator.faults["sim-0"].inject("death", 1, "am start")
        result = project.run("-nauto", *attached(simulator), "--droid-device-timeout=2")
    result.assert_outcomes(passed=2)
    assert outcomes(project)["T0-0"][0] == "error"
    assert project.metrics()[-1]["device"]["serial"] == "sim-1"


def test_workers_stop_when_no_device_is_left(project, run, faults):
    use_quick_tasks(project, 9, 5, 5, 5)
    faults.inject("death", 1, "am start")
    result = run("-n1", "--droid-device-timeout=0.7")
    result.assert_outcomes(errors=1)
    assert result.ret == pytest.ExitCode.INTERRUPTED
    assert set(outcomes(project)) == {"T0-0"}


@pytest.mark.parametrize(
    ("limit", "attempts"), [("--droid-retries=1", 2), ("--max-worker-restart=0", 1)]
)
def test_an_item_that_keeps_crashing_its_worker_is_an_error(project, run, limit, attempts):
    project.write("test_agent.py", "import os\ndef test_agent(android_task): os._exit(1)")
    result = run("-n1", limit)
    result.assert_outcomes(errors=1)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    assert outcomes(project) == {"T0-0": ["error"] * attempts}


@pytest.mark.parametrize("agent", ["Hangs", "Swallows"])
def test_an_agent_that_hangs_runs_out_of_time(project, run, agent):
    run(f"--droid-agent=agents:{agent}", "--droid-timeout=0.4").assert_outcomes(failed=1)
    assert [(line["outcome"], line["ending"]) for line in project.metrics()] == [
        ("failure", "time")
    ]


def test_an_agent_that_cannot_be_interrupted_costs_its_worker(project, run):
    project.write("conftest.py", f"import {watchdog.__name__} as w\nw.INSIST = 0.05")
    run("-n1", "--droid-agent=agents:Deaf", "--droid-timeout=1").assert_outcomes(failed=1)
    assert [(line["outcome"], line["ending"]) for line in project.metrics()] == [
        ("failure", "time")
    ]


def test_a_device_that_hangs_is_not_the_agents_timeout(project, run):
    project.write(
        "test_agent.py",
        """
        def test_agent(android_task, emulator, agent):
            emulator.link.emu("fault silence 2 uiautomator")
            emulator.link.timeout = 1
            emulator.run(agent, android_task)
        """,
    )
    run("--droid-timeout=0.5", "--droid-retries=0").assert_outcomes(errors=1)
    assert "no answer within 1 s" in project.metrics()[0]["error"]


def test_simulate_serves_phones_with_faults():
    command = [sys.executable, "-m", "pytest_droidagent.cli", "simulate", "--faults=1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as served:
        try:
            link = Link(
                Server.parse(re.search(r"at (\S+)\. ", served.stdout.readline())[1]), "sim-0"
            )
            with pytest.raises(DeviceError, match="the connection dropped"):
                list(map(link.run, ["true"] * 50))
        finally:
            served.kill()
