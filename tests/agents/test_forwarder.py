"""Python black boxes beside android_world's accessibility forwarder."""

import pytest

pytestmark = pytest.mark.android_world

AGENTS = """
import adbutils
import uiautomator2

def solve(phone):
    phone.shell("am start -W -n com.android.settings/.Settings")
    phone.shell("svc wifi enable")

def dumping(goal):
    phone = adbutils.adb.device()
    phone.shell("input keyevent HOME")
    assert "Settings" in phone.dump_hierarchy()
    solve(phone)
    assert "Network" in phone.dump_hierarchy()

def on_uiautomator2(goal):
    phone = adbutils.adb.device()
    client = uiautomator2.connect(phone)
    solve(phone)
    assert "Network" in client.dump_hierarchy()
"""
TEST = """
import pytest

@pytest.mark.parametrize("agent", ["boxes:dumping", "boxes:on_uiautomator2"], indirect=True)
def test_agent(android_task, emulator, agent):
    assert emulator.run(agent, android_task).success
    assert emulator.observer.method == "forwarder"
    for _ in range(3):
        assert emulator.observe().find(text="Network & internet")
    assert "forwarder" in emulator.shell("settings get secure enabled_accessibility_services")
"""


def test_a_black_box_and_the_forwarder_do_not_break_each_other(project, sdk):
    sdk.avd(grpc=True, realistic=True, time_scale=0.2)
    project.write("boxes.py", AGENTS)
    project.write("test_agent.py", TEST)
    task = ["--droid-suite=android_world", "--droid-tasks=SystemWifiTurnOn"]
    device = ["--droid-device=avd:Pixel", sdk.option, "--droid-settle=0.2"]
    project.run(*task, *device, subprocess=True).assert_outcomes(passed=2)
    seen = sorted(result["device"]["observation"] for result in project.metrics())
    assert seen == ["forwarder", "resident"]
