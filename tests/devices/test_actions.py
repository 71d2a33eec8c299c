"""Actions, files and the shell, over the wire."""

import random
import re
import string

import pytest

from pytest_droidagent import Action, DeviceError, InvalidAction


@pytest.fixture
def sent(phone):
    """The arguments of each ``input`` command."""
    calls, real = [], phone.commands["input"]
    phone.commands["input"] = lambda call: calls.append(" ".join(call.args)) or real(call)
    return calls


@pytest.fixture
def editor(device):
    device.shell("am start -a android.intent.action.INSERT -t vnd.android.cursor.dir/contact")
    return device.observe().find(hint="First name").index


@pytest.mark.parametrize(
    ("action", "commands"),
    [
        ({"action_type": "click", "x": 5, "y": 6}, ["tap 5 6"]),
        ({"action_type": "double_tap", "x": 5, "y": 6}, ["tap 5 6"] * 2),
        ({"action_type": "long_press", "x": 5, "y": 6}, ["swipe 5 6 5 6 1000"]),
        ({"action_type": "scroll", "direction": "down"}, ["swipe 540 1200 540 0"]),
        ({"action_type": "scroll", "direction": "left", "index": 0}, ["swipe 540 1200 1080 1200"]),
        ({"action_type": "swipe", "direction": "up"}, ["swipe 540 2400 540 0 500"]),
        ({"action_type": "navigate_back"}, ["keyevent KEYCODE_BACK"]),
        ({"action_type": "navigate_home"}, ["keyevent KEYCODE_HOME"]),
        ({"action_type": "keyboard_enter"}, ["keyevent KEYCODE_ENTER"]),
        ({"action_type": "answer", "text": "4"}, []),
    ],
)
def test_actions_have_android_worlds_meaning(device, sent, action, commands):
    device.act(action)
    assert sent == commands


@pytest.mark.parametrize(
    ("action", "command"),
    [
        (Action("drag", x=5, y=600, to_x=70, to_y=800), "swipe 5 600 70 800 1000"),
        (Action("drag", x=5, y=600, to_x=70, to_y=800, seconds=0.25), "swipe 5 600 70 800 250"),
        (Action("long_press", x=5, y=6, seconds=3), "swipe 5 6 5 6 3000"),
        (Action("scroll", x=100, y=900, direction="down"), "swipe 100 900 100 0"),
        (Action("swipe", x=100, y=900, direction="down"), "swipe 100 900 100 2400 500"),
        (Action("key", keycode="volume_up"), "keyevent KEYCODE_VOLUME_UP"),
        (Action("key", keycode=67), "keyevent KEYCODE_DEL"),
    ],
    ids=repr,
)
def test_drags_keys_durations_and_starting_points_are_honoured(device, sent, action, command):
    device.act(action)
    assert sent == [command]


def test_a_drag_joins_the_middles_of_two_elements(device, sent):
    screen = device.observe()
    start = screen.find(text="Markor")
    end = screen.find(text="Contacts")
    device.act(Action("drag", start.index, to_index=end.index))
    assert sent == ["swipe {} {} {} {} 1000".format(*start.bounds.center, *end.bounds.center)]


def test_a_wait_takes_its_seconds(device, monkeypatch):
    device.observe()
    slept = []
    monkeypatch.setattr("time.sleep", slept.append)
    device.act(Action("wait", seconds=7))
    assert slept == [7]


def test_a_row_below_the_fold_needs_scrolling(device):
    device.act({"action_type": "open_app", "app_name": "Settings app"})
    assert not device.observe().find(text="Accessibility")
    device.act({"action_type": "scroll", "direction": "down"})
    assert device.wait_for("Accessibility").activity.startswith("com.android.settings/")
    with pytest.raises(TimeoutError, match="'Nowhere' did not appear"):
        device.wait_for("Nowhere", timeout=0)


def test_typed_text_arrives_exactly_and_never_as_syntax(device, phone, editor):
    rng = random.Random(5)
    alphabet = [*string.punctuation, " ", "  ", "%s", "s", "$(", "a"]
    texts = ["'; touch /sdcard/x; '", "$(touch /sdcard/x)", "100%s", " -n ", "long text " * 60]
    texts += ["".join(rng.choices(alphabet, k=30)) for _ in range(8)]
    for text in texts:
        device.act({"action_type": "input_text", "index": editor, "text": text, "clear_text": True})
        assert device.observe().elements[editor].text == text
    assert not phone.files.get("/sdcard/x")


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ({"action_type": "click", "index": 999}, "no element 999"),
        ({"action_type": "click", "index": -1}, "no element -1"),
        ({"action_type": "click", "x": 1080, "y": 0}, "off the 1080x2400 screen"),
        ({"action_type": "input_text", "text": "Zoë"}, "no text field took it"),
        ({"action_type": "click", "x": 0.5, "y": 0.31}, "pass --droid-coordinates 1"),
        ({"action_type": "drag", "index": 1, "to_index": 999}, "no element 999"),
        ({"action_type": "drag", "index": 1, "to_x": 5, "to_y": 2400}, "off the 1080x2400"),
        ({"action_type": "scroll", "direction": "up", "x": 5, "y": -9}, "off the 1080x2400"),
        ({"action_type": "input_text", "text": "a" * 10_001}, "the limit is 10000"),
        ({"action_type": "input_text", "text": "hello"}, "no text field had the focus"),
        ({"action_type": "open_app", "app_name": "x; reboot"}, "no app is known"),
        ({"action_type": "open_app", "app_name": "org.example.absent"}, "could not be opened"),
    ],
)
def test_what_cannot_be_done_is_invalid_and_says_why(device, action, cause):
    with pytest.raises(InvalidAction, match=cause):
        device.act(action)


def test_files_go_both_ways(device, tmp_path):
    (tmp_path / "a b.bin").write_bytes(data := random.Random(6).randbytes(200_000))
    device.push(tmp_path / "a b.bin", "/sdcard/Download/")
    assert device.pull("/sdcard/Download/a b.bin", tmp_path / "back") == data
    assert (tmp_path / "back").read_bytes() == data
    with pytest.raises(FileNotFoundError, match="/sdcard/absent"):
        device.pull("/sdcard/absent")


def test_the_shell_quotes_a_list_and_can_check(device):
    assert device.shell(["echo", "$HOME; 'a'"]) == "$HOME; 'a'\n"
    with pytest.raises(DeviceError, match=r"exited 127.*not found"):
        device.shell("frobnicate", check=True)


def test_a_file_that_is_no_apk_is_refused(device, tmp_path):
    (tmp_path / "app.apk").write_text("not a zip")
    with pytest.raises(DeviceError, match=r"could not install.*INSTALL_PARSE_FAILED"):
        device.install(tmp_path / "app.apk")


@pytest.mark.parametrize("fault", ["refusal", "drop"])
def test_no_word_of_a_typed_secret_reaches_an_error(device, simulator, phone, editor, fault):
    if fault == "drop":
        simulator.faults["sim-0"].inject("drop", text="input text")
    else:
        del phone.commands["input"]
    with pytest.raises(DeviceError, match=r"input text \.\.\.") as caught:
        device.act({"action_type": "input_text", "text": "horse's battery staple"})
    assert not re.search("horse|battery|staple", str(caught.value))
