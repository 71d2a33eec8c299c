"""``ime``, and the keyboards that type what a broadcast tells them to."""

import adbutils
import pytest

from pytest_droidagent.simulator.apps.app import App
from pytest_droidagent.simulator.state import ADB_KEYBOARD, GBOARD

U2_KEYBOARD = "com.github.uiautomator/.AdbKeyboard"
SELECTED = "settings get secure default_input_method"


@pytest.fixture
def box(device, phone):
    """A text box that has the focus and holds "old"."""
    device.shell("am start -a android.intent.action.INSERT -t vnd.android.cursor.dir/contact")
    x, y = device.observe().find(text="First name").bounds.center
    device.shell(f"input tap {x} {y}; input text old")
    return phone.windows.top.front.focus


def test_an_input_method_must_be_enabled_to_be_selected(device):
    assert device.shell("ime list -s").split() == [GBOARD, ADB_KEYBOARD]
    device.shell(f"ime set {ADB_KEYBOARD}", check=True)
    assert device.shell(SELECTED).strip() == ADB_KEYBOARD
    device.shell(f"ime disable {ADB_KEYBOARD}", check=True)
    assert device.shell(SELECTED).strip() == GBOARD
    assert "cannot be selected" in device.shell(f"ime set {ADB_KEYBOARD}")
    assert "cannot be enabled" in device.shell(f"ime enable {U2_KEYBOARD}")
    assert device.shell("ime list -s -a").split() == [GBOARD, ADB_KEYBOARD]


@pytest.mark.parametrize(
    ("broadcast", "text"),
    [
        ("ADB_INPUT_TEXT --es msg ' José'", "old José"),
        ("ADB_INPUT_B64 --es msg 5byg5Lyf", "old张伟"),
        ("ADB_INPUT_CHARS --eia chars 128568,33", "old😸!"),
        ("ADB_INPUT_CODE --ei code 67", "ol"),
        ("ADB_CLEAR_TEXT", ""),
        ("ADB_INPUT_B64 --es msg A", "old"),
    ],
)
def test_adb_keyboard_types_only_while_it_is_selected(device, box, broadcast, text):
    device.shell(f"am broadcast -a {broadcast}")
    assert box.text == "old"
    device.shell(f"ime set {ADB_KEYBOARD}; am broadcast -a {broadcast}")
    assert box.text == text


def test_uiautomator2s_keyboard_comes_with_its_package(device, phone, box):
    phone.install(App(phone, "com.github.uiautomator"))
    device.shell(f"ime enable {U2_KEYBOARD} && ime set {U2_KEYBOARD}", check=True)
    said = device.shell("am broadcast -a ADB_KEYBOARD_INPUT_TEXT --es text 5byg5Lyf")
    assert (box.text, "result=-1" in said) == ("old张伟", True)


def test_a_screenshot_may_name_its_display(simulator):
    phone = adbutils.AdbClient(port=simulator.port).device()
    assert phone.screenshot(display_id=0, error_ok=False).size == (1080, 2400)
