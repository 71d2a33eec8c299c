"""The forwarder's edge cases, on a stand-in emulator with a real one's habits."""

import pytest

from pytest_droidagent.androidworld import forwarder
from pytest_droidagent.androidworld.loading import load
from pytest_droidagent.androidworld.suite import environment
from pytest_droidagent.core.errors import HarnessError, InvalidAction
from pytest_droidagent.devices.settle import Settling
from pytest_droidagent.runner import suites
from tests.tasks.test_builtin import play

pytestmark = pytest.mark.android_world

SCALE = 0.1


def boot(sdk, **properties):
    sdk.avd(grpc=True, realistic=True, time_scale=SCALE, properties=properties)
    (device,) = sdk.boot()
    device.settling = Settling(patience=SCALE)
    device.root()
    return device


@pytest.fixture
def device(sdk):
    """Its first force-stop switches the service off again, after it has been switched on."""
    device = boot(sdk)
    with forwarder.attached(device, forwarder.grpc_port(device)):
        yield device


def test_it_recovers_from_a_dump_a_release_and_being_switched_off(device):
    def sees_the_home_screen():
        return all(device.observer.look(screenshot=False).find(text="Markor") for _ in range(10))

    device.link.run("uiautomator dump /dev/tty")  # which leaves a thread that sends empty forests
    device.observe()
    assert sees_the_home_screen()
    with device.ui_automation_released():
        assert not forwarder.is_on(device)
        assert "Markor" in [element.text for element in environment(device).get_state().ui_elements]
    assert sees_the_home_screen()
    forwarder.switch(device, on=False)
    assert sees_the_home_screen()


def test_an_agent_sees_no_splash_and_types_exactly(device):
    env, action = environment(device), load("env.json_action").JSONAction

    def index_of(words):
        labels = [e.text or e.content_description for e in env.get_state().ui_elements]
        return labels.index(words)

    with pytest.raises(InvalidAction):
        env.execute_action(action("open_app", app_name="PhonePe"))
    env.execute_action(action("open_app", app_name="Contacts"))
    env.execute_action(action("click", index=index_of("Create contact")))
    env.execute_action(action("input_text", index=index_of("Last name"), text="Straße 你好 5%s"))
    assert device.observe().find(hint="Last name").text == "Straße 你好 5%s"
    assert forwarder.is_on(device)
    env.execute_action(action("input_text", index=index_of("First name"), text="Mary 100%s Ann"))
    assert device.observe().find(hint="First name").text == "Mary 100%s Ann"


def test_cutting_the_network_does_not_save_an_agent_from_a_check_on_the_screen(device):
    (spec,) = [spec for spec in suites.load(["builtin"]) if spec.name == "ContactsNewContactDraft"]
    with (task := spec.instance(device, 30, 0)).active():
        play(device, task.solution()[:3])
        device.shell("settings put global airplane_mode_on 1")
        assert "the network is off" in environment(device).get_state().auxiliaries["partial"]
        assert task.check(None) == 0


def test_a_service_that_stays_off_is_named_with_the_fix_and_not_retried(sdk):
    device = boot(sdk, **{"debug.forwarder.stays_off": "1"})
    message = "stays switched off. Switch it on under Settings"
    with (
        pytest.raises(HarnessError, match=message) as raised,
        forwarder.attached(device, forwarder.grpc_port(device)),
    ):
        pass
    assert raised.type is HarnessError  # a DeviceError would have the emulator relaunched
