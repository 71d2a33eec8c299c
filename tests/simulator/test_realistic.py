"""The realistic phone's costs and habits. The tests move its clock, so none depends on speed."""

import json
import re
import subprocess
import sys
import threading
import time
from pathlib import Path

import adbutils
import pytest

from pytest_droidagent.core.screen import Screen
from pytest_droidagent.simulator import late_writes
from pytest_droidagent.simulator.phone import Phone
from pytest_droidagent.simulator.server import Simulator
from pytest_droidagent.simulator.ui import draw, dump, keyboard
from tests.support.sdk import wait_until

CONTACTS = "com.google.android.contacts"
RESOLVE = "cmd package resolve-activity --brief -a android.intent.action.MAIN -c"
EXPENSES = (
    "sqlite3 /data/data/com.arduia.expense/databases/accounting.db 'SELECT name FROM expense'"
)


class Clock:
    """Stands in for the host's clock and its timers. Time passes only when something waits."""

    def __init__(self):
        self.now = 1000.0
        self.timers = []

    def wait(self, seconds):
        self.now += max(0, seconds)
        for timer in [timer for timer in self.timers if timer.due <= self.now]:
            self.timers.remove(timer)
            timer.function(*timer.args)


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()

    class Timer(threading.Timer):
        def start(self):
            self.due = clock.now + self.interval
            clock.timers.append(self)

    monkeypatch.setattr(time, "monotonic", lambda: clock.now)
    monkeypatch.setattr(late_writes.threading, "Timer", Timer)
    return clock


@pytest.fixture
def sh(sh, clock):
    sh.phone = Phone(realistic=True, time_scale=1)
    sh.phone.wait = clock.wait
    return sh


@pytest.fixture
def seconds_for(sh, clock):
    def measure(command):
        start = clock.now
        sh.run(command)
        return round(clock.now - start, 3)

    return measure


def tree_now(phone):
    """Return the window in front without waiting for it to rest, or None between windows."""
    frame = phone.windows.frame()
    return dump.hierarchy(frame, hints=False) if frame.has_tree else None


def new_contact(sh):
    sh.open("Contacts")
    sh.tap("Create contact")


def test_commands_have_the_published_costs(sh, seconds_for):
    assert seconds_for("uiautomator dump") == 2
    assert seconds_for("screencap -p") == 0.5
    assert seconds_for("input tap 5 500; input tap 5 500; dumpsys power") == 0.08
    assert seconds_for("input swipe 5 500 5 500 700") == 0.7
    assert sh.phone.counts == {"dumps": 1, "screenshots": 1}


def test_an_app_starts_with_a_blank_splash_that_ignores_taps(sh, clock):
    sh(f"am start {CONTACTS}")
    assert CONTACTS in sh("dumpsys window windows")
    splash = Screen.from_xml(tree_now(sh.phone))
    assert splash.roots[0].package == CONTACTS
    assert not [element for element in splash.elements if element.label]
    sh("input tap 940 2000")  # where "Create contact" will be
    clock.wait(0.99)
    assert sh.phone.windows.phase == "splash"
    clock.wait(0.42)
    assert tree_now(sh.phone) == sh.phone.settled_xml()
    assert "No contacts yet" in sh.labels
    assert sh.phone.windows.transition_seconds == pytest.approx(1.4)


def test_am_start_can_wait_and_an_open_app_needs_no_splash(sh, seconds_for):
    assert seconds_for(f"am start -W {CONTACTS}") == pytest.approx(1, abs=0.03)
    sh("input keyevent HOME")
    assert seconds_for(f"am start -W {CONTACTS}") == 0


def test_a_transition_shows_the_old_screen_then_none_then_a_moving_one(sh, clock):
    sh.open("Settings")
    target = sh.find("Network & internet")
    before = tree_now(sh.phone)
    sh("input tap {} {}".format(*target.bounds.center))
    trees = []
    for seconds in (0.05, 0.1, 0.1, 0.14, 0.02):
        clock.wait(seconds)
        trees.append(tree_now(sh.phone))
    assert trees[:2] == [before, None]
    assert len(set(trees)) == 5
    assert trees[-1] == sh.phone.settled_xml()
    assert draw.screenshot(sh.phone.windows.frame()) == sh.phone.settled_png()
    sh("input tap 5 500")
    assert sh.phone.windows.phase == "settled"  # nothing changed


def test_a_dump_waits_for_quiet_and_has_no_hints(sh, seconds_for):
    assert seconds_for(f"am start {CONTACTS}; uiautomator dump") == 2.4
    xml = sh("cat /sdcard/window_dump.xml")
    assert 'text="Search contacts"' in xml
    assert "hint=" not in xml


@pytest.mark.parametrize("switch", ["debug.sim.restless 1", "debug.sim.timer 0.9"])
def test_a_dump_gives_up_on_a_screen_that_never_rests(sh, seconds_for, switch):
    sh(f"setprop {switch}")
    assert sh.run("uiautomator dump") == (0, "", "ERROR: could not get idle state.\n")
    assert seconds_for("uiautomator dump") == 10
    assert sh.run("cat /sdcard/window_dump.xml")[0] == 1


def test_a_slow_timer_and_the_clock_tick_without_stopping_a_dump(sh, clock):
    sh("setprop debug.sim.timer 3; setprop debug.sim.clock 1")
    assert "00:00" in sh.labels
    assert "00:01" in sh.labels
    assert sh.phone.windows.frame().clock == "15:38"
    assert b"00:0" not in sh.phone.settled_xml()


def test_a_box_loses_the_keys_that_come_just_after_its_focus(sh, clock):
    new_contact(sh)
    sh.tap("First name")
    sh("input text Alexandra")
    assert sh.find("dra").focused
    sh.tap("Last name")
    clock.wait(0.31)
    sh("input text Okafor")
    assert sh.find("Okafor").focused


def test_the_keyboard_covers_the_form_until_back_hides_it(sh):
    new_contact(sh)
    email = sh.find("Email")
    sh.tap("First name")
    assert "mInputShown=true" in sh("dumpsys input_method")
    assert "Email" not in sh.labels
    assert sh.screen.size == (1080, 2400)
    sh("input tap {} {}".format(*email.bounds.center))
    assert sh.find("g").focused  # the tap hit a key
    sh("input swipe 60 1400 60 400")
    assert sh.find("Email").bounds.bottom <= keyboard.TOP
    sh("input keyevent BACK")
    assert "mInputShown=false" in sh("dumpsys input_method")
    assert sh.find("Email").bounds == email.bounds
    sh("input keyevent BACK")
    assert "Discard" in sh.labels


def test_monkey_needs_to_be_told_that_there_are_no_system_keys(sh):
    assert sh.run(f"monkey -p {CONTACTS} 1")[0] == 251
    assert CONTACTS not in sh("dumpsys window windows")
    sh(f"monkey -p {CONTACTS} --pct-syskeys 0 -c android.intent.category.LAUNCHER 1")
    assert CONTACTS in sh("dumpsys window windows")


def test_a_setting_shows_at_once_and_is_stored_late(sh, clock):
    sh("am start -a android.settings.WIFI_SETTINGS")
    sh.tap("Wi-Fi")
    assert b"AndroidWifi" not in sh.phone.settled_xml()
    clock.wait(1.9)
    assert sh("settings get global wifi_on") == "1\n"
    clock.wait(0.2)
    assert sh("settings get global wifi_on") == "0\n"


def test_the_last_write_of_a_setting_stands(sh, clock):
    sh("svc wifi disable; svc wifi enable; svc bluetooth disable")
    sh("settings put global bluetooth_on 1")
    clock.wait(5)
    assert sh("settings get global wifi_on; settings get global bluetooth_on") == "1\n1\n"


def test_a_contact_is_stored_late(sh, clock):
    sh("am start -a android.intent.action.INSERT -t vnd.android.cursor.dir/contact -e name Ada")
    sh.tap("Save")
    query = "content query --uri content://com.android.contacts/contacts"
    assert "Ada" not in sh(query)
    clock.wait(2)
    assert "Ada" in sh(query)


@pytest.mark.parametrize("restored", [False, True])
def test_an_expense_is_stored_late_unless_its_database_is_replaced(sh, clock, restored):
    sh.phone.rooted = True
    sh.open("Pro Expense")
    sh.tap("Add expense", "Name")
    clock.wait(1)
    sh("input text Tea; input keyevent TAB; sleep 1; input text 3")
    sh.tap("SAVE")
    assert b'text="Tea"' in sh.phone.settled_xml()
    assert sh(EXPENSES) == ""
    if restored:
        sh("cp -a /data/data/android_world/snapshots/com.arduia.expense /data/data/")
    clock.wait(2)
    assert sh(EXPENSES) == ("" if restored else "Tea\n")


def test_a_dump_suppresses_accessibility_services_for_a_while(sh, clock):
    sh("settings put secure enabled_accessibility_services my.agent/.Service")
    assert "my.agent" in sh("dumpsys accessibility")
    sh("uiautomator dump")
    assert "Bound services:{}" in sh("dumpsys accessibility")
    clock.wait(2.5)
    assert "my.agent" in sh("dumpsys accessibility")


def test_commands_overlap_and_timeout_ends_a_waiting_dump(make_hands):
    sh = make_hands()
    sh.phone = Phone(realistic=True, time_scale=0.2)
    sh("setprop debug.sim.restless 1")
    assert sh.run("timeout 0.3 uiautomator dump")[0] == 124
    assert not sh.phone.automation.client
    sleeper = threading.Thread(target=sh, args=("touch /sdcard/a; sleep 60",))
    sleeper.daemon = True
    sleeper.start()
    wait_until(lambda: sh.run("ls /sdcard/a")[0] == 0)
    assert sleeper.is_alive()


def test_the_simulate_command_serves_it():
    command = [Path(sys.executable).with_name("droidagent"), "simulate", "--realistic"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            port = re.search(r":(\d+)", process.stdout.readline())[1]
            adb = adbutils.AdbClient("127.0.0.1", int(port)).device()
            assert adb.shell2(f"monkey -p {CONTACTS} 1").returncode == 251
            assert json.loads(adb.shell("dumpsys simulator"))["counts"] == {"commands": 2}
        finally:
            process.kill()


def test_one_factor_scales_every_time(monkeypatch):
    monkeypatch.setenv("_DROIDAGENT_SIM_TIME_SCALE", "0.5")
    with Simulator(realistic=True) as simulator:
        phone = simulator.phones["sim-0"]
        start = time.monotonic()
        adbutils.AdbClient("127.0.0.1", simulator.port).device().shell("true")
        assert time.monotonic() - start >= 0.02
    assert (phone.timing.command, phone.timing.splash, phone.timing.storage) == (0.02, 0.5, 1)
    assert phone.counts["commands"] == 1
    assert Phone().timing.command == 0
    with pytest.raises(ValueError, match="above 0"):
        Phone(realistic=True, time_scale=0)


@pytest.mark.parametrize("realistic", [False, True])
def test_activities_are_resolved(make_hands, realistic):
    sh = make_hands()
    sh.phone = Phone(realistic=realistic, time_scale=0.01)
    launcher = f"{RESOLVE} android.intent.category.LAUNCHER"
    component = sh(f"{launcher} com.android.settings").splitlines()[-1]
    assert component == "com.android.settings/.Settings"
    assert "Status: ok" in sh(f"am start -W -n {component}")
    assert sh(f"{launcher} com.android.providers.contacts") == "No activity found\n"
    assert sh(f"{RESOLVE} android.intent.category.HOME").endswith("/.NexusLauncherActivity\n")
