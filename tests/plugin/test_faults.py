"""Many faults at once. ``DROIDAGENT_FAULT_TRIALS=50`` makes it 200 episodes."""

import os
from collections import Counter

from lxml import etree

from tests.support.quick import FIRST, outcomes
from tests.support.sdk import is_running

TRIALS = int(os.environ.get("DROIDAGENT_FAULT_TRIALS", 2))
TASKS = "SystemWifiTurnOn,SystemWifiTurnOff,SystemBluetoothTurnOn,ContactsAddContact"
TEST = """
def test_agent(android_task, emulator, agent):
    Path(f"worker-{os.getpid()}").touch()
    name, trial = android_task.name, android_task.trial
    if (name, trial) == ("ContactsAddContact", 0) and first("died"):
        port = emulator.serial.removeprefix("emulator-")
        Path(os.environ["ANDROID_AVD_HOME"], f"broken-{port}").touch()
        emulator.link.emu("fault death 1 input tap")
    if name == "SystemWifiTurnOn" and trial % 20 == 1 and first(f"crashed-{trial}"):
        os._exit(1)
    if name == "SystemBluetoothTurnOn" and trial % 10 == 1 and first(f"silent-{trial}"):
        emulator.link.emu("fault silence 1 input tap")
    if (name, trial) == ("SystemWifiTurnOff", 0) and first("dropped"):
        emulator.link.emu("fault drop 1 input tap")
    assert emulator.run(agent, android_task).success
"""


def test_no_episode_is_lost_or_blamed_on_the_agent(project, sdk):
    sdk.avd(seed=7, rates={"drop": 0.01, "silence": 0.0005, "idle": 0.02, "warning": 0.2})
    project.write("test_agent.py", FIRST + TEST)
    project.configure(droid_device="avd:Pixel", droid_device_timeout=5, droid_retries=6)
    arguments = ["-n4", sdk.option, f"--droid-tasks={TASKS}", f"--droid-trials={TRIALS}"]
    result = project.pytester.runpytest_subprocess(*arguments, "--junit-xml=junit.xml")

    result.assert_outcomes(passed=4 * TRIALS)
    result.stdout.fnmatch_lines(["emulator-* is retired: *", "*Not enough space*"])
    assert len(etree.parse(project.path / "junit.xml").findall(".//testcase")) == 4 * TRIALS
    attempts = outcomes(project)
    assert len(attempts) == 4 * TRIALS
    for *void, last in attempts.values():
        assert set(void) <= {"error"}
        assert last == "success"
    causes = Counter(
        line["error"].rpartition(": ")[2] for line in project.metrics() if line["error"]
    )
    assert {"the worker crashed", "the connection dropped", "no answer within 5 s"} <= set(causes)
    sdk.assert_nothing_left()
    assert not any(is_running(path.name[7:]) for path in project.path.glob("worker-*"))
    print(f"{causes.total()} void attempts, {len(sdk.launches)} launches: {causes}")
