"""Shell commands, read as actions."""

import random

import pytest

from pytest_droidagent.agents.blackbox.inputs import read
from pytest_droidagent.devices import gestures


def typed(text, cleared=False):
    return f"input_text(text={text!r}, {'clear_text=True, ' * cleared}press_enter=False)"


@pytest.mark.parametrize(
    ("script", "actions"),
    [
        ("input tap 10 20.5", ["click(x=10, y=20)"]),
        ("/system/bin/input touchscreen -d 0 tap 1 2 >/dev/null 2>&1", ["click(x=1, y=2)"]),
        ("cmd input tap 1 2; echo X4EXIT:$?", ["click(x=1, y=2)"]),
        ("sh -c 'input tap 1 2'", ["click(x=1, y=2)"]),
        ("input tap 1 2 && input tap 1 2", ["double_tap(x=1, y=2)"]),
        ("input tap 1 2\ninput keyevent 4", ["click(x=1, y=2)", "navigate_back()"]),
        ("input swipe 5 5 5 5 1000", ["long_press(x=5, y=5)"]),
        ("input swipe 5 900 9 100", ["scroll(x=5, y=900, direction='down')"]),
        ("input swipe 5 5 900 9 200", ["scroll(x=5, y=5, direction='left')"]),
        ("input text 'a;%sinput%stap'", [typed("a; input tap")]),
        (r"input text \;", [typed(";")]),
        ("input text '&' && input text '('", [typed("&(")]),
        ("input text a && input keyevent 62 KEYCODE_B 8", [typed("a b1")]),
        ("input keyevent 123 67 67 67; input text new", [typed("new", cleared=True)]),
        ("input text a; input keyevent ENTER", [typed("a"), "keyboard_enter()"]),
        ("input keyevent --longpress KEYCODE_HOME", ["navigate_home()"]),
        ("input keyevent KEYCODE_VOLUME_UP", ["key(keycode='KEYCODE_VOLUME_UP')"]),
        ("input keyevent --duration 500 187", ["key(keycode='KEYCODE_APP_SWITCH')"]),
        ("input keyevent DEL", ["key(keycode='KEYCODE_DEL')"]),
        ("input text abc; input keyevent DEL", [typed("ab")]),
        ("input keycombination -t 50 113 29; input keyevent 67", [typed("", cleared=True)]),
        ("input keycombination 113 31", ["None"]),
        ("input draganddrop 5 5 5 900 2000", ["drag(x=5, y=5, to_x=5, to_y=900, seconds=2.0)"]),
        ("input swipe 5 5 800 900", ["drag(x=5, y=5, to_x=800, to_y=900, seconds=0.3)"]),
        ("am broadcast -a ADB_INPUT_CHARS --eia chars 128568,32", [typed("😸 ")]),
        ("am broadcast -a ADB_INPUT_CODE --ei code 4", ["navigate_back()"]),
        ("am broadcast -a ADB_EDITOR_CODE --ei code 3", ["keyboard_enter()"]),
        ("am broadcast -a ADB_KEYBOARD_HIDE", []),
        ("am broadcast -a ADB_INPUT_TEXT --es msg 你好", [typed("你好")]),
        ("am broadcast -a ADB_INPUT_B64 --es msg 5L2g5aW9", [typed("你好")]),
        ("am start -W -n com.a/.Main", ["open_app(app_name='com.a')"]),
        ("monkey -p com.a -c android.intent.category.LAUNCHER 1", ["open_app(app_name='com.a')"]),
        ("screencap -p; uiautomator dump; dumpsys input | grep 'input tap'", []),
        ("echo input tap 1 2", []),
        ("for f in a b; do ls $f; done", []),
        ("input text 'unclosed", []),
    ],
)
def test_actions(script, actions):
    reading = read(script)
    assert [str(one.action) for one in reading.inputs] == actions
    assert reading.unreadable is None


@pytest.mark.parametrize(
    ("script", "ui_automation"),
    [
        ("CLASSPATH=/data/local/tmp/u2.jar app_process / com.wetest.uia2.Main", True),
        ("am instrument -w io.appium.uiautomator2.server.test/Runner", True),
        ("CLASSPATH=/data/local/tmp/scrcpy.jar app_process / com.genymobile.scrcpy.Server", False),
        ("sendevent /dev/input/event1 3 57 0", False),
        ("input motionevent DOWN 1 2", False),
        ("sh /sdcard/taps.sh", False),
        ("for i in 1 2 3; do input tap 1 2; done", False),
        ("content insert --uri content://com.mobilerun.portal/keyboard/input", False),
    ],
)
def test_ways_to_act_unseen(script, ui_automation):
    reading = read(script)
    assert reading.unreadable
    assert reading.takes_ui_automation == ui_automation


@pytest.mark.parametrize("script", ["input tap x y", "input tap 1 inf", "input fly", "input text"])
def test_a_malformed_input_is_an_invalid_step(script):
    (only,) = read(script).inputs
    assert (only.action, only.error) == (None, f"cannot read {script!r}")


def test_whatever_is_typed_is_read_back():
    rng = random.Random(1)
    for _ in range(500):
        text = "".join(rng.choices("as %;&|()<>'\"\\$#`", k=rng.randint(1, 8)))
        (only,) = read(" && ".join(gestures.typing(text))).inputs
        assert only.action.text == text


def test_no_script_raises():
    rng = random.Random(2)
    words = ["input", "tap", "text", "keyevent", "-d", "1", "''", ";", "sh", "-c", "am", "start"]
    words += ["broadcast", "-a", "ADB_B64", "msg", "é", "mouse", "swipe", "monkey", "-p", "a=b"]
    for _ in range(3000):
        script = " ".join(rng.choices(words, k=rng.randint(0, 7)))
        assert all(one.command for one in read(script).inputs)


@pytest.mark.parametrize(
    ("script", "dumps"),
    [
        ("uiautomator dump /dev/tty", True),
        ("input tap 1 2 && timeout 5 /system/bin/uiautomator dump", True),
        ("sh -c 'uiautomator events'", True),
        ("input text uiautomator", False),
        ("cat /sdcard/uiautomator.xml", False),
    ],
)
def test_a_dump_is_noticed_and_hides_no_step(script, dumps):
    reading = read(script)
    assert (reading.dumps, reading.unreadable) == (dumps, None)


@pytest.mark.parametrize("number", ["1e200", "9" * 5000], ids=["exponent", "digits"])
def test_a_number_too_large_to_store_is_an_invalid_step(number):
    (only,) = read(f"input tap {number} 5").inputs
    assert only.action is None
    assert only.error.startswith("cannot read")
