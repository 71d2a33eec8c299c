"""What is recorded of a black box: calls to uiautomator2, drags, and screens seen ahead."""

import json
import random
import threading

import adbutils
import pytest
import uiautomator2

from pytest_droidagent.agents.blackbox import watcher
from pytest_droidagent.agents.blackbox.lookahead import OUTDATED, Lookahead
from pytest_droidagent.agents.blackbox.play import play
from pytest_droidagent.agents.blackbox.recorder import TOO_SOON
from pytest_droidagent.agents.blackbox.rpc import CallReader
from pytest_droidagent.core.action import Action
from pytest_droidagent.core.errors import DeviceError
from pytest_droidagent.core.screen import Screen
from pytest_droidagent.devices.settle import Settling
from tests.support.sdk import wait_until

OPEN_SETTINGS = "am start -n com.android.settings/.Settings"
NEW_CONTACT = "am start -a android.intent.action.INSERT -t vnd.android.cursor.dir/contact"


@pytest.fixture
def run(device, start_episode, tmp_path):
    def run(agent, watch="auto", every_screen=False):
        live = start_episode(device)
        options = {"watch": watch, "every_screen": every_screen, "folder": tmp_path, "log": print}
        play(agent, live, adb="adb", **options)
        live.finish()
        return live.episode

    return run


def shell(command):
    return adbutils.adb.device().shell(command)


def connect():
    return uiautomator2.connect(adbutils.adb.device())


def actions(episode):
    return [str(step.action) for step in episode.steps[:-1]]


def test_an_agent_on_uiautomator2_has_steps_and_trees(run, device, phone):
    def agent(goal):
        client = connect()
        client(text="First name").click()
        client.send_keys("José")
        client.send_keys(" 张伟")
        client(text="Last name").set_text("Wu")
        client(text="Company").set_text("Acme")
        client.press("volume_up")

    device.shell(NEW_CONTACT)
    episode = run(agent)
    assert actions(episode)[1:] == [
        "input_text(text='José 张伟', press_enter=False)",
        "input_text(text='Wu', clear_text=True, press_enter=False)",
        "input_text(text='Acme', clear_text=True, press_enter=False)",
        "key(keycode='KEYCODE_VOLUME_UP')",
    ]
    targets = [step.target for step in episode.steps[:4]]
    assert targets == ["First name", "", "Last name", "Company"]
    assert episode.screens[2].find(text="José 张伟")
    assert (episode.steps_seen, episode.notes, episode.device.observation) == (True, [], "resident")
    assert (device.observer.method, phone.automation.client) == ("adb", "")


def test_its_steps_are_seen_on_a_server_of_its_own_too(run):
    episode = run(lambda goal: connect().press("back"), watch="screenshots")
    assert (actions(episode), episode.steps_seen) == (["navigate_back()"], True)


def test_its_calls_are_held_to_the_budget_and_a_failed_one_is_invalid(run):
    def agent(goal):
        client = connect()
        with pytest.raises(uiautomator2.UiObjectNotFoundError):
            client.jsonrpc.setText({"text": "No such box"}, "a")
        for _ in range(19):
            client.press("back")
        with pytest.raises(uiautomator2.RPCError, match="has used its 20 steps"):
            client.press("back")
        finished.append(True)

    finished = []
    episode = run(agent)
    assert (episode.ending, len(episode.steps), finished) == ("steps", 20, [True])
    assert episode.steps[0].error.endswith("UiObjectNotFoundException")


def read_calls(*calls):
    reader = CallReader()
    bodies = [json.dumps({"method": method, "params": rest}).encode() for method, *rest in calls]
    return [one for body in bodies for one in reader.read(body).inputs]


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([("click", 1.5, 2)], ["click(x=1, y=2)"]),
        ([("click", 1, 2, 500)], ["long_press(x=1, y=2)"]),
        ([("swipe", 5, 900, 5, 100, 55)], ["scroll(x=5, y=900, direction='down')"]),
        ([("drag", 5, 9, 5, 90, 100)], ["drag(x=5, y=9, to_x=5, to_y=90, seconds=0.5)"]),
        ([("pressKey", "recent")], ["key(keycode='KEYCODE_APP_SWITCH')"]),
        ([("pressKeyCode", 66)], ["keyboard_enter()"]),
        ([("pasteClipboard",)], ["key(keycode='KEYCODE_PASTE')"]),
        ([("pinchIn", {}, 50, 10), ("aMethodOfTomorrow",)], ["None", "None"]),
        ([("deviceInfo",), ("objInfo", {}), ("takeScreenshot", 1, 80), ("getText", {})], []),
    ],
)
def test_calls_are_read_as_actions(calls, expected):
    assert [str(one.action) for one in read_calls(*calls)] == expected


def test_a_gesture_that_is_sent_event_by_event_is_one_drag():
    events = [("injectInputEvent", event, x, 7, 0) for event, x in [(0, 5), (2, 50), (1, 300)]]
    (only,) = read_calls(*events)
    assert (only.action.action_type, only.action.x, only.action.to_x) == ("drag", 5, 300)


def test_any_call_gives_a_valid_action_or_none():
    rng = random.Random(3)
    methods = ["click", "swipe", "drag", "pressKey", "pressKeyCode", "setText", "swipePoints"]
    values = [0, 7, 900, 1e300, float("nan"), "back", "", None, {}, [1, 2, 3, 400], True]
    for _ in range(3000):
        for one in read_calls((rng.choice(methods), *rng.choices(values, k=rng.randint(0, 5)))):
            assert one.action is None or Action.parse(one.action) == one.action


def test_a_swipe_on_a_slider_is_a_drag(run, device):
    device.shell("cmd statusbar expand-settings")
    (slider,) = [node for node in device.observe().nodes if node.class_name.endswith("SeekBar")]
    x, y = slider.bounds.center
    episode = run(lambda goal: shell(f"input swipe {x} {y} 1070 {y} 500"))
    assert actions(episode) == [f"drag(x={x}, y={y}, to_x=1070, to_y={y}, seconds=0.5)"]
    assert episode.steps[0].point == (x, y)


def test_captures_at_the_top_of_storage_are_removed_and_other_files_stay(run, device):
    before = device.shell("ls /sdcard").split()
    script = "screencap -p /sdcard/tmp.png; uiautomator dump; touch /sdcard/mine.png"
    run(lambda goal: shell(f"{script}; screencap -p /sdcard/Download/asked.png"))
    assert set(device.shell("ls /sdcard").split()) == {*before, "mine.png"}
    assert "asked.png" in device.shell("ls /sdcard/Download")


class Looks:
    """Stands in for ``Device.observe``. It counts the looks, and holds them while it is shut."""

    def __init__(self, device):
        self.observe = device.observe
        self.finished = 0
        self.open = threading.Event()
        self.open.set()

    def __call__(self):
        assert self.open.wait(60)
        screen = self.observe()
        self.finished += 1
        return screen


@pytest.fixture
def looks(device, monkeypatch):
    """The looks at a device that has a settle time, on which an input waits for no look."""
    device.settling = Settling(patience=0.01)
    monkeypatch.setattr(watcher, "LONGEST_HOLD", 0)
    monkeypatch.setattr(device, "observe", Looks(device))
    return device.observe


def test_the_screen_is_read_while_the_agent_thinks(run, looks):
    def agent(goal):
        shell(OPEN_SETTINGS)
        wait_until(lambda: looks.finished == 2)
        looks.open.clear()
        shell("input keyevent HOME")
        looks.open.set()

    episode = run(agent, every_screen=True)
    assert ["settings" in screen.activity for screen in episode.screens] == [0, 1, 0, 0]
    assert (episode.notes, episode.screens[1].partial) == ([], None)


def test_an_input_does_not_wait_for_a_slow_look(run, looks):
    def agent(goal):
        looks.open.clear()
        shell(OPEN_SETTINGS)
        shell("input keyevent HOME")
        looks.open.set()

    episode = run(agent)
    assert [screen.partial for screen in episode.screens] == [None, TOO_SOON, None, None]
    assert "The screens of 1 of the steps were not recorded" in episode.notes[0]


@pytest.mark.parametrize("options", [{"watch": "trees"}, {"every_screen": True}], ids=str)
def test_it_waits_where_every_screen_is_needed(run, looks, options):
    episode = run(lambda goal: [shell(OPEN_SETTINGS), shell("input keyevent HOME")], **options)
    assert episode.screens[1].find(text="Network & internet")


@pytest.mark.parametrize(("fixtures", "missed"), [("", True), (", essential_states", False)])
def test_a_run_misses_no_screen_of_a_test_that_compares_states(
    project, monkeypatch, fixtures, missed
):
    def screen(self, seconds):
        return read_screen(self, None) if seconds is None else None  # as if each look were slow

    read_screen = Lookahead.screen
    monkeypatch.setattr(Lookahead, "screen", screen)
    test = f"def test(android_task, emulator, agent{fixtures}): emulator.run(agent, android_task)"
    project.write("test_agent.py", test)
    agent = "import adbutils\ndef back(goal): adbutils.adb.device().keyevent('BACK')"
    project.write("boxes.py", agent)
    project.run("--droid-tasks=SystemWifiTurnOn", "--droid-agent=boxes:back", "--droid-settle=0.01")
    (stored,) = project.last_run.glob("episodes/*/episode.json")
    assert ("were not recorded" in stored.read_text()) == missed


def test_a_screen_that_changed_by_itself_is_read_again_as_the_agent_looks(run, looks, phone):
    def agent(goal):
        with phone.lock:
            phone.windows.pull_shade()
        shell("screencap -p >/dev/null")
        wait_until(lambda: looks.finished == 2)
        shell("input keyevent BACK")

    assert run(agent, every_screen=True).screens[0].find(text="Bluetooth")


def test_an_earlier_screen_is_flagged_while_a_later_look_is_under_way():
    go_on = threading.Event()
    lookahead = Lookahead(lambda after_input: go_on.wait(60), Screen(activity="a/b"))
    lookahead.refresh()
    screen = lookahead.screen(0)
    go_on.set()
    lookahead.close()
    assert (screen.activity, screen.partial) == ("a/b", OUTDATED)


def test_a_look_that_failed_earlier_is_repeated_and_a_second_failure_is_raised():
    def look(after_input):
        attempts.append(after_input)
        raise DeviceError("gone")

    attempts = []
    lookahead = Lookahead(look, Screen())
    lookahead.forget()
    lookahead.catch_up(None)
    with pytest.raises(DeviceError, match="gone"):
        lookahead.screen(None)
    lookahead.close()
    assert attempts == [True, True]
