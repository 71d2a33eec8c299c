"""Text that adb cannot type, which goes through the clipboard."""

import random

import pytest

from pytest_droidagent import Action, DeviceError, InvalidAction
from pytest_droidagent.core.episode import DeviceInfo
from pytest_droidagent.runner.observation import observed_by


@pytest.fixture
def name_field(device):
    device.shell("am start -a android.intent.action.INSERT -t vnd.android.cursor.dir/contact")
    return device.observe().find(hint="First name").index


def typed(phone):
    return phone.windows.top.fields["first"].text


def test_any_text_arrives_exactly_and_the_clipboard_is_kept(device, phone, name_field):
    rng = random.Random(16)
    alphabet = [*"aé张ß😀\t\n\r\x07 '\"$\\", "%s", "e\u0301", "\u200f"]
    texts = ["Straße 你好 5%s", "a\tb", "é" * 10_000]
    texts += ["".join(rng.choices(alphabet, k=20)) + "é" for _ in range(4)]
    phone.clipboard = "copied earlier"
    for text in texts:
        device.act(Action("input_text", name_field, text=text, clear_text=True))
        assert typed(phone) == text
        assert phone.clipboard == "copied earlier"
    assert phone.automation.client == ""


def test_pasting_adds_to_the_field_and_a_last_new_line_is_enter(device, phone, name_field):
    device.act(Action("input_text", name_field, text="Jos", press_enter=False))
    device.act(Action("input_text", text="é\n", press_enter=False))
    assert typed(phone) == "José"
    assert device.observe().find(hint="Last name").focused


def test_a_field_can_be_just_cleared(device, phone, name_field):
    device.act(Action("input_text", name_field, text="Ann"))
    device.act(Action("input_text", name_field, text="", clear_text=True))
    assert typed(phone) == ""
    assert device.observe().find(hint="First name").focused


def test_the_server_that_observes_is_used_and_left_running(device, phone, name_field):
    with observed_by("resident", device):
        device.observe()
        del phone.commands["app_process"]
        device.act(Action("input_text", name_field, text="张伟"))
        assert device.observe().find(text="张伟")


def test_without_a_server_nothing_is_typed_and_the_cause_is_named(device, phone, name_field):
    device.act(Action("input_text", name_field, text="Ann"))
    del phone.commands["app_process"]
    with pytest.raises(InvalidAction, match=r"nothing was typed.*'ë'.*app_process.*not found"):
        device.act(Action("input_text", name_field, text="Zoë", clear_text=True))
    assert typed(phone) == "Ann"


def test_a_clipboard_that_cannot_be_set_is_not_pasted(device, phone, name_field, monkeypatch):
    phone.clipboard = "copied earlier"
    methods = "pytest_droidagent.simulator.resident.methods.Methods"
    monkeypatch.setattr(f"{methods}.set_clipboard", lambda *arguments: None)
    with pytest.raises(InvalidAction, match="did not let the resident server set the clipboard"):
        device.act(Action("input_text", name_field, text="Zoë"))
    assert typed(phone) == ""


def test_a_passing_fault_is_not_the_agents(device, simulator, phone, name_field):
    simulator.faults["sim-0"].inject("server-crash")
    device.act(Action("input_text", name_field, text="Zoë"))
    assert typed(phone) == "Zoë"


def test_a_lost_connection_is_an_error_and_the_clipboard_is_kept(
    device, simulator, phone, name_field
):
    phone.clipboard = "copied earlier"
    simulator.faults["sim-0"].inject("drop", text="KEYCODE_PASTE")
    with pytest.raises(DeviceError):
        device.act(Action("input_text", name_field, text="Zoë"))
    assert phone.clipboard == "copied earlier"


def test_a_physical_phone_gets_no_server_unasked(device, name_field, monkeypatch):
    monkeypatch.setattr(type(device), "info", DeviceInfo("physical"))
    with pytest.raises(InvalidAction, match="only with --droid-observe resident"):
        device.act(Action("input_text", name_field, text="Zoë"))
